package logscan

import (
	"slices"
	"strings"

	"exitzero/pipeline"
)

// The sizes of an excerpt's parts, in lines that are not blank.
const (
	blockLines    = 60
	excerptLines  = 50 // context is added only up to this
	linesBefore   = 2
	linesAfter    = 6
	rivalLines    = 10
	closingBlocks = 5
	rivals        = 2
)

// quoter picks the lines worth reading, and shows each only once.
type quoter struct {
	*document
	shown map[int]bool
	size  map[*finding]int
}

// quote fills in the excerpts: each failure's own block first, and then its context.
func (d *document) quote(found []*finding, ranked []*block) []*pipeline.Failure {
	q := quoter{document: d, shown: map[int]bool{}, size: map[*finding]int{}}
	for _, f := range found {
		q.quoteBlock(f)
		f.Block = slices.Clip(f.Excerpt)
	}
	failures := make([]*pipeline.Failure, len(found))
	for i, f := range found {
		if !f.block.listed() {
			start, end := d.passage(f.block)
			q.addContext(f, f.block.end, end)
			q.addContext(f, start, f.block.start)
		}
		end := f.block.end
		for _, b := range f.related {
			// Copies from elsewhere in the log add nothing, but the rest of a list shows its extent.
			if b.start >= end && b.start-end <= 8 {
				q.addContext(f, b.start, b.end)
				end = b.end
			}
		}
		failures[i] = f.Failure
	}
	last := found[len(found)-1]
	q.quoteRest(last, ranked)
	return failures
}

// quoteRest ends the reading with what may still be the cause, and with how the service and the tool sum up.
func (q *quoter) quoteRest(last *finding, ranked []*block) {
	winner, rivalsLeft := ranked[0], rivals
	for _, b := range ranked[1:] {
		if rivalsLeft == 0 || b.score <= winner.score-loadWeights().Thresholds.Rival {
			break
		}
		if !b.wraps() && !q.shown[b.cause] && (b.signal != winner.signal || !b.listed()) {
			q.addContext(last, b.start, min(b.end, b.start+rivalLines))
			rivalsLeft--
		}
	}
	s := winner.step
	if winner.signal == noSignal && q.lines[winner.head].muted {
		q.addContext(last, s.start, s.end)
	}
	closing := slices.DeleteFunc(slices.Clone(ranked), func(b *block) bool {
		return b.step != s || b.head < winner.head || !q.lines[b.head].annotated && !(s.framed && (b.wraps() || b.signal.is(verdict)))
	})
	slices.SortFunc(closing, func(a, b *block) int { return a.head - b.head })
	for _, b := range closing[max(0, len(closing)-closingBlocks):] {
		q.addContext(last, b.start, min(b.end, b.start+rivalLines))
	}
}

// quoteBlock shows a block whole or, if it is long, its opening and the part around its cause.
func (q *quoter) quoteBlock(f *finding) {
	const opening, beforeCause = 5, 20
	b := f.block
	if f.heading >= 0 {
		q.add(f, f.heading)
	}
	ranges := [][2]int{{b.start, min(b.end, b.start+blockLines)}}
	if b.end-b.start > blockLines && b.cause > b.start+opening+beforeCause {
		from := min(b.cause-beforeCause, b.end-blockLines+opening)
		ranges = [][2]int{{from, min(b.end, from+blockLines-opening)}, {b.start, b.start + opening}}
	}
	for _, r := range ranges {
		for i := r[0]; i < r[1]; i++ {
			q.add(f, i)
		}
	}
	if b.head >= b.end {
		q.add(f, b.head)
	}
}

func (q *quoter) addContext(f *finding, start, end int) {
	for i := start; i < end && q.size[f] < excerptLines; i++ {
		if !q.shown[i] {
			q.add(f, i)
		}
	}
}

func (q *quoter) add(f *finding, i int) {
	l := &q.lines[i]
	if q.shown[i] = true; !l.blank() {
		q.size[f]++
	}
	f.Excerpt = append(f.Excerpt, pipeline.Line{Number: l.number, Text: strings.Clone(l.text)})
	if last := len(f.LogSpans) - 1; last >= 0 && uint(l.number-f.LogSpans[last][1]) <= 1 {
		f.LogSpans[last][1] = l.number
	} else {
		f.LogSpans = append(f.LogSpans, pipeline.Span{l.number, l.number})
	}
}

// passage widens a block of no known form to the lines around it, as its message may go on in them.
func (d *document) passage(b *block) (start, end int) {
	stops := func(i int) bool {
		l := &d.lines[i]
		return l.muted || l.afterGap || l.opensStep || l.signal.is(passing, passed, summary)
	}
	before := linesBefore
	if b.signal == noSignal && b.pattern == nil {
		before = 2 * linesBefore
	} else if b.end-b.start > 3 {
		before = 0
	}
	for start = b.start; start > max(b.step.start, b.start-before) && !stops(start-1) && !d.lines[start-1].blank(); {
		start--
	}
	for end = b.end; end < min(b.step.end, b.end+linesAfter) && !stops(end) && !d.lines[end].blank(); {
		end++
	}
	return start, end
}
