package logscan

import (
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
)

// maxBlockLines bounds the search for a block's end.
const maxBlockLines = 2000

// block is a candidate failure: lines[start:end], found by the signal or pattern on its head line.
type block struct {
	step             *step
	start, end, head int
	signal           *signal // the head's; never nil
	cause            int
	pattern          *rules.Pattern
	patternLine      int
	context          string // the text that the pattern's near and details apply to
	excused          bool   // a tool finished well after it

	features []pipeline.Feature
	strength float64 // the score before its place counts
	score    float64
}

var noSignal = &signal{ID: "none", Role: sign}

// blocks finds the candidates of a step, in order.
func (d *document) blocks(s *step) []*block {
	d.classify(s)
	var blocks []*block
	floor := s.start
	for i := s.start; i < s.end; i++ {
		l := &d.lines[i]
		if l.signal.is(passed) {
			for _, b := range slices.Backward(blocks) {
				if b.excused {
					break
				}
				b.excused = true
			}
		}
		if !l.suspect() {
			continue
		}
		b := &block{step: s, head: i, signal: noSignal}
		if l.signal != nil && !l.signal.is(harmless) && !l.signal.is(passed) {
			b.signal = l.signal
		}
		b.start, b.end = d.reachBack(b, floor), d.reachForward(b)
		for len(blocks) > 0 && blocks[len(blocks)-1].head >= b.start {
			blocks = blocks[:len(blocks)-1]
		}
		if d.explain(b) {
			blocks = append(blocks, b)
			if i = b.end - 1; b.signal.is(report) {
				floor = b.end
			}
		}
	}
	return blocks
}

func (l *line) suspect() bool {
	return !l.muted && !l.blank() && (len(l.patterns) > 0 || l.annotated ||
		l.signal.is(report) || l.signal.is(summary) || l.signal.is(sign) || l.signal.is(warning))
}

// reachBack finds the start of a block that opens before its head.
func (d *document) reachBack(b *block, floor int) int {
	if b.signal.From == nil {
		return b.head
	}
	test := b.signal.Regexp.captures(d.lines[b.head].text)["test"]
	reach := 6
	if test != "" {
		reach = 200
	}
	for i := b.head - 1; i >= max(floor, b.head-reach); i-- {
		if text := d.lines[i].text; strings.HasSuffix(text, test) && b.signal.From.matches(text) {
			return i
		}
	}
	return b.head
}

// reachForward finds the end of a block. Unless its signal names the end, it holds the lines that are
// indented under the head or that go on with it in form.
func (d *document) reachForward(b *block) int {
	s, head := b.signal, &d.lines[b.head]
	limit := min(b.step.end, b.head+maxBlockLines)
	tag, depth := splitTag(head.text)
	end := b.head + 1
	for i := end; i < limit; i++ {
		l := &d.lines[i]
		if l.afterGap || l.muted || l.stream != head.stream || s.Until.matches(l.text) || i == b.step.end-1 && l.signal.is(summary) {
			break
		}
		if s.Through.matches(l.text) {
			return i + 1
		}
		lineTag, lineDepth := splitTag(l.text)
		if len(lineTag)+lineDepth >= len(l.text) && s.Until == nil || l.blank() {
			if i-end >= 2 && s.Until == nil {
				break
			}
			continue
		}
		if s.Until == nil && s.Through == nil && !s.More.matches(l.text) {
			nested := lineDepth > depth && (lineTag == tag || lineTag == "")
			if l.signal.is(passing) || l.signal.is(report) && (!s.is(report) || l.signal == s && !nested) || !nested && !continuesMessage(l.text[len(lineTag):], i > end) {
				break
			}
			if s.Role != report && s.Cause == nil && l.signal != nil && l.signal.Cause != nil && l.signal.Weight > s.Weight {
				break
			}
		}
		end = i + 1
	}
	return end
}

// splitTag returns the level that a build tool puts before every line, such as "[error]", and the
// indentation after it.
func splitTag(text string) (tag string, depth int) {
	if strings.HasPrefix(text, "[") {
		if end := strings.IndexByte(text, ']'); end > 0 && end <= len("[warning") {
			tag = text[:end+1]
		}
	}
	for _, b := range []byte(text[len(tag):]) {
		if b != ' ' && b != '\t' {
			break
		}
		depth++
	}
	return tag, depth
}

