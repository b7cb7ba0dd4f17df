package logscan

import (
	"slices"
	"sync"

	"exitzero/rules"
)

// Library is the error patterns and the scanner's own signals, indexed by their literals. It is safe for
// concurrent scans.
type Library struct {
	patterns []rules.Entry
	signals  []signalEntry
	literals []string // lower case and distinct
	// owners lists each literal's rules. Signals are numbered first, and then patterns.
	owners [][]int32
	clues  func() *clues
	// A prefilter's table is filled in by use, so it is worth keeping for the next scan.
	lineFilters, clueFilters sync.Pool
}

// NewLibrary indexes the patterns. It parses and compiles none of them.
func NewLibrary(patterns []rules.Entry) *Library {
	l := &Library{patterns: patterns, signals: signalEntries()}
	size := 2*len(patterns) + 8*len(l.signals)
	l.literals, l.owners = make([]string, 0, size), make([][]int32, 0, size)
	index := make(map[string]int, size)
	note := func(rule int, literals []string) {
		for _, literal := range literals {
			literal = lowerASCII(literal)
			i, known := index[literal]
			if !known {
				i, index[literal] = len(l.literals), len(l.literals)
				l.literals, l.owners = append(l.literals, literal), append(l.owners, nil)
			}
			l.owners[i] = append(l.owners[i], int32(rule))
		}
	}
	for i, entry := range l.signals {
		note(i, entry.Literals)
	}
	for i, entry := range patterns {
		note(len(l.signals)+i, entry.Literals)
	}
	l.clues = sync.OnceValue(l.findClues)
	l.lineFilters.New = func() any { return newPrefilter(l.literals) }
	l.clueFilters.New = func() any { return newPrefilter(l.clues().literals) }
	return l
}

func lowerASCII(text string) string {
	lowered := []byte(text)
	for i, b := range lowered {
		lowered[i] = lower(b)
	}
	return string(lowered)
}

func (l *Library) pattern(rule int32) *rules.Pattern {
	return l.patterns[int(rule)-len(l.signals)].Pattern()
}

func (l *Library) tableOf(rule int32) table {
	if int(rule) < len(l.signals) {
		return l.signals[rule].table
	}
	return patternTable
}

// rulesFor appends, in order, the rules of a table that one of the hits belongs to.
func (l *Library) rulesFor(found []int32, hits []hit, t table) []int32 {
	for _, h := range hits {
		for _, rule := range l.owners[h.literal] {
			if l.tableOf(rule) == t && !slices.Contains(found, rule) {
				found = append(found, rule)
			}
		}
	}
	if len(found) > 1 {
		slices.Sort(found)
	}
	return found
}
