package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"exitzero/stages/testkit"
)

// This file is a small stand-in for GitHub's runner: enough to run the scripts of the action and the examples.

type workflowStep struct {
	ID, If, Uses, Run string
	Dir               string `yaml:"working-directory"`
	With, Env         map[string]string
}

type workflowFile struct {
	Jobs map[string]struct{ Steps []workflowStep }
	// An action has these instead.
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []workflowStep }
}

func readYAML[T any](t *testing.T, name string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(readText(t, "../..", name)), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// job is one machine. Its context gives the values of ${{ }} expressions.
type job struct {
	t                    *testing.T
	dir, temp, artifacts string
	context              map[string]string
	env                  []string
	log                  strings.Builder
	status               int
}

// newJob starts with exitzero already built, as a second use of the action does.
func newJob(t *testing.T, files map[string]string, artifacts string, context map[string]string) *job {
	testkit.Need(t, "bash")
	j := &job{t: t, dir: testkit.Project(t, files), temp: testkit.Project(t, map[string]string{"exitzero-bin/built": "", "summary": ""}), artifacts: artifacts}
	j.context = map[string]string{"runner.temp": j.temp}
	maps.Copy(j.context, context)
	j.env = []string{
		"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "EXITZERO_LLM_BACKEND=none", "RUNNER_TEMP=" + j.temp,
		"GITHUB_OUTPUT=" + filepath.Join(j.temp, "output"), "GITHUB_PATH=" + filepath.Join(j.temp, "path"), "GITHUB_STEP_SUMMARY=" + filepath.Join(j.temp, "summary"),
	}
	return j
}

func (j *job) expand(text string) string {
	return regexp.MustCompile(`\$\{\{ (.*?) \}\}`).ReplaceAllStringFunc(text, func(expression string) string {
		value, known := j.context[strings.Trim(expression, "${ }")]
		if !known {
			j.t.Fatalf("no value for %s", expression)
		}
		return value
	})
}

func (j *job) runs(step workflowStep) bool {
	if words := strings.Fields(step.If); len(words) == 3 {
		return j.status == 0 && (j.context[words[0]] == strings.Trim(words[2], "'")) == (words[1] == "==")
	}
	return j.status == 0 || step.If == "always()"
}

func (j *job) run(steps ...workflowStep) *job {
	for _, step := range steps {
		switch action, _, _ := strings.Cut(step.Uses, "@"); {
		case !j.runs(step), action == "actions/checkout":
		case action == "OWNER/exitzero":
			j.useAction(step.With)
		case action == "actions/upload-artifact":
			j.shell(workflowStep{Run: `[ -d "$FROM" ] && FROM="$FROM/."; cp -R "$FROM" "$TO"`, Env: map[string]string{"FROM": step.With["path"], "TO": j.artifacts}})
		case action == "actions/download-artifact":
			j.shell(workflowStep{Run: `cp -R "$FROM" "$TO"`, Env: map[string]string{"FROM": j.artifacts, "TO": step.With["path"]}})
		case action == "":
			j.shell(step)
		default:
			j.t.Fatalf("no stand-in for %s", action)
		}
	}
	return j
}

func (j *job) useAction(with map[string]string) {
	action := readYAML[workflowFile](j.t, "action.yml")
	for name, input := range action.Inputs {
		j.context["inputs."+name] = input.Default
	}
	for name, value := range with {
		if _, declared := action.Inputs[name]; !declared {
			j.t.Fatalf("the action has no input %s", name)
		}
		j.context["inputs."+name] = j.expand(value)
	}
	j.run(action.Runs.Steps...)
}

func (j *job) shell(step workflowStep) {
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", j.expand(step.Run))
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join(j.dir, j.expand(step.Dir)), &j.log, &j.log
	cmd.Env = append(cmd.Env, j.env...)
	for name, value := range step.Env {
		cmd.Env = append(cmd.Env, name+"="+j.expand(value))
	}
	_ = cmd.Run() // the status tells
	j.status = max(j.status, cmd.ProcessState.ExitCode())
	outputs, _ := os.ReadFile(filepath.Join(j.temp, "output"))
	for line := range strings.Lines(string(outputs)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		j.context["steps."+step.ID+".outputs."+name] = value
	}
}

// expect requires the job's status, and a match for each pattern in its log and summary.
func (j *job) expect(status int, patterns ...string) {
	j.t.Helper()
	text := j.log.String() + readText(j.t, j.temp, "summary")
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			j.t.Errorf("no %s in:\n%s", pattern, text)
		}
	}
	if j.status != status {
		j.t.Errorf("status %d, want %d:\n%s", j.status, status, text)
	}
}

func decodeJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}
