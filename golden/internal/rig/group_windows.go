package rig

import (
	"os"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return nil }

// Chromium's children end with it on Windows.
func killGroup(leader *os.Process) { _ = leader.Kill() }
