package config

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
)

const (
	header    = "version = 1\nplugins = ['verify']\n"
	oneCheck  = "[[checks]]\nid = 'a'\nkind = 'k'\n"
	wellKnown = "../../../testdata/policy/01-valid/exitzero.toml"
)

func TestProblemsHaveALineAndARemedy(t *testing.T) {
	for text, want := range map[string]string{
		"":                                        "p:1: version must be the integer 1",
		"# note\n\nversion = 1.0\n":               "p:3: version must be the integer 1",
		"version = 1\nplugins = []\n":             "p:2: plugins must name at least one plugin",
		"version = 1\nplugins = ['a', 'a']\n":     `p:2: plugins lists "a" twice`,
		header + "checks = 3\n":                   "p:3: checks must be an array of tables",
		header + "[[chekcs]]\n":                   `p:3: chekcs is not a known key; did you mean "checks"?`,
		header + oneCheck + "\n" + oneCheck:       `p:8: checks.id "a" is already in use`,
		header + oneCheck + "[[checks]]\nid='b'":  "p:6: checks.kind is missing",
		header + "[[checks]]\nid = '1'\nkind='k'": "p:4: checks.id must be a name",
		header + oneCheck + "paths = [\n'a',\n'../b',\n]\nreuse = true\n":               `p:6: checks.paths "../b" has a ".." segment`,
		header + oneCheck + "options.x = '''\nreuse = 1\n'''\nreuse = 1\n":              "p:9: checks.reuse must be true or false",
		header + oneCheck + "enforcement = 'soft'\n":                                    `p:6: checks.enforcement must be "block" or "warn"`,
		header + oneCheck + "options.at = 2020-01-01\n":                                 "cannot hold a date",
		header + oneCheck + "[clients]\n":                                               "p:6: clients is not supported",
		header + oneCheck + "[harness]\nconfig_files = ['.env']\n":                      "p:7: harness.config_files \".env\" names credentials",
		header + oneCheck + "[[requirements]]\nid='r'\ndescription='d'\nchecks=['b']\n": `p:9: requirements.checks "b" is not the id of a check`,
		header + "x = '\xff'\n":                                                         "p:3: is not valid TOML",
		strings.Repeat("#\n", maxPolicySize):                                            "p: is larger than 1 MiB",
	} {
		if _, err := Parse("p", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q:\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestFingerprintIgnoresHowTheFileIsSaved(t *testing.T) {
	clean, err := os.ReadFile(wellKnown)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{string(clean), "\uFEFF# note\r\n\r\n" + strings.ReplaceAll(string(clean), "\n", "\r\n")} {
		policy, err := Parse("p", []byte(text))
		if err != nil || policy.Fingerprint != "6cd5157f568b84aa6157c43f45553e7bbe4e497af32a5e4820813a73bbcfa2e6" {
			t.Errorf("got %+v, %v", policy, err)
		}
	}
}

func TestEncodingIsPythons(t *testing.T) {
	var got bytes.Buffer
	err := encode(&got, map[string]any{"b": "<é😀>/\x7f\n\"", "a": []any{int64(30), 30.0, 1e16, 1e15, 1e-5, 0.0001, true}})
	want := `{"a":[30,30.0,1e+16,1000000000000000.0,1e-05,0.0001,true],"b":"<\u00e9\ud83d\ude00>/\u007f\n\""}`
	if err != nil || got.String() != want {
		t.Errorf("got %s, %v", &got, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(header + oneCheck + "paths = [\n'a',\n]\n[checks.options]\nx = 1.5\n[[requirements]]\nid = 'r'\n[harness]\nrules = [{id = 'a'}]\n")
	f.Fuzz(func(t *testing.T, text string) {
		policy, err := Parse("p", []byte(text))
		if placed, ok := errors.AsType[*Error](err); err != nil && (!ok || placed.Line > strings.Count(text, "\n")+2) {
			t.Fatalf("an error without a place in the file: %v", err)
		}
		if err == nil && len(policy.Checks) == 0 {
			t.Fatal("a policy without checks")
		}
	})
}
