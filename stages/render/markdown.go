package render

import (
	"fmt"
	"strings"
)

const (
	// blockLimit keeps one long patch or log from crowding out the other problems.
	blockLimit = 32 << 10
	// closingRoom is kept for the line that counts what did not fit.
	closingRoom = 100
)

// markdown leaves out whole sections rather than pass the limit, so that no fence is left open.
func markdown(report Report, limit int) string {
	var sections []string
	for i, problem := range report.Problems() {
		sections = append(sections, markdownProblem(i+1, problem))
	}
	sections = append(sections, markdownTables(report)...)

	var out strings.Builder
	fmt.Fprintf(&out, "## exitzero: %s\n", MarkdownText(report.Headline()))
	for i, section := range sections {
		if out.Len()+len(section)+closingRoom > limit {
			fmt.Fprintf(&out, "\n%d more sections do not fit here; `--format json` has everything.\n", len(sections)-i)
			break
		}
		out.WriteString(section)
	}
	return out.String()
}

func markdownProblem(rank int, problem Problem) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n### %d. %s", rank, MarkdownText(problem.Title))
	if problem.Level == LevelWarning {
		out.WriteString(" (warning)")
	}
	if problem.Path != "" {
		out.WriteString(" at " + MarkdownCode(problem.Place()))
	}
	fmt.Fprintf(&out, "\n\n**Cause:** %s\n", markdownProse(problem.Message))
	if problem.Advice != "" {
		fmt.Fprintf(&out, "\n**Fix:** %s\n", markdownProse(problem.Advice))
	}
	out.WriteString(fenced("sh", problem.Command) + fenced("diff", problem.Patch))
	if excerpt := problem.excerptText(); excerpt != "" {
		logs := make([]string, len(problem.Logs))
		for i, name := range problem.Logs {
			logs[i] = MarkdownCode(name)
		}
		fmt.Fprintf(&out, "\n**Log:** %s\n%s", strings.Join(logs, ", "), fenced("text", excerpt))
	}
	if len(problem.Facts) > 0 {
		out.WriteString("\n")
	}
	for _, fact := range problem.Facts {
		fmt.Fprintf(&out, "- %s: %s\n", fact.Label, markdownProse(fact.Text))
	}
	return out.String()
}

func markdownTables(report Report) []string {
	var sections []string
	for _, table := range report.tables() {
		sections = append(sections, "\n### "+table.Title+"\n\n"+MarkdownTable(table.Header, table.Rows))
	}
	if report.Receipt != nil && report.Receipt.Path.Value != "" {
		sections = append(sections, "\nReceipt: "+MarkdownCode(report.Receipt.Path.Value)+"\n")
	}
	return sections
}

// MarkdownTable lays out untrusted text as a table.
func MarkdownTable(header []string, rows [][]string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "| %s |\n%s|\n", strings.Join(header, " | "), strings.Repeat("|---", len(header)))
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(&out, "| %s ", MarkdownText(cell))
		}
		out.WriteString("|\n")
	}
	return out.String()
}

// MarkdownText makes untrusted text literal, for use after the start of a line. Words that GitHub
// would turn into a link or a mention, escaped or not, become code.
func MarkdownText(text string) string {
	words := strings.Split(OneLine(text), " ")
	for i, word := range words {
		linked := strings.Contains(word, "://") || strings.Contains(strings.ToLower(word), "www.") || strings.Contains(word, "@")
		if linked {
			// A table ends its cell at a bar even within code.
			words[i] = MarkdownCode(strings.ReplaceAll(word, "|", "%7C"))
		} else {
			words[i] = escapeMarkdown(word)
		}
	}
	return strings.Join(words, " ")
}

func escapeMarkdown(word string) string {
	var out strings.Builder
	for i, r := range word {
		withinName := r == '_' && i > 0 && i < len(word)-1 && isAlphanumeric(word[i-1]) && isAlphanumeric(word[i+1])
		if strings.ContainsRune("\\`*_[]|~#$", r) && !withinName {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(out.String())
}

func isAlphanumeric(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}

// markdownProse is MarkdownText that keeps the code spans which advice has around names and commands.
func markdownProse(text string) string {
	text = Clip(OneLine(text), blockLimit)
	parts := strings.Split(text, "`")
	if len(parts)%2 == 0 || strings.Contains(text, "``") {
		return MarkdownText(text)
	}
	var out strings.Builder
	for i, part := range parts {
		piece := MarkdownCode(part)
		if i%2 == 0 {
			piece = keepSpacing(part, MarkdownText(part))
		}
		// Two code spans that touch would merge their fences.
		if strings.HasSuffix(out.String(), "`") && strings.HasPrefix(piece, "`") {
			out.WriteByte(' ')
		}
		out.WriteString(piece)
	}
	return out.String()
}

func keepSpacing(original, trimmed string) string {
	if strings.HasPrefix(original, " ") && trimmed != "" {
		trimmed = " " + trimmed
	}
	if strings.HasSuffix(original, " ") {
		trimmed += " "
	}
	return trimmed
}

// MarkdownCode puts untrusted text in a code span.
func MarkdownCode(text string) string {
	text = OneLine(text)
	if text == "" {
		return ""
	}
	fence := fenceFor(text, "`")
	if strings.Contains(text, "`") {
		text = " " + text + " "
	}
	return fence + text + fence
}

func fenced(language, text string) string {
	if text == "" {
		return ""
	}
	text = Clip(strings.TrimSuffix(text, "\n"), blockLimit)
	fence := fenceFor(text, "```")
	return "\n" + fence + language + "\n" + text + "\n" + fence + "\n"
}

// fenceFor returns more backticks than any run in the text.
func fenceFor(text, shortest string) string {
	longest, run := len(shortest)-1, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}
