package logscan

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// budget is how much of a log gets a close reading, in pages. It bounds memory and the work of the regexps.
type budget struct {
	whole      int // a log of up to this size is read whole
	tail, best int // of a longer one, its end and its most interesting pages
}

func budgetAmong(logs int) budget {
	const few = 16
	if logs > few {
		return budget{whole: 6, tail: 2, best: 4}
	}
	return budget{whole: 64, tail: 8, best: 24}
}

// Interest is on the scale of the signals' weights.
const (
	patternInterest = 6
	stepEndInterest = 20
	loudBoost       = 2.5
	// neighbourShare passes interest on, as a block may start before the page that holds its literal, and end after it.
	neighbourShare = 0.6
	// maxStates bounds the prefilter's memory. Only the logs of many tools together reach it.
	maxStates = 7000
	maxMarks  = 2000
)

// clues is the literals that a survey seeks: those that suggest a failure or mark a step.
type clues struct {
	literals []string
	interest []float64
	marks    []bool
}

func (l *Library) findClues() *clues {
	c := &clues{}
	for i, literal := range l.literals {
		interest, marks := 0.0, false
		for _, rule := range l.owners[i] {
			if l.tableOf(rule) == patternTable {
				interest = max(interest, patternInterest)
			} else {
				interest = max(interest, l.signals[rule].signal().interest())
			}
			marks = marks || l.tableOf(rule) == stepTable
		}
		if marks || interest > 0 && isTelling(literal) {
			c.literals, c.interest, c.marks = append(c.literals, literal), append(c.interest, interest), append(c.marks, marks)
		}
	}
	return c
}

// isTelling leaves out the literals so short that any text holds them, such as ":1".
func isTelling(literal string) bool { return len(strings.TrimSpace(literal)) > 3 }

// survey is the cheap first ranking of a long log. It runs no regexp.
type survey struct {
	budget
	clues   *clues
	filter  *prefilter
	shapes  shapeSet
	tallies []tally // for each spelling of a clue
	bar     float64 // the interest that a page must beat to be kept
	spill   float64 // the interest that the last page passes on to the next
	recent  []*page
	kept    []*page
	// marks holds the lines of dropped pages that may mark a step, so that the job's outline survives.
	marks []*page
}

// tally is a clue's interest, which wears off as differently shaped lines hold it.
type tally struct {
	interest, worth float64
	sightings       int
}

// readPages returns the pages to read closely, in order.
func readPages(ctx context.Context, source *pager, options Options) ([]*page, error) {
	limits, alone := budgetAmong(options.Among), options.Among <= 1
	if alone { // several logs keep the cores busy as it is
		source.whileWaiting = seekAhead(options.Patterns, limits)
	}
	var pages []*page
	var s *survey
	err := source.each(ctx, func(p *page) {
		if pages = append(pages, p); s == nil && len(pages) > limits.whole {
			s = newSurvey(options.Patterns, limits)
		}
		if s != nil {
			for _, waiting := range pages {
				s.admit(waiting)
			}
			pages = pages[:0]
		}
	})
	if s == nil || err != nil {
		return pages, err
	}
	pages = slices.Concat(s.marks, s.kept, s.recent)
	slices.SortFunc(pages, func(a, b *page) int { return cmp.Compare(a.offset, b.offset) })
	if alone {
		source.whileWaiting, s.filter = nil, nil
		runtime.GC() // so that the close reading reuses the memory of both tables
	} else {
		options.Patterns.clueFilters.Put(s.filter)
	}
	return pages, nil
}

var spareHits = sync.Pool{New: func() any { return new([]hit) }}

// seekAhead shares the search of a long log with the goroutine that reads it.
func seekAhead(library *Library, limits budget) func(*page) {
	filter := sync.OnceValue(func() *prefilter { return newPrefilter(library.clues().literals) })
	return func(p *page) {
		if p.offset > int64(limits.whole*pageSize) {
			p.hits = spareHits.Get().(*[]hit)
			*p.hits = append((*p.hits)[:0], seek(filter(), p)...)
		}
	}
}

func seek(filter *prefilter, p *page) []hit {
	filter.shrink(maxStates)
	return filter.find(p.data)
}

func newSurvey(library *Library, limits budget) *survey {
	clues := library.clues()
	tallies := make([]tally, 0, 2*len(clues.literals))
	for _, quiet := range clues.interest {
		tallies = append(tallies, tally{interest: quiet, worth: quiet}, tally{interest: quiet * loudBoost, worth: quiet * loudBoost})
	}
	return &survey{budget: limits, clues: clues, filter: library.clueFilters.Get().(*prefilter), shapes: make(shapeSet, limits.whole<<9), tallies: tallies}
}

// admit takes the next page, and drops the least interesting one if it has no interest or there are too many.
func (s *survey) admit(p *page) {
	var interest float64
	if p.hits == nil {
		interest = s.rate(p, seek(s.filter, p))
	} else {
		interest = s.rate(p, *p.hits)
		spareHits.Put(p.hits)
	}
	p.interest, s.spill = max(interest, s.spill), min(interest*neighbourShare, patternInterest)
	for _, before := range slices.Backward(s.recent) {
		interest *= neighbourShare
		before.interest = max(before.interest, interest)
	}
	if s.recent = append(s.recent, p); len(s.recent) <= s.tail {
		return
	}
	s.kept = append(s.kept, s.recent[0])
	dull := s.recent[0].interest == 0 && s.recent[0].offset > 0
	if s.recent = slices.Delete(s.recent, 0, 1); len(s.kept) <= s.best && !dull {
		return
	}
	dropped := slices.MinFunc(s.kept, func(a, b *page) int {
		return cmp.Or(cmp.Compare(a.interest, b.interest), cmp.Compare(b.offset, a.offset))
	})
	s.kept = slices.DeleteFunc(s.kept, func(p *page) bool { return p == dropped })
	s.bar = dropped.interest
	s.keepMarks(dropped)
	recycle(dropped)
}

func (s *survey) keepMarks(p *page) {
	number, counted := p.firstLine, 0
	for _, mark := range p.marks[:min(len(p.marks), maxMarks-len(s.marks))] {
		number, counted = number+bytes.Count(p.data[counted:mark[0]], []byte{'\n'}), mark[0]
		s.marks = append(s.marks, &page{data: bytes.Clone(p.data[mark[0]:mark[1]]), firstLine: number, offset: p.offset + int64(mark[0])})
	}
}

// rate gives a page the interest of its best line: one of a new shape, with a weighty clue that few lines
// held before.
func (s *survey) rate(p *page, hits []hit) (interest float64) {
	start, end, novel := 0, 0, false
	for _, h := range hits {
		clue := &s.tallies[spelling(p.data, h)]
		marks, worth := s.clues.marks[h.literal] && len(s.marks) < maxMarks, clue.worth
		if !marks && worth <= max(interest, s.bar) {
			continue
		}
		if at := int(h.end); at > end {
			start = end + bytes.LastIndexByte(p.data[end:at], '\n') + 1
			if end = at + bytes.IndexByte(p.data[at:], '\n') + 1; end == at {
				end = len(p.data)
			}
			const around = 60
			novel = s.shapes.add(shapeOf(p.data[max(start, at-around):min(end, at+around)]))
		}
		if line := [2]int{start, end}; marks && end-start < 2*maxLineBytes && (p.marks == nil || p.marks[len(p.marks)-1] != line) {
			p.marks = append(p.marks, line)
		}
		if novel {
			interest = max(interest, worth)
			clue.sightings++
			clue.worth = clue.interest / (1 + math.Log2(float64(1+clue.sightings))/4)
		}
	}
	return interest
}