// continuesMessage knows the unindented lines that any tool's message goes on with.
func continuesMessage(text string, afterBlank bool) bool {
	text = strings.TrimLeft(text, " \t")
	for _, opening := range []string{"Caused by", "at ", "note: ", "help: ", "hint: ", "Stack trace:", "stack backtrace:"} {
		if strings.HasPrefix(text, opening) {
			return true
		}
	}
	return !afterBlank && (strings.Trim(text, "^~- ") == "" && strings.Contains(text, "^") || len(text) == 1 && strings.Contains("}])", text) ||
		strings.HasPrefix(strings.TrimLeft(text, "0123456789> "), "|"))
}

// explain picks the line that states the cause, and its pattern. It reports false for a harmless block.
func (d *document) explain(b *block) bool {
	var stated []int
	for i := b.start; i < b.end; i++ {
		if b.signal.Cause.matches(d.lines[i].text) {
			stated = append(stated, i)
		}
	}
	if b.signal.Last {
		slices.Reverse(stated)
	}
	b.cause = b.head
	if len(stated) > 0 {
		b.cause = stated[0]
	} else {
		for i := b.head; i < b.end; i++ {
			stated = append(stated, i)
		}
	}
	text := ""
	for _, i := range stated {
		if pattern, context := d.patternOf(b, i, &text); pattern != nil && pattern.Role == rules.Harmless {
			if i == b.cause {
				return false
			}
		} else if pattern != nil && (b.pattern == nil || depthOf(pattern) > depthOf(b.pattern)) {
			b.pattern, b.patternLine, b.context = pattern, i, context
		}
	}
	if b.pattern != nil {
		b.cause = b.patternLine
		return true
	}
	for i := b.start; i < b.end && b.pattern == nil; i++ {
		if pattern, context := d.patternOf(b, i, &text); pattern != nil && pattern.Role != rules.Harmless {
			b.pattern, b.patternLine, b.context = pattern, i, context
		}
	}
	return b.pattern != nil || b.signal != noSignal || d.lines[b.head].annotated
}

// depthOf orders the patterns within one block: the higher is nearer the root cause.
func depthOf(p *rules.Pattern) int {
	switch {
	case p.Role == rules.Wrapper:
		return 0
	case p.Role == rules.Consequence || p.Priority < 0:
		return 1
	case p.Category.OutsideCode():
		return 3
	}
	return 2
}

// patternOf returns the first of a line's patterns whose near holds, in the block or else around the line.
func (d *document) patternOf(b *block, i int, blockText *string) (*rules.Pattern, string) {
	const before, after = 12, 30
	for _, pattern := range d.lines[i].patterns {
		if *blockText == "" {
			*blockText = d.join(max(b.start, i-200), min(b.end, i+200))
		}
		if pattern.IsNear(*blockText) {
			return pattern, *blockText
		}
		if around := d.join(max(b.step.start, i-before), min(b.step.end, i+after+1)); pattern.IsNear(around) {
			return pattern, around
		}
	}
	return nil, ""
}

// lastWords is the candidate of last resort in a failed step: what it printed before the closing summaries.
func (d *document) lastWords(s *step, blocks []*block) *block {
	wrappers := map[int]bool{}
	for _, b := range blocks {
		for i := b.start; i < b.end && b.wraps(); i++ {
			wrappers[i] = true
		}
	}
	for i := s.end - 1; i >= s.start; i-- {
		l := &d.lines[i]
		if l.muted || wrappers[i] || l.signal.is(passing) || !strings.ContainsFunc(l.text, func(r rune) bool { return r > 0x2fff || r < 128 && isLetter(byte(r)) }) {
			continue
		}
		if slices.ContainsFunc(blocks, func(b *block) bool { return b.start <= i && i < b.end }) {
			return nil
		}
		return &block{step: s, start: i, end: i + 1, head: i, cause: i, signal: noSignal}
	}
	return nil
}

// wraps reports whether the block only says that something failed.
func (b *block) wraps() bool {
	if b.pattern != nil && !b.signal.is(report) {
		return b.pattern.Role == rules.Wrapper || b.signal.is(summary) && depthOf(b.pattern) < 2
	}
	return b.signal.is(summary)
}
