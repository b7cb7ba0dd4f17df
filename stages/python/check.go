// Package python checks Python source without running it.
package python

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sourcegraph/conc"

	"exitzero/stages/deps"
	"exitzero/stages/python/syntax"
)

// Kind names a check as a policy does.
type Kind string

// The kinds that Run knows.
const (
	Syntax      Kind = "python.syntax"
	Imports     Kind = "python.imports"
	TestQuality Kind = "python.test-quality"
)

// Check asks for one kind of check on some files.
type Check struct {
	Kind  Kind
	Paths []string
	// Roots and AllowModules are the options of Imports.
	Roots, AllowModules []string
}

// Project is the tree that checks read. Paths are relative to Root, with slashes.
type Project struct {
	Root string
	// Read is called concurrently.
	Read func(path string) ([]byte, error)
	// ReadDir lists a folder, sorted by name.
	ReadDir func(path string) ([]fs.DirEntry, error)
	// Rely is told of each file or folder that an Imports check found, and that its verdict may rest on.
	Rely func(path string)
	// Files are those that match the ImportInputs of the Imports checks.
	Files []string
}

// Finding is one problem. Line is 0 when it concerns the whole file.
type Finding struct {
	Path    string
	Line    int
	Message string
	// Raises is the last line of the traceback that Python would print, or "" if it would print none.
	Raises string
}

// ImportInputs gives glob patterns for the files that an Imports check with these roots and path
// patterns consults: the modules, and the manifests of every folder above a checked file.
func ImportInputs(roots, paths []string) (patterns []string) {
	for _, root := range roots {
		patterns = append(patterns, path.Join(root, "**/*.py"))
	}
	var folders []string
	for _, pattern := range paths {
		if pattern = path.Clean(pattern); path.Base(pattern) != "**" {
			pattern = path.Dir(pattern)
		}
		folders = append(folders, deps.Upwards(pattern)...)
	}
	slices.Sort(folders)
	manifests := append([]string{
		"pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini", "conftest.py", "Pipfile", "*requirements*.txt", "requirements/*.txt",
	}, lockfiles...)
	for _, folder := range slices.Compact(folders) {
		for _, name := range manifests {
			patterns = append(patterns, path.Join(folder, name))
		}
	}
	return patterns
}

// file is all that the checks keep of one source file.
type file struct {
	path         string
	wantsQuality bool

	err    *syntax.Error
	since  int
	parsed bool
	// disputed is the source, kept when the interpreter is to have the last word.
	disputed []byte

	module  *module
	quality []Finding
}

// Run reads and parses each file once, and returns the findings of each check in order.
func Run(ctx context.Context, project Project, checks []Check) ([][]Finding, error) {
	r := &run{Project: project, environment: findEnvironment(project.Root), files: map[string]*file{}}
	files := r.plan(checks)
	r.analyseAll(ctx, files)
	if err := cmp.Or(ctx.Err(), r.settle(ctx, files)); err != nil {
		return nil, err
	}
	results := make([][]Finding, len(checks))
	for i, check := range checks {
		var err error
		if results[i], err = r.findings(ctx, check); err != nil {
			return nil, err
		}
	}
	return results, nil
}

type run struct {
	Project
	environment *environment
	files       map[string]*file
	index       *index // nil without an Imports check
}

// plan lists each file once, with what the checks want of it.
func (r *run) plan(checks []Check) (files []*file) {
	for _, check := range checks {
		for _, name := range check.Paths {
			f := r.files[name]
			if f == nil {
				f = &file{path: name}
				r.files[name], files = f, append(files, f)
			}
			f.wantsQuality = f.wantsQuality || check.Kind == TestQuality
		}
	}
	if slices.ContainsFunc(checks, func(check Check) bool { return check.Kind == Imports }) {
		r.index = newIndex(r)
	}
	return files
}

func (r *run) analyseAll(ctx context.Context, files []*file) {
	var workers conc.WaitGroup
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(files)) {
		workers.Go(func() {
			var parser syntax.Parser
			for next := taken.Add(1); next <= int64(len(files)) && ctx.Err() == nil; next = taken.Add(1) {
				r.analyse(&parser, files[next-1])
			}
		})
	}
	workers.Wait()
}

func (r *run) analyse(parser *syntax.Parser, f *file) {
	source, err := r.Read(f.path)
	if err != nil {
		f.err = &syntax.Error{Message: "the file cannot be read"}
		return
	}
	tree := parser.Parse(source)
	f.err, f.since, f.parsed = tree.Err, tree.Since, tree.Root != nil
	beyondInterpreter := tree.Since > cmp.Or(r.environment.minor, syntax.OldestMinor)
	if (tree.Err != nil || tree.Unsure || beyondInterpreter) && r.environment.executable != "" && len(source) <= syntax.MaxSize {
		f.disputed = append([]byte{}, source...)
	}
	if f.parsed && r.index != nil {
		f.module = summarise(tree, r.index)
	}
	if f.parsed && f.wantsQuality {
		f.quality = judgeTests(f.path, tree)
	}
}

// settle replaces the parser's verdict with the interpreter's on every disputed file.
func (r *run) settle(ctx context.Context, files []*file) error {
	var disputed []*file
	var sources [][]byte
	for _, f := range files {
		if f.disputed != nil {
			disputed, sources = append(disputed, f), append(sources, f.disputed)
		}
	}
	if len(disputed) == 0 {
		return nil
	}
	verdicts, err := r.environment.compile(ctx, sources)
	for i, verdict := range verdicts {
		f, minor := disputed[i], r.environment.minor
		if verdict != nil && f.err == nil && f.since > minor {
			verdict.Message += fmt.Sprintf(" (the file's syntax is newer than the project's Python 3.%d)", minor)
		}
		if verdict != nil && verdict.Line == 0 && f.err != nil {
			verdict.Line = f.err.Line
		}
		f.err, f.disputed = verdict, nil
	}
	return err
}

func (r *run) findings(ctx context.Context, check Check) ([]Finding, error) {
	var findings []Finding
	imports := importCheck{run: r, Check: check, ctx: ctx}
	for _, name := range check.Paths {
		switch f := r.files[name]; {
		case f.err != nil:
			findings = append(findings, Finding{name, f.err.Line, f.err.Message, syntaxException(f.err.Message)})
		case check.Kind == Syntax:
		case !f.parsed:
			findings = append(findings, Finding{Path: name, Message: "the interpreter compiles this file, but its syntax is unknown to exitzero, so it was not checked"})
		case check.Kind == TestQuality:
			findings = append(findings, f.quality...)
		case check.Kind == Imports:
			findings = append(findings, imports.file(f)...)
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	return slices.Compact(findings), imports.err
}

func syntaxException(message string) string {
	switch {
	case strings.HasPrefix(message, "inconsistent use of tabs"):
		return "TabError: " + message
	case strings.Contains(message, "indent"):
		return "IndentationError: " + message
	}
	return "SyntaxError: " + message
}
