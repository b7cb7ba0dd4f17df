package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"exitzero/stages/proc"
)

// Branch names the current branch. It is "" without git or on a detached HEAD.
func (t *Tree) Branch(ctx context.Context) string {
	top, inGit := gitTop(t.root)
	if !inGit {
		return ""
	}
	// Reading HEAD saves starting git. A linked work tree or a reftable keeps the answer elsewhere.
	head, err := os.ReadFile(filepath.Join(top, ".git", "HEAD"))
	if err != nil || strings.Contains(string(head), "/.invalid") {
		head, _ = proc.Git(ctx, t.root, "symbolic-ref", "--quiet", "HEAD")
	}
	_, name, _ := strings.Cut(strings.TrimSpace(string(head)), "refs/heads/")
	return name
}
