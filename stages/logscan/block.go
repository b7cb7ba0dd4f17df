package logscan

import (
	"slices"
	"strings"
	"unicode"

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
	bare             bool   // a report that states no cause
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
	floor := s.start // no block reaches back into an earlier report
	for i := s.start; i < s.end; i++ {
		l := &d.lines[i]
		if l.signal.is(passed) {
			excuse(blocks)
		}
		if !l.suspect() {
			continue
		}
		b := &block{step: s, head: i, signal: noSignal}
		if l.signal != nil && !l.signal.is(harmless, passed) {
			b.signal = l.signal
		}
		b.start, b.end = d.reachBack(b, floor), d.reachForward(b)
		next := b.end
		if b.signal.is(aside) {
			i = next - 1
			continue
		}
		d.moveToSection(b)
		if !d.explain(b) {
			continue
		}
		if b.start < i {
			blocks = dropWithin(blocks, b)
		}
		blocks = append(blocks, b)
		if i = next - 1; b.listed() {
			floor = next
		}
	}
	return blocks
}

func excuse(blocks []*block) {
	for i := len(blocks) - 1; i >= 0 && !blocks[i].excused; i-- {
		blocks[i].excused = true
	}
}

// dropWithin removes the earlier blocks that b has reached back over.
func dropWithin(blocks []*block, b *block) []*block {
	from := len(blocks)
	for from > 0 && blocks[from-1].head >= b.start {
		from--
	}
	kept := slices.DeleteFunc(blocks[from:], func(other *block) bool { return other.head < b.end })
	return blocks[:from+len(kept)]
}

func (l *line) suspect() bool {
	return !l.muted && !l.blank() &&
		(len(l.patterns) > 0 || l.annotated || l.signal != nil && !l.signal.is(routine, retry, harmless, passing, passed))
}

// reachBack finds the start of a block that opens before its head.
func (d *document) reachBack(b *block, floor int) int {
	for i := b.head - 1; i >= max(floor, b.head-b.signal.Reach); i-- {
		if b.signal.From.Matches(d.lines[i].text) {
			return i
		}
	}
	return b.head
}

// moveToSection serves the runners that print a test's output under its name, and its bare verdict later.
func (d *document) moveToSection(b *block) {
	if b.signal.Section == nil || b.end > b.head+1 {
		return
	}
	name := " " + d.testOf(b)
	for i := b.head - 1; i >= max(b.step.start, b.head-maxBlockLines); i-- {
		if text := d.lines[i].text; !strings.HasSuffix(text, name) || !b.signal.Section.Matches(text) {
			continue
		}
		end := i + 1
		for end < b.head && !b.signal.Section.Matches(d.lines[end].text) && !d.lines[end].signal.is(passing, report) {
			end++
		}
		if end > i+1 {
			if b.start = i; end < b.head {
				b.end = end
			}
			return
		}
	}
}

func (d *document) testOf(b *block) string {
	return b.signal.captures(d.lines[b.head].text)["test"]
}

// reachForward finds the end of a block.
func (d *document) reachForward(b *block) int {
	s, head := b.signal, &d.lines[b.head]
	delimited := s.Until != nil || s.Through != nil
	end := b.head + 1
	for i := end; i < min(b.step.end, b.head+maxBlockLines); i++ {
		l := &d.lines[i]
		if l.afterGap || l.muted || l.stream != head.stream || s.Until.Matches(l.text) || i == b.step.end-1 && b.step.status == failed && l.signal.is(summary) && !s.Through.Matches(l.text) {
			break
		}
		if s.Through.Matches(l.text) {
			return i + 1
		}
		if tag, depth := splitTag(l.text); len(tag)+depth == len(l.text) {
			const longestPause = 3
			if i-end >= longestPause && !delimited {
				break
			}
			continue
		}
		closes := end == i && i > b.head+1 && d.lines[i-1].indent() > head.indent() && s.Closing.Matches(l.text)
		// The service stamps a message of several lines only once.
		sameMessage := head.annotated && head.stamped && !l.stamped
		quoted := i == b.head+1 && i+1 < b.step.end && isCaretRow(d.lines[i+1].text)
		if !delimited && !closes && !sameMessage && !quoted && !s.More.Matches(l.text) && !goesOn(b, head, l, i > end) {
			break
		}
		end = i + 1
	}
	return end
}

