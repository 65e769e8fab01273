package golden

import (
	"os"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// As SANDBOXED, the test binary forbids connect(2), as an agent's sandbox does, and becomes that program.
func init() {
	program := os.Getenv("SANDBOXED")
	if program == "" {
		return
	}
	runtime.LockOSThread()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_CONNECT, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	rules := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := syscall.RawSyscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(rules))); errno != 0 {
		panic(errno)
	}
	panic(syscall.Exec(program, os.Args, os.Environ()))
}

func TestSandboxForbidsTheSocket(t *testing.T) {
	w := withBrowser(t)
	w.page("")
	boxed := *w
	boxed.CLI = w.With("SANDBOXED=" + w.Program)
	boxed.Program, _ = os.Executable()
	boxed.holds(boxed.fails("socket_forbidden", "get", "title"), w.json("data.socket", "status"))
	w.same(w.json("data.proxy.dials", "status"), "1")
}

func TestFullDisk(t *testing.T) {
	w := withBrowser(t)
	w.page(`<button onclick="document.title += '!'">Go</button>`)
	full := *w
	full.Program = w.write("full", "#!/bin/sh\nulimit -f 0\nexec '"+w.Program+"' \"$@\"\n")
	w.must(os.Chmod(full.Program, 0o700))
	full.holds(full.fails("disk_full", "click", "button"), "The action itself was done")
	full.fails("disk_full", "screenshot", "shot.png")
	full.fails("disk_full", "tab", "new")
	full.fails("check_failed", "doctor")
	w.same(w.ok("get", "title"), "page!")
	w.same(w.json("data.tabs.#", "tab"), "2")
	w.ok("doctor", "--fix")
}
