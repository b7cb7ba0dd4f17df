// Command model measures how many logic bugs exitzero fixes with a model, and that it claims no fix falsely.
// It uses the model that exitzero's own settings name.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"exitzero/stages/proc"
)

type options struct {
	program, match, keep string
	attempts             int
}

func main() {
	var o options
	flag.IntVar(&o.attempts, "attempts", 3, "the most fixes to try for each project, from 1 to 3")
	flag.StringVar(&o.program, "exitzero", "", "the `program` to measure (default: build this checkout)")
	flag.StringVar(&o.match, "match", "", "run only the projects whose names hold this `text`")
	flag.StringVar(&o.keep, "keep", "", "a `folder` in which to keep each project's report and trace")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, o)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "model:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, o options) error {
	scratch, err := os.MkdirTemp("", "exitzero-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	program := o.program
	if program == "" {
		program, err = build(ctx, scratch)
	}
	if err != nil {
		return err
	}
	if program, err = filepath.Abs(program); err != nil {
		return err
	}
	total := tally{verdicts: map[verdict]int{}, models: map[string]bool{}}
	for _, p := range projects() {
		if !strings.Contains(p.name, o.match) {
			continue
		}
		started := time.Now()
		result, err := p.try(ctx, program, filepath.Join(scratch, p.name), max(o.attempts, 1))
		if err == nil && o.keep != "" {
			err = result.save(o.keep, p.name)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		total.add(result)
		fmt.Fprintf(out, "%-30s %-16s %2d calls %6d + %4d tokens %5.0f s  %s\n",
			p.name, result.verdict, result.Calls, result.PromptTokens, result.ReplyTokens, time.Since(started).Seconds(), result.remark)
	}
	return total.report(out)
}

func build(ctx context.Context, dir string) (string, error) {
	program := filepath.Join(dir, "exitzero.exe") // Windows needs the ending, and the others do not mind it
	execution, err := proc.Run(ctx, proc.Command{Argv: []string{"go", "build", "-o", program, "exitzero/cmd/exitzero"}, Stderr: os.Stderr})
	if err == nil && execution.ExitCode != 0 {
		err = errors.New("cannot build exitzero; run this in its checkout, or pass -exitzero")
	}
	return program, err
}

type tally struct {
	verdicts                         map[verdict]int
	models                           map[string]bool
	calls, promptTokens, replyTokens int
}

func (t *tally) add(r result) {
	t.verdicts[r.verdict]++
	t.calls, t.promptTokens, t.replyTokens = t.calls+r.Calls, t.promptTokens+r.PromptTokens, t.replyTokens+r.ReplyTokens
	if r.Model != "" {
		t.models[r.Model] = true
	}
}

func (t *tally) report(out io.Writer) error {
	fmt.Fprintf(out, "\nmodel: %s\n", cmp.Or(strings.Join(slices.Sorted(maps.Keys(t.models)), ", "), "none answered"))
	for _, v := range []verdict{fixed, leftAlone, wronglyClaimed, leftChanged, skipped} {
		fmt.Fprintf(out, "%s: %d\n", v, t.verdicts[v])
	}
	fmt.Fprintf(out, "calls: %d\nprompt tokens: %d\nreply tokens: %d\n", t.calls, t.promptTokens, t.replyTokens)
	switch {
	case t.verdicts[wronglyClaimed]+t.verdicts[leftChanged] > 0:
		return errors.New("a fix was wrongly claimed, or a failed one was left in place")
	case len(t.models) == 0:
		return errors.New(`no model answered; see "exitzero doctor"`)
	}
	return nil
}
