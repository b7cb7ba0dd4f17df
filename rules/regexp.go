package rules

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// Regexp is a regular expression for text that it seldom matches. It compiles, and runs, only the
// alternatives whose fixed words are all in the text. A nil Regexp matches nothing.
type Regexp struct {
	whole    func() *regexp.Regexp
	branches func() []branch
}

// branch is one of the outermost alternatives. Alone, it keeps the speed of its anchor or its prefix.
type branch struct {
	possible func(text string) bool
	compiled func() *regexp.Regexp
}

// LazyRegexp compiles a source that is known to be valid on first use, so that it adds nothing to start-up.
func LazyRegexp(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// NewRegexp takes a source that is known to be valid.
func NewRegexp(source string) *Regexp {
	r := &Regexp{whole: LazyRegexp(source)}
	r.branches = sync.OnceValue(func() []branch {
		sources := alternatives(source)
		branches := make([]branch, len(sources))
		for i, source := range sources {
			tree, err := syntax.Parse(source, syntax.Perl)
			if err != nil {
				panic(err)
			}
			branches[i] = branch{precondition(tree), r.whole}
			if len(sources) > 1 {
				branches[i].compiled = LazyRegexp(source)
			}
		}
		return branches
	})
	return r
}

// alternatives cuts a source at its outermost bars. Printing the parsed branches instead would take a
// millisecond for each negated class.
func alternatives(source string) (list []string) {
	if strings.Contains(source, `\Q`) {
		return []string{source}
	}
	depth, start, flags, carried := 0, 0, "", ""
	for i := 0; i < len(source); i++ {
		switch source[i] {
		case '\\':
			i++
		case '[':
			i = classEnd(source, i)
		case '(':
			// Flags that stand alone also hold in the later alternatives.
			if rest := strings.TrimLeft(source[i+1:], "?imsU-"); depth == 0 && source[i+1] == '?' && rest[0] == ')' {
				flags += source[i : len(source)-len(rest)+1]
			}
			depth++
		case ')':
			depth--
		case '|':
			if depth == 0 {
				list, start, carried = append(list, carried+source[start:i]), i+1, flags
			}
		}
	}
	return append(list, carried+source[start:])
}

// classEnd finds the bracket that closes the character class opened at i.
func classEnd(source string, i int) int {
	i = len(source) - len(strings.TrimPrefix(strings.TrimPrefix(source[i+1:], "^"), "]"))
	for ; source[i] != ']'; i++ {
		if source[i] == '\\' {
			i++
		} else if end := strings.Index(source[i:], ":]"); end > 1 && strings.HasPrefix(source[i:], "[:") {
			i += end + 1
		}
	}
	return i
}

// UnmarshalText reads a source from embedded data.
func (r *Regexp) UnmarshalText(text []byte) error {
	*r = *NewRegexp(string(text))
	return nil
}

// Matches reports whether the text holds a match.
func (r *Regexp) Matches(text string) bool {
	return r != nil && slices.ContainsFunc(r.branches(), func(b branch) bool { return b.possible(text) && b.compiled().MatchString(text) })
}

// Capture is Matches, and adds the named groups. It keeps the first non-empty text for each name.
func (r *Regexp) Capture(text string, captures Captures) bool {
	if r == nil || !slices.ContainsFunc(r.branches(), func(b branch) bool { return b.possible(text) }) {
		return false
	}
	groups := r.whole().FindStringSubmatch(text)
	for i, group := range groups {
		if name := r.whole().SubexpNames()[i]; name != "" && group != "" && captures[name] == "" {
			captures[name] = strings.Clone(group) // the text may be a part of a large log
		}
	}
	return groups != nil
}

// precondition returns a quick test that every text with a match passes.
func precondition(tree *syntax.Regexp) func(text string) bool {
	switch tree.Op {
	case syntax.OpLiteral:
		if literal, ok := literalOf(tree); ok {
			return func(text string) bool { return strings.Contains(text, literal) }
		}
	case syntax.OpCapture, syntax.OpPlus:
		return precondition(tree.Sub[0])
	case syntax.OpConcat, syntax.OpAlternate:
		parts := make([]func(string) bool, len(tree.Sub))
		for i, sub := range tree.Sub {
			parts[i] = precondition(sub)
		}
		decisive := tree.Op == syntax.OpAlternate
		if !decisive {
			anchor(tree.Sub, parts)
		}
		return func(text string) bool {
			for _, part := range parts {
				if part(text) == decisive {
					return decisive
				}
			}
			return !decisive
		}
	}
	return func(string) bool { return true }
}

// anchor tightens the tests of a sequence's literals that stand at the start or the end of the text.
func anchor(sequence []*syntax.Regexp, parts []func(string) bool) {
	if prefix, ok := literalOf(sequence[1]); ok && sequence[0].Op == syntax.OpBeginText {
		parts[1] = func(text string) bool { return strings.HasPrefix(text, prefix) }
	}
	last := len(sequence) - 1
	if suffix, ok := literalOf(sequence[last-1]); ok && sequence[last].Op == syntax.OpEndText {
		parts[last] = func(text string) bool { return strings.HasSuffix(text, suffix) }
	}
}

// literalOf leaves out U+FFFD, which also matches any invalid byte.
func literalOf(tree *syntax.Regexp) (string, bool) {
	return string(tree.Rune), tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0 && !slices.Contains(tree.Rune, '\ufffd')
}
