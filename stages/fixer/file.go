package fixer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"exitzero/stages/diff"
)

const byteOrderMark = "\ufeff"

// file is a source file's exact bytes. Offsets count bytes, and lines count from 1.
type file struct {
	path, text string
	// code is text with comments and the insides of strings blanked, so that offsets agree.
	code   func() string
	starts func() []int
}

func newFile(name, text string) *file {
	return &file{
		path: name, text: text,
		code: sync.OnceValue(func() string { return blank(text, path.Ext(name)) }),
		starts: sync.OnceValue(func() []int {
			var starts []int
			offset := len(text) - len(strings.TrimPrefix(text, byteOrderMark))
			for line := range strings.Lines(text[offset:]) {
				starts = append(starts, offset)
				offset += len(line)
			}
			return append(starts, len(text))
		}),
	}
}

func (f *file) lineCount() int    { return len(f.starts()) - 1 }
func (f *file) has(line int) bool { return line >= 1 && line <= f.lineCount() }

// start is the offset of a line; past the last line, it is the end of the file.
func (f *file) start(line int) int { return f.starts()[min(line, f.lineCount()+1)-1] }

// end is the offset of a line's line end.
func (f *file) end(line int) int { return f.start(line) + len(f.line(line)) }

func (f *file) line(line int) string {
	return strings.TrimRight(f.text[f.start(line):f.start(line+1)], "\r\n")
}

// codeLine is a line of code, without its trailing comment and blanks.
func (f *file) codeLine(line int) string {
	return strings.TrimRight(f.code()[f.start(line):f.start(line+1)], " \t\r\n")
}

func (f *file) codeEnd(line int) int { return f.start(line) + len(f.codeLine(line)) }

func (f *file) lineAt(offset int) int {
	index, exact := slices.BinarySearch(f.starts(), offset)
	if exact {
		index++
	}
	return max(1, min(index, f.lineCount()))
}

// atColumn reports whether a tool's column, in bytes, characters or with tabs expanded, means this offset.
func (f *file) atColumn(offset, column int) bool {
	before := f.text[f.start(f.lineAt(offset)):offset]
	return column-1 == len(before) || column-1 == utf8.RuneCountInString(before) || column-1 == displayWidth(before)
}

func displayWidth(text string) int {
	const tabStop = 8
	width := 0
	for _, r := range text {
		if width++; r == '\t' {
			width = (width + tabStop - 1) / tabStop * tabStop
		}
	}
	return width
}

func indentation(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// edit replaces text[from:to]. Its line ends are written as the file writes them.
type edit struct {
	from, to int
	text     string
}

func insert(offset int, text string) edit { return edit{offset, offset, text} }

// insertLines adds whole lines before a line, or after the last one.
func (f *file) insertLines(before int, text string) edit {
	if !f.has(before) && !strings.HasSuffix(f.text, "\n") {
		return insert(len(f.text), "\n"+text)
	}
	return insert(f.start(before), text+"\n")
}

// apply returns the edited text, or the text as it is if edits overlap.
func (f *file) apply(edits []edit) string {
	lineEnd := "\n"
	if strings.HasPrefix(f.text[f.end(1):], "\r\n") {
		lineEnd = "\r\n"
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.from < done {
			return f.text
		}
		out.WriteString(f.text[done:e.from] + strings.ReplaceAll(e.text, "\n", lineEnd))
		done = e.to
	}
	return out.String() + f.text[done:]
}

// patch makes a Fix of edits, or returns nil if they change nothing.
func (f *file) patch(edits []edit, format string, args ...any) *Fix {
	return f.rewrite(f.apply(edits), format, args...)
}

func (f *file) rewrite(text, format string, args ...any) *Fix {
	if text == f.text {
		return nil
	}
	return &Fix{
		Patch: diff.Make(f.path, []byte(f.text), []byte(text)), Explanation: fmt.Sprintf(format, args...),
		before: f, after: newFile(f.path, text),
	}
}

// and joins to a patch a sure one that was made for the patched file. Faults on one line, or cured on the
// same few lines, must go together to be proved.
func (f *Fix) and(next *Fix) *Fix {
	if next == nil || next.Doubtful {
		return f
	}
	both := f.before.rewrite(next.after.text, "%s %s", f.Explanation, next.Explanation)
	if both != nil {
		both.Evidence, both.Doubtful = slices.Concat(f.Evidence, next.Evidence), f.Doubtful
	}
	return cmp.Or(both, f)
}

func isWordByte(b byte) bool {
	return b == '_' || b == '$' || b >= utf8.RuneSelf || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// wordOffsets finds a name as a whole word in text[from:to].
func wordOffsets(text, name string, from, to int) []int {
	var offsets []int
	for at := from; name != ""; at += len(name) {
		index := strings.Index(text[at:to], name)
		if index < 0 {
			break
		}
		at += index
		if end := at + len(name); (at == from || !isWordByte(text[at-1])) && (end == to || !isWordByte(text[end])) {
			offsets = append(offsets, at)
		}
	}
	return offsets
}

// uses finds a name in the file's code, and usesOn in one line of it.
func (f *file) uses(name string) []int { return wordOffsets(f.code(), name, f.start(1), len(f.text)) }

func (f *file) usesOn(line int, name string) []int {
	return wordOffsets(f.code(), name, f.start(line), f.end(line))
}

// isMember reports whether the name at an offset follows a dot or an arrow.
func (f *file) isMember(offset int) bool {
	before := strings.TrimRight(f.code()[f.start(f.lineAt(offset)):offset], " \t")
	return strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "..") || strings.HasSuffix(f.text[:offset], "->")
}

// bare and members split a name's uses by isMember.
func (f *file) bare(offsets []int) []int { return slices.DeleteFunc(offsets, f.isMember) }

func (f *file) members(offsets []int) []int {
	return slices.DeleteFunc(offsets, func(offset int) bool { return !f.isMember(offset) })
}
