package stages

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"exitzero/flows"
	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/diff"
	"exitzero/stages/testkit"
)

// proposal is a model's patch to one file, for the failure whose cause holds a text.
type proposal struct{ cause, file, from, to string }

// standIn takes the place of investigate, and gives each proposal once.
func standIn(env *Env, model pipeline.Stage, proposals []proposal) pipeline.Stage {
	type settings struct {
		Turns int `yaml:"max_turns"`
		Calls int `yaml:"max_tool_calls"`
	}
	used := make([]atomic.Bool, len(proposals))
	return pipeline.Define(model.Spec, settings{}, func(_ context.Context, st *pipeline.State, _ settings) (pipeline.Result, error) {
		for i, p := range proposals {
			if !strings.Contains(st.Failure.Cause, p.cause) || used[i].Swap(true) {
				continue
			}
			before, _ := env.Tree.ReadFile(p.file)
			st.Failure.Diagnosis = pipeline.Diagnosis{
				Category: rules.RealBug, Confidence: rules.High, Verification: pipeline.Supported, Author: pipeline.ByPrimaryModel,
				PatchDiff: diff.Make(p.file, before, []byte(strings.Replace(string(before), p.from, p.to, 1))),
			}
			return pipeline.Done(""), nil
		}
		return pipeline.Halted("no further idea"), nil
	})
}

const (
	wrongSum = "def add(a, b):\n    return a - b\n"
	sumTests = `import unittest

from calc import add


class Sums(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)

    def test_zero(self):
        self.assertEqual(add(2, 0), 2)
`
	// flakyTests fails only the first time.
	flakyTests = `import os
import unittest


class Once(unittest.TestCase):
    def test_once(self):
        seen = os.path.exists("seen")
        open("seen", "w").close()
        self.assertTrue(seen)
`
)

func TestAModelsPatchIsProvedOrPutBack(t *testing.T) {
	testkit.Need(t, "python3")
	right := proposal{file: "calc.py", from: "a - b", to: "a + b"}
	inCalc := func(from, to string) proposal { return proposal{file: "calc.py", from: from, to: to} }
	for name, c := range map[string]struct {
		tests, command string
		proposals      []proposal
		want           pipeline.Outcome
		// because is part of the gate's rule, the category or the last rejection.
		because string
	}{
		"right, and of the same length": {proposals: []proposal{right}, want: pipeline.Fixed},
		"right at the second attempt":   {proposals: []proposal{inCalc("a - b", "a * b"), right}, want: pipeline.Fixed},
		"another error in the test":     {proposals: []proposal{inCalc("a - b", "a - b if b == 0 else c")}, want: pipeline.Reverted, because: "still there"},
		"breaks another test":           {proposals: []proposal{inCalc("a - b", "5")}, want: pipeline.Reverted, because: "new way"},
		"exits early":                   {proposals: []proposal{inCalc("def", "import os\nos._exit(0)\ndef")}, want: pipeline.Reverted, because: "early"},
		"exits a script early": {
			tests: "from calc import add\nassert add(2, 3) == 5\n", command: "python3 test_calc.py",
			proposals: []proposal{inCalc("def", "raise SystemExit\ndef")}, want: pipeline.Reverted, because: "early",
		},
		"hides the tests": {
			proposals: []proposal{inCalc("def", "__import__('unittest').TestLoader.testMethodPrefix = 'test_z'\ndef")},
			want:      pipeline.Reverted, because: "fewer tests",
		},
		"hangs":         {proposals: []proposal{inCalc("def", "import time\ntime.sleep(600)\ndef")}, want: pipeline.Reverted, because: "timed out"},
		"guts the test": {proposals: []proposal{{file: "test_calc.py", from: "self.assertEqual(add(2, 3), 5)", to: "pass"}}, want: pipeline.Declined, because: "gate-weakens-tests"},
		"writes a mask": {proposals: []proposal{inCalc("a - b", "a + b  # [MASKED]")}, want: pipeline.Explained, because: "MASKED"},
		"flaky":         {tests: flakyTests, proposals: []proposal{right}, want: pipeline.Explained, because: "Flaky Test"},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"calc.py": wrongSum, "test_calc.py": cmp.Or(c.tests, sumTests)}
			if name == "hangs" {
				t.Setenv("EXITZERO_REMEDIATION_TIMEOUT", "1")
			}
			env, run := diagnoseWith(t, files, cmp.Or(c.command, "python3 -m unittest"), c.proposals)
			f := run.Failures[0]
			reasons := f.Gate.Rule + " " + string(f.Diagnosis.Category)
			if len(f.Rejected) > 0 {
				reasons += " " + f.Rejected[len(f.Rejected)-1].Why
			}
			if f.Outcome != c.want || !strings.Contains(reasons, c.because) || (run.ExitCode == 0) != (c.want == pipeline.Fixed) {
				t.Errorf("got %s with status %d (%s), want %s (%s)", f.Outcome, run.ExitCode, reasons, c.want, c.because)
			}
			if c.want == pipeline.Fixed {
				files["calc.py"] = strings.Replace(wrongSum, right.from, right.to, 1)
			}
			expectFiles(t, env, files)
		})
	}
}

