// Package measure times whole processes for the benchmarks.
package measure

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"
)

// Command is a process to time.
type Command struct {
	Argv []string
	Dir  string
	// Env is added to the benchmark's own environment.
	Env []string
	// Piped names a file that cat feeds to the command.
	Piped string
	// Drained sends the output through a pipe that is read, instead of to the null device.
	Drained bool
	// Status is the exit status that a correct run has.
	Status int
	// Before runs ahead of each run, outside its time.
	Before func() error
}

// Timing is the median wall time of a command, and the most memory that any run of it held.
type Timing struct {
	Wall      time.Duration
	PeakBytes int64
}

// Compare runs the commands in turn, so that a busy moment slows them alike. One warm-up round is not counted.
func Compare(rounds int, commands ...Command) ([]Timing, error) {
	walls := make([][]time.Duration, len(commands))
	timings := make([]Timing, len(commands))
	for range rounds + 1 {
		for i, command := range commands {
			timing, err := command.Run()
			if err != nil {
				return nil, fmt.Errorf("%v: %w", command.Argv, err)
			}
			walls[i], timings[i].PeakBytes = append(walls[i], timing.Wall), max(timings[i].PeakBytes, timing.PeakBytes)
		}
	}
	for i, times := range walls {
		timings[i].Wall = slices.Sorted(slices.Values(times[1:]))[rounds/2]
	}
	return timings, nil
}

// Run times the command once.
func (c Command) Run() (Timing, error) {
	if c.Before != nil {
		if err := c.Before(); err != nil {
			return Timing{}, err
		}
	}
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env = c.Dir, append(os.Environ(), c.Env...)
	if c.Drained {
		cmd.Stdout = struct{ io.Writer }{io.Discard}
	}
	start := time.Now()
	if c.Piped != "" {
		feeder := exec.Command("cat", c.Piped)
		pipe, err := feeder.StdoutPipe()
		if err = errors.Join(err, feeder.Start()); err != nil {
			return Timing{}, err
		}
		defer func() { _, _ = pipe.Close(), feeder.Wait() }()
		cmd.Stdin = pipe
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Timing{}, err
	}
	if got := cmd.ProcessState.ExitCode(); got != c.Status {
		return Timing{}, fmt.Errorf("exit status %d, want %d", got, c.Status)
	}
	return Timing{Wall: time.Since(start), PeakBytes: peakBytes(cmd.ProcessState)}, nil
}

// Build compiles a Go package or file as a release does.
func Build(source, program string) error {
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", program, source)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return cmd.Run()
}
