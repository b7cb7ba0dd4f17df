// Package testkit holds what the tests of several packages share.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Reporter is the part of a test that Need uses.
type Reporter interface {
	Skip(args ...any)
	Fatal(args ...any)
}

// Need skips a test when a program is missing, or fails it where CI=true, as .ci/run installs them all.
func Need(t Reporter, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(program + " is required in CI")
		} else if err != nil {
			t.Skip(program + " is not installed")
		}
	}
}

// Project writes files, given by slash-separated names, into a new folder and returns its real path.
func Project(t testing.TB, files map[string]string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		path := filepath.Join(root, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// Git runs git in dir, apart from the user's own configuration, and returns its output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	Need(t, "git")
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}
