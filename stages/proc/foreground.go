package proc

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"exitzero/pipeline"
)

// shutdownGrace is how long the user's command may take to end after SIGTERM or SIGHUP.
const shutdownGrace = 5 * time.Second

// Foreground runs the user's own command as a shell would: in our process group, with the terminal, with
// no timeout and with signals passed on. It waits for the command's own status even after a signal.
func Foreground(ctx context.Context, c Command) (pipeline.Log, error) {
	return record(c, true, func(c Command) (pipeline.Execution, error) {
		signals := make(chan os.Signal, 4)
		signal.Notify(signals, forwarded()...)
		defer signal.Stop(signals)

		var consumed func() replay
		c.Stdin, consumed = watchInput(c.Stdin)
		running, err := launch(c, false)
		if err != nil {
			consumed()
			return pipeline.Execution{}, err
		}
		running.forward(ctx, signals)
		execution := running.finish()
		execution.Input = consumed()
		execution.ConsumedStdin = execution.Input != nil
		return execution, nil
	})
}

func (p *process) forward(ctx context.Context, signals <-chan os.Signal) {
	var overdue <-chan time.Time
	done := ctx.Done()
	for {
		var received os.Signal
		select {
		case <-p.exited:
			return
		case <-overdue:
			received = os.Kill
		case received = <-signals:
		case <-done:
			// A cancellation comes from a signal, which is passed on by itself.
			if done = nil; !errors.Is(ctx.Err(), context.DeadlineExceeded) {
				continue
			}
			received = syscall.SIGTERM
		}
		if !sentByTerminal(received) {
			_ = p.cmd.Process.Signal(received)
		}
		if overdue == nil && (received == syscall.SIGTERM || received == syscall.SIGHUP) {
			overdue = time.After(shutdownGrace)
		}
	}
}
