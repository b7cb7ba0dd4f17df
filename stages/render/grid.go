package render

import (
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

const (
	narrowestColumn = 6
	columnPadding   = 3
)

// Table draws rows of untrusted text. Where the screen is too narrow, the widest columns wrap.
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
	writer.SetColumnConfigs(s.columns(widths))
	// A wrapped cell may have put "::" at the start of a line.
	return Exact(writer.Render()) + "\n"
}

func (s Screen) columns(widths []int) []table.ColumnConfig {
	if s.Width == 0 {
		return nil
	}
	excess := len(widths)*columnPadding - s.Width
	for i := range widths {
		widths[i] = min(widths[i], s.Width)
		excess += widths[i]
	}
	for ; excess > 0 && slices.Max(widths) > narrowestColumn; excess-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	configs := make([]table.ColumnConfig, len(widths))
	for i, width := range widths {
		configs[i] = table.ColumnConfig{Number: i + 1, WidthMax: width, WidthMaxEnforcer: text.WrapSoft}
	}
	return configs
}

// Grid draws the results of a matrix, a row for each cell.
func (s Screen) Grid(cells []CellResult) string {
	var axes []string
	for _, cell := range cells {
		for _, axis := range cell.Cell {
			if !slices.Contains(axes, axis.Name) {
				axes = append(axes, axis.Name)
			}
		}
	}
	rows := make([][]string, len(cells))
	for i, cell := range cells {
		for _, axis := range axes {
			rows[i] = append(rows[i], cell.Cell.Values()[axis])
		}
		var causes []string
		for _, f := range cell.Failures {
			causes = append(causes, strings.TrimSpace(string(f.Diagnosis.Category)+" "+f.Place()))
		}
		rows[i] = append(rows[i], cell.Verdict(), strings.Join(causes, "\n"))
	}
	return s.Table(append(axes, "Result", "Cause"), rows)
}
