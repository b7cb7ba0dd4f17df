package integrity

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A dialect says how a language with braces writes its tests. The patterns match the dotted name of a call.
type dialect struct {
	// header recognises a test that starts at an index.
	header func(c code, at int) (header, bool)
	// assertions check their arguments; failures fail whenever they are reached; markers skip.
	assertions, failures, markers *regexp.Regexp

	scriptLiterals bool // templates and regular expressions
	rustLiterals   bool // raw and multi-line strings, lifetimes, nested comments
	textBlocks     bool
	examples       bool
	// bareBodies is set when an if may govern a statement without braces.
	bareBodies bool
	// inlineTests is set when tests share a file with the code, whose own assertions are not theirs.
	inlineTests bool
}

// A header is the start of a test, or of a group of them, which has no name.
type header struct {
	name string
	// The body lies between the brackets at the indexes open and end.
	open, end int
	markers   []marker
}

func dialectOf(file string) *dialect {
	switch path.Ext(file) {
	case ".go":
		return goDialect()
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return scriptDialect()
	case ".rs":
		return rustDialect()
	case ".java":
		return javaDialect()
	case ".c", ".cc", ".cpp", ".cxx":
		return cDialect()
	}
	return nil
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

const goTester = `(?:\w+\.)?(?:t|tt|tb|b|f|rt|st|test)\.`

var (
	goDialect = sync.OnceValue(func() *dialect {
		return &dialect{
			header: goHeader, examples: true,
			assertions: whole(`(?:assert|require|qt|is)\.[A-Z]\w*|(?:assert|require|expect|check|verify)(?:[A-Z]\w*)?|Expect|c\.(?:Assert|Check)` +
				`|(?:s|suite)\.(?:Require|Assert|(?:Not)?(?:Equal|Nil|Empty|Contains)\w*|True|False|Len|NoError)`),
			failures: whole(goTester + `(?:Errorf?|Fatalf?|Fail|FailNow)`),
			markers:  whole(`(?:[\w.]+\.)(?:Skipf|SkipNow)|` + goTester + `Skip|runtime\.Goexit`),
		}
	})
	scriptDialect = sync.OnceValue(func() *dialect {
		return &dialect{
			header:         scriptHeader,
			assertions:     whole(`(?:t\.|chai\.)?(?:assert\w*(?:\.\w+)*|expect(?:\.soft|\.poll|[A-Z]\w*)?)|s?t\.(?:is|not\w*|ok|true|false|truthy|falsy|\w*[eE]qual|(?:strictS|s)ame|match|error|rejects|throws\w*)|(?:deep|strict|deepStrict)Equal|[\w.]+\.should\.[\w.]+`),
			failures:       whole(`(?:assert\.|expect\.|t\.|done\.)?fail`),
			markers:        whole(`(?:this|t|ctx|context)\.(?:skip|todo)|pending`),
			scriptLiterals: true, bareBodies: true,
		}
	})
	rustDialect = sync.OnceValue(func() *dialect {
		return &dialect{
			header:       rustHeader,
			assertions:   whole(`(?:\w+::)*(?:debug_|prop_)?assert\w*!?`),
			failures:     whole(`panic!|unreachable!`),
			markers:      whole(`(?:\w+::)*catch_unwind`),
			rustLiterals: true, inlineTests: true,
		}
	})
	javaDialect = sync.OnceValue(func() *dialect {
		return &dialect{
			header:     javaHeader,
			assertions: whole(`(?:\w+\.)*(?:assert\w*|verify)`),
			failures:   whole(`(?:Assert\w*\.)?fail`),
			markers:    whole(`(?:\w+\.)*assume[A-Z]\w*`),
			textBlocks: true, bareBodies: true,
		}
	})
	cDialect = sync.OnceValue(func() *dialect {
		return &dialect{
			header:     cHeader,
			assertions: whole(`assert\w*|(?:TEST_)?(?:ASSERT|EXPECT|CHECK|REQUIRE)\w*`),
			failures:   whole(`FAIL|ADD_FAILURE`),
			markers:    whole(`GTEST_SKIP|SKIP`),
			bareBodies: true,
		}
	})
)

// withBody completes a header with the block that follows an index.
func withBody(c code, at int, h header) (header, bool) {
	if h.open = c.find(at, "{", ";"); c.text(h.open) != "{" {
		return h, false
	}
	h.end = c[h.open].partner
	return h, true
}

func goHeader(c code, at int) (header, bool) {
	switch word := c[at].text; {
	case strings.HasPrefix(word, "//go:build"):
		return header{markers: []marker{{line: c[at].line, name: "a build constraint", condition: word}}}, true
	case word == "Run" && c.text(at-1) == "." && c.text(at+1) == "(" && strings.HasPrefix(c.text(at+2), `"`) && c.text(at+3) == "," && c.text(at+4) == "func":
		return withBody(c, at+4, header{name: c.text(at + 2)})
	case word != "func" || at+1 == len(c):
		return header{}, false
	case c.text(at+1) == "(": // a suite's method
		at = c[at+1].partner
	}
	name := c.text(at + 1)
	if name == "TestMain" {
		h, ok := withBody(c, at+1, header{})
		if ok && !slices.Contains(c.texts(h.open, h.end), c.text(at+3)) {
			h.markers = []marker{{line: c[at].line, name: "a TestMain that runs nothing", reachesOut: true}}
		}
		return h, ok
	}
	if c.text(at+2) != "(" || !slices.ContainsFunc([]string{"Test", "Fuzz", "Example"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return header{}, false
	}
	return withBody(c, at+1, header{name: name})
}

var (
	scriptSkips     = []string{"skip", "only", "todo", "failing", "fails", "fail", "fixme", "skipIf", "runIf"}
	scriptModifiers = []string{"each", "for", "concurrent", "sequential", "serial", "describe"}
)

func scriptHeader(c code, at int) (h header, ok bool) {
	if c.text(at-1) == "." || c.text(at-1) == "function" {
		return h, false
	}
	if (c[at].text == "t" || c[at].text == "Deno") && c.text(at+1) == "." {
		at += 2
	}
	isGroup := false
	switch word := c.text(at); word {
	case "xit", "xtest", "fit", "xdescribe", "fdescribe":
		h.markers, isGroup = []marker{{line: c[at].line, name: word}}, strings.HasSuffix(word, "describe")
	case "describe", "suite", "context":
		isGroup = true
	case "it", "test", "specify":
	default:
		return h, false
	}
	name, open := c.path(at)
	for _, modifier := range strings.Split(name, ".")[1:] {
		if slices.Contains(scriptSkips, modifier) {
			h.markers = append(h.markers, marker{line: c[at].line, name: "." + modifier})
		} else if !slices.Contains(scriptModifiers, modifier) {
			return h, false
		}
		isGroup = isGroup || modifier == "describe"
	}
	if open < len(c) && !isName(c[open].text) && c.text(c.skip(open)) == "(" { // each(table)(title, body)
		open = c.skip(open)
	}
	if c.text(open) != "(" {
		return h, false
	}
	h.open, h.end = open, c[open].partner
	comma := c.find(open+1, ",")
	if comma < 0 {
		return header{markers: h.markers}, len(h.markers) > 0
	}
	if !isGroup {
		h.name = strings.Join(c.texts(open+1, comma), "")
	}
	if c.text(comma+1) == "{" {
		if option := c.find(comma+2, scriptSkips...); option >= 0 && c.text(option+2) != "false" {
			h.markers = append(h.markers, marker{line: c[option].line, name: "the option " + c[option].text})
		}
	}
	if body := c.find(comma, "=>", "function"); body >= 0 && c.find(body, "{") >= 0 {
		h.open = c.find(body, "{")
	}
	return h, true
}

// rustHeader reads a run of attributes, and the test or module of tests that they stand on.
func rustHeader(c code, at int) (h header, ok bool) {
	if c[at].text != "#" || c.text(at-1) == "]" {
		return h, false
	}
	isTest, isTestOnly := false, false
	for ; c.text(at) == "#" && c.text(at+1) == "["; at = c.skip(at + 1) {
		words := c.texts(at+2, c[at+1].partner)
		attribute := strings.Join(words, "")
		name, _, _ := strings.Cut(strings.ReplaceAll(attribute, "=", "("), "(")
		switch {
		case attribute == "cfg(test)":
			isTestOnly = true
		case name == "cfg" || name == "ignore" || name == "should_panic" || name == "cfg_attr" && slices.Contains(words, "ignore"):
			h.markers = append(h.markers, marker{line: c[at].line, name: "#[" + name + "]", condition: attribute})
		case strings.HasSuffix(name, "test") || name == "test_case":
			isTest = true
		}
	}
	item := c.find(at, "fn", "mod", "{", ";")
	switch name := c.text(item + 1); {
	case c.text(item) == "fn" && isTest:
		h.name = name
	case c.text(item) != "mod" || !isTestOnly && !strings.Contains(name, "test"):
		return h, false
	case c.text(item+2) == ";":
		return header{name: "mod " + name, open: item + 2, end: item + 2, markers: h.markers}, true
	}
	return withBody(c, item, h)
}

// javaHeader reads a run of annotations, and the test or class that they stand on.
func javaHeader(c code, at int) (h header, ok bool) {
	if previous := c.text(at - 1); c[at].text != "@" || previous != ";" && previous != "{" && previous != "}" && at > 0 {
		return h, false
	}
	isTest := false
	for c.text(at) == "@" && isName(c.text(at+1)) {
		name, next := c.path(at + 1)
		if name = name[strings.LastIndexByte(name, '.')+1:]; strings.HasPrefix(name, "Disabled") || strings.HasPrefix(name, "Enabled") || name == "Ignore" {
			h.markers = append(h.markers, marker{line: c[at].line, name: "@" + name})
		}
		isTest = isTest || strings.HasSuffix(name, "Test") && name != "SpringBootTest"
		if at = next; c.text(at) == "(" {
			at = c.skip(at)
		}
	}
	if parameters := c.find(at, "(", "{", ";"); isTest && c.text(parameters) == "(" {
		h.name = c.text(parameters - 1)
		return withBody(c, at, h)
	}
	return header{markers: h.markers}, len(h.markers) > 0
}

func cHeader(c code, at int) (header, bool) {
	if !slices.Contains([]string{"TEST", "TEST_F", "TEST_P", "TYPED_TEST", "TEST_CASE"}, c[at].text) || c.text(at+1) != "(" {
		return header{}, false
	}
	return withBody(c, at+1, header{name: strings.Join(c.texts(at+2, c[at+1].partner), "")})
}
