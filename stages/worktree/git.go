package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"exitzero/stages/proc"
)

// maxWalked bounds the search of a root without git, which may be a whole home folder.
const maxWalked = 50_000

// unwalked names the folders that a project without git would have ignored.
var unwalked = []string{"node_modules", "venv", "site-packages", "__pycache__", "target", "dist"}

// InGit reports whether the root is in a git work tree.
func (t *Tree) InGit() bool {
	_, ok := gitTop(t.root)
	return ok
}

// Files lists the tracked and unignored files, as they were at the first call. Callers must not change the list.
func (t *Tree) Files(ctx context.Context) []string {
	t.listing.Lock()
	defer t.listing.Unlock()
	if t.files == nil {
		t.files = t.list(ctx)
	}
	return t.files
}

func (t *Tree) list(ctx context.Context) []string {
	if t.InGit() {
		if out, err := proc.Git(ctx, t.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"); err == nil {
			return slices.Compact(strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }))
		}
	}
	return t.walk(ctx)
}

func (t *Tree) walk(ctx context.Context) []string {
	files, walked, ignored := []string{}, 0, ignoreRules{}
	_ = fs.WalkDir(os.DirFS(t.root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch walked++; {
		case walked > maxWalked || ctx.Err() != nil:
			return fs.SkipAll
		case err != nil:
			return fs.SkipDir
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || slices.Contains(unwalked, entry.Name()) || ignored.match(name, true)):
			return fs.SkipDir
		case entry.IsDir():
			content, _ := t.dir.ReadFile(filepath.Join(name, ".gitignore")) // most folders have none
			ignored.add(name, string(content))
		case entry.Type().IsRegular() && !ignored.match(name, false):
			files = append(files, name)
		}
		return nil
	})
	return files
}

// Diff gives the uncommitted changes to files, or "" without git or a commit.
func (t *Tree) Diff(ctx context.Context, names ...string) string {
	names = slices.DeleteFunc(slices.Clone(names), IsCredential)
	if len(names) == 0 || !t.InGit() {
		return ""
	}
	args := []string{"--literal-pathspecs", "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--relative", "HEAD", "--"}
	out, err := proc.Git(ctx, t.root, append(args, names...)...)
	if err != nil {
		return ""
	}
	return string(out)
}

// Tracked reports whether git tracks a file. When git cannot say, a file in a repository counts as tracked.
func Tracked(ctx context.Context, absolute string) bool {
	dir, name := filepath.Split(absolute)
	if _, ok := gitTop(filepath.Clean(dir)); !ok {
		return false
	}
	_, err := proc.Git(ctx, dir, "ls-files", "--error-unmatch", "--", ":(icase,literal)"+name)
	exit, answered := errors.AsType[*proc.ExitError](err)
	return !answered || exit.Code != 1
}
