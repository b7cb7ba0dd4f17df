package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"exitzero/pipeline"
	"exitzero/stages/testkit"
)

// pythonTool is the name under which CI installs the Python exitzero.
const pythonTool = "python-exitzero"

type verdict struct {
	Exit  int
	Rules []string
}

var receiptSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	return compiler.Compile("../../docs/receipt.schema.json")
})

// judge runs a gate command, and checks that what it prints is its stored receipt and fits the schema.
func judge(t *testing.T, program, root string, args ...string) verdict {
	t.Helper()
	cmd := exec.Command(program, append(append([]string{"--root", root}, args...), "--format", "json")...)
	printed, _ := cmd.Output()
	var receipt pipeline.Receipt
	if err := json.Unmarshal(printed, &receipt); err != nil || receipt.ExitCode != cmd.ProcessState.ExitCode() {
		t.Fatalf("%v exited %d and printed %s", cmd.Args, cmd.ProcessState.ExitCode(), printed)
	}
	stored, _ := os.ReadFile(filepath.Join(root, receipt.Path.Value))
	shown, _ := jsonschema.UnmarshalJSON(bytes.NewReader(printed))
	if kept, _ := jsonschema.UnmarshalJSON(bytes.NewReader(stored)); !reflect.DeepEqual(shown, kept) {
		t.Errorf("printed %s\nstored %s", printed, stored)
	}
	schema, err := receiptSchema()
	if err == nil {
		err = schema.Validate(shown)
	}
	if err != nil {
		t.Error(err)
	}
	got := verdict{Exit: receipt.ExitCode, Rules: []string{}}
	for _, finding := range receipt.Findings {
		got.Rules = append(got.Rules, finding.Rule)
	}
	slices.Sort(got.Rules)
	return got
}

// eachFixture calls try on a copy of each fixture, with a function that requires its verdicts of a program.
func eachFixture(t *testing.T, try func(t *testing.T, root string, require func(program string))) {
	manifests, _ := filepath.Glob("../../testdata/policy/*/fixture.toml")
	if len(manifests) == 0 {
		t.Fatal("no fixtures")
	}
	for _, manifest := range manifests {
		t.Run(filepath.Base(filepath.Dir(manifest)), func(t *testing.T) {
			t.Parallel()
			var fixture struct{ Expect struct{ Check, Lint verdict } }
			if _, err := toml.DecodeFile(manifest, &fixture); err != nil {
				t.Fatal(err)
			}
			root := t.TempDir()
			if err := os.CopyFS(root, os.DirFS(filepath.Dir(manifest))); err != nil {
				t.Fatal(err)
			}
			try(t, root, func(program string) {
				for command, want := range map[string]verdict{"check": fixture.Expect.Check, "lint-config": fixture.Expect.Lint} {
					if got := judge(t, program, root, command); !reflect.DeepEqual(got, want) {
						t.Errorf("%s %s: got %v, want %v", program, command, got, want)
					}
				}
			})
		})
	}
}

func TestPolicyFixtures(t *testing.T) {
	testkit.Need(t, "python3")
	eachFixture(t, func(_ *testing.T, _ string, require func(string)) { require("exitzero") })
}

func TestPolicyFixturesAsThePythonToolSetsThemUp(t *testing.T) {
	testkit.Need(t, pythonTool)
	eachFixture(t, func(t *testing.T, root string, require func(string)) {
		if !strings.Contains(t.Name(), "drift") && !strings.Contains(t.Name(), "invalid") {
			initialise(t, pythonTool, root, "--sync")
		}
		require(pythonTool)
		require("exitzero")
	})
}

func initialise(t *testing.T, program, root string, args ...string) {
	t.Helper()
	if out, err := exec.Command(program, append([]string{"--root", root, "init"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%s init %v: %v\n%s", program, args, err, out)
	}
}

func TestPolicyInitWritesThePythonToolsPolicy(t *testing.T) {
	testkit.Need(t, pythonTool)
	for _, args := range [][]string{
		{},
		{"--profile", "python"},
		{"--profile", "python", "--source-root", "src", "--source-root", "lib/", "--allow-module", "a.b",
			"--test-command", `{python} -c 'print("é $HOME")'`, "--review-command", `a\ b "c\d\"" #e`},
		{"--profile", "node", "--source-root", "src", "--lint-command", "eslint .", "--typecheck-command", "tsc",
			"--review-command", "node r.js", "--input-path", "data/*.json", "--test-integrity-base", "main"},
	} {
		var policies [2]map[string]any
		for i, program := range []string{pythonTool, "exitzero"} {
			root := testkit.Project(t, map[string]string{"package.json": "{}"})
			initialise(t, program, root, args...)
			if _, err := toml.DecodeFile(filepath.Join(root, "exitzero.toml"), &policies[i]); err != nil {
				t.Fatal(err)
			}
		}
		if !reflect.DeepEqual(policies[0], policies[1]) {
			t.Errorf("%v:\ntheirs %v\nours   %v", args, policies[0], policies[1])
		}
	}
}

func TestPolicySyncKeepsThePythonToolsWording(t *testing.T) {
	testkit.Need(t, pythonTool)
	const policy = `version = 1
plugins = ["verify", "harness"]
checks = [{id = "a", kind = "command", enforcement = "warn", options = {argv = ["true"], timeout = 1e-05}}]
requirements = [{id = "r", description = "<é😀>\u007f", checks = ["a"]}, {id = "s", description = "d", checks = []}]
`
	root := testkit.Project(t, map[string]string{"exitzero.toml": policy})
	initialise(t, pythonTool, root, "--sync")
	if err := os.WriteFile(filepath.Join(root, "exitzero.toml"), []byte(policy+`harness.rules = [{id = "x", value = "y"}]`), 0o600); err != nil {
		t.Fatal(err)
	}
	initialise(t, "exitzero", root, "--sync")
	for _, program := range []string{pythonTool, "exitzero"} {
		if got := judge(t, program, root, "lint-config"); got.Exit != 0 {
			t.Errorf("%s: %v", program, got)
		}
	}
}
