package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages"
	"exitzero/stages/fingerprint"
	"exitzero/stages/render"
	"exitzero/stages/store"
)

// finish shows the results of a flow's runs, and gives the exit status.
func (a *app) finish(ctx context.Context, env *stages.Env, flags *runFlags, flow *pipeline.Flow, runs []*pipeline.Run, trace *render.Trace) error {
	env.Progress.Hide()
	report := collect(runs)
	report.Root, report.Trace = env.Root, trace.Rows()
	problems := problemsOf(runs)
	if report.Unchecked && len(problems) == 0 && slices.ContainsFunc(runs, func(run *pipeline.Run) bool { return len(run.Logs) > 0 }) {
		problems, report.ExitCode = []error{errors.New(`the flow read a log and never ran "slice", so it cannot say whether anything failed`)}, 2
	}
	// An empty result would read as a pass when the run could not do its job.
	worthShowing := len(problems) == 0 || len(report.Failures) > 0 || report.Receipt != nil || len(report.Cells) > 0
	if worthShowing && slices.ContainsFunc(runs, func(run *pipeline.Run) bool { return run.Reported }) {
		if err := a.show(env, flags, report, runs); err != nil {
			problems, report.ExitCode = append(problems, fmt.Errorf("cannot write the result: %w", err)), 2
		}
		if ctx.Err() == nil && report.Receipt == nil {
			record(env, flow, report)
		}
	}
	if flags.trace == tableTrace {
		_, _ = io.WriteString(a.Stderr, "\n"+render.ScreenOf(a.Stderr).TraceTable(report.Trace))
	}
	for _, problem := range problems {
		a.complain(problem)
	}
	notTheSignal := func(err error) bool { return !errors.Is(err, context.Cause(ctx)) && !errors.Is(err, ctx.Err()) }
	if ctx.Err() != nil && slices.ContainsFunc(problems, notTheSignal) {
		return firmStatus{2} // such as a failed restore, which matters more than the signal
	}
	return statusError(report.ExitCode)
}

// collect makes one report of all cells, in which a cause that several share stands once.
func collect(runs []*pipeline.Run) render.Report {
	report := render.Report{Version: version, Unchecked: !slices.ContainsFunc(runs, (*pipeline.Run).Checked), SummaryPath: os.Getenv("GITHUB_STEP_SUMMARY")}
	var cells []string
	for _, run := range runs {
		code, failures := run.FinalCode(), run.AllFailures()
		if report.ExitCode == 0 || len(run.Errors()) > 0 {
			report.ExitCode = code
		}
		report.Failures = append(report.Failures, failures...)
		if run.Cell == nil {
			report.Receipt = receiptOf(run)
			continue
		}
		cells = append(cells, run.Cell.String())
		report.Cells = append(report.Cells, render.CellResult{
			Cell: run.Cell, ExitCode: code, Failures: failures, Unchecked: !run.Checked(), Undiagnosed: undiagnosed(run),
		})
		for _, failure := range failures {
			failure.Logs = []string{run.Cell.String()}
		}
	}
	if cells != nil {
		report.Failures = fingerprint.Merge(report.Failures, cells)
	}
	return report
}

// undiagnosed lists what failed a cell and has no card.
func undiagnosed(run *pipeline.Run) (list []string) {
	diagnosed := len(run.AllFailures()) > 0
	if !diagnosed {
		list = run.Missed()
	}
	if receipt := receiptOf(run); receipt != nil {
		for _, problem := range (render.Report{Receipt: receipt}).Problems() {
			if problem.Level == render.LevelError && (problem.Path != "" || !diagnosed) {
				list = append(list, strings.TrimSpace(problem.Rule+" "+problem.Place())+": "+problem.Message)
			}
		}
	}
	return list
}

// problemsOf lists each distinct error once, in the user's terms: the trace says which step had it.
func problemsOf(runs []*pipeline.Run) (problems []error) {
	for _, run := range runs {
		for _, err := range run.Errors() {
			if step, ok := errors.AsType[*pipeline.StepError](err); ok && !errors.Is(err, pipeline.ErrTimeout) {
				err = step.Err
			}
			if !slices.ContainsFunc(problems, func(seen error) bool { return seen.Error() == err.Error() }) {
				problems = append(problems, err)
			}
		}
	}
	return problems
}

func (a *app) show(env *stages.Env, flags *runFlags, report render.Report, runs []*pipeline.Run) error {
	if env.ShowPrompt {
		prompts := a.Stdout
		if env.Machine {
			prompts = a.Stderr
		}
		for _, failure := range report.Failures {
			if failure.Prompt != "" {
				_, _ = fmt.Fprintln(prompts, render.Plain(failure.Prompt))
			}
		}
	}
	var err error
	switch {
	case report.Receipt != nil:
		return a.showReceipt(flags.format, report)
	case env.Machine:
		err = render.Write(a.Stdout, render.Format(flags.format), report)
	default:
		screen := render.ScreenOf(a.Stderr)
		_, _ = io.WriteString(a.Stderr, screen.Cards(report.Failures)) // with stderr closed, the status still tells
		if len(report.Cells) > 0 {
			_, _ = io.WriteString(a.Stderr, "\n"+screen.Grid(report.Cells))
		}
	}
	if len(report.Cells) > 0 {
		return err
	}
	for _, missed := range runs[0].Missed() {
		env.Say("%s.", missed)
	}
	quietPass := report.ExitCode == 0 && !report.Unchecked && (env.Machine || len(env.Command) > 0)
	if len(report.Failures) == 0 && len(runs[0].Missed()) == 0 && !quietPass {
		env.Say("%s.", report.Headline())
	}
	return err
}

func record(env *stages.Env, flow *pipeline.Flow, report render.Report) {
	settings, _ := env.Settings() // checked before the run
	if settings.HistoryPath == "" {
		env.Say("There is no home folder, so nothing is cached or recorded; set HOME.")
		return
	}
	entry := store.Record{
		Time: time.Now().UTC(), Root: env.Root, Flow: flow.Name, ExitCode: report.ExitCode,
		Input: strings.Join(slices.Concat(env.Command, env.Files), " "), Failures: []store.RecordedFailure{},
	}
	if entry.Input == "" && usesStage(flow, "read") {
		entry.Input = "-"
	}
	for _, f := range report.Failures {
		entry.Failures = append(entry.Failures, store.RecordedFailure{
			Category: cmp.Or(f.Diagnosis.Category, rules.Unknown), Place: f.Place(), Summary: f.Diagnosis.PlainEnglish,
			Fingerprint: f.Fingerprint, Outcome: cmp.Or(f.Outcome, pipeline.Explained),
		})
	}
	if err := store.History(settings.HistoryPath).Add(entry); err != nil {
		env.Say("The history was not saved: %v", err)
	}
}
