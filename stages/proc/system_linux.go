package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const getModes, setModes = unix.TCGETS, unix.TCSETS

// groupAttributes gives a child its own session, where a prompt for the terminal fails and does not
// hang. The child dies with us, so that a fix command cannot go on writing after kill -9.
func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
