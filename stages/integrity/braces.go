package integrity

import (
	"slices"
	"strings"
)

// maxNesting bounds how many enclosing blocks an assertion is judged by.
const maxNesting = 64

// bracesReader reads the tests of a language with braces from its tokens alone, so that it needs no compiler.
type bracesReader struct {
	*suite
	*dialect
	code   code
	places []place
	// pending holds the blocks whose heading has been read, by the index of their brace.
	pending map[int]condition
}

// A place is a stretch of tokens, up to the index end, that shares a test and conditions.
type place struct {
	end  int
	test *test // nil in code that is not under test
	// body is the index of the test's own brace.
	body       int
	conditions []string
	inert      bool // a failure here goes unnoticed, or the place is never reached
	keepValues bool
}

type condition struct {
	words []string
	inert bool
}

func (d *dialect) read(source string, isTestFile bool) *suite {
	tokens, balanced := d.tokenize(source)
	r := bracesReader{suite: newSuite(), dialect: d, code: tokens, pending: map[int]condition{}}
	r.broken = !balanced
	for _, t := range tokens {
		if !isLayout(t.text) && !isOpener(t.text) && !isCloser(t.text) {
			r.words[t.text]++
		}
	}
	r.places = []place{{end: len(tokens), body: -1}}
	if isTestFile || !d.inlineTests {
		r.places[0].test = r.shared
	}
	for at := 0; at < len(tokens); {
		for at > r.here().end {
			r.places = r.places[:len(r.places)-1]
		}
		at = r.step(at)
	}
	return r.suite
}

func (r *bracesReader) here() place { return r.places[len(r.places)-1] }

// step reads what starts at an index, and gives the index at which to go on.
func (r *bracesReader) step(at int) int {
	if h, ok := r.header(r.code, at); ok {
		r.enterTest(h, r.code[at].line)
		return at + 1
	}
	here, word := r.here(), r.code[at].text
	if here.test == nil {
		return at + 1
	}
	switch {
	case word == "{":
		r.enterBlock(at)
	case word == "if" || word == "while" || word == "try":
		r.heading(at)
	case word == "return":
		r.returnStatement(at)
	case word == exampleOutput && strings.HasPrefix(here.test.name, "Example"):
		here.test.assertions = append(here.test.assertions, assertion{line: r.code[at].line, words: []string{word}})
	case isLiteral(word):
		if here.keepValues {
			here.test.values = append(here.test.values, word)
		}
	case !isName(word):
	case slices.Contains([]string{"=", ":="}, r.code.text(at+1)):
		r.assignment(at)
	case r.code.text(at-1) != "." && !slices.Contains([]string{"func", "fn", "function", "void"}, r.code.text(at-1)):
		return r.call(at)
	}
	return at + 1
}

func (r *bracesReader) enterTest(h header, line int) {
	inside := r.here()
	if inside.test == nil {
		inside.test = r.shared
	}
	if h.name != "" && !inside.inert {
		inside.test, inside.body, inside.keepValues = r.add(h.name, line), h.open, true
	}
	inside.test.markers = append(inside.test.markers, h.markers...)
	inside.end = h.end
	r.places = append(r.places, inside)
}

// heading notes the condition of an if, a while or a try for the blocks that it governs.
func (r *bracesReader) heading(at int) {
	c := r.code
	open := c.find(at+1, "{")
	if c.text(at+1) == "(" && c.text(c.skip(at+1)) != "{" && r.bareBodies {
		open = c.skip(at + 1) // if (x) statement;
		if open < len(c) {
			r.enter(r.statementEnd(open), condition{c.plainWords(at, open), isNeverTrue(c.plainWords(at+1, open))})
		}
		return
	}
	if open < 0 {
		return
	}
	after := c.skip(open)
	if c[at].text == "try" {
		handler := c.find(after, "{")
		r.pending[open] = condition{inert: c.text(after) == "catch" && handler >= 0 && !r.fails(handler)}
		return
	}
	words := c.plainWords(at, open)
	r.pending[open] = condition{words, isNeverTrue(words[1:])}
	if c.text(after) == "else" && c.text(after+1) == "{" {
		r.pending[after+1] = condition{words: append(slices.Clip(words), "else")}
	}
}

func (r *bracesReader) enterBlock(open int) {
	if heading, found := r.pending[open]; found {
		r.enter(r.code[open].partner, heading)
	}
}

