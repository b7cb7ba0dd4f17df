package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"exitzero/stages/testkit"
)

const compilerError = "main.c:4:2: error: expected expression"

// brokenProject fails its syntax check and, in release mode, its tests.
func brokenProject() map[string]string {
	return map[string]string{
		"app.py": "def broken(:\n", "main.c": "int main(void) {\n\n\n\t= 1;\n}\n",
		"Makefile": "test:\n\t@[ \"$$MATRIX_MODE\" = debug ] || { echo '" + compilerError + "'; exit 1; }\n",
		"exitzero.toml": `version = 1
plugins = ["exitzero_verify"]
checks = [{id = "syntax", kind = "python.syntax", paths = ["*.py"]}, {id = "smoke", kind = "command", options = {argv = ["true"]}}]
`,
	}
}

func repositoryRoot(t *testing.T) string {
	t.Helper()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestExampleWorkflowsAndTheActionPassActionlint(t *testing.T) {
	testkit.Need(t, "actionlint", "shellcheck", "git")
	files := map[string]string{"action.yml": readText(t, "../../action.yml")}
	examples, _ := filepath.Glob("../../examples/github/*.yml")
	for _, example := range examples {
		// As a local action, its inputs are checked too.
		files[".github/workflows/"+filepath.Base(example)] = strings.ReplaceAll(readText(t, example), "OWNER/exitzero@main", "./")
	}
	j := newJob(t, files, "", nil).run(workflowStep{Run: "git init -q && actionlint -verbose"})
	for _, step := range readYAML[workflowFile](t, "action.yml").Runs.Steps {
		j.env = append(j.env, "SCRIPT="+step.Run)
		j.run(workflowStep{Run: `shellcheck --shell=bash - <<<"$SCRIPT"`})
	}
	j.expect(0, "Found 0 errors in 3 files")
}

func TestTheActionBuildsExitzero(t *testing.T) {
	j := newJob(t, nil, "", nil)
	j.env = append(append(j.env, toolchainVariables(t)...), "GITHUB_ACTION_PATH="+repositoryRoot(t))
	j.run(
		workflowStep{Run: `rm -r "$RUNNER_TEMP/exitzero-bin"`},
		workflowStep{Uses: "OWNER/exitzero", With: map[string]string{"install-only": "true"}},
		workflowStep{Run: `"$(cat "$GITHUB_PATH")/exitzero" --version`},
	).expect(0, "^"+version+"$")
}

func TestTheActionDiagnoses(t *testing.T) {
	use := func(with map[string]string) *job {
		files := brokenProject()
		files["a $(b).log"] = compilerError + "\n"
		return newJob(t, files, "", nil).run(workflowStep{Uses: "OWNER/exitzero", With: with})
	}
	use(map[string]string{"run": "true"}).expect(0, "nothing failed")
	use(map[string]string{"file": "a $(b).log\n"}).expect(1, "^::error file=main.c,line=4")
	failed := use(map[string]string{"run": "cat *.log\nexit 7"})
	failed.expect(7, "^::error file=main.c,line=4", "^## exitzero: 1 failure")
	if got := failed.context["steps.exitzero.outputs.exit-code"]; got != "7" {
		t.Errorf("exit-code is %q", got)
	}
}

func TestExampleDiagnosesAFailedRun(t *testing.T) {
	steps := readYAML[workflowFile](t, "examples/github/diagnose-failed-run.yml").Jobs["diagnose"].Steps
	artifacts := t.TempDir()
	j := newJob(t, nil, artifacts, map[string]string{"github.token": "token", "github.repository": "a/b", "github.event.workflow_run.id": "9"})
	j.env = append(j.env, `BASH_FUNC_gh%%=() { [ "$*" = "run view 9 --log-failed" ] && printf 'test\tRun make\t2026-01-02T03:04:05.1234567Z %s\n' '`+compilerError+`'; }`)
	j.run(steps...).expect(0, "^::error file=main.c,line=4")
	if page := readText(t, artifacts, "diagnosis.html"); !strings.Contains(page, "main.c:4") || !strings.Contains(page, "<h2>Trace</h2>") {
		t.Errorf("the page lacks the cause or the trace:\n%s", page)
	}
}

func TestExampleShardsTheGate(t *testing.T) {
	jobs := readYAML[workflowFile](t, "examples/github/sharded-gate.yml").Jobs
	verdict := func(files map[string]string, shards ...string) *job {
		artifacts := t.TempDir()
		for _, shard := range shards {
			newJob(t, files, artifacts, map[string]string{"matrix.shard": shard}).run(jobs["shard"].Steps...)
		}
		return newJob(t, files, artifacts, nil).run(jobs["verdict"].Steps...)
	}
	files := brokenProject()
	verdict(files, "1", "2", "3").expect(1, "^::error file=app.py,line=1,title=syntax::")
	files["app.py"] = "x = 1\n"
	verdict(files, "1", "2", "3").expect(0, "policy passed")
	if incomplete := verdict(files, "1", "3"); incomplete.status == 0 {
		t.Errorf("a missing shard passed:\n%s", &incomplete.log)
	}
}

func TestExampleRunsAMatrix(t *testing.T) {
	testkit.Need(t, "make")
	jobs := readYAML[workflowFile](t, "examples/github/matrix.yml").Jobs
	files := brokenProject()
	files["ci.yaml"] = readText(t, "../../examples/flows/matrix.yaml")
	plan := newJob(t, files, "", nil).run(jobs["plan"].Steps...)
	cells := decodeJSON[struct{ Include []map[string]string }](t, plan.context["steps.plan.outputs.matrix"]).Include
	if len(cells) != 3 {
		t.Fatalf("cells: %v", cells)
	}
	for _, cell := range cells {
		j := newJob(t, files, "", map[string]string{"matrix.suite": cell["suite"], "matrix.mode": cell["mode"]}).run(jobs["cell"].Steps...)
		if cell["mode"] == "debug" {
			j.expect(0, "nothing failed")
		} else {
			j.expect(1, "^::error file=main.c,line=4")
		}
	}
}

func TestExampleForGitLab(t *testing.T) {
	testkit.Need(t, "make")
	type gitlabJob struct {
		Script    []string
		Artifacts struct{ Reports struct{ JUnit string } }
	}
	jobs := readYAML[struct{ Test, Policy gitlabJob }](t, "examples/gitlab/gitlab-ci.yml")
	for place, test := range map[string]struct {
		gitlabJob
		status int
	}{"main.c:4": {jobs.Test, 2}, "app.py:1": {jobs.Policy, 1}} {
		j := newJob(t, brokenProject(), "", nil)
		j.run(workflowStep{Run: `mkdir -p .exitzero/bin && ln -s "$(command -v exitzero)" .exitzero/bin/`}, workflowStep{Run: strings.Join(test.Script, "\n")})
		j.expect(test.status)
		if report := readText(t, j.dir, test.Artifacts.Reports.JUnit); !strings.Contains(report, place) || !strings.Contains(report, `failures="1"`) {
			t.Errorf("no failure at %s in:\n%s", place, report)
		}
	}
}

func TestExampleTasksMatchTheGNUFormat(t *testing.T) {
	testkit.Need(t, "make")
	type task struct {
		Command        string
		Args           []string
		ProblemMatcher struct{ Pattern struct{ Regexp string } }
	}
	tasks := decodeJSON[struct{ Tasks []task }](t, readText(t, "../../examples/vscode/tasks.json")).Tasks
	for i, want := range []string{"app.py 1 error", "main.c 4 error"} {
		j := newJob(t, brokenProject(), "", nil)
		cmd := exec.Command(tasks[i].Command, tasks[i].Args...)
		cmd.Dir, cmd.Env = j.dir, j.env
		out, _ := cmd.Output() // both fail
		groups := regexp.MustCompile("(?m)" + tasks[i].ProblemMatcher.Pattern.Regexp).FindStringSubmatch(string(out))
		if groups == nil || strings.Join(groups[1:4], " ") != want {
			t.Errorf("matched %q in %s", groups, out)
		}
	}
}

func TestExampleFlowNotifies(t *testing.T) {
	posts := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if posts <- string(body); strings.HasSuffix(r.URL.Path, "gone") {
			http.Error(w, "no_service", http.StatusNotFound)
		}
	}))
	defer server.Close()
	files := map[string]string{"notify.yaml": readText(t, "../../examples/flows/notify.yaml"), "bad.log": compilerError, "good.log": "ok"}
	for _, test := range []struct {
		path, flags   string
		status, posts int
		says          string
	}{
		{"/hidden", "--yes -f bad.log", 1, 1, "posted to slack"},
		{"/hidden", "--yes -f good.log", 0, 0, "nothing failed"},
		{"/hidden", "--yes -f bad.log --offline", 1, 0, "offline"},
		{"/hidden", "--yes -f bad.log --dry-run", 1, 0, "a dry run"},
		{"/hidden-gone", "--yes -f bad.log", 2, 1, "SLACK_WEBHOOK_URL: it answered HTTP 404 no_service"},
	} {
		j := newJob(t, files, "", nil)
		j.run(workflowStep{Run: "exitzero run notify.yaml --trace=jsonl " + test.flags, Env: map[string]string{"SLACK_WEBHOOK_URL": server.URL + test.path}})
		j.expect(test.status, test.says)
		if len(posts) != test.posts || strings.Contains(j.log.String(), "hidden") {
			t.Errorf("%s: %d posts, and this output:\n%s", test.flags, len(posts), &j.log)
		}
		for len(posts) > 0 {
			if body := <-posts; !strings.Contains(body, "main.c:4") {
				t.Errorf("posted %s", body)
			}
		}
	}
}

func TestPreCommitFrameworkRunsOurHooks(t *testing.T) {
	testkit.Need(t, "pre-commit", "git")
	files := brokenProject()
	// The framework would build the program from a clone; the test has it on the PATH already.
	hooks := strings.ReplaceAll(readText(t, "../../.pre-commit-hooks.yaml"), "language: golang", "language: system")
	files[".pre-commit-config.yaml"] = "repos:\n- repo: local\n  hooks:\n" + regexp.MustCompile(`(?m)^`).ReplaceAllString(hooks, "  ")
	j := newJob(t, files, "", nil)
	j.env = append(j.env, "MANIFEST="+filepath.Join(repositoryRoot(t), ".pre-commit-hooks.yaml"))
	j.run(workflowStep{Run: `pre-commit validate-manifest "$MANIFEST"
git init -q && git config user.name test && git config user.email test@example.com && git add -A
pre-commit install && git commit -m broken`}).expect(1, "syntax app.py:1")
}
