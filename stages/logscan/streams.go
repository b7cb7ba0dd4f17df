package logscan

import (
	"cmp"
	"slices"
	"strings"
)

// untangleStreams puts each writer's lines together wherever several take turns, so that blocks are whole.
// The writer that spoke last stays last.
func (d *document) untangleStreams() {
	for start := 0; start < len(d.lines); start++ {
		if d.lines[start].stream == 0 {
			continue
		}
		end, last := start, map[uint32]int{}
		for i := start; i < len(d.lines) && (d.lines[i].stream != 0 || d.lines[i].blank() || d.lines[i].isBuildStatus()); i++ {
			if d.lines[i].stream != 0 {
				end, last[d.lines[i].stream] = i+1, i
			}
		}
		run := d.lines[start:end]
		slices.SortStableFunc(run, func(a, b line) int { return cmp.Compare(last[a.stream], last[b.stream]) })
		muteFinished(run)
		start = end - 1
	}
}

// isBuildStatus knows BuildKit's own lines, such as "#12 DONE 0.4s".
func (l *line) isBuildStatus() bool { return len(l.text) > 1 && l.text[0] == '#' && isDigit(l.text[1]) }

// muteFinished hides the output of the BuildKit steps that passed, or that another's failure cancelled.
func muteFinished(run []line) {
	var finished uint32
	for i := range slices.Backward(run) {
		l := &run[i]
		if l.isBuildStatus() && (strings.Contains(l.text, " DONE ") || strings.HasSuffix(l.text, " CANCELED")) {
			finished = l.stream
		}
		l.muted = l.stream != 0 && l.stream == finished
	}
}
