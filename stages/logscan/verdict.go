package logscan

import (
	"slices"
	"strings"

	"exitzero/rules"
)

// Most runners name a failed test twice: once with a bare verdict, and once above the details.
const (
	mostNames     = 8
	shortestName  = 8
	longestReport = 60 // lines from the name to a sign that belongs to it
)

// judges reports whether a block says that one named thing failed.
func (b *block) judges() bool { return b.signal.is(verdict) || b.signal.Judges }

// findEntries marks the signs that stand for the failed tests of a runner whose reports have no known form.
func (d *document) findEntries(s *step, blocks []*block) {
	d.linkVerdicts(s, blocks)
	counted, linked := false, false
	for _, b := range slices.Backward(blocks) {
		b.entry = !b.listed() && !b.wraps() && (b.heading > 0 || counted && (d.asserts(b) || b.judges()))
		b.addIf("in-failed-test", b.heading > 0)
		b.addIf("counted", b.entry && b.heading == 0)
		counted, linked = counted || b.signal.Counts || b.signal.is(verdict) && b.signal.Cause != nil, linked || b.heading > 0
	}
	tested := slices.ContainsFunc(blocks, func(b *block) bool { return b.entry || b.signal.is(verdict) && d.hasDetails(b) })
	entered, summed := false, false
	for _, b := range blocks {
		if b.judges() && !b.vague && (linked || entered && (summed || b.signal.Cause != nil)) && !d.hasDetails(b) {
			b.add("explained-elsewhere", 1)
			b.bare = true
		}
		b.addIf("unrelated", tested && b.signal.is(sign) && !b.entry && !b.judges() && !b.wraps() && (b.pattern == nil || b.pattern.Category != rules.ResourceLimit))
		entered, summed = entered || b.entry, summed || entered && b.signal.is(summary)
	}
}

// linkVerdicts marks the signs that come from a test which the runner has only said has failed.
func (d *document) linkVerdicts(s *step, blocks []*block) {
	names := d.failedNames(blocks)
	if len(names) == 0 {
		return
	}
	mentions := func(i int) bool {
		return slices.ContainsFunc(names, func(name string) bool { return holdsName(d.lines[i].text, name) })
	}
	reported := slices.ContainsFunc(blocks, func(b *block) bool { return b.signal.is(report) && !b.bare })
	searched, heading, reach := s.start, -1, 0
	for _, b := range blocks {
		for i := max(searched, b.start-longestReport); i <= b.head && !reported; i++ {
			if mentions(i) {
				heading, reach = i, longestReport
			} else if d.lines[i].signal.is(passing, passed, summary) {
				heading = -1
			}
		}
		switch searched = b.end; {
		case b.judges():
			if reach = passageGap; heading != b.head {
				heading = -1
			}
		case !b.signal.is(sign) || b.wraps():
			heading = -1
		case b.signal.Explanation != "" && slices.Contains(names, d.testOf(b)):
			b.heading = b.head
		case heading >= 0 && b.start-heading <= reach && d.explains(b, reach == longestReport && heading != b.head):
			b.heading = heading
		}
	}
}

// explains reports whether a sign is telling enough to be the account of a failed test. Under a heading of its
// own, less will do.
func (d *document) explains(b *block, headed bool) bool {
	head := &d.lines[b.head]
	return b.pattern != nil || b.signal.Explanation != "" || head.located() ||
		headed && (head.red || b.signal.Weight >= loadWeights().Thresholds.Failure)
}

func (d *document) asserts(b *block) bool {
	return b.signal.Explanation == "test" || strings.Contains(d.lines[b.cause].text, "Assert")
}

// hasDetails reports whether a verdict comes with more than names.
func (d *document) hasDetails(b *block) bool {
	return b.start < b.head || d.lines[b.head].located() && b.signal.is(sign) || slices.ContainsFunc(d.lines[b.head+1:max(b.head+1, b.end)], func(l line) bool {
		return l.located() || l.suspect() && !l.signal.is(verdict)
	})
}

func (d *document) failedNames(blocks []*block) (names []string) {
	for _, b := range blocks {
		if !b.judges() || b.vague || len(names) == mostNames || d.hasDetails(b) {
			continue
		}
		at := b.head
		if d.introduces(at) || b.signal.Cause != nil {
			at = b.cause
		}
		if name := nameIn(d.lines[at].text); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// nameIn picks what a verdict calls its test: the last identifier such as test_total or addsTax, or else the
// longest run of plain words.
func nameIn(text string) (name string) {
	words := strings.FieldsFunc(text, func(r rune) bool { return r > 0x7f || r != '_' && !isAlphanumeric(byte(r)) })
	for _, word := range slices.Backward(words) {
		if len(word) >= shortestName && word != strings.ToUpper(word) && (strings.Contains(word, "_") || word[1:] != lowerASCII(word[1:])) {
			return word
		}
	}
	for phrase := range strings.FieldsFuncSeq(strings.ReplaceAll(text, "FAIL", "|"), func(r rune) bool { return strings.ContainsRune("|()[]:,✗✖✘❌✕⨯×", r) }) {
		if phrase = strings.TrimSpace(phrase); len(phrase) > max(len(name), shortestName) {
			name = phrase
		}
	}
	return name
}

// holdsName reports whether text holds the name, and not only a longer one.
func holdsName(text, name string) bool {
	_, after, found := strings.Cut(text, name)
	return found && (after == "" || after[0] != '_' && !isAlphanumeric(after[0]))
}
