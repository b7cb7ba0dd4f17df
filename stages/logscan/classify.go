package logscan

import (
	"cmp"
	"slices"

	"exitzero/rules"
)

// signalOn returns the first signal of a table that fits the line.
func (d *document) signalOn(l *line, t table) *signal {
	return d.firstSignal(l, t, func(*signal) bool { return true })
}

func (d *document) firstSignal(l *line, t table, allowed func(*signal) bool) *signal {
	var buffer [16]int32
	for _, rule := range d.Patterns.rulesFor(buffer[:0], l.hits, t) {
		s := d.Patterns.signals[rule].signal()
		if (s.Regexp.Matches(l.text) || s.Regexp == nil && d.holdsPhrase(l, rule)) && !s.Unless.Matches(l.text) && allowed(s) {
			return s
		}
	}
	return nil
}

// holdsPhrase serves the signals that are only a list of phrases.
func (d *document) holdsPhrase(l *line, rule int32) bool {
	return slices.ContainsFunc(l.hits, func(h hit) bool {
		start := int(h.end) - len(d.Patterns.literals[h.literal])
		return slices.Contains(d.Patterns.owners[h.literal], rule) && isProse(l.text, start, int(h.end))
	})
}

// These bound the regexps' work. A line is examined if it is among so many first or last lines of a step to hold
// one of its literals, or among the first to have its look. The next line is examined with it.
const (
	sightingsExamined = 60
	looksExamined     = 20
)

// look is what sets a failure apart from the thousands of passing tests whose names hold the same word.
type look struct {
	opening uint8
	indent  uint8
	red     bool
}

func (l *line) look() look {
	indent := l.indent()
	look := look{indent: uint8(min(indent, 8)), red: l.red}
	if indent < len(l.text) {
		look.opening = l.text[indent]
	}
	if isAlphanumeric(look.opening) {
		look.opening |= 0x1f // one for digits, and one for each letter case
	}
	return look
}

// spelling numbers a hit's literal n as 2n or, in capitals, as 2n+1: a verdict shouts, and a test's name seldom does.
func spelling[T string | []byte](text T, h hit) int32 {
	const mostMarks = 4 // after the word, as in "FAILED ***"
	end := min(int(h.end), len(text))
	for end > 2 && int(h.end)-end < mostMarks && !isLetter(text[end-1]) {
		end--
	}
	if end > 1 && isUpper(text[end-1]) && isUpper(text[end-2]) {
		return 2*h.literal + 1
	}
	return 2 * h.literal
}

// classify finds the signal and the patterns of a step's lines.
func (d *document) classify(s *step) {
	total, seen := make([]int32, 2*len(d.Patterns.literals)), make([]int32, 2*len(d.Patterns.literals))
	lines, looks := d.lines[s.start:s.end], map[look]int{}
	around := surroundings{lines: lines, lastGiven: map[*signal]int{}}
	for i := range lines {
		for _, h := range lines[i].hits {
			total[spelling(lines[i].text, h)]++
		}
	}
	follows := false
	for i := range lines {
		l, rare := &lines[i], false
		for _, h := range l.hits {
			n := spelling(l.text, h)
			seen[n]++
			rare = rare || seen[n] <= sightingsExamined || total[n]-seen[n] < sightingsExamined
		}
		if !rare && len(l.hits) > 0 {
			look := l.look()
			looks[look]++
			rare = looks[look] <= looksExamined
		}
		if l.skimmed = len(l.hits) > 0 && !rare && !follows; !l.skimmed && !l.muted {
			d.examine(l, func(s *signal) bool { return around.suit(s, i) })
		}
		follows = rare && l.suspect()
	}
}

func (d *document) examine(l *line, allowed func(*signal) bool) {
	if l.signal, l.patterns = d.firstSignal(l, lineTable, allowed), nil; l.signal.is(passing) {
		return
	}
	var buffer [16]int32
	for _, rule := range d.Patterns.rulesFor(buffer[:0], l.hits, patternTable) {
		if pattern := d.Patterns.pattern(rule); pattern.Matches(l.text) {
			l.patterns = append(l.patterns, pattern)
		}
	}
	slices.SortStableFunc(l.patterns, func(a, b *rules.Pattern) int {
		switch {
		case isCustom(a) == isCustom(b):
			return cmp.Compare(b.Priority, a.Priority)
		case isCustom(a):
			return -1
		}
		return 1
	})
}