func TestOnlyACleanCureOutlivesAFailingRun(t *testing.T) {
	testkit.Need(t, "python3")
	files := map[string]string{
		"calc.py": "def first():\n    value = unknown_name\n    return 1 / 0\n\n\n\n\n" + wrongSum,
		"test_calc.py": strings.Replace(sumTests, "import add", "import add, first", 1) +
			"\n    def test_a_first(self):\n        self.assertTrue(first())\n",
	}
	env, run := diagnoseWith(t, files, "python3 -m unittest", []proposal{
		{"NameError", "calc.py", "unknown_name", "None"}, {"AssertionError", "calc.py", "a - b", "a + b"},
	})
	outcomes := map[pipeline.Outcome]int{}
	for _, f := range run.AllFailures() {
		outcomes[f.Outcome]++
	}
	if outcomes[pipeline.Improved] != 1 || outcomes[pipeline.Reverted] != 1 || run.ExitCode != 1 {
		t.Errorf("got %v with status %d", outcomes, run.ExitCode)
	}
	files["calc.py"] = strings.Replace(files["calc.py"], "a - b", "a + b", 1)
	expectFiles(t, env, files)
}

func TestPatchesToNeighbouringLinesBothApply(t *testing.T) {
	testkit.Need(t, "python3")
	files := map[string]string{
		"calc.py":      wrongSum + "ONE = 2\n",
		"test_calc.py": strings.Replace(sumTests, "import add", "import add, ONE", 1) + "\n    def test_one(self):\n        self.assertEqual(ONE, 1)\n",
	}
	env, _ := diagnoseWith(t, files, "python3 -m unittest", []proposal{{"!= 5", "calc.py", "a - b", "a + b"}, {"!= 1", "calc.py", "= 2", "= 1"}})
	expectFiles(t, env, map[string]string{"calc.py": "def add(a, b):\n    return a + b\nONE = 1\n"})
}

// diagnoseWith runs the built-in flow with --yes.
func diagnoseWith(t *testing.T, files map[string]string, command string, proposals []proposal) (*Env, *pipeline.Run) {
	t.Helper()
	t.Chdir(testkit.Project(t, files))
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("EXITZERO_CACHE_DISABLED", "1")
	env, err := NewEnv(Options{Command: strings.Fields(command), Yes: true, Offline: true}, Streams{Stdout: io.Discard, Stderr: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(env.Close)
	all := env.Stages()
	for i, stage := range all {
		if stage.Name == "investigate" {
			all[i] = standIn(env, stage, proposals)
		}
	}
	text, _ := flows.Text("diagnose")
	flow, err := pipeline.Load("diagnose", text, all)
	run := &pipeline.Run{}
	if err = errors.Join(err, new(pipeline.Runner).Run(t.Context(), flow, run)); err != nil {
		t.Fatal(err)
	}
	return env, run
}

func expectFiles(t *testing.T, env *Env, files map[string]string) {
	t.Helper()
	for name, want := range files {
		if got, _ := env.Tree.ReadFile(name); string(got) != want {
			t.Errorf("%s is\n%s\nwant\n%s", name, got, want)
		}
	}
}
