package pipeline

import (
	"strconv"
	"strings"

	"exitzero/rules"
)

// Span is a first and a last line of a log, counted from 1.
type Span [2]int

// Line is one numbered line of a log or a source file.
type Line struct {
	Number int
	Text   string
}

// TextOf joins lines, each with its line end.
func TextOf(lines []Line) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}

// Frame is a place that a log names, spelt as the log spells it.
type Frame struct {
	Path         string
	Line, Column int
	Function     string
	// Code is the source line that the log quotes for this place, if any.
	Code string
	// Library marks a standard library, an installed package or generated code.
	Library bool
}

// Feature is one named part of a failure's rank.
type Feature struct {
	Name   string
	Points float64
}

// Source is a part of a project file that was read for a failure.
type Source struct {
	Path  string // relative to the root, with forward slashes
	Line  int
	Lines []Line
	// Digest is the SHA-256 of the whole file.
	Digest string
}

// Outcome is what became of a failure.
type Outcome string

// The outcomes.
const (
	Explained Outcome = "explained"
	Declined  Outcome = "declined"
	Fixed     Outcome = "fixed"
	Improved  Outcome = "improved"
	Reverted  Outcome = "reverted"
	Applied   Outcome = "applied" // kept, but not proved
)

// Rejection is a fix that was tried and did not work.
type Rejection struct {
	PatchDiff, ShellFix string
	Why                 string
	// Output is the part of the rerun's output that is worth reading.
	Output string
}

// Failure is one root cause and all that the stages learn about it.
type Failure struct {
	// Given by slice.
	LogLine  int
	LogSpans []Span
	Logs     []string
	Cause    string         // the cleaned text of LogLine
	Excerpt  []Line         // the cleaned lines of LogSpans, in that order
	Block    []Line         // the failure's own lines, without the context that Excerpt adds
	Frames   []Frame        // innermost first
	Pattern  *rules.Pattern // nil when no pattern matched
	Captures rules.Captures
	Tool     string // the compiler, linter or test runner that reported it
	Language string
	Test     string // the failing test's name
	Dir      string // the folder in which the log says the tool ran, or ""
	Score    float64
	Features []Feature

	// Given by normalize.
	Fingerprint string
	// Shared says what the failing jobs have in common and the others lack, such as "only on windows".
	Shared string

	// Given by source. Until then, the place is the first frame that is not a library's.
	FilePath   string
	LineNumber int
	Column     int
	Sources    []Source // the place first, then the user's other frames

	// Given by cache, recognize and investigate.
	CacheKey  string
	CacheHit  bool
	Settled   bool
	Diagnosis Diagnosis
	// Notes are remarks for the user, such as why a model did not answer.
	Notes []string
	// Unanswered says that a model was asked and gave no diagnosis, so the offline one must not be cached.
	Unanswered bool
	// Prompt is what would be sent to a model, under --show-prompt.
	Prompt string

	// Given by gate, patch, validate and revert.
	Conflict bool
	Gate     rules.Decision
	Outcome  Outcome
	Rejected []Rejection
	// AskedAbout is the diff and command of the fix whose card the user has seen in a question.
	AskedAbout [2]string
}

// Fix gives the proposed diff and command.
func (f *Failure) Fix() [2]string { return [2]string{f.Diagnosis.PatchDiff, f.Diagnosis.ShellFix} }

// Asked reports whether the user has been asked about the present fix.
func (f *Failure) Asked() bool { return f.Diagnosis.HasFix() && f.AskedAbout == f.Fix() }

// Place gives "file:line", "file" or "".
func (f *Failure) Place() string {
	if f.FilePath == "" || f.LineNumber == 0 {
		return f.FilePath
	}
	return f.FilePath + ":" + strconv.Itoa(f.LineNumber)
}

// Kept reports whether a fix for this failure is still in the tree.
func (f *Failure) Kept() bool {
	return f.Outcome == Fixed || f.Outcome == Improved || f.Outcome == Applied
}
