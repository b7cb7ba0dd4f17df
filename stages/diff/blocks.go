package diff

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Block is one run of changed lines. Lines count from 1 and keep their ends.
type Block struct {
	OldLine, NewLine int
	Removed, Added   []string
}

// Blocks is the difference between two versions of a file, in order.
type Blocks []Block

// Compare finds the changed lines.
func Compare(before, after []byte) Blocks {
	text := string(before)
	var blocks Blocks
	offset, line, shift := 0, 1, 0
	for _, edit := range udiff.Lines(text, string(after)) {
		line += strings.Count(text[offset:edit.Start], "\n")
		offset = edit.Start
		block := Block{OldLine: line, NewLine: line + shift, Removed: splitLines(text[edit.Start:edit.End]), Added: splitLines(edit.New)}
		shift += len(block.Added) - len(block.Removed)
		blocks = append(blocks, block)
	}
	return blocks
}

// Size counts the lines removed and added.
func (blocks Blocks) Size() int {
	size := 0
	for _, b := range blocks {
		size += len(b.Removed) + len(b.Added)
	}
	return size
}

// Changes reports whether a line of the old version is replaced or removed.
func (blocks Blocks) Changes(line int) bool {
	return slices.ContainsFunc(blocks, func(b Block) bool { return b.OldLine <= line && line < b.OldLine+len(b.Removed) })
}

// Follow returns the lines of the new version that stand where a line of the old one stood.
// last is below first when the line was removed.
func (blocks Blocks) Follow(line int) (first, last int) {
	shift := 0
	for _, b := range blocks {
		switch {
		case line < b.OldLine:
			return line + shift, line + shift
		case line >= b.OldLine+len(b.Removed):
			shift += len(b.Added) - len(b.Removed)
		case len(b.Added) == len(b.Removed):
			return line + shift, line + shift
		default:
			return b.NewLine, b.NewLine + len(b.Added) - 1
		}
	}
	return line + shift, line + shift
}

// Overlaps reports whether two changes to one version touch the same lines, or insert at the same place.
func (blocks Blocks) Overlaps(others Blocks) bool {
	for _, a := range blocks {
		for _, b := range others {
			if a.OldLine == b.OldLine || a.OldLine < b.OldLine+len(b.Removed) && b.OldLine < a.OldLine+len(a.Removed) {
				return true
			}
		}
	}
	return false
}

// Merge makes two changes to one version together. It gives nil if they overlap.
func Merge(base, one, other []byte) []byte {
	ones, others := Compare(base, one), Compare(base, other)
	if ones.Overlaps(others) {
		return nil
	}
	all := slices.Concat(ones, others)
	slices.SortFunc(all, func(a, b Block) int { return b.OldLine - a.OldLine })
	lines := splitLines(string(base))
	for _, b := range all {
		lines = slices.Replace(lines, b.OldLine-1, b.OldLine-1+len(b.Removed), b.Added...)
	}
	return []byte(strings.Join(lines, ""))
}

func splitLines(text string) []string {
	lines := strings.SplitAfter(text, "\n")
	if lines[len(lines)-1] == "" {
		return lines[:len(lines)-1]
	}
	return lines
}
