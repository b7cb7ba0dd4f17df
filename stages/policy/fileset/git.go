package fileset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"exitzero/stages/proc"
)

// gitOptions names the work tree when a hook of a linked worktree has set only GIT_DIR: git would
// otherwise take a root below the top level for the top level.
func gitOptions() []string {
	if os.Getenv("GIT_DIR") != "" && os.Getenv("GIT_WORK_TREE") == "" {
		if top, err := os.Getwd(); err == nil {
			return []string{"--work-tree=" + top}
		}
	}
	return nil
}

// gitPaths runs git and splits its output at NULs.
func gitPaths(ctx context.Context, root string, args ...string) ([]string, error) {
	out, err := proc.Git(ctx, root, append(gitOptions(), args...)...)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		// Receipts hold neither arguments nor output.
		switch said := strings.ToLower(exit.Stderr); {
		case strings.Contains(said, "not a git repository"):
			return nil, errors.New("the root is not in a git repository")
		case strings.Contains(said, "safe.directory"):
			return nil, errors.New("git refuses a repository that another user owns; add it to git's safe.directory")
		}
		return nil, fmt.Errorf("git exited %d", exit.Code)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

func diff(ctx context.Context, root string, args ...string) ([]string, error) {
	return gitPaths(ctx, root, slices.Concat([]string{"diff", "-z", "--relative", "--no-renames", "--no-ext-diff"}, args, []string{"--"})...)
}

// Changed lists the paths that differ from a commit or across a range, deleted and untracked ones included.
func Changed(ctx context.Context, root, ref string) ([]string, error) {
	if strings.TrimSpace(ref) == "" || strings.HasPrefix(ref, "-") {
		return nil, errors.New("that is not a commit or a range")
	}
	added, err := gitPaths(ctx, root, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	changed, err := diff(ctx, root, "--name-only", ref)
	if err != nil {
		return nil, fmt.Errorf("%w; name a commit or a range that this clone has fetched", err)
	}
	return slices.DeleteFunc(Union(changed, added), isToolFile), nil
}

// isToolFile reports whether a path lies in a folder of environments, dependencies or receipts.
func isToolFile(rel string) bool { return slices.ContainsFunc(strings.Split(rel, "/"), IsExcluded) }

// Uncommitted lists the paths at which the index or the work tree differs from HEAD.
func Uncommitted(ctx context.Context, root string) ([]string, error) {
	index, err := OpenIndex(ctx, root)
	if err != nil {
		return nil, err
	}
	staged, err := diff(ctx, root, "--name-only", "--cached")
	return Union(staged, index.Unstaged()), err
}

// Commit resolves a ref. It gives "" for the HEAD of a repository that has no commit yet.
func Commit(ctx context.Context, root, ref string) (string, error) {
	out, err := gitPaths(ctx, root, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	if err == nil && len(out) == 1 {
		return strings.TrimSpace(out[0]), nil
	}
	if _, err := gitPaths(ctx, root, "rev-parse", "--git-dir"); err != nil || ref == "HEAD" {
		return "", err
	}
	return "", errors.New("it is not a commit in this clone; fetch it or correct the policy")
}

// Holds reports whether a commit has the file. The empty commit stands for the index.
func Holds(ctx context.Context, root, commit, rel string) bool {
	_, err := gitPaths(ctx, root, "cat-file", "-e", commit+":./"+rel)
	return err == nil
}

// IsIgnored reports whether git ignores the file.
func IsIgnored(ctx context.Context, root, rel string) bool {
	_, err := gitPaths(ctx, root, "check-ignore", "--quiet", "--", rel)
	return err == nil
}

// Edit is a file of a commit that has since been changed, renamed or deleted.
type Edit struct {
	// NewPath is empty for a deletion.
	Path, NewPath string
	// Blob is the id of the old content.
	Blob string
}

// Edits compares a source with a commit.
func Edits(ctx context.Context, source Source, commit string) ([]Edit, error) {
	args := []string{"diff", "--raw", "-z", "--no-abbrev", "--relative", "--find-renames", "--diff-filter=DMRT", "--ignore-submodules"}
	if _, staged := source.(*Index); staged {
		args = append(args, "--cached")
	}
	fields, err := gitPaths(ctx, source.Root(), append(args, commit, "--")...)
	var edits []Edit
	for len(fields) >= 2 {
		header := strings.Fields(fields[0]) // :mode mode blob blob status
		edit := Edit{Path: fields[1], NewPath: fields[1], Blob: header[2]}
		fields = fields[2:]
		switch header[4][0] {
		case 'D':
			edit.NewPath = ""
		case 'R':
			edit.NewPath, fields = fields[0], fields[1:]
		}
		edits = append(edits, edit)
	}
	return edits, err
}

// Blobs reads objects by id, with one process for all.
func Blobs(ctx context.Context, root string, ids []string) ([][]byte, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var out bytes.Buffer
	_, err := proc.Run(ctx, proc.Command{
		Argv: []string{"git", "cat-file", "--batch"}, Dir: root, Timeout: 2 * time.Minute,
		Stdin: strings.NewReader(strings.Join(ids, "\n") + "\n"), Stdout: &out,
	})
	if err != nil {
		return nil, err
	}
	blobs := make([][]byte, len(ids))
	for i, id := range ids {
		header, _ := out.ReadString('\n') // id type size
		size, err := strconv.Atoi(strings.TrimSpace(header[strings.LastIndexByte(header, ' ')+1:]))
		if err != nil || size >= out.Len() {
			return nil, fmt.Errorf("git cannot read the object %s", id)
		}
		blobs[i] = out.Next(size + 1)[:size]
	}
	return blobs, nil
}
