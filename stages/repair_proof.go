package stages

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"exitzero/pipeline"
	"exitzero/stages/proc"
	"exitzero/stages/repair"
)

// runWrapped runs the command after "--" once, and sets the run's log, status and proof.
func (e *Env) runWrapped(ctx context.Context, st *pipeline.State) error {
	if err := e.prepareProof(st); err != nil {
		return err
	}
	command := proc.Command{Argv: e.Command, Dir: e.Dir, Env: st.Cell.Environment(), Stdin: e.Stdin, Stdout: e.commandOutput(), Stderr: e.Stderr}
	log, err := proc.OrComplaint(proc.Foreground(ctx, command))
	if err != nil {
		return err
	}
	st.Logs, st.ExitCode = []pipeline.Log{log}, log.Exited.ExitCode
	lost := log.Exited.OutputError
	if lost != nil && !proc.ReaderLeft(lost) && ctx.Err() == nil {
		st.Logs = nil
		return fmt.Errorf("the command's output was lost: %w", lost) // as on a full disk, which the command never saw
	}
	brokenPipe := lost != nil && log.Exited.ExitCode == 128+int(syscall.SIGPIPE) // as under "| head"
	if (brokenPipe || errors.Is(ctx.Err(), context.Canceled)) && st.Cell == nil {
		e.repair.signalled.Store(log.Exited)
		st.Logs = nil
	}
	if st.Proof == nil {
		st.Proof, err = e.proofOf(command, log.Exited)
	}
	return err
}

// WrappedStatus gives the command's own status if a signal ended its first run. The signal was the
// command's to handle, so there is nothing to diagnose or report.
func (e *Env) WrappedStatus() (status int, signalled bool) {
	if first := e.repair.signalled.Load(); first != nil {
		return first.ExitCode, true
	}
	return 0, false
}

// prepareProof keeps a copy of a piped log for the fixers, and sets the run's proof from --validate.
func (e *Env) prepareProof(st *pipeline.State) error {
	start := runStart{time: time.Now(), log: &repair.LogCopy{}}
	e.repair.started.Store(st.Run, start)
	if len(st.Logs) == 1 {
		st.Logs = []pipeline.Log{start.log.Watch(st.Logs[0])}
	}
	if e.Validate == "" {
		return nil
	}
	command, err := repair.Split(e.Validate)
	if err == nil && !strings.ContainsAny(command.Argv[0], `/\`) {
		if _, missing := exec.LookPath(command.Argv[0]); missing != nil {
			err = errors.New(command.Argv[0] + ": command not found")
		}
	}
	if err != nil {
		return fmt.Errorf("--validate: %w", err)
	}
	command.Dir, command.Env = e.Dir, append(st.Cell.Environment(), command.Env...)
	st.Proof, err = e.proofOf(command, nil)
	return err
}

// proofOf announces each rerun whose output the user will see.
func (e *Env) proofOf(command proc.Command, first *pipeline.Execution) (*pipeline.Proof, error) {
	chosen, err := e.Settings()
	command.Timeout = chosen.RemediationTimeout
	proof := repair.ProofOf(command, first)
	if rerun := proof.Rerun; command.Stderr != nil {
		proof.Rerun = func(ctx context.Context) ([]pipeline.Log, error) {
			e.Say("running %s again", strings.Join(command.Argv, " "))
			return rerun(ctx)
		}
	}
	return proof, err
}
