package render

import (
	"compress/gzip"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/testkit"
)

func failureOf(path, text string) *pipeline.Failure {
	return &pipeline.Failure{
		FilePath: path, LineNumber: 7, Column: 3, LogLine: 12, Logs: []string{"tests"}, Cause: text, Test: text, Notes: []string{text},
		Excerpt: []pipeline.Line{{Number: 12, Text: text}, {Number: 3, Text: "earlier"}},
		Diagnosis: pipeline.Diagnosis{
			Category: rules.RealBug, Confidence: rules.High, PlainEnglish: text, FixExplanation: text, PatchDiff: text, ShellFix: text,
		},
	}
}

func receiptWith(findings ...pipeline.Finding) *pipeline.Receipt {
	return &pipeline.Receipt{
		Status: pipeline.CheckFailed, ExitCode: 1, Path: pipeline.Some(".exitzero/runs/1.json"), Findings: findings,
		Checks: []pipeline.CheckEntry{
			{ID: "syntax", Kind: "python.syntax", Status: pipeline.CheckPassed},
			{ID: "tests", Kind: "command", Status: pipeline.CheckFailed, FindingCount: len(findings)},
			{ID: "later", Kind: "command", Status: pipeline.CheckSkipped},
		},
	}
}

func findingOf(rule, path, message string) pipeline.Finding {
	return pipeline.Finding{Rule: rule, Path: pipeline.Some(path), Message: message, Severity: pipeline.SeverityError}
}

// quoting puts one text in every field that a log, a model or a repository can fill.
func quoting(text string) Report {
	failure := failureOf(text, text)
	failure.Logs, failure.Shared = []string{text}, text
	return Report{
		Failures: []*pipeline.Failure{failure, failureOf("", text)},
		Receipt:  receiptWith(findingOf("tests", "", text), findingOf("core.error", text, text)),
		Trace:    []TraceRow{{Step: text, Item: text, Note: text, Rules: []string{text}, Duration: time.Millisecond}},
		Cells:    []CellResult{{Cell: pipeline.Cell{{Name: "os", Value: text}}, ExitCode: 1, Failures: []*pipeline.Failure{failure}}},
	}
}

const hostile = "a\n::add-mask::x\r\n  ::error::y ##[error]z ##vso[task.complete]\x1b]0;t\a\x00 ]]> </pre><script>alert(1)</script>\n```\n[x](https://evil.example) @all"

func samples() map[string]Report {
	return map[string]Report{
		"empty":     {},
		"bare exit": {ExitCode: 3},
		"diagnosis": {ExitCode: 1, Failures: []*pipeline.Failure{failureOf("src/a b#1.py", "x is wrong"), failureOf(`C:\ci\a.py`, "y"), failureOf("", "z")}},
		"checks":    {Receipt: receiptWith(findingOf("tests", "", "exited 1")), Failures: []*pipeline.Failure{failureOf("a.py", "x is wrong")}},
		"hostile":   quoting(hostile),
	}
}

