package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/mask"
)

const (
	sourceLinesAround = 2
	// A failure that is understood needs fewer of the log's lines than one that is not.
	logLinesKnown, logLinesUnknown = 6, 20
	maxDifferences                 = 8
	maxLogsNamed                   = 4
	// maxMarkedRows bounds the rows over which a long marked line runs.
	maxMarkedRows = 4
)

// Cards describes failures for a person, one card each.
func (s Screen) Cards(failures []*pipeline.Failure) string {
	var out strings.Builder
	for i, f := range failures {
		counter := ""
		if len(failures) > 1 {
			counter = fmt.Sprintf(" · %d of %d", i+1, len(failures))
		}
		shown := *f
		sameFix := func(other *pipeline.Failure) bool { return other.Fix() == f.Fix() }
		if first := slices.IndexFunc(failures, sameFix); first < i && f.Diagnosis.HasFix() {
			shown.Diagnosis.PatchDiff, shown.Diagnosis.ShellFix = "", ""
			shown.Diagnosis.FixExplanation += fmt.Sprintf(" The fix under failure %d covers this too.", first+1)
		}
		out.WriteString("\n" + s.title(f, counter))
		if !f.Asked() {
			out.WriteString(s.body(&shown))
		}
		outcome := s.outcome(f)
		if outcome == "" && len(f.Notes) > 0 {
			outcome = "\n"
		}
		out.WriteString(outcome)
		for _, note := range f.Notes {
			out.WriteString(s.paint(s.wrap("Note: "+Safe(note), "  "), text.FgYellow))
		}
	}
	return out.String()
}

// Proposal is the card of a failure whose fix awaits an answer.
func (s Screen) Proposal(f *pipeline.Failure) string {
	return "\n" + s.title(f, "") + s.body(f) + "\n" + s.wrap(fmt.Sprintf("%s (rule %s)", Safe(f.Gate.Why), OneLine(f.Gate.Rule)), "  ")
}

func (s Screen) title(f *pipeline.Failure, counter string) string {
	d := f.Diagnosis
	mark, color := "✗", text.FgRed
	if f.Outcome == pipeline.Fixed {
		mark, color = "✓", text.FgGreen
	}
	title := fmt.Sprintf("%s %s", mark, cmp.Or(d.Category, rules.Unknown))
	detail := fmt.Sprintf(" · %s confidence%s", cmp.Or(d.Confidence, rules.Low), counter)
	if f.CacheHit {
		detail += " · cached"
	}
	if s.Width > 0 && text.StringWidth(title+detail) > s.Width {
		detail = "\n" + strings.TrimSuffix(s.wrap(detail[len(" · "):], "  "), "\n")
	}
	out := s.paint(OneLine(title), text.Bold, color) + s.paint(Plain(detail), text.Faint) + "\n"
	if place := f.Place(); place != "" {
		out += s.paint(s.wrap(OneLine(place), "  "), text.FgCyan)
	}
	return out
}

func (s Screen) body(f *pipeline.Failure) (out string) {
	d := f.Diagnosis
	if len(f.Logs) > 1 || f.Shared != "" {
		out += s.wrap(jobs(f), "  ")
	}
	if len(f.Sources) > 0 && f.LineNumber > 0 {
		near := func(line pipeline.Line) bool {
			return max(line.Number-f.LineNumber, f.LineNumber-line.Number) <= sourceLinesAround
		}
		out += s.listing("", f.Sources[0].Lines, near, f.LineNumber)
	}
	out += s.listing("In the log", f.Excerpt, worthShowing(f), f.LogLine)
	return out + s.section("What went wrong", d.PlainEnglish) + s.section("How to fix it", d.FixExplanation) + s.fix(d)
}

// jobs says in which logs a failure occurred, and what they share.
func jobs(f *pipeline.Failure) string {
	if len(f.Logs) == 1 {
		return OneLine("Seen only in " + f.Logs[0])
	}
	separator := ", "
	if strings.Contains(strings.Join(f.Logs, ""), ",") {
		separator = "; "
	}
	names := strings.Join(f.Logs[:min(len(f.Logs), maxLogsNamed)], separator)
	if more := len(f.Logs) - maxLogsNamed; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	shared := ""
	if f.Shared != "" {
		shared = ", " + f.Shared
	}
	return OneLine(fmt.Sprintf("Seen in %s%s: %s", Count(len(f.Logs), "log"), shared, names))
}

// worthShowing picks the excerpt's lines nearest to the cause, and those in which a test's values differ.
func worthShowing(f *pipeline.Failure) func(pipeline.Line) bool {
	most := logLinesKnown
	if cmp.Or(f.Diagnosis.Category, rules.Unknown) == rules.Unknown {
		most = logLinesUnknown
	}
	distance := func(line pipeline.Line) int { return max(line.Number-f.LogLine, f.LogLine-line.Number) }
	lines := slices.DeleteFunc(slices.Clone(f.Excerpt), func(line pipeline.Line) bool {
		return line.Number != f.LogLine && strings.Trim(line.Text, " \t-_=*") == "" // blank, or a rule
	})
	if len(f.Block) > 1 && most == logLinesKnown { // what surrounds a tool's whole message belongs to something else
		lines = slices.DeleteFunc(lines, func(line pipeline.Line) bool { return line.Number != f.LogLine && !slices.Contains(f.Block, line) })
	}
	slices.SortStableFunc(lines, func(a, b pipeline.Line) int { return distance(a) - distance(b) })
	near := min(len(lines), most)
	differences := slices.DeleteFunc(lines[near:], func(line pipeline.Line) bool {
		return f.Diagnosis.Category != rules.TestFailure || line.Number < f.LogLine || !showsDifference(line.Text)
	})
	lines = lines[:near+min(len(differences), maxDifferences)]
	return func(line pipeline.Line) bool { return slices.Contains(lines, line) }
}

