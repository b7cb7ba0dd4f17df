package syntax

import (
	"strings"
	"testing"
)

// The differential tests in the parent package compare the parser with CPython. These need no interpreter.

func TestRefused(t *testing.T) {
	for _, c := range []struct {
		source  string
		line    int
		message string
	}{
		{"x = (1,\n2", 1, "'(' was never closed"},
		{"x = 1\n  y = 2", 2, "unexpected indent"},
		{"if x:\n\ty\n        z", 3, "inconsistent use of tabs"},
		{"x\r\ny = 'a\r\n'", 2, "unterminated string"},
		{"x = 1\n\x00", 2, "null bytes"},
		{"x = 1\ny = '\xe9'", 2, "not valid UTF-8"},
		{"# coding: nonesuch\n", 1, "unknown encoding"},
		{"\ufeff# coding: latin-1\n", 1, "byte-order mark"},
		{"x = 012", 1, "leading zeros"},
		{`x = '\xZZ'`, 1, `invalid \x escape`},
		{"x = b'é'", 1, "only contain ASCII"},
		{"x = “a”", 1, "invalid character U+201C"},
		{"f'{x!z}'", 1, "conversion"},
		{"f'{}'", 1, "invalid syntax"},
		{"f'}'", 1, "single '}'"},
		{"t'a' 'b'", 1, "cannot mix t-string"},
		{"print 'a'", 1, "invalid syntax"},
		{"f() = 1", 1, "illegal target"},
		{"f(a=1, a=2)", 1, "keyword argument repeated: a"},
		{"f(x for x in y, 1)", 1, "must be parenthesized"},
		{"*a, *b = c", 1, "multiple starred"},
		{"x = 1\nreturn x", 2, "'return' outside function"},
		{"def f(a,\n a): pass", 2, "duplicate argument 'a'"},
		{"def f(a=1, b): pass", 1, "without a default"},
		{"def f(): await x", 1, "'await' outside async"},
		{"class C: yield", 1, "'yield' outside function"},
		{"def f(): [(yield) for x in y]", 1, "inside comprehension"},
		{"async def f():\n yield\n return 1", 3, "async generator"},
		{"while x:\n def f(): break", 2, "'break' outside loop"},
		{"for x in y:\n try: pass\n except* E: continue", 3, "except* block"},
		{"try: pass\nexcept: pass\nexcept E: pass", 2, "must be last"},
		{"def f():\n x = 1\n global x", 3, "assigned to before global"},
		{"def f():\n nonlocal x", 2, "no binding for nonlocal 'x'"},
		{"def f(): from a import *", 1, "only allowed at module level"},
		{"import a\nfrom __future__ import annotations", 2, "beginning of the file"},
		{"[i := 0 for i in x]", 1, "rebind comprehension iteration variable"},
		{"__debug__ = 1", 1, "__debug__"},
		{"del a.__debug__", 1, "__debug__"},
		{"a[*b]: int", 1, "starred"},
		{"def f[T, T](): pass", 1, "duplicate type parameter"},
		{"match x:\n case a: pass\n case b: pass", 2, "unreachable"},
		{"match x:\n case [a] | [b]: pass", 2, "bind different names"},
		{"match x:\n case {1: a, 1.0: b}: pass", 2, "duplicate key"},
		{strings.Repeat("(", 201), 1, "too many nested parentheses"},
		{strings.Repeat("-", 1<<20) + "1", 1, "too deeply nested"},
		{"a" + strings.Repeat(".a", 1<<20), 1, "too deeply nested"},
		{strings.Repeat("#", MaxSize+1), 0, "over the limit"},
	} {
		if err := Parse([]byte(c.source)).Err; err == nil || err.Line != c.line || !strings.Contains(err.Message, c.message) {
			t.Errorf("%.60q: got %v, want line %d: %s", c.source, err, c.line, c.message)
		}
	}
}

var accepted = map[string]int{
	"":                                       8,
	"\ufeffx = 1\r\ny = 2\r\n":               8,
	"# coding: latin-1\nx = '\xe9'":          8,
	"match = type = case = 1\nmatch[x]":      8,
	"x = 1if y else 0x_f":                    8,
	`f"{x['k']!r:>{w}} {{}} {y = }"`:         8,
	"def f():\n def g(): nonlocal x\n x = 1": 8,
	"with (a as b, c as d): pass":            9,
	"@a[0].b\ndef f(): pass":                 9,
	"match x:\n case C(a, b=[*_]): pass":     10,
	"try: pass\nexcept* E: pass":             11,
	"x[*y]":                                  11,
	`f"{x["k"]}"`:                            12,
	"type A[T: int] = list[T]":               12,
	"class C[T = int]: pass":                 13,
	"class C[T]:\n def T(): nonlocal T":      12,
	"t'{x}'":                                 14,
	"try: pass\nexcept A, B: pass":           14,
}

func TestAcceptedSince(t *testing.T) {
	for source, since := range accepted {
		if tree := Parse([]byte(source)); tree.Err != nil || tree.Unsure || tree.Since != since {
			t.Errorf("%q: error %v, unsure %v, since 3.%d; want 3.%d", source, tree.Err, tree.Unsure, tree.Since, since)
		}
	}
}

func TestUnsure(t *testing.T) {
	for _, source := range []string{`'\N{DIGIT ONE}'`, "# coding: koi8-r\nx = '\xf0'", "ﬁ = 1", "1" + strings.Repeat("+1", 1000)} {
		if tree := Parse([]byte(source)); tree.Err != nil || !tree.Unsure {
			t.Errorf("%.40q: error %v, unsure %v", source, tree.Err, tree.Unsure)
		}
	}
}

func TestKeywordsHaveTheirOwnSlots(t *testing.T) {
	for kind := tAnd; kind <= tYield; kind++ {
		if wordKind(spellings[kind]) != kind {
			t.Errorf("%s is not recognised", spellings[kind])
		}
	}
}

// FuzzParse checks that no input panics, and that neither a used parser nor CRLF changes the verdict.
func FuzzParse(f *testing.F) {
	for source := range accepted {
		f.Add(source)
	}
	var used Parser
	f.Fuzz(func(t *testing.T, source string) {
		source = strings.ReplaceAll(source, "\r", "")
		want := Parse([]byte(source))
		got := used.Parse([]byte(strings.ReplaceAll(source, "\n", "\r\n")))
		if (want.Err == nil) != (got.Err == nil) || want.Err != nil && *want.Err != *got.Err || want.Since != got.Since {
			t.Errorf("got %v, want %v", got.Err, want.Err)
		}
		if got.Root != nil {
			got.Root.Walk(func(n *Node) bool {
				got.Literal(n)
				if line := got.Line(n); line < 1 || line > strings.Count(source, "\n")+1 {
					t.Errorf("a node is on line %d", line)
				}
				return true
			})
		}
	})
}
