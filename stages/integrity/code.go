package integrity

import (
	"slices"
	"strings"
)

// code is a file's tokens.
type code []token

// text is safe at any index.
func (c code) text(at int) string {
	if at < 0 || at >= len(c) {
		return ""
	}
	return c[at].text
}

// skip gives the index after a token, or after the whole group if it opens one.
func (c code) skip(at int) int { return max(at, c[at].partner) + 1 }

// find gives the index of the first of some words that follows at the same depth, or -1.
func (c code) find(at int, words ...string) int {
	for ; at < len(c) && !isCloser(c[at].text); at = c.skip(at) {
		if slices.Contains(words, c[at].text) {
			return at
		}
	}
	return -1
}

// path reads a.b.c or a::b, with a macro's "!", and gives the index after it.
func (c code) path(at int) (string, int) {
	end := at + 1
	for (c.text(end) == "." || c.text(end) == "::") && isName(c.text(end+1)) {
		end += 2
	}
	if c.text(end) == "!" && isOpener(c.text(end+1)) && c[at].text != "if" && c[at].text != "while" {
		end++
	}
	var name strings.Builder
	for _, part := range c[at:end] {
		name.WriteString(part.text)
	}
	return name.String(), end
}

// arguments splits the group that opens at an index at its commas.
func (c code) arguments(opener int) (arguments [][]string) {
	start, end := opener+1, c[opener].partner
	for at := start; at <= end; at = min(c.skip(at), max(end, at+1)) {
		if (at == end || c[at].text == ",") && at > start {
			arguments, start = append(arguments, c.texts(start, at)), at+1
		}
	}
	return arguments
}

func (c code) texts(from, to int) (texts []string) {
	for at := from; at < min(to, len(c)); at++ {
		texts = append(texts, c[at].text)
	}
	return texts
}

// plainWords gives tokens without those that a formatter or a borrow checker's advice may add.
func (c code) plainWords(from, to int) []string {
	return slices.DeleteFunc(c.texts(from, to), func(word string) bool {
		return isLayout(word) || word == "&" || word == "mut"
	})
}

// callChain follows f(a).g.h(b) from its first bracket, and gives the index after it and all its arguments.
func (c code) callChain(open int) (end int, arguments [][]string) {
	for end = open; ; {
		switch {
		case end == open || c.text(end) == "(" && c[end].line == c[end-1].line:
			end, arguments = c.skip(end), append(arguments, c.arguments(end)...)
		case c.text(end) == "." && isName(c.text(end+1)):
			end += 2
		default:
			return end, arguments
		}
	}
}
