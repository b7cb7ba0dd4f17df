package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"exitzero/stages/deps"
	"exitzero/stages/proc"
	"exitzero/stages/worktree"
)

const maxChangedFiles = 100

var errNoGit = errors.New("the project is not a git repository with a commit")

// gitNames runs a git command that lists paths, and leaves out credential files.
func (p Project) gitNames(ctx context.Context, args ...string) ([]string, error) {
	if !p.Tree.InGit() {
		return nil, errNoGit
	}
	out, err := proc.Git(ctx, p.Tree.Root(), args...)
	if err != nil {
		return nil, errNoGit
	}
	return slices.DeleteFunc(strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), worktree.IsCredential), nil
}

func (p Project) changedFiles(ctx context.Context) ([]string, error) {
	return p.gitNames(ctx, "diff", "--name-only", "-z", "--relative", "--no-renames", "HEAD", "--")
}

// visibleChanges lists the changed files under dir that a model may see.
func (p Project) visibleChanges(ctx context.Context, dir string) ([]string, error) {
	changed, err := p.changedFiles(ctx)
	// A file taken out of git so as to ignore it counts as changed, and its diff would show it whole.
	return p.Visible(ctx, maxChangedFiles, func(name string) bool {
		_, isChanged := slices.BinarySearch(changed, name)
		return isChanged && within(name, dir)
	}), err
}

// Changes gives the uncommitted changes to some files, and after them those to a few others.
func (p Project) Changes(ctx context.Context, first []string) string {
	const mostOthers = 10
	changed, _ := p.visibleChanges(ctx, ".") // without git there are none
	if len(changed) == 0 {
		return ""
	}
	others := slices.DeleteFunc(changed, func(name string) bool { return slices.Contains(first, name) })
	return p.Diff(ctx, first) + p.Diff(ctx, others[:min(len(others), mostOthers)])
}

func (p Project) gitDiff(ctx context.Context, args arguments) (Result, error) {
	names, err := p.visibleChanges(ctx, p.Name(args["path"]))
	if err != nil {
		return Result{}, err
	}
	text := cmp.Or(p.Diff(ctx, names), "There are no uncommitted changes.")
	return Result{Text: text, Fact: fmt.Sprintf("read the uncommitted changes to %d files", len(names))}, nil
}

func (p Project) gitStatus(ctx context.Context, _ arguments) (Result, error) {
	untracked, err := p.gitNames(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return Result{}, err
	}
	changed, _ := p.changedFiles(ctx) // before the first commit there are none
	branch, _ := proc.Git(ctx, p.Tree.Root(), "branch", "--show-current")
	list := func(names []string) string {
		return cmp.Or(strings.Join(names[:min(len(names), maxChangedFiles)], ", "), "none")
	}
	return Result{
		Text: fmt.Sprintf("Branch: %s\nChanged: %s\nUntracked: %s", strings.TrimSpace(string(branch)), list(changed), list(untracked)),
		Fact: fmt.Sprintf("%d files are changed and %d untracked", len(changed), len(untracked)),
	}, nil
}

// Manifests returns the nearest project of each ecosystem at or above dir, read only from files that a model may see.
func (p Project) Manifests(ctx context.Context, dir string) []*deps.Project {
	visible := deps.Listed(func(name string) ([]byte, error) {
		file, err := p.Open(ctx, name)
		if err != nil {
			return nil, err
		}
		return []byte(file.Content), nil
	}, p.Tree.Files(ctx))
	var projects []*deps.Project
	for _, ecosystem := range deps.Ecosystems {
		if project := deps.Find(visible, dir, ecosystem); project != nil {
			projects = append(projects, project)
		}
	}
	return projects
}

func (p Project) dependencies(ctx context.Context, args arguments) (Result, error) {
	dir := p.Name(args["path"])
	if info, err := p.Tree.Stat(dir); err != nil {
		dir = "."
	} else if !info.IsDir() {
		dir = path.Dir(dir)
	}
	projects := p.Manifests(ctx, dir)
	if len(projects) == 0 {
		return Result{Text: `No manifest is here. For a subproject, give its folder as "path".`, Fact: "found no manifest in " + dir}, nil
	}
	var text strings.Builder
	var manifests []string
	for _, project := range projects {
		manifests = append(manifests, project.Manifests...)
		var declared []string
		for _, requirement := range project.Requirements {
			declared = append(declared, strings.TrimSpace(requirement.Name+" "+requirement.Version))
		}
		list := Clip(cmp.Or(strings.Join(declared, "\n"), "no dependencies"), excerptBytes/len(projects))
		fmt.Fprintf(&text, "%s, managed by %s, declares in %s:\n%s\n\n", project.Ecosystem, project.Manager, strings.Join(project.Manifests, ", "), list)
	}
	return Result{Text: text.String(), Fact: "read the dependencies in " + strings.Join(manifests, ", ")}, nil
}
