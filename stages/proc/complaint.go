package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"exitzero/pipeline"
)

// StartError says why a program could not start, in the words that shells use.
type StartError struct {
	Argv []string
	Dir  string
	Err  error
}

func (e *StartError) Error() string {
	program := e.Argv[0]
	switch {
	case errors.Is(e.Err, exec.ErrNotFound):
		return program + ": command not found"
	case errors.Is(e.Err, os.ErrNotExist) && e.programExists():
		return program + ": cannot execute: required file not found" // its #! line names no program
	}
	cause := e.Err
	for errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	return program + ": " + capitalised(cause.Error())
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func (e *StartError) programExists() bool {
	program := e.Argv[0]
	if !filepath.IsAbs(program) {
		program = filepath.Join(e.Dir, program)
	}
	_, err := os.Stat(program)
	return err == nil
}

func (e *StartError) Unwrap() error { return e.Err }

// Status is the exit status that a shell gives for this error.
func (e *StartError) Status() int {
	if errors.Is(e.Err, exec.ErrNotFound) || errors.Is(e.Err, os.ErrNotExist) {
		return 127
	}
	return 126
}

// OrComplaint adds to a log what a shell would say of a command that could not start or was killed by a
// signal, as those are failures to diagnose like any other.
func OrComplaint(log pipeline.Log, err error) (pipeline.Log, error) {
	if cannotStart, ok := errors.AsType[*StartError](err); ok {
		log.Exited = &pipeline.Execution{Argv: cannotStart.Argv, Dir: cannotStart.Dir, ExitCode: cannotStart.Status()}
		return FollowedBy(log, "sh: "+cannotStart.Error()+"\n"), nil
	}
	if err == nil && log.Exited.Signaled && !log.Exited.TimedOut {
		return FollowedBy(log, "\n"+capitalised(syscall.Signal(log.Exited.ExitCode-128).String())+"\n"), nil
	}
	return log, err
}

// FollowedBy adds to a log what the command had no chance to say.
func FollowedBy(log pipeline.Log, text string) pipeline.Log {
	open := log.Open
	log.Open = func() (io.ReadCloser, error) {
		output, err := open()
		return struct {
			io.Reader
			io.Closer
		}{io.MultiReader(output, strings.NewReader(text)), output}, err
	}
	return log
}
