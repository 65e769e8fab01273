package connect

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Detach starts a program that outlives this one and holds none of its streams.
// Its errors are appended to logPath, if one is given. The channel gets its end.
func Detach(logPath, program string, args ...string) (<-chan error, error) {
	cmd := Detached(program, args...)
	if logPath != "" {
		log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return nil, err
		}
		defer func() { _ = log.Close() }()
		cmd.Stderr, cmd.Dir = log, filepath.Dir(logPath)
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	return exited, nil
}

// Detached is a command that will outlive this process.
func Detached(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.SysProcAttr = detached()
	return cmd
}
