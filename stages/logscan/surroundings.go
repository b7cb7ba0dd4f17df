package logscan

import (
	"slices"
	"strings"

	"exitzero/rules"
)

// surroundings checks what signals ask of a step's other lines.
type surroundings struct {
	lines     []line
	lastGiven map[*signal]int
}

func (a surroundings) suit(s *signal, i int) bool {
	return a.neighbourMatches(s.Above, i, -1) && a.neighbourMatches(s.Below, i, 1) && (s.Given == nil || a.givenAt(s) > i)
}

func (a surroundings) neighbourMatches(expression *rules.Regexp, i, direction int) bool {
	if expression == nil {
		return true
	}
	for i += direction; i >= 0 && i < len(a.lines); i += direction {
		if !a.lines[i].blank() {
			return expression.Matches(a.lines[i].text)
		}
	}
	return false
}

// givenAt returns the last line that holds one of a signal's Given texts, or -1.
func (a surroundings) givenAt(s *signal) int {
	at, known := a.lastGiven[s]
	if !known {
		at = len(a.lines) - 1
		for at >= 0 && !slices.ContainsFunc(s.Given, func(text string) bool { return strings.Contains(a.lines[at].text, text) }) {
			at--
		}
		a.lastGiven[s] = at
	}
	return at
}
