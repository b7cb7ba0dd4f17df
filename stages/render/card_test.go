package render

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/jedib0t/go-pretty/v6/text"

	"exitzero/pipeline"
	"exitzero/rules"
)

func failureSaying(said string) *pipeline.Failure {
	lines := []pipeline.Line{{Number: 7, Text: said}}
	return &pipeline.Failure{
		FilePath: said, LineNumber: 7, LogLine: 7, Excerpt: lines, Sources: []pipeline.Source{{Lines: lines}}, Logs: []string{said, "b"}, Notes: []string{said},
		Diagnosis: pipeline.Diagnosis{Category: rules.ConfigurationError, Confidence: rules.Medium, PlainEnglish: said, FixExplanation: said},
	}
}

func TestCardsAndJSONKeepTextAsText(t *testing.T) {
	f := failureSaying("a \x1b]0;title\x07\x1b[2J\u009b\u202e\r\n::error::x ##[error]y DB_PASSWORD=swordfish " + strings.Repeat("::z ", 30))
	f.Diagnosis.PatchDiff, f.Diagnosis.ShellFix = "+"+f.FilePath, f.FilePath
	var encoded bytes.Buffer
	if err := JSON(&encoded, []*pipeline.Failure{f}); err != nil || !json.Valid(encoded.Bytes()) {
		t.Fatal(err, encoded.String())
	}
	for _, out := range []string{Screen{}.Cards([]*pipeline.Failure{f}), Screen{Width: 30}.Cards([]*pipeline.Failure{f}), encoded.String()} {
		for line := range strings.Lines(out) {
			if strings.ContainsAny(line, "\x1b\x07\u009b\u202e\r") || strings.HasPrefix(strings.TrimSpace(line), "::") ||
				strings.Contains(line, "##[") || strings.Contains(line, "swordfish") {
				t.Errorf("unsafe line %q", line)
			}
		}
	}
}

func TestCardsFitNarrowScreens(t *testing.T) {
	f := failureSaying(strings.Repeat("長い word ", 30) + strings.Repeat("x", 90))
	for _, width := range []int{24, 40, 80} {
		for line := range strings.Lines(Screen{Width: width, Color: true}.Cards([]*pipeline.Failure{f, f})) {
			if got := text.StringWidthWithoutEscSequences(strings.TrimSuffix(line, "\n")); got > width {
				t.Errorf("%d columns on a screen of %d: %q", got, width, line)
			}
		}
	}
}

func TestCardsShowTheWholeCauseAndWhatDiffers(t *testing.T) {
	f := &pipeline.Failure{LogLine: 1, Diagnosis: pipeline.Diagnosis{Category: rules.TestFailure}}
	for i, line := range []string{"/a/long/path/to/a/file/of/tests.js:45:23: the objects are unequal", "{", "a", "b", "c", "d", "e", "- total: 2", "+ total: 1", "}"} {
		f.Excerpt = append(f.Excerpt, pipeline.Line{Number: i + 1, Text: line})
	}
	out := Screen{Width: 40}.Cards([]*pipeline.Failure{f})
	if !strings.Contains(out, "unequal\n") || !strings.Contains(out, "8 │ - total: 2\n    9 │ + total: 1\n") || strings.Contains(out, "│ e") {
		t.Errorf("got %s", out)
	}
}

func TestTablesFitAndKeepWordsWhole(t *testing.T) {
	rows := [][]string{{"2027-01-02 18:04:08", "/home/user/shop", "build.log", "1", "Real Bug cart.py:2\nTest Failure test_cart.py:11"}}
	for _, width := range []int{30, 50, 80} {
		out := Screen{Width: width}.Table([]string{"When", "Project", "Input", "Exit", "Failures"}, rows)
		if text.LongestLineLen(out) > width || !strings.Contains(out, "test_cart.py:11") || !strings.Contains(out, "/home/user/shop") {
			t.Errorf("on a screen of %d:\n%s", width, out)
		}
	}
}

func TestACardSeenInAQuestionIsNotRepeated(t *testing.T) {
	f := failureSaying("boom")
	f.Diagnosis.ShellFix, f.Gate.Verdict = "npm ci", rules.Ask
	f.AskedAbout = f.Fix()
	if out := (Screen{}).Cards([]*pipeline.Failure{f}); strings.Contains(out, "npm ci") || !strings.Contains(out, "Not applied.\n") {
		t.Errorf("got %s", out)
	}
	f.Diagnosis.ShellFix = "npm install"
	if out := (Screen{}).Cards([]*pipeline.Failure{f}); !strings.Contains(out, "npm install") {
		t.Errorf("a later fix is not shown: %s", out)
	}
}

func TestTheSpinnerStaysOnItsLine(t *testing.T) {
	var out strings.Builder
	_, _ = sameLine{&out}.Write([]byte("\x1b[A\x1b[K[<#>] slice\n"))
	if out.String() != clearLine+"[<#>] slice " {
		t.Errorf("got %q", out.String())
	}
}
