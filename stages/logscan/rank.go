package logscan

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"exitzero/pipeline"
	"exitzero/rules"
)

// weights is data/weights.toml.
type weights struct {
	Features   map[string]float64
	Thresholds struct{ Failure, Peer float64 }
}

var loadWeights = sync.OnceValue(func() *weights { return decodeData[weights](readData("weights")) })

// add scores a feature that holds to some degree.
func (b *block) add(name string, degree float64) {
	if degree != 0 {
		b.addPoints(name, degree*loadWeights().Features[name])
	}
}

func (b *block) addIf(name string, holds bool) {
	if holds {
		b.add(name, 1)
	}
}

func (b *block) addPoints(name string, points float64) {
	if points != 0 {
		b.features = append(b.features, pipeline.Feature{Name: name, Points: points})
		b.score += points
	}
}

// weigh scores what a block is, wherever it stands.
func (d *document) weigh(b *block) {
	head, cause := &d.lines[b.head], &d.lines[b.cause]
	b.addPoints(b.signal.ID, b.signal.Weight)
	if p := b.pattern; p != nil && !b.wraps() {
		// A pattern and a signal are two witnesses to one fact, so the pattern first only makes up the difference.
		b.addPoints("recognised", max(0, loadWeights().Features["recognised"]-b.signal.Weight))
		b.addIf("sure-pattern", p.Role == rules.Cause && p.Confidence == rules.High)
		b.addIf("consequence", p.Role == rules.Consequence)
		b.addIf("exhausted", p.Category == rules.ResourceLimit)
	}
	b.addIf("wrapper", b.wraps() && !b.signal.is(summary))
	b.addIf("annotated", (head.annotated || cause.annotated) && !b.wraps())
	b.addIf("red", (head.red || cause.red) && !b.wraps())
	b.addIf("warning", d.warns(b))
	b.addIf("in-baseline", d.Baseline.printed(cause.text) && d.Baseline.printed(head.text))
	b.addIf("excused", b.excused && !b.signal.is(report) && !b.signal.is(summary))
	b.strength = b.score
}

func (d *document) warns(b *block) bool { return d.lines[b.head].warned || b.signal.is(warning) }

// provesFailure reports whether a block shows that a step failed when nothing else says so.
func (d *document) provesFailure(b *block) bool {
	switch {
	case d.warns(b) || d.Baseline.printed(d.lines[b.cause].text) && d.Baseline.printed(d.lines[b.head].text):
		return false
	case b.signal.is(report) || b.signal.is(summary):
		return true
	}
	return !b.excused && (b.pattern != nil || b.strength >= loadWeights().Thresholds.Failure)
}

// place scores where the blocks of one step stand.
func (d *document) place(s *step, blocks []*block) {
	// The reports of one kind are a list, whose first entry matters most and whose last shows how near the end it is.
	first, last := map[*signal]*block{}, map[*signal]*block{}
	copies := map[uint64]int{}
	for _, b := range blocks {
		if first[b.signal] == nil {
			first[b.signal] = b
		}
		last[b.signal] = b
		copies[shapeOf(d.lines[b.cause].text)]++
	}
	var previous *block
	for _, b := range blocks {
		end, listed := b.end, b.signal.is(report)
		if listed {
			end = last[b.signal].end
		}
		distance := math.Log2(1 + float64(max(0, d.lines[s.end-1].number-d.lines[end-1].number))/8)
		if listed {
			b.add("report-far-from-end", distance)
			b.addIf("not-first", first[b.signal] != b)
		} else {
			b.add("far-from-end", distance)
			b.add("chatter", math.Log2(float64(copies[shapeOf(d.lines[b.cause].text)]))/4)
			b.addIf("aftermath", previous != nil && b.start-previous.end <= 3 && previous.strength >= b.strength && !b.wraps())
		}
		if !b.wraps() {
			previous = b
		}
	}
}

// rank returns the candidates of the steps that failed, best first.
func (d *document) rank() []*block {
	const maxFailedSteps = 8
	var ranked []*block
	failedSteps := 0
	consider := func(s *step) {
		blocks := d.blocks(s)
		for _, b := range blocks {
			d.weigh(b)
		}
		if s.status == untold && !slices.ContainsFunc(blocks, d.provesFailure) {
			return
		}
		if b := d.lastWords(s, blocks); b != nil {
			b.add("last-words", 1)
			d.weigh(b)
			blocks = append(blocks, b)
		}
		d.place(s, blocks)
		for _, b := range blocks {
			b.addIf("later-step", failedSteps > 0)
			b.addIf("clean-up", s.cleanup)
		}
		ranked = append(ranked, blocks...)
		failedSteps++
	}
	for _, s := range d.steps() {
		if s.status != succeeded && s.start < s.end && failedSteps < maxFailedSteps {
			consider(s)
		}
	}
	if len(ranked) == 0 && d.Failed && len(d.lines) > 0 {
		consider(&step{end: len(d.lines), status: failed})
	}
	slices.SortStableFunc(ranked, func(a, b *block) int { return cmp.Compare(b.score, a.score) })
	return ranked
}
