package ledger

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"exitzero/stages/render"
)

// These keep the text within what a pull request's comment may hold.
const (
	rowLimit  = 30
	cellLimit = 200
)

// Markdown is the record for people.
func (r *Record) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "## exitzero ledger\n\nRecord `%s` sums up %s", r.RunID, render.Count(r.Receipts, "receipt"))
	if since := r.Filters.Since.Value; since != "" {
		out.WriteString(" since " + render.MarkdownText(since))
	}
	out.WriteString(".\n")

	var corrupt, paths, commits [][]string
	for _, name := range r.CorruptReceipts {
		corrupt = append(corrupt, []string{name})
	}
	for _, path := range r.RollbackHints.ImplicatedPaths {
		paths = append(paths, []string{path.Path, strconv.Itoa(path.FindingCount), strings.Join(path.Rules, ", ")})
	}
	for _, commit := range r.RollbackHints.SuspectCommits {
		commits = append(commits, []string{commit.SHA, commit.Subject})
	}
	out.WriteString(section("Runs", counts(r.ByStatus), "Status", "Runs"))
	out.WriteString(section("Commands", counts(r.ByCommand), "Command", "Runs"))
	out.WriteString(section("Findings", counts(r.FindingsByRule), "Rule", "Findings"))
	out.WriteString(section("Unreadable receipts", corrupt, "File"))
	out.WriteString(section("Rollback hints: files in failed runs", paths, "File", "Findings", "Rules"))
	out.WriteString(section("Rollback hints: the newest commits that touch them", commits, "Commit", "Subject"))
	if len(commits) > 0 {
		out.WriteString("\nNothing was reverted. Read a commit with `git show` before you `git revert` it.\n")
	} else if note := r.RollbackHints.Note; note != "" {
		out.WriteString("\nNo suspect commits: " + note + ".\n")
	}
	return out.String()
}

func counts(byName map[string]int) [][]string {
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		rows = append(rows, []string{name, strconv.Itoa(byName[name])})
	}
	return rows
}

func section(title string, rows [][]string, header ...string) string {
	if len(rows) == 0 {
		return ""
	}
	shown := rows[:min(len(rows), rowLimit)]
	for _, row := range shown {
		for i, cell := range row {
			row[i] = render.Clip(render.OneLine(cell), cellLimit)
		}
	}
	text := "\n### " + title + "\n\n" + render.MarkdownTable(header, shown)
	if left := len(rows) - len(shown); left > 0 {
		text += fmt.Sprintf("\nThe JSON record has %d more.\n", left)
	}
	return text
}
