package fileset

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// Group is a list of patterns whose matches are wanted together.
type Group struct {
	Patterns []string
	// Lenient passes over symbolic links and unportable names, where the policy did not ask for the files.
	Lenient bool
}

// cursor is the part of a pattern that is left to match below some folder.
type cursor struct {
	segment string
	next    *cursor // nil when segment matches file names
	group   int
}

// cursors are all the ways in which some patterns can go on from one folder.
type cursors []*cursor

func compile(groups []Group) cursors {
	var start cursors
	for index, group := range groups {
		for _, pattern := range group.Patterns {
			segments := strings.Split(path.Clean(pattern), "/")
			if segments[len(segments)-1] == "**" {
				segments = append(segments, "*")
			}
			var first *cursor
			for _, segment := range slices.Backward(segments) {
				first = &cursor{segment: globSyntax(segment), next: first, group: index}
			}
			start = start.with(first)
		}
	}
	return start
}

// globSyntax rewrites a segment for path.Match, which spells classes differently. A bracket that opens
// no class stands for itself.
func globSyntax(segment string) string {
	before, rest, opened := strings.Cut(segment, "[")
	if !opened {
		return segment
	}
	members, negated := strings.CutPrefix(rest, "!")
	end := strings.Index(members[min(1, len(members)):], "]") + 1 // the first member may be ]
	if end == 0 {
		return before + `\[` + globSyntax(rest)
	}
	class := "["
	if negated {
		class = "[^"
	}
	for i, member := range members[:end] {
		if isRange := member == '-' && 0 < i && i < end-1; !isRange {
			class += `\`
		}
		class += string(member)
	}
	return before + class + "]" + globSyntax(members[end+1:])
}

// with adds a cursor and, as ** may match no folder at all, what follows it.
func (cs cursors) with(c *cursor) cursors {
	if c.segment == "**" {
		if slices.Contains(cs, c) {
			return cs
		}
		cs = cs.with(c.next)
	}
	return append(cs, c)
}

func (c *cursor) matches(name string) bool {
	if suffix, ok := strings.CutPrefix(c.segment, "*"); ok && !strings.ContainsAny(suffix, `*?[`) {
		return strings.HasSuffix(name, suffix)
	}
	matched, _ := path.Match(c.segment, name) // a malformed range matches nothing
	return matched
}

// enter gives the cursors that apply inside the named folder.
func (cs cursors) enter(name string) cursors {
	var inside cursors
	for _, c := range cs {
		switch {
		case c.segment == "**":
			inside = inside.with(c)
		case c.next != nil && c.matches(name):
			inside = inside.with(c.next)
		}
	}
	return inside
}

// descend gives the cursors that apply to the last segment of a path, and that segment.
func (cs cursors) descend(rel string) (cursors, string) {
	for {
		folder, rest, nested := strings.Cut(rel, "/")
		if !nested {
			return cs, rel
		}
		cs, rel = cs.enter(folder), rest
	}
}

// selecting yields the group of each pattern that selects a file of this name.
func (cs cursors) selecting(name string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, c := range cs {
			if c.next == nil && c.matches(name) && !yield(c.group) {
				return
			}
		}
	}
}

// Filter keeps the paths that one of the patterns selects, without looking at any file.
func Filter(paths, patterns []string) []string {
	start := compile([]Group{{Patterns: patterns}})
	var kept []string
	for _, rel := range paths {
		here, name := start.descend(rel)
		for range here.selecting(name) {
			if Selectable(rel) {
				kept = append(kept, rel)
			}
			break
		}
	}
	return kept
}

// Compare orders paths segment by segment, so that a folder's files stay together.
func Compare(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/' || b[i] != '/' && a[i] < b[i]:
			return -1
		default:
			return 1
		}
	}
	return len(a) - len(b)
}

// Covers reports whether a sorted list holds the path, or a file below it.
func Covers(sorted []string, rel string) bool {
	at, found := slices.BinarySearchFunc(sorted, rel, Compare)
	return found || at < len(sorted) && strings.HasPrefix(sorted[at], rel+"/")
}

// Union merges lists of paths into a new sorted list without repeats. It is never nil.
func Union(lists ...[]string) []string {
	all := []string{}
	for _, list := range lists {
		all = merge(all, list)
	}
	return all
}

func merge(sorted, list []string) []string {
	if !slices.IsSortedFunc(list, Compare) {
		list = slices.SortedFunc(slices.Values(list), Compare)
	}
	merged := make([]string, 0, max(len(sorted), len(list)))
	for _, rel := range list {
		for len(sorted) > 0 && (sorted[0] == rel || Compare(sorted[0], rel) < 0) {
			merged, sorted = append(merged, sorted[0]), sorted[1:]
		}
		merged = append(merged, rel)
	}
	return slices.Compact(append(merged, sorted...))
}
