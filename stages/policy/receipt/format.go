package receipt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/render"
)

// WriteJSON prints the receipt on one line, with a space after each comma and colon.
func WriteJSON(w io.Writer, r *pipeline.Receipt) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(r); err != nil {
		return err
	}
	// Strings hold no raw line break, so every one here is the encoder's.
	joined := make([]byte, 0, text.Len())
	for line := range bytes.Lines(text.Bytes()) {
		line = bytes.TrimSpace(line)
		if joined = append(joined, line...); bytes.HasSuffix(line, []byte(",")) {
			joined = append(joined, ' ')
		}
	}
	// A CI runner takes these as commands wherever they stand in a line.
	joined = bytes.ReplaceAll(bytes.ReplaceAll(joined, []byte("##["), []byte(`#\u0023[`)), []byte("##vso["), []byte(`#\u0023vso[`))
	_, err := w.Write(append(joined, '\n'))
	return err
}

// WriteHuman prints the verdict, the findings, any notes, and last the receipt's path.
func WriteHuman(w io.Writer, r *pipeline.Receipt, notes ...string) error {
	var text strings.Builder
	line := func(indent, format string, args ...any) {
		text.WriteString(indent + render.OneLine(fmt.Sprintf(format, args...)) + "\n")
	}
	line("", "exitzero: %s (exit %d)", r.Status, r.ExitCode)
	for _, finding := range r.Findings {
		label := strings.TrimSpace(finding.Rule + " " + finding.Path.Value)
		if finding.Line.Value > 0 {
			label += fmt.Sprintf(":%d", finding.Line.Value)
		}
		if finding.Severity == pipeline.SeverityWarning {
			label += ": warning"
		}
		first, rest, _ := strings.Cut(finding.Message, "\n")
		line("  ", "%s: %s", label, first)
		for further := range strings.Lines(rest) {
			line("    ", "%s", further)
		}
	}
	for _, group := range []struct {
		status pipeline.CheckStatus
		label  string
	}{
		{pipeline.CheckFailed, "Advisory, so not blocking"},
		{pipeline.CheckReused, "Reused, as their inputs are unchanged"},
		{pipeline.CheckSkipped, "Skipped"},
	} {
		var ids []string
		for _, entry := range r.Checks {
			if entry.Status == group.status && !isBlocking(entry) {
				ids = append(ids, entry.ID)
			}
		}
		if ids != nil {
			line("", "%s: %s", group.label, strings.Join(ids, ", "))
		}
	}
	if r.Shard != nil {
		line("", "Shard %d/%d: `exitzero report --merge` gives the verdict of them all", r.Shard.Index, r.Shard.Count)
	} else if r.Command == CheckCommand {
		for _, requirement := range r.Requirements {
			line("", "Requirement %s: %s", requirement.ID, requirement.Status)
		}
	}
	for _, note := range notes {
		line("", "%s", note)
	}
	line("", "Receipt: %s", cmp.Or(r.Path.Value, "NOT WRITTEN"))
	_, err := io.WriteString(w, text.String())
	return err
}