func showsDifference(line string) bool {
	line = strings.TrimSpace(strings.TrimPrefix(line, "E ")) // pytest's margin
	return strings.HasPrefix(line, "-") || strings.HasPrefix(line, "+")
}

// listing numbers the lines to show, and marks one. All are masked together, as a key may span them.
func (s Screen) listing(heading string, all []pipeline.Line, show func(pipeline.Line) bool, marked int) string {
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b pipeline.Line) int { return a.Number - b.Number })
	texts := make([]string, len(all))
	for i, line := range all {
		texts[i] = strings.ReplaceAll(line.Text, "\n", " ")
	}
	texts = strings.Split(Safe(strings.Join(texts, "\n")), "\n")
	var lines []pipeline.Line
	for i, line := range all {
		if show(line) {
			lines = append(lines, pipeline.Line{Number: line.Number, Text: texts[i]})
		}
	}
	if len(lines) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("\n" + s.heading(heading))
	digits := len(strconv.Itoa(lines[len(lines)-1].Number))
	for _, line := range lines {
		gutter, margin := fmt.Sprintf("%*d │", digits, line.Number), digits+7
		if line.Number != marked {
			out.WriteString(s.paint("    "+gutter, text.Faint) + strings.TrimRight(" "+s.fit(line.Text, margin), " ") + "\n")
			continue
		}
		gutter = "  > " + gutter
		for _, row := range s.fold(line.Text, margin, maxMarkedRows) {
			out.WriteString(s.paint(gutter, text.FgRed) + s.paint(strings.TrimRight(" "+row, " "), text.Bold) + "\n")
			gutter = fmt.Sprintf("    %*s │", digits, "")
		}
	}
	return out.String()
}

func (s Screen) heading(heading string) string {
	if heading == "" {
		return ""
	}
	return "  " + s.paint(heading, text.Bold) + "\n"
}

func (s Screen) section(heading, prose string) string {
	if prose == "" {
		return ""
	}
	return "\n" + s.heading(heading) + s.wrap(Safe(prose), "    ")
}

// fix shows a patch or a command whole, as it would apply.
func (s Screen) fix(d pipeline.Diagnosis) string {
	var out strings.Builder
	if d.PatchDiff != "" {
		out.WriteString("\n")
		for line := range strings.Lines(mask.Text(d.PatchDiff)) {
			color := map[byte]text.Color{'+': text.FgGreen, '-': text.FgRed, '@': text.FgCyan}[line[0]]
			out.WriteString("    " + s.paint(Exact(strings.TrimSuffix(line, "\n")), color) + "\n")
		}
	}
	if d.ShellFix != "" {
		out.WriteString("\n    " + s.paint("$ "+Exact(mask.Text(d.ShellFix)), text.FgCyan))
		if d.FixDir != "" && d.FixDir != "." {
			out.WriteString(s.paint("  (in "+OneLine(d.FixDir)+")", text.Faint))
		}
		out.WriteString("\n")
	}
	return out.String()
}

func (s Screen) outcome(f *pipeline.Failure) string {
	line, color := "", text.FgYellow
	switch {
	case f.Outcome == pipeline.Fixed:
		line, color = "Fixed, and proved by a rerun. \"exitzero undo\" takes it back.", text.FgGreen
	case f.Outcome == pipeline.Improved:
		line = "Improved: this fix was kept, and other failures remain."
	case f.Outcome == pipeline.Applied:
		line = "Applied, but not proved. \"exitzero undo\" takes it back."
	case f.Outcome == pipeline.Reverted:
		line = "Reverted: the fix was not proved."
		if len(f.Rejected) > 0 {
			line = "Reverted: " + f.Rejected[len(f.Rejected)-1].Why
		}
	case !f.Diagnosis.HasFix() || f.Gate.Verdict == "":
		return ""
	case f.Gate.Verdict == rules.Allow:
		line = fmt.Sprintf("Not applied in this run. The rules allow it (%s).", f.Gate.Rule)
	case f.Gate.Verdict == rules.Ask && f.Asked():
		line = "Not applied."
	case f.Gate.Verdict == rules.Ask:
		line = fmt.Sprintf("Not applied: it needs a yes, at the terminal or from --yes. %s (%s)", f.Gate.Why, f.Gate.Rule)
	default:
		line = fmt.Sprintf("Not applied: the rules deny it. %s (%s)", f.Gate.Why, f.Gate.Rule)
	}
	return "\n" + s.paint(s.wrap(Safe(line), "  "), color)
}
