package render

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

// The runner's limits. It drops annotations past the count, and an oversized summary whole.
const (
	annotationsPerLevel = 10
	annotationLimit     = 4096
	summaryLimit        = 1 << 20
)

func writeGitHub(w io.Writer, report Report) error {
	var out strings.Builder
	written := map[Level]int{}
	for _, problem := range report.Problems() {
		if written[problem.Level]++; written[problem.Level] <= annotationsPerLevel {
			out.WriteString(annotation(problem, report.folder()))
		} else {
			out.WriteString(Plain(fmt.Sprintf("%s [%s] %s %s\n", problem.Level, problem.Rule, problem.Place(), OneLine(problem.Text()))))
		}
	}
	fmt.Fprintf(&out, "exitzero: %s\n", report.Headline())
	if _, err := io.WriteString(w, out.String()); err != nil || report.SummaryPath == "" {
		return err
	}
	if err := appendSummary(report); err != nil {
		return fmt.Errorf("cannot write the step summary: %w", err)
	}
	return nil
}

func annotation(problem Problem, folder string) string {
	command, message := string(problem.Level), problem.Text()
	if problem.Level == LevelNote {
		command = "notice"
	}
	var properties []string
	switch {
	case problem.inProject():
		properties = append(properties, "file="+escapeProperty(path.Join(Plain(folder), problem.slashPath())))
		if problem.Line > 0 {
			properties = append(properties, fmt.Sprintf("line=%d", problem.Line))
			if problem.Column > 0 {
				properties = append(properties, fmt.Sprintf("col=%d", problem.Column))
			}
		}
	case problem.Path != "":
		message += "\nAt " + problem.Place()
	}
	if !strings.Contains(message, problem.Cause) {
		message += "\nLog: " + problem.Cause
	}
	properties = append(properties, "title="+escapeProperty(problem.Title))
	return fmt.Sprintf("::%s %s::%s\n", command, strings.Join(properties, ","), escapeMessage(Clip(message, annotationLimit)))
}

func escapeMessage(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(text)
}

func escapeProperty(text string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeMessage(text))
}

// appendSummary keeps what the step has already written, and uses only the room that is left.
func appendSummary(report Report) (err error) {
	file, err := os.OpenFile(report.SummaryPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	room := summaryLimit - int(info.Size())
	if summary := "\n" + markdown(report, room-1); len(summary) <= room {
		_, err = file.WriteString(summary)
	}
	return err
}
