//go:build unix

package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"exitzero/pipeline"
)

func shell(script string) Command { return Command{Argv: []string{"sh", "-c", script}} }

func text(t *testing.T, open replay) string {
	t.Helper()
	r, err := open()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	content, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func capture(t *testing.T, run func(context.Context, Command) (pipeline.Log, error), c Command) pipeline.Log {
	t.Helper()
	log, err := run(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestStatusesAreTheShells(t *testing.T) {
	for script, want := range map[string]int{"exit 0": 0, "exit 7": 7, "kill -TERM $$": 143} {
		if got := capture(t, Capture, shell(script)).Exited.ExitCode; got != want {
			t.Errorf("%s: got %d, want %d", script, got, want)
		}
	}
	for program, want := range map[string]int{"no-such-program": 127, "./no-such-file": 127, os.DevNull: 126} {
		_, err := Run(t.Context(), Command{Argv: []string{program}})
		if cannotStart, ok := errors.AsType[*StartError](err); !ok || cannotStart.Status() != want {
			t.Errorf("%s: got %v, want status %d", program, err, want)
		}
	}
}

func TestEnvironmentIsInheritedWithChanges(t *testing.T) {
	t.Setenv("KEPT", "1")
	t.Setenv("DROPPED", "2")
	c := shell(`printf %s "$KEPT-$DROPPED-$ADDED"`)
	c.Env, c.Unset = []string{"ADDED=3"}, []string{"DROPPED"}
	if got := text(t, capture(t, Capture, c).Open); got != "1--3" {
		t.Errorf("got %q", got)
	}
}

func TestATimeoutEndsAGroupThatIgnoresSIGTERM(t *testing.T) {
	t.Parallel()
	// The pipe reaches its end only when every process that holds it is gone.
	r, w, _ := os.Pipe()
	c := shell(`trap "" TERM; sleep 600 & wait`)
	c.Stdout, c.Timeout = w, 300*time.Millisecond
	execution, err := Run(t.Context(), c)
	w.Close()
	if err != nil || !execution.TimedOut || execution.ExitCode == 0 {
		t.Errorf("got %+v, %v", execution, err)
	}
	_ = r.SetReadDeadline(time.Now().Add(30 * time.Second))
	if _, err := io.ReadAll(r); err != nil {
		t.Errorf("the grandchild outlived the timeout: %v", err)
	}
}

type slowWriter struct{ bytes int }

func (w *slowWriter) Write(p []byte) (int, error) {
	if w.bytes == 0 {
		time.Sleep(2 * drainGrace)
	}
	w.bytes += len(p)
	return len(p), nil
}

func TestAGrandchildHoldingTheOutputDelaysNothingAndLosesNothing(t *testing.T) {
	t.Parallel()
	for _, size := range []int{10_000, chattyOutput + 500_000} {
		shown := &slowWriter{}
		c := shell(fmt.Sprintf(`echo a; sleep 0.05; head -c %d /dev/zero; (while sleep 0.5; do printf "" && test -d "$PWD" || exit; done) &`, size-2))
		c.Dir, c.Stdout = t.TempDir(), shown
		if got := text(t, capture(t, Capture, c).Open); len(got) != size || shown.bytes != size {
			t.Errorf("kept %d bytes of %d and showed %d", len(got), size, shown.bytes)
		}
	}
}

func TestLargeOutputIsSpooledWhole(t *testing.T) {
	var stdout, stderr bytes.Buffer
	c := shell(`yes out | head -n 900000 & yes error | head -n 500000 >&2; wait`)
	c.Stdout, c.Stderr = &stdout, &stderr
	got := text(t, capture(t, Foreground, c).Open)
	if strings.Count(got, "out\n") != 900000 || strings.Count(got, "error\n") != 500000 || len(got) != stdout.Len()+stderr.Len() {
		t.Errorf("kept %d bytes of %d and %d, or mixed their lines", len(got), stdout.Len(), stderr.Len())
	}
}

func TestConsumedInputCanBeGivenAgain(t *testing.T) {
	name := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(name, []byte("data\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for kind, open := range map[string]func() io.Reader{
		"pipe": func() io.Reader { return strings.NewReader("data\n") },
		"file": func() io.Reader { file, _ := os.Open(name); return file },
	} {
		for script, want := range map[string]bool{"cat": true, "true": false} {
			c := shell(script)
			c.Stdin = open()
			run := capture(t, Foreground, c).Exited
			if run.ConsumedStdin != want || want && text(t, run.Input) != "data\n" {
				t.Errorf("%s from a %s: got %+v", script, kind, run)
			}
		}
	}
}

type signalOnOutput struct{}

func (signalOnOutput) Write(p []byte) (int, error) {
	return len(p), syscall.Kill(os.Getpid(), syscall.SIGTERM)
}

func TestForegroundForwardsSignalsAndKeepsTheStatus(t *testing.T) {
	c := shell(`trap "exit 42" TERM; echo ready; while :; do sleep 0.05; done`)
	c.Stdout = signalOnOutput{}
	if got := capture(t, Foreground, c).Exited.ExitCode; got != 42 {
		t.Errorf("got status %d", got)
	}
}

func TestAChildAnswersThroughItsPipes(t *testing.T) {
	child, err := Start(t.Context(), shell(`read word; echo "$word$word"; cat; exit 3`))
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(child.Stdin, "ab\n")
	answer := make([]byte, 4)
	_, _ = io.ReadFull(child.Stdout, answer)
	if status := child.Close().ExitCode; string(answer) != "abab" || status != 3 {
		t.Errorf("got %q and status %d", answer, status)
	}
}

func pipeOf(t *testing.T, content string) *os.File {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	go func() {
		defer w.Close()
		_, _ = io.WriteString(w, content)
	}()
	return r
}

func TestARerunGetsInputThatTheFirstRunNeverReached(t *testing.T) {
	content := strings.Repeat("a line of input\n", 300_000)
	for _, script := range []string{"read line", "head -c 3000000 >/dev/null", "cat >/dev/null"} {
		c := shell(script)
		c.Stdin = pipeOf(t, content)
		again := capture(t, Foreground, c).Exited.Input
		for range 2 {
			if got := text(t, again); got != content {
				t.Errorf("after %s: got %d bytes of %d", script, len(got), len(content))
			}
		}
	}
}

func TestUnreadInputStaysForTheNextReader(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can copy from a pipe without emptying it")
	}
	for script, want := range map[string]string{"sleep 0.05": "a\nb\n", "read line": "b\n", "cat": ""} {
		c, input := shell(script), pipeOf(t, "a\nb\n")
		c.Stdin = input
		consumed := capture(t, Foreground, c).Exited.ConsumedStdin
		if rest, _ := io.ReadAll(input); string(rest) != want || consumed != (want != "a\nb\n") {
			t.Errorf("%s: left %q, consumed %t", script, rest, consumed)
		}
	}
}

func TestOutputToATerminalStillSeesOne(t *testing.T) {
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Skip(err)
	}
	defer screen.Close()
	_ = pty.Setsize(screen, &pty.Winsize{Rows: 31, Cols: 97})
	c := shell(`test -t 1 && test -t 2 && stty size <&1; echo error >&2`)
	c.Stdout, c.Stderr = terminal, terminal
	kept := text(t, capture(t, Foreground, c).Open)
	terminal.Close()
	if shown, _ := io.ReadAll(screen); kept != "31 97\nerror\n" || string(shown) != "31 97\r\nerror\r\n" {
		t.Errorf("kept %q and showed %q", kept, shown)
	}
}
