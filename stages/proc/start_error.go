package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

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
	text := cause.Error()
	return fmt.Sprintf("%s: %s%s", program, strings.ToUpper(text[:1]), text[1:])
}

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

// OrComplaint turns a failure to start into the log and status that a shell would give, as that is a
// failure to diagnose like any other.
func OrComplaint(log pipeline.Log, err error) (pipeline.Log, error) {
	cannotStart, ok := errors.AsType[*StartError](err)
	if !ok {
		return log, err
	}
	log.Exited = &pipeline.Execution{Argv: cannotStart.Argv, Dir: cannotStart.Dir, ExitCode: cannotStart.Status()}
	log.Open = func() (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("sh: " + cannotStart.Error() + "\n")), nil
	}
	return log, nil
}