func written(t interface{ Fatal(...any) }, format Format, report Report) string {
	var out strings.Builder
	if err := Write(&out, format, report); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func requireAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestSARIFMatchesItsSchema(t *testing.T) {
	file, err := os.Open("../../testdata/schemas/sarif-2.1.0.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(unzipped)
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource("sarif.json", document) != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("sarif.json")
	for name, report := range samples() {
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(written(t, FormatSARIF, report)))
		if err == nil {
			err = schema.Validate(log)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	requireAll(t, written(t, FormatSARIF, samples()["diagnosis"]), `"uri": "src/a%20b%231.py"`, `"uri": "tests"`, `"startLine": 12`, `At C:\\ci\\a.py:7:3`)
}

func TestJUnitMatchesItsSchema(t *testing.T) {
	testkit.Need(t, "xmllint")
	for name, report := range samples() {
		lint := exec.Command("xmllint", "--noout", "--schema", "../../testdata/schemas/junit-10.xsd", "-")
		lint.Stdin = strings.NewReader(written(t, FormatJUnit, report))
		if out, err := lint.CombinedOutput(); err != nil {
			t.Errorf("%s: %s", name, out)
		}
	}
}

func TestJUnitCountsEachCheckOnce(t *testing.T) {
	requireAll(t, written(t, FormatJUnit, samples()["checks"]), `tests="3" failures="1" errors="0" skipped="1"`, "a.py:7:3: x is wrong")
	warned := samples()["checks"]
	warned.Receipt.ExitCode, warned.Receipt.Findings[0].Severity = 0, pipeline.SeverityWarning
	requireAll(t, written(t, FormatJUnit, warned), `failures="0"`, "<system-out>")
}

func TestADiagnosisDoesNotHideATimeout(t *testing.T) {
	report := samples()["checks"]
	report.Receipt.Findings[0].Category, report.Receipt.Findings[0].Message = pipeline.ExecutionProblem, "it timed out"
	requireAll(t, Feedback(report), "it timed out. x is wrong")
	requireAll(t, written(t, FormatJUnit, report), `failures="0" errors="1"`)
}

func TestAFailedRunNeverLooksLikeAPass(t *testing.T) {
	for _, format := range Formats[1:] {
		requireAll(t, written(t, format, Report{ExitCode: 3}), "exit status 3")
	}
}

func TestAnnotations(t *testing.T) {
	report := Report{ExitCode: 1, Failures: []*pipeline.Failure{failureOf("a,b%.py", "100%\nwrong"), failureOf("/usr/lib/x.py", "outside")}}
	requireAll(t, written(t, FormatGitHub, report),
		"::error file=a%2Cb%25.py,line=7,col=3,title=Real Bug::100%25%0Awrong", "::error title=Real Bug::outside%0AAt /usr/lib/x.py:7:3\n")
}

func TestPathsForGitHubStartAtTheRepositorysTop(t *testing.T) {
	report := samples()["checks"]
	report.Root = filepath.Join(testkit.Project(t, map[string]string{".git/HEAD": ""}), "api")
	requireAll(t, written(t, FormatGitHub, report), "file=api/a.py,")
	requireAll(t, written(t, FormatSARIF, report), `"uri": "api/a.py"`)

	report.Failures, report.Receipt.PolicySHA256, report.Receipt.Inputs = nil, pipeline.Some("1"), map[string]string{"strict.toml": "1", "a.py": "2"}
	requireAll(t, written(t, FormatSARIF, report), `"uri": "api/strict.toml"`)
}

func TestGitHubLimits(t *testing.T) {
	var findings []pipeline.Finding
	for i := range 300 {
		findings = append(findings, findingOf("tests", fmt.Sprint(i, ".py"), strings.Repeat("é ", 2000)))
	}
	report := Report{Receipt: receiptWith(findings...), SummaryPath: filepath.Join(t.TempDir(), "summary.md")}
	if err := os.WriteFile(report.SummaryPath, []byte("earlier\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	annotations := regexp.MustCompile(`(?m)^::error .*?::(.*)$`).FindAllStringSubmatch(written(t, FormatGitHub, report), -1)
	if len(annotations) != annotationsPerLevel || len(annotations[0][1]) > annotationLimit {
		t.Errorf("%d annotations, the first of %d bytes", len(annotations), len(annotations[0][1]))
	}
	summary, _ := os.ReadFile(report.SummaryPath)
	if text := string(summary); len(text) > summaryLimit || !strings.HasPrefix(text, "earlier\n") || !strings.Contains(text, "do not fit here") {
		t.Errorf("a summary of %d bytes, starting %.20q", len(text), text)
	}
}

func TestGNULines(t *testing.T) {
	want := "src/a b#1.py:7: error: x is wrong [real-bug]\nC:\\ci\\a.py:7: error: y [real-bug]\ntests:12: error: z [real-bug]\n"
	if got := written(t, FormatGNU, samples()["diagnosis"]); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestMarkdownKeepsQuotedTextLiteral(t *testing.T) {
	for text, want := range map[string]string{
		"run `go  vet` on my_file *now*": "run `go vet` on my_file \\*now\\*",
		"<img src=x> [a](b) | #1":        `&lt;img src=x&gt; \[a\](b) \| \#1`,
		"ask @all at https://x.example":  "ask `@all` at `https://x.example`",
		"an odd ` tick":                  "an odd \\` tick",
	} {
		if got := markdownProse(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	requireAll(t, written(t, FormatMarkdown, quoting("a\n````\nb")), "`````diff\na\n````\nb\n`````\n")
}

func TestSecretsAreMasked(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	for _, format := range Formats {
		if strings.Contains(written(t, format, quoting("using "+token))+Feedback(quoting(token)), token) {
			t.Errorf("%s shows the token", format)
		}
	}
}

func TestQuotedTextStaysText(t *testing.T) {
	pieces := []string{":", "::", "#", "##", "[", "vso[", "error", "]", "\n", "\r", " ", "\t", "\u00a0", "\u2028", "\x1b[0m", "\x1b", "\x00", "\xff", "`", "<b>", "&", "%0A", "\\", "ghp_" + strings.Repeat("a1B2", 9)}
	runnerCommand := regexp.MustCompile(`(?m)^[\s\p{Z}]*::|##\[|##vso\[|[\x00-\x08\x0b-\x1f]`)
	ownAnnotation := regexp.MustCompile(`(?m)^::error (file=[^:,\n]*,)?(line=7,col=3,)?title=[^:,\n]*::`)
	testkit.Property(t, func(t *rapid.T) {
		report := quoting(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "pieces"), ""))
		for _, format := range Formats {
			text := written(t, format, report)
			if format == FormatGitHub {
				text = ownAnnotation.ReplaceAllString(text, "annotation ")
			}
			if found := runnerCommand.FindString(text); found != "" {
				t.Fatalf("%s has %q:\n%s", format, found, text)
			}
		}
		if page := written(t, FormatHTML, report); strings.Contains(page, "<b>") {
			t.Fatalf("markup in:\n%s", page)
		}
		if err := xml.Unmarshal([]byte(written(t, FormatJUnit, report)), &junitSuites{}); err != nil {
			t.Fatal(err)
		}
	})
}

func TestFeedbackIsShortAndNamesEveryFailingCheck(t *testing.T) {
	var findings []pipeline.Finding
	for i := range 50 {
		findings = append(findings, findingOf("syntax", fmt.Sprint(i, ".py"), strings.Repeat("long ", 500)))
	}
	failure := failureOf("a.py", "x is wrong")
	failure.Diagnosis.FixExplanation = "Correct x."
	text := Feedback(Report{Receipt: receiptWith(append(findings, findingOf("tests", "", "exited 1"))...), Failures: []*pipeline.Failure{failure}})
	requireAll(t, text, "- [tests: Real Bug] a.py:7:3: x is wrong\n  Fix: Correct x.\n", "- and 46 more", "Receipt: .exitzero/runs/1.json")
	if len(text) > 2500 {
		t.Errorf("%d bytes of feedback", len(text))
	}
}
