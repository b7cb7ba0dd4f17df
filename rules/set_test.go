package rules

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"exitzero/stages/testkit"

	"pgregory.net/rapid"
)

func loadText(t *testing.T, text string, trusted bool) (*Set, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile(filepath.Join(".", "r.toml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(Source{Origin: Origin{Layer: Repository, File: "r.toml"}, Trusted: func(string) bool { return trusted }})
}

func TestBuiltinFilesAreValid(t *testing.T) {
	files, _ := builtinFiles.ReadDir("builtin")
	for _, entry := range files {
		if err := builtinFile(strings.TrimSuffix(entry.Name(), ".toml")).check(nil); err != nil {
			t.Error(err)
		}
	}
}

func TestProblemsHavePositions(t *testing.T) {
	const gate = "version = 1\n\n[[gate]]\nid = \"a\"\nthen = \"deny\"\n"
	for text, want := range map[string]string{
		"":                                     `r.toml:1:1: this exitzero reads rules of version 1`,
		"version = 1\n[[gate]\n":               `r.toml:`,
		"version = 1\n\n[[gates]]\nid = 'a'\n": `r.toml:3:1: unknown key "gates"; did you mean "gate"?`,
		"version = 1\ndisable = ['path-gti']":  `r.toml:2:12: no lower rule has the id "path-gti" (see "exitzero rules list"); did you mean "path-git"?`,
		gate:                                   `r.toml:3:1: "when" is missing`,
		gate + "when = 3":                      `r.toml:6:1: gate.when must be text in quotes`,
		"version = 1\r[gate]\rid = 'a'":        `r.toml:2:1: gate must be a list`,
		gate + "when = 'true'\n  wyh = 'x'":    `r.toml:7:3: unknown key "wyh"; did you mean "why"?`,
		gate + `when = 'true and categroy == "x"'`:                                  `r.toml:6:18: unknown fact "categroy"; did you mean "category"?`,
		gate + `when = 'category != "Lint Eror"'`:                                   `r.toml:6:21: unknown category "Lint Eror"; did you mean "Lint Error"?`,
		gate + "when = '''\ntrue\nor nope'''":                                       `r.toml:8:4: unknown fact "nope"`,
		gate + `when = 'confidence not in ["low"]'`:                                 `unknown confidence "low"; did you mean "Low"?`,
		"version = 1\n[[path]]\nid = 'a'\nwhen = 'true'\nthen = 'alow'":             `r.toml:5:9: unknown verdict "alow"; did you mean "allow"?`,
		"version = 1\n[[pattern]]\nid = 'a'\nliterals = ['abc']\nregexp = '(abc'\n": `r.toml:5:11: a: error parsing regexp`,
	} {
		if _, err := loadText(t, text, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestAnUntrustedLayerOnlyTightens(t *testing.T) {
	const text = "\uFEFFversion = 1\r\ndisable = ['path-vendored', 'python-module-not-found']\r\n" + `
[[path]]
id = "no-docs"
when = '"docs" in folders'
then = "deny"
[[pattern]]
id = "own"
literals = ["oops"]
regexp = "oops"
category = "Real Bug"
confidence = "High"
plain_english = "a"
fix_explanation = "b"
shell_fix = "make test"
`
	for trusted, vendored := range map[bool]Verdict{false: Deny, true: Allow} {
		set, err := loadText(t, text, trusted)
		if err != nil {
			t.Fatal(err)
		}
		if got := set.Decide(PathKind, FactsOfPath("docs/a.md")); got.Rule != "no-docs" {
			t.Errorf("trusted %t: docs got %+v", trusted, got)
		}
		if got := set.Decide(PathKind, FactsOfPath("vendor/a.go")); got.Verdict != vendored || strings.Contains(got.Why, "exitzero trust") == trusted {
			t.Errorf("trusted %t: vendor got %+v", trusted, got)
		}
		patterns := set.Patterns()
		hidden := !slices.ContainsFunc(patterns, func(e Entry) bool { return e.ID == "python-module-not-found" })
		if armed := patterns[0].Pattern().ShellFix != ""; armed != trusted || hidden != trusted || set.Waiting() == trusted {
			t.Errorf("trusted %t: fix %t, pattern hidden %t, waiting %t", trusted, armed, hidden, set.Waiting())
		}
	}
}

func TestTheStrictestRuleWinsInAnyOrder(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		var list []*Rule
		want := Verdict("")
		for i := range rapid.IntRange(0, 6).Draw(t, "rules") {
			then := rapid.SampledFrom(verdicts).Draw(t, "then")
			when := rapid.SampledFrom([]string{"true", "false", "folders[9] == 'a'"}).Draw(t, "when")
			list = append(list, &Rule{ID: fmt.Sprint(i), When: when, Then: string(then), Kind: PathKind})
			if len(when) > len("false") {
				want = Deny // it cannot be evaluated
			} else if when == "true" && then.Stricter(want) {
				want = then
			}
		}
		if want == "" {
			want = Deny
		}
		if got := Judge(list, FactsOfPath("a"), rapid.Bool().Draw(t, "thorough")); got.Verdict != want {
			t.Fatalf("got %+v, want %s", got, want)
		}
	})
}

func FuzzRulesFile(f *testing.F) {
	f.Add("version = 1\ndisable = ['x']\n[[gate]]\nid = 'a'\nwhen = '''\ncategory == 1'''\nthen = 'deny'\n[[pattern]]\nregexp = '('\n")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := parseFile(Origin{File: "r.toml"}, text)
		if err == nil {
			err = parsed.check(func() []string { return nil })
		}
		if err != nil && !strings.HasPrefix(err.Error(), "r.toml:") {
			t.Errorf("an error without a position: %v", err)
		}
	})
}

func TestASlowRuleDenies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		rule := &Rule{ID: "slow", Then: "allow"}
		rule.once.Do(func() { rule.test = withinDeadline(func(any) (bool, error) { <-release; return true, nil }) })
		if got := Judge([]*Rule{rule}, GateFacts{}, false); got.Verdict != Deny || !strings.Contains(got.Why, "took over 2s") {
			t.Errorf("got %+v", got)
		}
	})
}
