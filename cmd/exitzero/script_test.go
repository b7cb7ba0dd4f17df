package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"exitzero/stages/testkit"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"exitzero": main})
}

// TestScripts runs one script for each user story.
func TestScripts(t *testing.T) {
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	toolchains := toolchainVariables(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(repository, "testdata", "script"),
		Setup: func(env *testscript.Env) error {
			// The home is outside the work folder, so that no script finds exitzero's own files in its project.
			home := t.TempDir()
			env.Values["T"] = env.T()
			env.Vars = append(env.Vars, toolchains...)
			env.Vars = append(env.Vars, "HOME="+home, "REPO="+repository, "EXITZERO_LLM_BACKEND=none", "GIT_CONFIG_GLOBAL="+os.DevNull,
				"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": statusVerb, "needs": needsVerb, "copydir": copyVerb, "model": modelVerb},
	})
}

// toolchainVariables keeps the toolchains' installations, caches and registries, which a new home would hide.
func toolchainVariables(t *testing.T) []string {
	t.Helper()
	goEnv := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOFLAGS"}
	out, err := exec.Command("go", append([]string{"env"}, goEnv...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	var pairs []string
	for i, value := range strings.Split(strings.TrimSuffix(string(out), "\n"), "\n") {
		pairs = append(pairs, goEnv[i]+"="+value)
	}
	home, _ := os.UserHomeDir()
	for name, folder := range map[string]string{"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo", "PYENV_ROOT": ".pyenv", "npm_config_cache": ".npm"} {
		pairs = append(pairs, name+"="+filepath.Join(home, folder))
	}
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
		for _, part := range []string{"_HOME", "PYENV_", "PIP_", "UV_", "NPM_CONFIG_", "CARGO_", "SSL_", "_CA_", "_PROXY"} {
			if strings.Contains(name, part) && !strings.HasPrefix(name, "XDG_") {
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs
}

// statusVerb is "status N PROGRAM ARGS...": it runs the program and requires exactly that exit status.
func statusVerb(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

// needsVerb is "needs PROGRAM...".
func needsVerb(ts *testscript.TestScript, _ bool, programs []string) {
	testkit.Need(scriptReporter{ts}, programs...)
}

type scriptReporter struct{ *testscript.TestScript }

func (r scriptReporter) Skip(args ...any)  { r.Value("T").(testscript.T).Skip(args...) }
func (r scriptReporter) Fatal(args ...any) { r.Fatalf("%s", fmt.Sprint(args...)) }

// copyVerb is "copydir FROM TO".
func copyVerb(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
}
