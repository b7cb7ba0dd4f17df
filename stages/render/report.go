package render

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/worktree"
)

// Format is a machine-readable form of a Report.
type Format string

// The formats.
const (
	FormatJSON     Format = "json"
	FormatGitHub   Format = "github"
	FormatSARIF    Format = "sarif"
	FormatJUnit    Format = "junit"
	FormatMarkdown Format = "markdown"
	FormatHTML     Format = "html"
	FormatGNU      Format = "gnu"
)

// Formats lists every Format.
var Formats = []Format{FormatJSON, FormatGitHub, FormatSARIF, FormatJUnit, FormatMarkdown, FormatHTML, FormatGNU}

// Report is the result of a run, whether it diagnosed a log or checked a policy.
type Report struct {
	// Failures are ranked, most likely root cause first. Beside a receipt, their Logs are check ids.
	Failures []*pipeline.Failure
	Receipt  *pipeline.Receipt
	Trace    []TraceRow
	Cells    []CellResult
	// ExitCode is the run's status. A receipt's own takes its place.
	ExitCode int
	// Unchecked says that every step that could have found a failure was skipped or missing.
	Unchecked bool
	Version   string
	// Root is the absolute folder that paths are relative to, if known.
	Root string
	// SummaryPath is the file to which the github format appends the step summary, if any.
	SummaryPath string
}

// TraceRow is one step of a flow, as it ran for one item.
type TraceRow struct {
	Step, Item, Status, Note string
	Rules                    []string
	Duration                 time.Duration
}

// CellResult is how one cell of a matrix ended. Its failures are also among the report's.
type CellResult struct {
	Cell      pipeline.Cell
	ExitCode  int
	Failures  []*pipeline.Failure
	Unchecked bool
	// Undiagnosed says what else failed: a step of the user's, or the policy.
	Undiagnosed []string
}

// Name spells the cell's values on one line.
func (c CellResult) Name() string {
	pairs := make([]string, len(c.Cell))
	for i, axis := range c.Cell {
		pairs[i] = axis.Name + "=" + axis.Value
	}
	return OneLine(strings.Join(pairs, ", "))
}

// Verdict says in a word or two how the cell ended.
func (c CellResult) Verdict() string {
	switch {
	case c.ExitCode != 0:
		return fmt.Sprintf("failed (exit %d)", c.ExitCode)
	case c.Unchecked:
		return "skipped"
	}
	return "passed"
}

// Write prints the report. Text quoted from logs, models and repositories is masked and stays text.
func Write(w io.Writer, format Format, report Report) error {
	switch format {
	case FormatJSON:
		return JSON(w, report.Failures)
	case FormatGitHub:
		return writeGitHub(w, report)
	case FormatSARIF:
		return writeSARIF(w, report)
	case FormatJUnit:
		return writeJUnit(w, report)
	case FormatMarkdown:
		_, err := io.WriteString(w, markdown(report, summaryLimit))
		return err
	case FormatHTML:
		return writeHTML(w, report)
	case FormatGNU:
		return writeGNU(w, report)
	}
	return rules.OneOf("format", format, Formats)
}

// folder is the root as seen from the top of its repository, which is where GitHub looks for files.
func (r Report) folder() string {
	if r.Root == "" {
		return "."
	}
	folder, _ := filepath.Rel(worktree.FindRoot(r.Root), r.Root) // the top is the root or above it
	return filepath.ToSlash(folder)
}

// Status is the exit status that the report stands for.
func (r Report) Status() int {
	if r.Receipt != nil {
		return r.Receipt.ExitCode
	}
	return r.ExitCode
}

// Headline sums the report up in a few words.
func (r Report) Headline() string {
	if r.Receipt != nil {
		return fmt.Sprintf("policy %s (exit %d)", policyVerdict(r.Receipt), r.Receipt.ExitCode)
	}
	fixed := 0
	for _, failure := range r.Failures {
		if failure.Outcome == pipeline.Fixed {
			fixed++
		}
	}
	var parts []string
	switch left := len(r.Failures) - fixed; {
	case left == 1:
		parts = append(parts, "1 failure")
	case left > 1:
		parts = append(parts, fmt.Sprintf("%d failures", left))
	case r.ExitCode != 0:
		parts = append(parts, fmt.Sprintf("the run failed (exit %d)", r.ExitCode))
	case r.Unchecked:
		parts = append(parts, "nothing was checked")
	}
	if fixed > 0 {
		parts = append(parts, fmt.Sprintf("%d fixed and proved", fixed))
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing failed")
}

func policyVerdict(receipt *pipeline.Receipt) string {
	if receipt.Status == pipeline.CheckError {
		return "could not be checked"
	}
	return OneLine(string(receipt.Status))
}

// Problems lists the findings and the diagnoses in one shape. A diagnosis takes the place of the bare
// finding that its check failed. A run that failed always has at least one error.
func (r Report) Problems() []Problem {
	var problems []Problem
	shown := map[*pipeline.Failure]bool{}
	if r.Receipt != nil {
		for _, finding := range r.Receipt.Findings {
			before := len(problems)
			for _, failure := range r.Failures {
				if finding.Path.Value == "" && failure.Outcome != pipeline.Fixed && slices.Contains(failure.Logs, finding.Rule) {
					problems = append(problems, diagnosedFinding(finding, failure))
					shown[failure] = true
				}
			}
			if len(problems) == before {
				problems = append(problems, findingProblem(finding))
			}
		}
	}
	for _, failure := range r.Failures {
		if !shown[failure] {
			problems = append(problems, failureProblem(failure))
		}
	}
	for _, cell := range r.Cells {
		for _, what := range cell.Undiagnosed {
			problems = append(problems, Problem{Rule: "matrix", Title: cell.Name(), Level: LevelError, Message: Safe(cell.Name() + ": " + what)})
		}
	}
	if r.Status() != 0 && !slices.ContainsFunc(problems, func(p Problem) bool { return p.Level == LevelError }) {
		problems = append(problems, Problem{
			Rule: "exit-status", Title: "Exit status", Level: LevelError,
			Message: fmt.Sprintf("The run ended with exit status %d.", r.Status()),
		})
	}
	// Formats with a limit drop the end of the list.
	slices.SortStableFunc(problems, func(a, b Problem) int { return slices.Index(levels, a.Level) - slices.Index(levels, b.Level) })
	return problems
}
