package proc

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// terminateGroup ends the whole tree at once: Windows has no gentler signal for a console program.
func terminateGroup(leader *os.Process) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run()
}

func killGroup(leader *os.Process) { _ = leader.Kill() }

func exitStatus(state *os.ProcessState) int { return state.ExitCode() }

func forwarded() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

// sentByTerminal is true for Ctrl-C, which the console gives to every process attached to it.
func sentByTerminal(received os.Signal) bool { return received == os.Interrupt }

// ReaderLeft reports whether a write failed because nothing reads the pipe any more.
func ReaderLeft(err error) bool {
	const errorNoData = syscall.Errno(232)
	return errors.Is(err, syscall.ERROR_BROKEN_PIPE) || errors.Is(err, errorNoData)
}

// EndAsInterrupted does nothing, as a process on Windows has only a status.
func EndAsInterrupted() {}
