package diff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const bom = "\ufeff"

// replacement puts added in place of the lines from start up to end, which count from 0.
type replacement struct {
	start, end     int
	removed, added []line
}

// Apply returns the file's new content. A hunk goes where its header says if it matches there, and
// otherwise at its only match. Line ends, the BOM and a missing final newline stay as they were, unless
// the patch changes a line in only that way.
func (f *File) Apply(content []byte) ([]byte, error) {
	text, hasBOM := strings.CutPrefix(string(content), bom)
	old := splitLines(text)
	replacements, err := f.locate(old)
	if err != nil {
		return nil, err
	}
	if f.From == "" || f.changesOnly(func(s string) string { return strings.TrimPrefix(s, bom) }) {
		hasBOM = f.adds(bom)
	}
	ownEnds := len(old) == 0 || f.changesOnly(func(s string) string { return strings.TrimSuffix(s, "\r") })

	var lines []string
	next := 0
	for _, r := range replacements {
		lines, next = append(lines, old[next:r.start]...), r.end
		for i, added := range r.added {
			if ownEnds {
				lines = append(lines, strings.TrimPrefix(added.text, bom)+"\n")
			} else {
				lines = append(lines, bare(added.text)+lineEnd(old, min(r.start+i, max(r.start, r.end-1))))
			}
		}
	}
	lines = append(lines, old[next:]...)

	result := []byte{}
	if hasBOM {
		result = append(result, bom...)
	}
	for i, text := range lines {
		if !strings.HasSuffix(text, "\n") {
			text += lineEnd(old, len(old))
		}
		if i == len(lines)-1 && !endsInNewline(old, replacements) {
			text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
		}
		result = append(result, text...)
	}
	return result, nil
}

// bare is a line without its end or a BOM.
func bare(text string) string {
	return strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r"), bom)
}

// lineEnd is the end of the line at an index, or of the nearest one before it that has an end.
func lineEnd(lines []string, at int) string {
	at = min(at, len(lines)-1)
	if at > 0 && !strings.HasSuffix(lines[at], "\n") {
		at--
	}
	if at >= 0 && strings.HasSuffix(lines[at], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func endsInNewline(old []string, replacements []replacement) bool {
	if n := len(replacements); n > 0 && replacements[n-1].end == len(old) {
		marked := func(l line) bool { return l.unterminated }
		switch last := replacements[n-1]; {
		case slices.ContainsFunc(last.added, marked):
			return false
		case slices.ContainsFunc(last.removed, marked):
			return true
		}
	}
	return len(old) == 0 || strings.HasSuffix(old[len(old)-1], "\n")
}

// changesOnly reports whether the patch removes a line and adds one that differs only in what strip takes off.
func (f *File) changesOnly(strip func(string) string) bool {
	for _, h := range f.hunks {
		removed := map[string]string{}
		for _, l := range h.lines {
			switch was, ok := removed[strip(l.text)]; {
			case l.unterminated:
			case l.op == '-':
				removed[strip(l.text)] = l.text
			case l.op == '+' && ok && was != l.text:
				return true
			}
		}
	}
	return false
}

func (f *File) adds(prefix string) bool {
	return slices.ContainsFunc(f.hunks, func(h hunk) bool {
		return slices.ContainsFunc(h.lines, func(l line) bool { return l.op == '+' && strings.HasPrefix(l.text, prefix) })
	})
}

// locate finds every hunk in the old content, so that their order does not matter.
func (f *File) locate(old []string) ([]replacement, error) {
	index := newLineIndex(old)
	var all []replacement
	for i, h := range f.hunks {
		at, err := index.find(h)
		if err != nil {
			return nil, fmt.Errorf("hunk %d %w", i+1, err)
		}
		all = append(all, h.replacements(at)...)
	}
	slices.SortStableFunc(all, func(a, b replacement) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	for i := 1; i < len(all); i++ {
		if all[i].start < all[i-1].end || all[i].end == all[i-1].start {
			return nil, fmt.Errorf("two hunks change line %d", all[i].start+1)
		}
	}
	return all, nil
}

func (h hunk) replacements(at int) []replacement {
	var all []replacement
	for i, l := range h.lines {
		if l.op != ' ' && (i == 0 || h.lines[i-1].op == ' ') {
			all = append(all, replacement{start: at, end: at})
		}
		if l.op != '+' {
			at++
		}
		switch last := len(all) - 1; l.op {
		case '-':
			all[last].end, all[last].removed = at, append(all[last].removed, l)
		case '+':
			all[last].added = append(all[last].added, l)
		}
	}
	return all
}

// lineIndex is a file's lines as hunks are matched against them: without the space at their ends, which
// models drop.
type lineIndex []string

func newLineIndex(lines []string) lineIndex {
	index := make(lineIndex, len(lines))
	for i, text := range lines {
		index[i] = matchable(text)
	}
	return index
}

func matchable(text string) string { return strings.TrimRight(bare(text), " \t\r") }

func (index lineIndex) find(h hunk) (int, error) {
	var wanted []string
	for _, l := range h.lines {
		if l.op != '+' {
			wanted = append(wanted, matchable(l.text))
		}
	}
	matchesAt := func(at int) bool {
		return at >= 0 && at+len(wanted) <= len(index) && slices.Equal(index[at:at+len(wanted)], wanted)
	}
	switch {
	case len(wanted) == 0 && len(index) == 0:
		return 0, nil
	case len(wanted) == 0 && h.bare && h.start <= len(index):
		return h.start, nil
	case len(wanted) == 0:
		return 0, errors.New("has no context lines to place it")
	case matchesAt(h.start - 1):
		return h.start - 1, nil
	}
	found := -1
	for at := range index {
		if !matchesAt(at) {
			continue
		}
		if found >= 0 {
			return 0, fmt.Errorf("matches at line %d and at line %d: it needs more context", found+1, at+1)
		}
		found = at
	}
	if found < 0 {
		return 0, index.mismatch(wanted)
	}
	return found, nil
}

func (index lineIndex) mismatch(wanted []string) error {
	present := make(map[string]bool, len(index))
	for _, text := range index {
		present[text] = true
	}
	for _, text := range wanted {
		if !present[text] {
			return fmt.Errorf("does not match: the file has no line %.120q", text)
		}
	}
	return errors.New("does not match: its lines are not together in that order")
}
