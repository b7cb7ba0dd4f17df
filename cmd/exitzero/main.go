// Command exitzero gets a failing command to exit 0 honestly, and is a repository's policy gate.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"exitzero/rules"
	"exitzero/stages"
	"exitzero/stages/proc"
	"exitzero/stages/render"
)

// version is set by a release build.
var version = "0.1.0"

// exitStatus ends a command with a status, when all there is to say has been said.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// firmStatus is an exitStatus that stands even after a signal.
type firmStatus struct{ exitStatus }

// statusError is nil for status 0.
func statusError(code int) error {
	if code == 0 {
		return nil
	}
	return exitStatus(code)
}

// interruption is the cause of a cancellation by a signal.
type interruption syscall.Signal

func (i interruption) Error() string {
	return fmt.Sprintf("stopped by a signal (%v)", syscall.Signal(i))
}

func main() {
	status := run()
	if status == 128+int(syscall.SIGINT) && interrupted.Load() {
		proc.EndAsInterrupted()
	}
	os.Exit(status)
}

// interrupted says that SIGINT has come.
var interrupted atomic.Bool

func run() int {
	deferFirstCollection()
	a := &app{Streams: stages.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}}
	ctx := cancelOnSignal()
	err := a.rootCommand().ExecuteContext(ctx)
	if firm, ok := errors.AsType[firmStatus](err); ok {
		return int(firm.exitStatus)
	}
	status, silent := errors.AsType[exitStatus](err)
	if err != nil && !silent {
		a.complain(err)
		status = 2
	}
	if stop, ok := errors.AsType[interruption](context.Cause(ctx)); ok && status == 2 {
		return 128 + int(stop)
	}
	return int(status)
}

// cancelOnSignal turns signals into a cancellation, so that a fix in progress is put back.
// A closed pipe becomes a write error for the same reason.
func cancelOnSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 4)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		for s := range signals {
			if s != syscall.SIGPIPE {
				interrupted.Store(s == os.Interrupt)
				cancel(interruption(s.(syscall.Signal)))
			}
		}
	}()
	return ctx
}

// complain prints an error. Problems in a file start with their position, so that editors can follow them.
func (a *app) complain(err error) {
	prefix := "exitzero: "
	if problem, ok := errors.AsType[rules.Problem](err); ok && strings.HasPrefix(err.Error(), problem.File) {
		prefix = ""
	}
	_, _ = fmt.Fprintln(a.Stderr, prefix+render.Safe(err.Error()))
}
