package worktree

import (
	"path/filepath"
	"testing"

	"exitzero/stages/testkit"
)

func TestBranch(t *testing.T) {
	root, linked := testkit.Project(t, map[string]string{"a": "a\n"}), filepath.Join(t.TempDir(), "linked")
	expect := func(dir, want string) {
		t.Helper()
		if got := must(Open(dir)).Branch(t.Context()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect(root, "")
	testkit.Git(t, root, "init", "-b", "release/1")
	testkit.Git(t, root, "commit", "--allow-empty", "-m", "first")
	expect(root, "release/1")
	testkit.Git(t, root, "worktree", "add", "-b", "other", linked)
	expect(linked, "other")
	testkit.Git(t, root, "checkout", "--detach")
	expect(root, "")
}
