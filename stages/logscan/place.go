package logscan

import (
	"math"
	"slices"
)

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

// Blocks this close, in lines, are one passage.
const passageGap = 3

// place scores where the blocks of one step stand.
func (d *document) place(s *step, blocks []*block) {
	const farthest = 400
	distance, copies := d.distances(s, blocks)
	seen := map[kind]bool{}
	var previous *block // the last that is no wrapper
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
			b.addIf("aftermath", previous != nil && b.start-previous.end <= passageGap && previous.strength >= b.strength)
		}
		if !b.wraps() {
			previous = b
		}
		summed = summed || b.signal.is(summary) && previous != nil
	}
}

// distances says how far each block is from the end, and counts each kind. The first of a kind speaks for
// it, so it is as near as the last; and a block is as near as the one that goes on with its passage.
func (d *document) distances(s *step, blocks []*block) (distance []int, copies map[kind]int) {
	after, nearest := d.linesAfter(s, blocks), map[kind]int{}
	distance, copies = make([]int, len(blocks)), map[kind]int{}
	for i, b := range slices.Backward(blocks) {
		k := d.kindOf(b)
		distance[i] = after[b.end-1-s.start]
		if i+1 < len(blocks) && blocks[i+1].start-b.end < passageGap && !blocks[i+1].wraps() {
			distance[i] = min(distance[i], after[blocks[i+1].end-1-s.start])
		}
		if copies[k]++; copies[k] > 1 {
			distance[i] = min(distance[i], nearest[k])
		}
		nearest[k] = distance[i]
	}
	return distance, copies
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