func (r *bracesReader) enter(end int, heading condition) {
	if inside := r.here(); len(r.places) < maxNesting {
		inside.end, inside.conditions, inside.inert = end, slices.Concat(inside.conditions, heading.words), inside.inert || heading.inert
		r.places = append(r.places, inside)
	}
}

// fails reports whether a catch block throws again or asserts.
func (r *bracesReader) fails(open int) bool {
	for at := open; at < r.code[open].partner; at++ {
		if name, next := r.code.path(at); name == "throw" || name == "done" && r.code.text(next+1) != ")" || r.assertions.MatchString(name) || r.failures.MatchString(name) {
			return true
		}
	}
	return false
}

// statementEnd gives the last token of the statement at an index: it ends with a semicolon or its line.
func (r *bracesReader) statementEnd(at int) int {
	for c := r.code; ; at++ {
		if at = c.skip(at) - 1; c[at].text == ";" || at+1 == len(c) || isCloser(c[at+1].text) || c[at+1].line > c[at].line && !continues(c[at].text, c[at+1].text) {
			return at
		}
	}
}

// continues reports whether a statement goes on over a line break between two tokens.
func continues(last, next string) bool {
	operators := []string{".", "=", ":=", "=>", "&&", "||", "+", "?", ":"}
	return slices.Contains(operators, last) || slices.Contains(operators, next)
}

// assignment decides whether the literals assigned to a name matter: not if nothing uses it.
func (r *bracesReader) assignment(at int) {
	name, inside := r.code[at].text, r.here()
	if keep := r.words[name] > 1 && (inside.keepValues || holdsExpectations(name)); keep != inside.keepValues {
		inside.end, inside.keepValues = r.statementEnd(at), keep
		r.places = append(r.places, inside)
	}
}

// returnStatement notes a return that gives nothing back, or stands in the test's own block, ahead of more of the test.
func (r *bracesReader) returnStatement(at int) {
	c, here := r.code, r.here()
	if here.body < 0 {
		return
	}
	end := r.statementEnd(at)
	value := strings.Join(c.plainWords(at+1, end+1), "")
	if value != "" && value != "Ok" && value != "undefined" && value != "done" && c.find(here.body+1, "return") != at {
		return
	}
	for end++; isCloser(c.text(end)) || c.text(end) == ";"; {
		end++
	}
	if end < c[here.body].partner && !r.followsFailure(at) {
		here.test.exits = append(here.test.exits, c[at].line)
	}
}

// followsFailure recognises "t.Error(...); return", by which a test stops after it has failed.
func (r *bracesReader) followsFailure(at int) bool {
	if at--; r.code.text(at) == ";" {
		at--
	}
	if r.code.text(at) != ")" {
		return false
	}
	name := r.code[at].partner - 1
	return r.failures.MatchString(r.code.text(name)) || r.failures.MatchString(strings.Join(r.code.texts(max(name-2, 0), name+1), ""))
}

func (r *bracesReader) call(at int) int {
	c, here := r.code, r.here()
	name, open := c.path(at)
	if c.text(open) != "(" && !strings.HasSuffix(name, "!") {
		return at + 1
	}
	found := assertion{line: c[at].line, hollow: here.inert}
	switch {
	case r.failures.MatchString(name):
		found.words = append(slices.Clip(here.conditions), "fail")
		here.test.assertions = append(here.test.assertions, found)
		return c.skip(open) // its arguments are only a message
	case r.assertions.MatchString(name):
		end, arguments := c.callChain(open)
		hasMatcher := name != "expect" || !r.scriptLiterals || end > c.skip(open) && !isUncalledMatcher(c.text(end-1))
		found.words, found.hollow = slices.Concat(here.conditions, c.plainWords(at, end)), found.hollow || !hasMatcher || isHollow(name, arguments)
		here.test.assertions = append(here.test.assertions, found)
		return end
	case r.markers.MatchString(name):
		here.test.markers = append(here.test.markers, marker{line: found.line, name: name, condition: strings.Join(here.conditions, " ")})
		return c.skip(open)
	case strings.HasSuffix(strings.ToLower(name), "exit") && (c.text(open+1) == "0" || c.text(open+1) == ")" && name == "process.exit"):
		here.test.markers = append(here.test.markers, marker{line: found.line, name: name + "(0)", reachesOut: true})
	}
	here.test.calls[name] = true
	return at + 1
}
