//go:build unix && !linux

package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const getModes, setModes = unix.TIOCGETA, unix.TIOCSETA

// groupAttributes gives a child its own session, where a prompt for the terminal fails and does not hang.
func groupAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
