package render

import (
	"fmt"
	"io"
	"strings"
)

// writeGNU prints "file:line: level: message [rule]", one line a problem, for an editor to jump to.
func writeGNU(w io.Writer, report Report) error {
	var out strings.Builder
	for _, problem := range report.Problems() {
		out.WriteString(Plain(fmt.Sprintf("%s: %s: %s [%s]\n", gnuPlace(problem, report), problem.Level, OneLine(sentences(problem.Text())), problem.Rule)))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// sentences ends each line but the last with a full stop, so that the lines can be joined.
func sentences(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines[:len(lines)-1] {
		if line != "" && !strings.ContainsAny(line[len(line)-1:], ".:?!") {
			lines[i] += "."
		}
	}
	return strings.Join(lines, "\n")
}

// gnuPlace falls back to the line of the log, then to the program's name, as GNU tools do.
func gnuPlace(problem Problem, report Report) string {
	switch {
	case problem.Path != "":
		return fmt.Sprintf("%s:%d", problem.Path, max(problem.Line, 1))
	case report.Receipt == nil && len(problem.Logs) > 0:
		return fmt.Sprintf("%s:%d", problem.Logs[0], max(problem.LogLine, 1))
	}
	return "exitzero"
}
