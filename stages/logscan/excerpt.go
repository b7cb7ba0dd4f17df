package logscan

import (
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
)

// The sizes of an excerpt's parts, in lines.
const (
	blockLines   = 60
	excerptLines = 50 // context is added only up to this many that are not blank
	linesBefore  = 2
	linesAfter   = 6
	rivalLines   = 10
	closingLines = 14
)

// quoter picks the lines worth reading. Context is shown only once.
type quoter struct {
	*document
	shown map[int]bool
	size  map[*finding]int
}

// quote fills in the excerpts: each failure's own block first, and then its context.
func (d *document) quote(found []*finding, ranked []*block) {
	q := quoter{document: d, shown: map[int]bool{}, size: map[*finding]int{}}
	for _, f := range found {
		q.quoteBlock(f)
		f.Block = slices.Clip(f.Excerpt)
	}
	for i, f := range found {
		if !f.block.listed() {
			start, end := d.passage(f.block)
			q.addContext(f, f.block.end, end)
			q.addContext(f, start, f.block.start)
		}
		if i == 0 && f.block.step.framed {
			q.quoteClosing(f, ranked)
		}
		q.addContext(f, f.block.start, f.block.end)
		q.quoteList(f)
	}
	q.quoteRivals(found[len(found)-1], ranked)
}

// quoteBlock shows a block whole or, if it is long, its opening and the part around its cause.
func (q *quoter) quoteBlock(f *finding) {
	const opening, aroundCause = 5, 15
	b := f.block
	if f.heading >= 0 {
		q.add(f, f.heading, f.heading+1)
	}
	if b.end-b.start <= blockLines || b.cause <= b.start+opening+aroundCause {
		q.add(f, b.start, min(b.end, b.start+blockLines))
	} else {
		q.add(f, b.cause-aroundCause, min(b.end, b.cause+aroundCause))
		q.add(f, b.start, b.start+opening)
	}
	if b.head >= b.end {
		q.add(f, b.head, b.head+1)
	}
}

// quoteList goes on with the list that a failure is in. Its copies from elsewhere in the log would add nothing.
func (q *quoter) quoteList(f *finding) {
	const widestGap = 8
	end := f.block.end
	for _, b := range f.related {
		if b.start >= end && b.start-end <= widestGap {
			q.addContext(f, b.start, b.end)
			end = b.end
		}
	}
}

// quoteClosing shows how a CI step summed up: the tests that it named, and its last lines. If the step
// printed nothing, its script is all there is.
func (q *quoter) quoteClosing(f *finding, ranked []*block) {
	const mostVerdicts = 6
	s, verdicts := f.block.step, 0
	if q.lines[f.block.head].muted {
		q.addContext(f, s.start, s.end)
	}
	for _, b := range ranked {
		if b.step == s && b.signal.is(verdict) && verdicts < mostVerdicts {
			q.addContext(f, b.head, b.head+1)
			verdicts++
		}
	}
	start := s.end
	for start > max(s.start, s.end-closingLines) && !q.lines[start-1].muted {
		start--
	}
	q.addContext(f, start, s.end)
}

// quoteRivals ends the reading with what the winner led to, and with the blocks that may yet be the cause.
func (q *quoter) quoteRivals(last *finding, ranked []*block) {
	winner, left := ranked[0], 2
	if i := slices.IndexFunc(ranked, func(b *block) bool {
		return b.step == winner.step && b.start >= winner.end && !b.listed() && b.pattern != nil && b.pattern.Role == rules.Consequence
	}); i >= 0 {
		q.addContext(last, ranked[i].start, min(ranked[i].end, ranked[i].start+rivalLines))
	}
	for _, b := range ranked[1:] {
		if left == 0 || b.score <= winner.score-loadWeights().Thresholds.Rival {
			break
		}
		if !b.wraps() && !q.shown[b.cause] && (b.signal != winner.signal || !b.listed()) {
			q.addContext(last, b.start, min(b.end, b.start+rivalLines))
			left--
		}
	}
}

func (q *quoter) addContext(f *finding, start, end int) {
	for i := start; i < end && q.size[f] < excerptLines; i++ {
		if !q.shown[i] {
			q.add(f, i, i+1)
		}
	}
}

func (q *quoter) add(f *finding, start, end int) {
	for i := start; i < end; i++ {
		l := &q.lines[i]
		if q.shown[i] = true; !l.blank() {
			q.size[f]++
		}
		f.Excerpt = append(f.Excerpt, pipeline.Line{Number: l.number, Text: strings.Clone(l.text)})
		if last := len(f.LogSpans) - 1; last >= 0 && (l.number == f.LogSpans[last][1] || l.number == f.LogSpans[last][1]+1) {
			f.LogSpans[last][1] = l.number
		} else {
			f.LogSpans = append(f.LogSpans, pipeline.Span{l.number, l.number})
		}
	}
}

// passage widens a block of no known form to the lines around it, as its message may go on in them.
func (d *document) passage(b *block) (start, end int) {
	goesOn := func(i int) bool {
		l := &d.lines[i]
		return !l.blank() && !l.muted && !l.afterGap && !l.opensStep && !l.signal.is(passing, passed, summary)
	}
	before := linesBefore
	if b.signal == noSignal && b.pattern == nil {
		before = 2 * linesBefore
	} else if b.end-b.start > 3 {
		before = 0
	}
	for start = b.start; start > max(b.step.start, b.start-before) && goesOn(start-1); {
		start--
	}
	for end = b.end; end < min(b.step.end, b.end+linesAfter) && goesOn(end); {
		end++
	}
	return start, end
}
