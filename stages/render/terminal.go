package render

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"
)

const (
	widestText    = 100
	narrowestText = 24
)

// Screen is what a stream can show.
type Screen struct {
	Color bool
	// Width is the number of columns, or 0 where lines are never wrapped or cut, as in a pipe.
	Width int
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// ScreenOf looks at a stream and at NO_COLOR, TERM and COLUMNS.
func ScreenOf(w io.Writer) Screen {
	var screen Screen
	if IsTerminal(w) {
		screen.Width, _, _ = term.GetSize(int(w.(*os.File).Fd()))
		screen.Color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && text.ANSICodesSupported
	}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		screen.Width = columns
	}
	if screen.Width > 0 {
		screen.Width = max(screen.Width, narrowestText)
	}
	return screen
}

func (s Screen) paint(content string, colors ...text.Color) string {
	if !s.Color || content == "" {
		return content
	}
	return text.Colors(colors).EscapeSeq() + content + text.EscapeReset
}

// wrap indents safe prose, and breaks it between words to fit.
func (s Screen) wrap(prose, indent string) string {
	var out strings.Builder
	for line := range strings.SplitSeq(strings.TrimSpace(prose), "\n") {
		if s.Width > 0 {
			line = text.WrapSoft(line, min(s.Width, widestText)-len(indent))
		}
		for part := range strings.SplitSeq(line, "\n") {
			// A break may have put "::" at the start of a line.
			out.WriteString(strings.TrimRight(indent+Exact(part), " ") + "\n")
		}
	}
	return out.String()
}

// fit cuts a line of code to the columns left beside a margin.
func (s Screen) fit(line string, margin int) string {
	width := s.Width - margin
	if s.Width == 0 {
		width = 3 * widestText
	}
	return text.Snip(strings.ReplaceAll(line, "\t", "    "), max(width, 8), "…")
}

// fold is fit for a line that matters: it runs on for some rows before it is cut.
func (s Screen) fold(line string, margin, most int) (rows []string) {
	line = strings.ReplaceAll(line, "\t", "    ")
	for width := max(s.Width-margin, 8); s.Width > 0 && len(rows) < most-1 && text.StringWidth(line) > width; {
		row := ansi.Truncate(line, width, "")
		if space := strings.LastIndexByte(row, ' '); space > len(row)/2 {
			row = row[:space+1]
		}
		rows, line = append(rows, row), line[len(row):]
	}
	return append(rows, s.fit(line, margin))
}

// Count gives a number with its noun, such as "2 logs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
