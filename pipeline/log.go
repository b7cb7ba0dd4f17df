package pipeline

import (
	"context"
	"io"
	"time"
)

// Log is one input to diagnose.
type Log struct {
	// Name is the input as the user named it; "-" is stdin.
	Name string
	// Open gives the raw bytes. Stdin can be opened only once.
	Open func() (io.ReadCloser, error)
	// Exited is the run that printed the log, when we started it.
	Exited *Execution
	// Case names the one failed test that the log reports, when it comes from a test report.
	Case string
}

// Execution is one finished run of a command.
type Execution struct {
	Argv          []string
	Dir           string
	ExitCode      int
	Duration      time.Duration
	TimedOut      bool
	Signaled      bool
	ConsumedStdin bool
	// OutputError says why what showed its output stopped taking it.
	OutputError error
	// Input gives the piped input that the command consumed, so that a rerun gets it again.
	Input func() (io.ReadCloser, error)
}

// Proof shows whether a fix worked by doing again what failed.
type Proof struct {
	// Commands is what Rerun starts, for the gate to judge and the user to see.
	Commands [][]string
	// Rerun returns one log for each command that ran, with Exited set. The proof holds when all exited 0.
	Rerun func(ctx context.Context) ([]Log, error)
}
