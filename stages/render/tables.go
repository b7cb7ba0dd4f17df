package render

import (
	"strconv"
	"strings"
	"time"
)

// reportTable is a part of a report that Markdown and HTML both show as a table of text.
type reportTable struct {
	Title  string
	Header []string
	Rows   [][]string
}

func (t *reportTable) add(cells ...string) {
	for i, cell := range cells {
		cells[i] = OneLine(cell)
	}
	t.Rows = append(t.Rows, cells)
}

// tables lists the matrix, the checks and the requirements, leaving out those with no rows.
func (r Report) tables() []reportTable {
	cells := reportTable{Title: "Matrix", Header: []string{"Cell", "Result", "Cause"}}
	for _, cell := range r.Cells {
		cause := strings.Join(cell.Undiagnosed, "; ")
		if len(cell.Failures) > 0 {
			cause = cell.Failures[0].Cause
		}
		cells.add(cell.Name(), cell.Verdict(), cause)
	}
	checks := reportTable{Title: "Checks", Header: []string{"Check", "Kind", "Result", "Findings"}}
	requirements := reportTable{Title: "Requirements", Header: []string{"Requirement", "Checks", "Result"}}
	if r.Receipt != nil {
		for _, check := range r.Receipt.Checks {
			checks.add(check.ID, check.Kind, string(check.Status), strconv.Itoa(check.FindingCount))
		}
		for _, requirement := range r.Receipt.Requirements {
			requirements.add(requirement.ID, strings.Join(requirement.Checks, ", "), requirement.Status)
		}
	}
	return filledTables(cells, checks, requirements)
}

func (r Report) traceTable() reportTable {
	trace := reportTable{Title: "Trace", Header: []string{"Step", "Item", "Status", "Note", "Rules", "Time"}}
	for i, row := range r.Trace {
		trace.add(row.Step, row.Item, row.Status, row.Note, strings.Join(row.Rules, ", "), row.Duration.Round(10*time.Microsecond).String())
		trace.Rows[i][0] = Safe(row.Step) // with the indent that shows its depth
	}
	return trace
}

func filledTables(tables ...reportTable) []reportTable {
	var filled []reportTable
	for _, table := range tables {
		if len(table.Rows) > 0 {
			filled = append(filled, table)
		}
	}
	return filled
}
