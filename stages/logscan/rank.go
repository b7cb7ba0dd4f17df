package logscan

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"exitzero/pipeline"
	"exitzero/rules"
)

// weights is data/weights.toml.
type weights struct {
	Features   map[string]float64
	Thresholds struct{ Failure, Ending, Peer, Rival float64 }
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
		b.addIf("sure-pattern", p.Role == rules.Cause && p.Confidence == rules.High && !b.listed())
		b.addIf("catch-all", p.Priority < 0 && p.Confidence != rules.High && b.signal.Weight < loadWeights().Features["recognised"])
		b.addIf("consequence", p.Role == rules.Consequence && !b.listed())
		b.addIf("exhausted", p.Category == rules.ResourceLimit)
	}
	b.addIf("wrapper", b.wraps() && !b.signal.is(summary, wrapper))
	b.addIf("bare", b.bare)
	b.addIf("annotated", (head.annotated || cause.annotated) && !b.wraps())
	b.addIf("red", (head.red || cause.red) && !b.wraps())
	b.addIf("warning", d.warns(b))
	b.addIf("in-baseline", d.inBaseline(b))
	b.addIf("excused", b.excused && b.signal.is(sign, warning) && !b.reportedByChecker())
	b.addIf("in-passed-step", !b.listed() && d.printedByPassing[shapeOf(cause.text)])
	b.strength = b.score
}

func (d *document) warns(b *block) bool {
	return d.lines[b.head].warned || b.signal.is(warning, routine, retry)
}

// provesFailure reports whether a block shows that a step failed when nothing else says so.
func (d *document) provesFailure(b *block) bool {
	const lastLines = 3
	thresholds, remaining := loadWeights().Thresholds, b.step.end-b.end
	switch {
	case d.warns(b) || d.inBaseline(b):
		return false
	case b.step.status == untold && b.step.framed && remaining > closingLines && b.step.end < len(d.lines):
		return false // the service would most likely have marked an action that failed
	case b.signal.is(report, verdict, summary):
		return true
	case remaining > 0 && d.lines[b.end].signal.is(retry):
		return false
	case b.excused && !b.reportedByChecker():
		return false
	}
	return b.pattern != nil || b.signal.Weight >= thresholds.Failure ||
		!b.step.framed && remaining < lastLines && b.signal.Weight >= thresholds.Ending
}

// linkVerdicts promotes a sign that comes from a test which the runner says has failed.
func (d *document) linkVerdicts(blocks []*block) {
	var verdicts strings.Builder
	for _, b := range blocks {
		if b.signal.is(verdict) {
			verdicts.WriteString(d.lines[b.head].text + " ")
		}
	}
	for _, b := range blocks {
		if verdicts.Len() > 0 && b.signal.is(sign) && b.signal.Explanation != "" {
			test := d.testOf(b)
			b.addIf("in-failed-test", test != "" && strings.Contains(verdicts.String(), " "+test+" "))
		}
	}
}

// kind groups the blocks that are one tool's list of failures, or copies of one message.
type kind struct {
	signal *signal
	shape  uint64
}

func (d *document) kindOf(b *block) kind {
	if b.listed() {
		return kind{signal: b.signal}
	}
	return kind{shape: shapeOf(d.lines[b.cause].text)}
}

// place scores where the blocks of one step stand. The first of a kind speaks for it, and a passage of
// adjacent blocks is as near the end as its last line.
func (d *document) place(s *step, blocks []*block) {
	const passageGap, aftermathGap, farthest = 2, 3, 400
	after := d.linesAfter(s, blocks)
	distance := make([]int, len(blocks))
	nearest, copies := map[kind]int{}, map[kind]int{}
	for i, b := range slices.Backward(blocks) {
		k := d.kindOf(b)
		distance[i] = after[b.end-1-s.start]
		if i+1 < len(blocks) && blocks[i+1].start-b.end <= passageGap && !blocks[i+1].wraps() {
			distance[i] = min(distance[i], after[blocks[i+1].end-1-s.start])
		}
		if copies[k]++; copies[k] > 1 {
			distance[i] = min(distance[i], nearest[k])
		}
		nearest[k] = distance[i]
	}
	seen := map[kind]bool{}
	var previous *block
	summed := false
	for i, b := range blocks {
		k, far := d.kindOf(b), math.Log2(1+float64(min(distance[i], farthest))/8)
		b.addIf("not-first", seen[k])
		seen[k] = seen[k] || !b.bare && !d.inBaseline(b)
		if b.listed() {
			b.add("report-far-from-end", far)
		} else {
			b.add("far-from-end", far)
			b.add("chatter", math.Log2(float64(copies[k]))/4)
			b.addIf("after-summary", summed && !b.wraps())
			b.addIf("aftermath", previous != nil && b.start-previous.end <= aftermathGap && previous.strength >= b.strength)
		}
		if !b.wraps() {
			previous = b
		}
		summed = summed || b.signal.is(summary) && previous != nil
	}
}

// linesAfter measures each line's distance from the end of its step, or from the next summary of a failure,
// after which a tool often prints coverage or statistics. Blank lines and wrappers do not count.
func (d *document) linesAfter(s *step, blocks []*block) []int {
	const pastSummary = 4 // the most that the lines after a summary count for
	wrapping := make([]*block, s.end-s.start)
	for _, b := range blocks {
		for i := b.start; i < b.end && b.wraps(); i++ {
			wrapping[i-s.start] = b
		}
	}
	after := make([]int, s.end-s.start)
	for i := len(after) - 1; i > 0; i-- {
		switch l := &d.lines[s.start+i]; {
		case l.afterGap:
			after[i-1] = after[i] + max(0, l.number-d.lines[s.start+i-1].number)
		case wrapping[i] != nil && wrapping[i].signal.is(summary):
			after[i-1] = min(after[i], pastSummary)
		case l.blank() || wrapping[i] != nil:
			after[i-1] = after[i]
		default:
			after[i-1] = after[i] + 1
		}
	}
	return after
}

func (d *document) inBaseline(b *block) bool {
	return d.Baseline.printed(d.lines[b.cause].text) && d.Baseline.printed(d.lines[b.head].text)
}

// notePassingSteps remembers the suspect-looking lines of the steps that passed.
func (d *document) notePassingSteps(steps []*step) {
	d.printedByPassing = map[uint64]bool{}
	for _, s := range steps {
		if s.status == failed {
			return
		}
		for i := s.start; i < s.end && s.status == succeeded; i++ {
			if l := &d.lines[i]; len(l.hits) > 0 && !l.muted {
				d.printedByPassing[shapeOf(l.text)] = true
			}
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
		explained := s.status == untold && slices.ContainsFunc(blocks, func(b *block) bool { return !b.wraps() && d.provesFailure(b) })
		if b := d.lastWords(s, blocks); b != nil && !explained {
			b.add("last-words", 1)
			d.weigh(b)
			at, _ := slices.BinarySearchFunc(blocks, b, func(a, b *block) int { return a.head - b.head })
			blocks = slices.Insert(blocks, at, b)
		}
		d.linkVerdicts(blocks)
		d.place(s, blocks)
		for _, b := range blocks {
			b.addIf("later-step", failedSteps > 0)
			b.addIf("clean-up", s.cleanup)
		}
		ranked = append(ranked, blocks...)
		failedSteps++
	}
	steps := d.steps()
	d.notePassingSteps(steps)
	for _, s := range steps {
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
