package stages

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/fixer"
	"exitzero/stages/logscan"
)

// A fixer sees this many lines on each side of the cause, each cut to a length that still holds any path.
const (
	outputReach     = 2000
	outputLineBytes = 2000
)

// Every unknown failure is searched for a format check, so only this much of its log is read again.
const formatCheckBytes = 256 << 10

func (e *Env) recognizeStage() pipeline.Stage {
	spec := pipeline.Spec{
		Name: "recognize", Doc: "explains a failure from the pattern library, and proposes a fix where there is one right answer",
		Needs: []pipeline.Value{pipeline.FailureValue}, Gives: []pipeline.Value{pipeline.DiagnosisValue}, Effect: pipeline.Reads,
	}
	return pipeline.Define(spec, pipeline.NoSettings{}, e.recognize)
}

func (e *Env) recognize(ctx context.Context, st *pipeline.State, _ pipeline.NoSettings) (pipeline.Result, error) {
	f := st.Failure
	if f.Pattern == nil || f.Pattern.Role == rules.Wrapper || f.Pattern.Confidence == rules.Low {
		if err := e.recognizeFormatCheck(ctx, e.fixRequest(st, formatCheckBytes)); err != nil {
			return pipeline.Result{}, err
		}
	}
	f.Diagnosis = explain(f)
	if f.Pattern == nil {
		return pipeline.Done("no pattern matches"), nil
	}
	d := &f.Diagnosis
	// Tools such as black and rustfmt name files by their whole path.
	d.PlainEnglish = strings.ReplaceAll(" "+d.PlainEnglish, " "+e.Root+string(filepath.Separator), " ")[1:]
	if fix := fixer.Propose(ctx, e.fixRequest(st, math.MaxInt64)); fix != nil {
		d.PatchDiff, d.ShellFix, d.FixDir = fix.Patch, fix.Command, fix.Dir
		d.FixExplanation = cmp.Or(fix.Explanation, d.FixExplanation)
		if d.Evidence = append(d.Evidence, fix.Evidence...); len(fix.Evidence) > 0 {
			d.Verification = pipeline.Supported
		}
		if d.Category == rules.DependencyError && fix.Misspelling != "" && !fix.Doubtful {
			d.PlainEnglish = fix.Misspelling // the pattern's text blames an install
		}
		if fix.Doubtful && d.Confidence == rules.High {
			d.Confidence = rules.Medium
		}
	}
	f.Settled = d.Confidence == rules.High && d.HasFix() || d.Confidence != rules.Low && d.Category.OutsideCode()
	return pipeline.Done("%s, %s", d.Category, d.Confidence).Matching(f.Pattern.ID), nil
}

// recognizeFormatCheck gives a formatter's pattern to a failure that only the command and the files show to be its own.
func (e *Env) recognizeFormatCheck(ctx context.Context, request fixer.Request) error {
	id, name := fixer.Unformatted(ctx, request)
	if name == "" {
		return nil
	}
	set, err := e.Rules()
	if err != nil {
		return err
	}
	for _, entry := range set.Patterns() {
		if f := request.Failure; entry.ID == id {
			f.Pattern, f.Captures, f.FilePath = entry.Pattern(), rules.Captures{"file": name}, name
			f.LineNumber, f.Column, f.Sources = 0, 0, nil // they were those of a Makefile, if any
			f.Tool, f.Language = f.Pattern.Tool, f.Pattern.Language
		}
	}
	return nil
}

// longestQuote bounds the line that an explanation quotes, in columns.
const longestQuote = 240

// explain says what the log and the source alone show.
func explain(f *pipeline.Failure) pipeline.Diagnosis {
	cause := strings.TrimSpace(f.Cause)
	d := pipeline.Diagnosis{
		Category: rules.Unknown, Confidence: rules.Low, Verification: pipeline.InsufficientEvidence,
		Author: pipeline.ByPattern, Language: cmp.Or(f.Language, "generic"),
		PlainEnglish:   "The command failed and printed nothing that says why.",
		FixExplanation: "Run it again with its verbose option, and include its error output (2>&1).",
	}
	if cause != "" {
		d.PlainEnglish = "No known kind of error matches. The line most likely to say why is: " + cause
		d.FixExplanation = "Start from that line and those around it."
		d.Evidence = append(d.Evidence, pipeline.Evidence{Source: "log", Fact: fmt.Sprintf("line %d: %s", f.LogLine, cause), Observed: true})
	}
	for _, source := range f.Sources[:min(1, len(f.Sources))] {
		if at := slices.IndexFunc(source.Lines, func(line pipeline.Line) bool { return line.Number == source.Line }); at >= 0 {
			fact := fmt.Sprintf("line %d: %s", source.Line, strings.TrimSpace(source.Lines[at].Text))
			d.Evidence = append(d.Evidence, pipeline.Evidence{Source: source.Path, Fact: fact, Observed: true})
		}
	}
	if p := f.Pattern; p != nil {
		d.Category, d.Confidence = p.Category, p.Confidence
		d.PlainEnglish, d.FixExplanation = f.Captures.Expand(p.PlainEnglish), f.Captures.Expand(p.FixExplanation)
		if namesNothing := d.PlainEnglish == (rules.Captures{}).Expand(p.PlainEnglish); namesNothing && cause != "" {
			d.PlainEnglish += " The log says: " + ansi.Truncate(cause, longestQuote, "…")
		}
		if p.Category != rules.Unknown {
			d.Verification = pipeline.Observed
		}
	}
	return d
}

func (e *Env) fixRequest(st *pipeline.State, maxBytes int64) fixer.Request {
	f := st.Failure
	var log pipeline.Log
	if at := slices.IndexFunc(st.Logs, func(log pipeline.Log) bool { return len(f.Logs) > 0 && log.Name == f.Logs[0] }); at >= 0 {
		log = st.Logs[at]
	}
	request := fixer.Request{
		Tree: e.Tree, Failure: f, Dir: e.workingFolder(st),
		Output: func() []pipeline.Line { return linesAround(log, f, maxBytes) },
	}
	if log.Exited != nil {
		request.Commands = []string{fixer.Quote(log.Exited.Argv)}
	}
	request.Commands = append(request.Commands, e.Validate)
	return request
}

// linesAround reads a failure's surroundings again. Where that does not reach the cause, the excerpt serves.
func linesAround(log pipeline.Log, f *pipeline.Failure, maxBytes int64) []pipeline.Line {
	var lines []pipeline.Line
	if log.Open != nil {
		if content, err := log.Open(); err == nil {
			defer content.Close()
			// What was read before an error still serves.
			_ = logscan.LinesBetween(io.LimitReader(content, maxBytes), f.LogLine-outputReach, f.LogLine+outputReach, func(number int, text []byte) {
				if len(lines) == 0 || lines[len(lines)-1].Number != number {
					lines = append(lines, pipeline.Line{Number: number, Text: string(text[:min(len(text), outputLineBytes)])})
				}
			})
		}
	}
	if slices.ContainsFunc(lines, func(line pipeline.Line) bool { return line.Number == f.LogLine }) {
		return lines
	}
	return slices.SortedFunc(slices.Values(f.Excerpt), func(a, b pipeline.Line) int { return a.Number - b.Number })
}

// importLine gives the line of a file that imports what a failure could not find, or 0.
func (e *Env) importLine(f *pipeline.Failure, name string) int {
	if f.Pattern == nil || f.Pattern.Fix != "node-import" {
		return 0
	}
	content, _ := e.Tree.ReadFile(name) // a file that cannot be read has no such line
	return fixer.ImportLine(name, content, f.Captures)
}
