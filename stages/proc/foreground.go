package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"exitzero/pipeline"
)

// shutdownGrace is how long the user's command may take to end after SIGTERM or SIGHUP.
const shutdownGrace = 5 * time.Second

// Foreground runs the user's own command as a shell would: in our process group, with the terminal, with
// no timeout and with signals passed on. It waits for the command's own status even after a signal.
func Foreground(ctx context.Context, c Command) (pipeline.Log, error) {
	return record(c, func(c Command) (pipeline.Execution, error) {
		signals := make(chan os.Signal, 4)
		signal.Notify(signals, forwarded()...)
		defer signal.Stop(signals)

		var consumed func() bool
		c.Stdin, consumed = watchInput(c.Stdin)
		running, err := launch(c, false)
		if err != nil {
			consumed()
			return pipeline.Execution{}, err
		}
		running.forward(ctx, signals)
		execution := running.finish()
		execution.ConsumedStdin = consumed()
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

// watchInput returns the input to give a command, and a function that tells, once the command has
// exited, whether it read any. A rerun would not get that input again.
func watchInput(input io.Reader) (io.Reader, func() bool) {
	never := func() bool { return false }
	if input == nil {
		return nil, never
	}
	if file, ok := input.(*os.File); ok {
		if info, err := file.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
			return file, never
		}
		if before, err := file.Seek(0, io.SeekCurrent); err == nil {
			return file, func() bool {
				after, _ := file.Seek(0, io.SeekCurrent)
				return after != before
			}
		}
	}
	r, w, err := os.Pipe()
	if err != nil {
		return input, func() bool { return true }
	}
	offered := &countingWriter{to: w}
	go func() {
		_, _ = io.Copy(offered, input)
		w.Close()
	}()
	return r, func() bool {
		defer r.Close()
		w.Close()
		unread, _ := io.Copy(io.Discard, r)
		return offered.count() > unread
	}
}

type countingWriter struct {
	mu sync.Mutex
	to io.Writer
	n  int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, err := c.to.Write(p)
	c.n += int64(n)
	return n, err
}

func (c *countingWriter) count() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.n
}
