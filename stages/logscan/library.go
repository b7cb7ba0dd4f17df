package logscan

import (
	"slices"
	"strings"
	"sync"

	"exitzero/rules"
)

// Library is the error patterns and the scanner's own signals, indexed by their literals. It is safe for
// concurrent scans.
type Library struct {
	patterns []rules.Entry
	signals  []signalEntry
	literals []string // lower case, sorted and distinct
	// owners lists each literal's rules. Signals are numbered first, and then patterns.
	owners    [][]int32
	interests func() []float64
}

// NewLibrary indexes the patterns. It parses and compiles none of them.
func NewLibrary(patterns []rules.Entry) *Library {
	l := &Library{patterns: patterns, signals: signalEntries()}
	type use struct {
		literal string
		rule    int32
	}
	uses := make([]use, 0, 2*len(patterns)+8*len(l.signals))
	note := func(rule int, literals []string) {
		for _, literal := range literals {
			uses = append(uses, use{lowerASCII(literal), int32(rule)})
		}
	}
	for i, entry := range l.signals {
		note(i, entry.Literals)
	}
	for i, entry := range patterns {
		note(len(l.signals)+i, entry.Literals)
	}
	slices.SortFunc(uses, func(a, b use) int { return strings.Compare(a.literal, b.literal) })
	l.literals, l.owners = make([]string, 0, len(uses)), make([][]int32, 0, len(uses))
	owners, start := make([]int32, len(uses)), 0
	for i, u := range uses {
		if owners[i] = u.rule; i+1 == len(uses) || uses[i+1].literal != u.literal {
			l.literals, l.owners = append(l.literals, u.literal), append(l.owners, owners[start:i+1])
			start = i + 1
		}
	}
	l.interests = sync.OnceValue(l.rateLiterals)
	return l
}

func lowerASCII(text string) string {
	lowered := []byte(text)
	for i, b := range lowered {
		lowered[i] = lower(b)
	}
	return string(lowered)
}

// rateLiterals says how much each literal alone suggests a failure.
func (l *Library) rateLiterals() []float64 {
	interests := make([]float64, len(l.literals))
	for literal, owners := range l.owners {
		for _, rule := range owners {
			interest := float64(patternInterest)
			if int(rule) < len(l.signals) {
				interest = l.signals[rule].signal().interest()
			}
			interests[literal] = max(interests[literal], interest)
		}
	}
	return interests
}

// rulesFor appends, in order, the rules numbered from..to that one of the hits belongs to.
func (l *Library) rulesFor(found []int32, hits []hit, from, to int) []int32 {
	for _, h := range hits {
		for _, rule := range l.owners[h.literal] {
			if from <= int(rule) && int(rule) < to && !slices.Contains(found, rule) {
				found = append(found, rule)
			}
		}
	}
	slices.Sort(found)
	return found
}
