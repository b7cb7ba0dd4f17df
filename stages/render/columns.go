package render

import (
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

const (
	// narrowestColumn is the width under which wrapped text is hard to read.
	narrowestColumn = 16
	columnPadding   = 3
)

// Table draws rows of untrusted text. Where the screen is too narrow, the widest columns wrap,
// and where that is not enough, each row becomes a paragraph.
func (s Screen) Table(header []string, rows [][]string) string {
	writer := table.NewWriter()
	style := table.StyleLight
	style.Options = table.Options{SeparateHeader: true, SeparateColumns: true}
	style.Format.Header = text.FormatDefault
	writer.SetStyle(style)
	writer.SuppressTrailingSpaces()
	widths := make([]int, len(header))
	for i, row := range append([][]string{header}, rows...) {
		cells := make(table.Row, len(row))
		for column, cell := range row {
			cell = Safe(cell)
			cells[column], widths[column] = cell, max(widths[column], text.LongestLineLen(cell))
		}
		if i == 0 {
			writer.AppendHeader(cells)
		} else {
			writer.AppendRow(cells)
		}
	}
	columns, fit := s.columns(widths)
	if !fit {
		return s.paragraphs(header, rows)
	}
	writer.SetColumnConfigs(columns)
	// A wrapped cell may have put "::" at the start of a line.
	return Exact(writer.Render()) + "\n"
}

func (s Screen) columns(widths []int) (configs []table.ColumnConfig, fit bool) {
	if s.Width == 0 {
		return nil, true
	}
	excess := len(widths)*columnPadding - s.Width
	for i := range widths {
		widths[i] = min(widths[i], s.Width)
		excess += widths[i]
	}
	for ; excess > 0 && slices.Max(widths) > narrowestColumn; excess-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	configs = make([]table.ColumnConfig, len(widths))
	for i, width := range widths {
		configs[i] = table.ColumnConfig{Number: i + 1, WidthMax: width, WidthMaxEnforcer: wrapLines}
	}
	return configs, excess <= 0
}

// wrapLines breaks each line between words, and leaves the indent of one that fits.
func wrapLines(cell string, width int) string {
	lines := strings.Split(cell, "\n")
	for i, line := range lines {
		if text.StringWidth(line) > width {
			lines[i] = text.WrapSoft(line, width)
		}
	}
	return strings.Join(lines, "\n")
}

// paragraphs heads each row with its first cell, and names the others.
func (s Screen) paragraphs(header []string, rows [][]string) string {
	var out strings.Builder
	for _, row := range rows {
		var named []string
		for i, cell := range row[1:] {
			if cell != "" {
				named = append(named, header[i+1]+": "+strings.ReplaceAll(cell, "\n", ", "))
			}
		}
		out.WriteString(s.paint(s.wrap(OneLine(row[0]), ""), text.Bold) + s.wrap(Safe(strings.Join(named, " · ")), "  "))
	}
	return out.String()
}