// goesOn reports whether a line belongs to a block by its form: it is indented under the head, or goes on
// with a message, and does not open something weightier.
func goesOn(b *block, head, l *line, afterBlank bool) bool {
	s := b.signal
	if l.signal.is(passing) || l.signal.is(report) && (l.signal == s || !s.is(report)) || l.signal.is(verdict) && !s.is(report) {
		return false
	}
	if !b.listed() && l.signal.is(sign) && l.signal.Weight > s.Weight && (l.signal.Cause != nil || b.wraps()) && !s.is(aside) {
		return false
	}
	tag, depth := splitTag(head.text)
	lineTag, lineDepth := splitTag(l.text)
	return lineDepth > depth && (lineTag == tag || lineTag == "") || continuesMessage(l.text[len(lineTag):], afterBlank)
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
	text = strings.TrimLeft(text, "# \t")
	for _, opening := range []string{"Caused by", "at ", "note: ", "help: ", "hint: ", "Stack trace:", "stack backtrace:"} {
		if strings.HasPrefix(text, opening) {
			return true
		}
	}
	return !afterBlank && (isCaretRow(text) || len(text) == 1 && strings.Contains("}])", text) ||
		strings.HasPrefix(strings.TrimLeft(text, "0123456789> "), "|"))
}

func isCaretRow(text string) bool {
	return strings.Trim(text, "^~- \t") == "" && strings.Contains(text, "^")
}

// explain picks the line that states the cause, and its pattern. It reports false for a harmless block.
func (d *document) explain(b *block) bool {
	stated := d.statedCauses(b)
	b.cause, b.bare = b.head, len(stated) == 0 && b.end-b.start <= 2 && b.signal.is(report) && b.signal.Cause != nil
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
		b.cause, b.bare = b.patternLine, b.bare && b.patternLine == b.head
		return true
	}
	for i := b.start; i < b.end && b.pattern == nil; i++ {
		if pattern, context := d.patternOf(b, i, &text); pattern != nil && pattern.Role != rules.Harmless {
			b.pattern, b.patternLine, b.context = pattern, i, context
		}
	}
	return b.pattern != nil || b.signal != noSignal || d.lines[b.head].annotated
}

// statedCauses lists the lines on which the block's tool states a cause, the likeliest first.
func (d *document) statedCauses(b *block) (stated []int) {
	for _, cause := range b.signal.Cause {
		for i := b.start; i < b.end; i++ {
			if cause.Matches(d.lines[i].text) {
				stated = append(stated, i)
			}
		}
		if len(stated) > 0 {
			break
		}
	}
	if b.signal.Last {
		slices.Reverse(stated)
	}
	return stated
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

// lastWords is the candidate of last resort in a failed step: what it printed before the closing summaries,
// or else the command that it ran.
func (d *document) lastWords(s *step, blocks []*block) *block {
	at := func(i int) *block { return &block{step: s, start: i, end: i + 1, head: i, cause: i, signal: noSignal} }
	inBlock := map[int]*block{}
	for _, b := range blocks[max(0, len(blocks)-100):] {
		for i := b.start; i < b.end; i++ {
			inBlock[i] = b
		}
	}
	for i := s.end - 1; i >= s.start; i-- {
		l := &d.lines[i]
		switch b := inBlock[i]; {
		case b != nil && !b.wraps():
			return nil
		case b == nil && !l.muted && !l.signal.is(passing, harmless) && strings.ContainsFunc(l.text, unicode.IsLetter):
			return at(i)
		}
	}
	if i := slices.IndexFunc(d.lines[s.start:s.end], func(l line) bool { return !l.blank() }); i >= 0 && inBlock[s.start+i] == nil {
		return at(s.start + i)
	}
	return nil
}

// reportedByChecker reports whether a pattern is sure that a linter or a test runner said this. A later
// tool's success does not undo it.
func (b *block) reportedByChecker() bool {
	p := b.pattern
	return p != nil && b.signal.Explanation == "" && p.Confidence == rules.High && (p.Category == rules.LintError || p.Category == rules.TestFailure)
}

// listed reports whether the block is an entry in a tool's list of failures.
func (b *block) listed() bool { return b.signal.is(report, verdict) }

// wraps reports whether the block only says that something failed.
func (b *block) wraps() bool {
	if b.pattern != nil && !b.listed() {
		return b.pattern.Role == rules.Wrapper || b.signal.is(summary, wrapper) && depthOf(b.pattern) < 2
	}
	return b.signal.is(summary, wrapper)
}
