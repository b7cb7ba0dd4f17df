package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"exitzero/pipeline"
	"exitzero/stages/mask"
)

// Level is how much a problem matters. The words are SARIF's and the GNU tools'.
type Level string

// The levels.
const (
	LevelError   Level = "error"
	LevelWarning Level = "warning"
	LevelNote    Level = "note" // fixed and proved
)

var levels = []Level{LevelError, LevelWarning, LevelNote}

// Problem is a finding or a diagnosis. Its text is already masked and made plain.
type Problem struct {
	// Rule is stable between runs: a check's id, a pattern's id, or the category.
	Rule  string
	Title string
	Level Level
	// Execution marks a check that could not do its work.
	Execution    bool
	Path         string
	Line, Column int
	Message      string

	// The rest is set only for a diagnosis.
	Advice, Cause  string
	Patch, Command string
	Logs           []string
	LogLine        int
	// Excerpt is in the log's order.
	Excerpt     []pipeline.Line
	Facts       []Fact
	Fingerprint string
}

// Fact is one labelled detail of a diagnosis.
type Fact struct{ Label, Text string }

func findingProblem(finding pipeline.Finding) Problem {
	rule := OneLine(finding.Rule)
	problem := Problem{
		Rule: rule, Title: rule, Level: LevelError, Execution: finding.Category == pipeline.ExecutionProblem,
		Path: safePath(finding.Path.Value), Line: finding.Line.Value, Message: Safe(finding.Message),
	}
	if finding.Severity == pipeline.SeverityWarning {
		problem.Level = LevelWarning
	}
	return problem
}

func diagnosedFinding(finding pipeline.Finding, failure *pipeline.Failure) Problem {
	problem, check := failureProblem(failure), findingProblem(finding)
	problem.Rule, problem.Level, problem.Execution = check.Rule, check.Level, check.Execution
	problem.Title = check.Rule + ": " + problem.Title
	if check.Execution {
		// A timeout or a signal comes first: what the command printed until then may be beside the point.
		problem.Message = strings.TrimSuffix(check.Message, ".") + ". " + problem.Message
	} else {
		problem.Facts = slices.Insert(problem.Facts, 0, Fact{"Check", OneLine(check.Message)})
	}
	return problem
}

func failureProblem(failure *pipeline.Failure) Problem {
	diagnosis := failure.Diagnosis
	title := OneLine(cmp.Or(string(diagnosis.Category), "Failure"))
	problem := Problem{
		Rule: strings.ReplaceAll(strings.ToLower(title), " ", "-"), Title: title, Level: LevelError,
		Path: safePath(failure.FilePath), Line: failure.LineNumber, Column: failure.Column,
		Message: Safe(cmp.Or(diagnosis.PlainEnglish, failure.Cause, "The command failed.")),
		Advice:  Safe(diagnosis.FixExplanation), Cause: OneLine(failure.Cause),
		Patch: Exact(mask.Text(diagnosis.PatchDiff)), Command: Exact(mask.Text(diagnosis.ShellFix)),
		LogLine: failure.LogLine, Excerpt: quotedLines(failure.Excerpt),
		Facts: diagnosisFacts(failure), Fingerprint: failure.Fingerprint,
	}
	if failure.Pattern != nil {
		problem.Rule = OneLine(failure.Pattern.ID)
	}
	if failure.Outcome == pipeline.Fixed {
		problem.Level, problem.Title = LevelNote, "Fixed: "+title
	}
	for _, name := range failure.Logs {
		if name == "-" {
			name = "stdin"
		}
		problem.Logs = append(problem.Logs, OneLine(name))
	}
	return problem
}

func diagnosisFacts(failure *pipeline.Failure) []Fact {
	var facts []Fact
	add := func(label, text string) {
		if text != "" {
			facts = append(facts, Fact{label, OneLine(text)})
		}
	}
	diagnosis := failure.Diagnosis
	add("Test", failure.Test)
	add("Seen", failure.Shared)
	add("Confidence", string(diagnosis.Confidence))
	add("Source", string(diagnosis.Author))
	add("Verification", string(diagnosis.Verification))
	add("Outcome", string(failure.Outcome))
	if diagnosis.ShellFix != "" && diagnosis.FixDir != "." {
		add("Run the command in", diagnosis.FixDir)
	}
	if gate := failure.Gate; gate.Verdict != "" && diagnosis.HasFix() {
		add("Gate", fmt.Sprintf("%s by %s: %s", gate.Verdict, gate.Rule, gate.Why))
	}
	for _, evidence := range diagnosis.Evidence {
		add("Evidence", evidence.Source+": "+evidence.Fact)
	}
	for _, note := range failure.Notes {
		add("Note", note)
	}
	return facts
}

// Place is file:line:column, as far as each is known.
func (p Problem) Place() string {
	switch {
	case p.Path == "" || p.Line < 1:
		return p.Path
	case p.Column < 1:
		return fmt.Sprintf("%s:%d", p.Path, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.Path, p.Line, p.Column)
}

// Text is the message, then the advice and the fix command, each on a line of its own.
func (p Problem) Text() string {
	text := p.Message
	if p.Advice != "" && p.Advice != text {
		text += "\n" + p.Advice
	}
	if !strings.Contains(text, p.Command) {
		text += "\nRun: " + p.Command
	}
	return text
}

// inProject reports whether Path could name a file of the repository, on any system that wrote the log.
func (p Problem) inProject() bool {
	clean := path.Clean(p.slashPath())
	return p.Path != "" && !path.IsAbs(clean) && !strings.HasPrefix(clean, "../") && !strings.ContainsAny(clean, ":<")
}

func (p Problem) slashPath() string { return strings.ReplaceAll(p.Path, `\`, "/") }

// excerptText numbers the log's lines, and marks the cause and each gap.
func (p Problem) excerptText() string {
	if len(p.Excerpt) == 0 {
		return p.Cause
	}
	var rows []string
	width := len(fmt.Sprint(p.Excerpt[len(p.Excerpt)-1].Number))
	for i, line := range p.Excerpt {
		if p.gapBefore(i) {
			rows = append(rows, "  ...")
		}
		marker := ' '
		if line.Number == p.LogLine {
			marker = '>'
		}
		rows = append(rows, fmt.Sprintf("%c %*d | %s", marker, width, line.Number, line.Text))
	}
	return strings.Join(rows, "\n")
}

// gapBefore reports whether lines of the log are left out before Excerpt[i].
func (p Problem) gapBefore(i int) bool { return i > 0 && p.Excerpt[i].Number > p.Excerpt[i-1].Number+1 }

// quotedLines masks the lines together, because a private key spans several.
func quotedLines(lines []pipeline.Line) []pipeline.Line {
	lines = slices.SortedStableFunc(slices.Values(lines), func(a, b pipeline.Line) int { return a.Number - b.Number })
	lines = slices.CompactFunc(lines, func(a, b pipeline.Line) bool { return a.Number == b.Number })
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = strings.ReplaceAll(line.Text, "\n", " ")
	}
	texts = strings.Split(Safe(strings.Join(texts, "\n")), "\n")
	lines = lines[:min(len(lines), len(texts))]
	for i := range lines {
		lines[i].Text = texts[i]
	}
	return lines
}

// safePath keeps a name's own spaces, which OneLine would fold.
func safePath(name string) string { return Safe(strings.ReplaceAll(name, "\n", " ")) }

// Clip shortens a text to at most limit bytes, ending it with an ellipsis if it was cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit - len("…")
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}
