package logscan_test

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/logscan"
)

var builtin = sync.OnceValue(func() *logscan.Library { return logscan.NewLibrary(rules.Builtin().Patterns()) })

func scanWith(t testing.TB, log io.Reader, options logscan.Options) logscan.Result {
	t.Helper()
	options.Patterns = builtin()
	result, err := logscan.Scan(t.Context(), log, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func scan(t testing.TB, log string) []*pipeline.Failure {
	t.Helper()
	return scanWith(t, strings.NewReader(log), logscan.Options{}).Failures
}

func summarize(failures []*pipeline.Failure) string {
	var text strings.Builder
	for _, f := range failures {
		fmt.Fprintf(&text, "\n  line %d %q at %s:%d %v", f.LogLine, f.Cause, f.FilePath, f.LineNumber, f.Features)
	}
	return text.String()
}

// prefixed puts a prefix before each line.
func prefixed(prefix, log string) string {
	var text strings.Builder
	for line := range strings.Lines(log) {
		text.WriteString(prefix + line)
	}
	return text.String()
}

const traceback = `Traceback (most recent call last):
  File "/home/user/project/app.py", line 9, in <module>
    main()
  File "/home/user/project/cart.py", line 4, in main
    return json.loads(text)["total"]
KeyError: 'total'
`

// checkInvariants holds for any log at all.
func checkInvariants(t interface{ Errorf(string, ...any) }, result logscan.Result, failed bool) {
	if failed && len(result.Failures) == 0 || len(result.Failures) > logscan.DefaultMaxFailures {
		t.Errorf("%d failures", len(result.Failures))
	}
	for _, f := range result.Failures {
		shown := f.LogLine == 0
		for _, span := range f.LogSpans {
			if span[0] < 1 || span[0] > span[1] || span[1] > result.Lines {
				t.Errorf("span %v in %d lines", span, result.Lines)
			}
			shown = shown || span[0] <= f.LogLine && f.LogLine <= span[1]
		}
		if !shown || !utf8.ValidString(f.Cause) || strings.ContainsAny(f.Cause, "\x1b\r\n") {
			t.Errorf("line %d %q, in spans %v", f.LogLine, f.Cause, f.LogSpans)
		}
	}
}

// repeated streams a text over and over, up to a size.
func repeated(text string, size int64) io.Reader {
	text = strings.Repeat(text, 1+(64<<10)/len(text))
	return io.LimitReader(&cycle{text: text}, size)
}

type cycle struct {
	text string
	at   int
}

func (c *cycle) Read(p []byte) (int, error) {
	n := copy(p, c.text[c.at:])
	c.at = (c.at + n) % len(c.text)
	return n, nil
}
