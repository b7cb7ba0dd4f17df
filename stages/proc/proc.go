// Package proc starts every process that exitzero runs. It adds no shell.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"exitzero/pipeline"
)

const (
	// stopGrace is how long a process group has between SIGTERM and SIGKILL.
	stopGrace  = time.Second
	gitTimeout = 2 * time.Minute
)

// Command is a program to run. A nil stream is the null device, and a zero Timeout sets no limit.
type Command struct {
	Argv []string
	Dir  string
	// Env is added to our own environment, less the names in Unset.
	Env, Unset     []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Timeout        time.Duration
}

// Run runs a command in its own process group, all of which a timeout or a cancellation ends.
// It returns an error only if the command could not start or ctx ended.
func Run(ctx context.Context, c Command) (pipeline.Execution, error) {
	if err := ctx.Err(); err != nil {
		return pipeline.Execution{}, err
	}
	running, err := launch(c, true)
	if err != nil {
		return pipeline.Execution{}, err
	}
	var expired <-chan time.Time
	if c.Timeout > 0 {
		expired = time.After(c.Timeout)
	}
	timedOut := false
	select {
	case <-running.exited:
	case <-ctx.Done():
		running.stopGroup()
	case <-expired:
		timedOut = true
		running.stopGroup()
	}
	execution := running.finish()
	if timedOut {
		execution.TimedOut, execution.ExitCode = true, timeoutStatus
	}
	return execution, ctx.Err()
}

// timeoutStatus replaces the status of a command that ran out of time, which may exit 0 when told to stop.
const timeoutStatus = 124

// Capture is Run with both output streams kept as one log, in bounded memory.
func Capture(ctx context.Context, c Command) (pipeline.Log, error) {
	return record(c, false, func(c Command) (pipeline.Execution, error) { return Run(ctx, c) })
}

// Git runs git in dir and returns its standard output, also when it fails.
func Git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	// Reading must neither take the index lock nor start a monitor that the repository's settings name.
	execution, err := Run(ctx, Command{
		Argv: append([]string{"git", "--no-optional-locks", "-c", "core.fsmonitor=false"}, args...),
		Dir:  dir, Stdout: &stdout, Stderr: &stderr, Timeout: gitTimeout,
	})
	if err == nil && execution.ExitCode != 0 {
		err = &ExitError{Command: "git " + strings.Join(args, " "), Code: execution.ExitCode, Stderr: strings.TrimSpace(stderr.String())}
	}
	return stdout.Bytes(), err
}

// ExitError is a helper program's non-zero exit.
type ExitError struct {
	Command, Stderr string
	Code            int
}

func (e *ExitError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s exited %d: %s", e.Command, e.Code, e.Stderr), ": ")
}

// process is a started command and the pumps that carry its output.
type process struct {
	cmd      *exec.Cmd
	pumps    pumps
	exited   chan struct{}
	duration time.Duration
}

func launch(c Command, ownGroup bool) (*process, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = c.Dir, c.Stdin, drainGrace
	inherited := slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(c.Unset, name)
	})
	cmd.Env = slices.Concat(inherited, c.Env)
	if ownGroup {
		cmd.SysProcAttr = groupAttributes()
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	err := p.pumps.connect(cmd, c.Stdout, c.Stderr)
	started := time.Now()
	if err == nil {
		err = cmd.Start()
	}
	p.pumps.closeChildEnds()
	if err != nil {
		p.pumps.drain()
		return nil, &StartError{Argv: c.Argv, Dir: c.Dir, Err: err}
	}
	go func() {
		_ = cmd.Wait() // the status is in ProcessState
		p.duration = time.Since(started)
		close(p.exited)
	}()
	return p, nil
}

// stopGroup asks the whole group to end, then kills what is left of it.
func (p *process) stopGroup() {
	terminateGroup(p.cmd.Process)
	select {
	case <-p.exited:
	case <-time.After(stopGrace):
	}
	killGroup(p.cmd.Process)
}

func (p *process) finish() pipeline.Execution {
	<-p.exited
	p.pumps.drain()
	state := p.cmd.ProcessState
	return pipeline.Execution{Argv: p.cmd.Args, Dir: p.cmd.Dir, ExitCode: exitStatus(state), Signaled: !state.Exited(), Duration: p.duration}
}
