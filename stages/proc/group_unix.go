//go:build unix

package proc

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func terminateGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }

// exitStatus follows the shell: 128 plus the number of a fatal signal.
func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// forwarded leaves out the signals that we were started ignoring, as under nohup.
func forwarded() []os.Signal {
	return slices.DeleteFunc([]os.Signal{
		syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2,
	}, signal.Ignored)
}

// sentByTerminal reports whether the terminal has given our whole group this signal. Many tools take a
// second Ctrl-C as an order to skip their cleanup.
func sentByTerminal(received os.Signal) bool {
	if received != syscall.SIGINT && received != syscall.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}

// ReaderLeft reports whether a write failed because nothing reads the pipe any more.
func ReaderLeft(err error) bool { return errors.Is(err, syscall.EPIPE) }

// EndAsInterrupted ends this process by SIGINT if that came from the terminal. A shell stops its loop or
// script for a command that Ctrl-C killed, and goes on after one that exited 130.
func EndAsInterrupted() {
	if sentByTerminal(syscall.SIGINT) {
		signal.Reset(syscall.SIGINT)
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
		time.Sleep(stopGrace) // another thread may get the signal
	}
}
