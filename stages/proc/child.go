package proc

import (
	"context"
	"io"
	"os"
	"time"

	"exitzero/pipeline"
)

// Child is a long-lived process that we talk to through pipes.
type Child struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	process *process
	release func() bool
}

// Start starts a command in its own process group, which ends with ctx. Of its streams, only Stderr is used.
func Start(ctx context.Context, c Command) (*Child, error) {
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		stdin.Close()
		return nil, err
	}
	defer childOut.Close()

	c.Stdin, c.Stdout = childIn, childOut
	running, err := launch(c, true)
	if err != nil {
		stdin.Close()
		stdout.Close()
		return nil, err
	}
	return &Child{Stdin: stdin, Stdout: stdout, process: running, release: context.AfterFunc(ctx, running.stopGroup)}, nil
}

// Close closes the child's input, gives it a moment to exit and then ends its group.
func (c *Child) Close() pipeline.Execution {
	c.release()
	c.Stdin.Close()
	select {
	case <-c.process.exited:
	case <-time.After(stopGrace):
		c.process.stopGroup()
	}
	c.Stdout.Close()
	return c.process.finish()
}
