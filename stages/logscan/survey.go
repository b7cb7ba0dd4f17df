package logscan

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
)

// A log of up to wholePages is analysed whole. Of a longer one, only its end and its most interesting
// pages are, which bounds both memory and the work of the regexps.
const (
	wholePages = 128
	tailPages  = 12
	bestPages  = 36
	// leadPages is how far before a failed step's last line its cause is sought regardless of interest.
	leadPages = 6
	// Interest is on the scale of the signals' weights.
	patternInterest = 5
	stepEndInterest = 20
)

// survey is the cheap first ranking of a long log. It runs no regexp.
type survey struct {
	interests  []float64
	filter     *prefilter
	shapes     *shapeSet
	sightings  []int // for each literal, the differently shaped lines that held it
	tail, best []*page
	spill      float64 // the interest that the last page passes on to the next
}

// readPages returns the pages to analyse, in order.
func readPages(ctx context.Context, source *pager, library *Library, filter *prefilter) ([]*page, error) {
	var pages []*page
	for len(pages) <= wholePages {
		next, err := source.next(nil)
		if next == nil {
			return pages, err
		}
		pages = append(pages, next)
	}
	s := survey{interests: library.interests(), filter: filter, shapes: new(shapeSet), sightings: make([]int, len(library.literals))}
	var spare *page
	for _, p := range pages {
		spare = s.admit(p)
	}
	for ctx.Err() == nil {
		next, err := source.next(spare)
		if next == nil {
			return append(s.best, s.tail...), err
		}
		spare = s.admit(next)
	}
	return nil, ctx.Err()
}

// admit takes the next page, and returns the one that lost its place, if any.
func (s *survey) admit(p *page) (dropped *page) {
	interest, reach := s.rate(p.data), 1
	if interest > stepEndInterest/2 {
		reach = leadPages
	}
	// A block may start before the page that holds its literal, and end after it.
	const neighbourShare = 0.9
	p.interest = max(interest, s.spill)
	s.spill = interest * neighbourShare
	for _, before := range s.tail[max(0, len(s.tail)-reach):] {
		before.interest = max(before.interest, s.spill)
	}
	if s.tail = append(s.tail, p); len(s.tail) <= tailPages {
		return nil
	}
	s.best = append(s.best, s.tail[0])
	if s.tail = slices.Delete(s.tail, 0, 1); len(s.best) <= bestPages {
		return nil
	}
	dropped = slices.MinFunc(s.best, func(a, b *page) int {
		return cmp.Or(cmp.Compare(a.interest, b.interest), b.index-a.index)
	})
	s.best = slices.DeleteFunc(s.best, func(p *page) bool { return p == dropped })
	return dropped
}

// rate gives a page the interest of its best line: one of a new shape, with a weighty literal that few
// lines held before.
func (s *survey) rate(data []byte) (interest float64) {
	lineEnd, novel := 0, false
	for _, h := range s.filter.find(data) {
		weight := s.interests[h.literal]
		if weight <= 0 {
			continue
		}
		if at := int(h.end); at > lineEnd {
			start := bytes.LastIndexByte(data[:at], '\n') + 1
			if lineEnd = at + bytes.IndexByte(data[at:], '\n'); lineEnd < at {
				lineEnd = len(data)
			}
			const around = 120
			novel = s.shapes.add(shapeOf(data[max(start, at-around):min(lineEnd, at+around)]))
		}
		if novel {
			s.sightings[h.literal]++
			if weight > interest {
				interest = max(interest, weight/(1+math.Log2(float64(s.sightings[h.literal]))/4))
			}
		}
	}
	return interest
}
