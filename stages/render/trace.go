package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"exitzero/pipeline"
)

// Trace collects the events of a run.
type Trace struct {
	finished []pipeline.Event
}

// Observe keeps the event of each finished step.
func (t *Trace) Observe(event pipeline.Event) {
	if event.Phase == pipeline.Finished {
		t.finished = append(t.finished, event)
	}
}

// Rows lists the steps in the flow's order, however they overlapped.
func (t *Trace) Rows() []TraceRow {
	slices.SortStableFunc(t.finished, func(a, b pipeline.Event) int { return slices.Compare(a.Order, b.Order) })
	rows := make([]TraceRow, len(t.finished))
	for i, e := range t.finished {
		step, item := e.Step, []string{e.Cell, e.Item, "", ""}
		if e.Part != "" {
			step = e.Part + ": " + step
		}
		if e.Round > 1 {
			item[2] = fmt.Sprint("round ", e.Round)
		}
		if e.Attempt > 1 {
			item[3] = fmt.Sprint("attempt ", e.Attempt)
		}
		rows[i] = TraceRow{
			Step: strings.Repeat("  ", e.Depth) + step, Item: strings.Join(slices.DeleteFunc(item, func(s string) bool { return s == "" }), ", "),
			Status: string(e.Status), Note: e.Note, Rules: e.Rules, Duration: e.Duration,
		}
	}
	return rows
}

// wideTrace is the width from which the rules have a column of their own.
const wideTrace = 120

// TraceTable draws the rows.
func (s Screen) TraceTable(rows []TraceRow) string {
	cells := make([][]string, len(rows))
	for i, row := range rows {
		took := ""
		if row.Duration > 0 {
			took = row.Duration.Round(10 * time.Microsecond).String()
		}
		cells[i] = []string{row.Step, row.Item, row.Status, row.Note, strings.Join(row.Rules, " "), took}
	}
	header := []string{"Step", "For", "Result", "Why", "Rules", "Time"}
	if s.Width > 0 && s.Width < wideTrace { // the rules go under the reason
		header = slices.Delete(header, 4, 5)
		for i, row := range cells {
			row[3] = strings.TrimSpace(row[3] + "\n" + row[4])
			cells[i] = slices.Delete(row, 4, 5)
		}
	}
	return s.Table(header, cells)
}

// TraceLine prints an event as one line of JSON.
func TraceLine(w io.Writer, e pipeline.Event) error {
	return Encode(w, struct {
		Event      pipeline.Phase  `json:"event"`
		Step       string          `json:"step"`
		Part       string          `json:"part,omitempty"`
		Cell       string          `json:"cell,omitempty"`
		Item       string          `json:"item,omitempty"`
		Round      int             `json:"round"`
		Attempt    int             `json:"attempt"`
		Status     pipeline.Status `json:"status,omitempty"`
		Note       string          `json:"note,omitempty"`
		Rules      []string        `json:"rules,omitempty"`
		DurationMS float64         `json:"duration_ms"`
	}{e.Phase, e.Step, e.Part, e.Cell, e.Item, cmp.Or(e.Round, 1), cmp.Or(e.Attempt, 1), e.Status, Safe(e.Note), e.Rules, float64(e.Duration.Microseconds()) / 1000}, "")
}
