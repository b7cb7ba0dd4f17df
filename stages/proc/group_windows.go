package proc

import (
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
