package render

import (
	"slices"
	"strings"
)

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
		rows[i] = append(rows[i], cell.Verdict(), strings.Join(append(causes, cell.Undiagnosed...), "\n"))
	}
	return s.Table(append(axes, "Result", "Cause"), rows)
}
