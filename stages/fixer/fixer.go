// Package fixer proposes fixes for mechanical faults, with no model. It only reads, and it proposes
// nothing unless the project's files leave one right answer.
package fixer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"exitzero/pipeline"
	"exitzero/stages/worktree"
)

// Request is a recognised failure and where it happened.
type Request struct {
	Tree    *worktree.Tree
	Failure *pipeline.Failure
	// Dir is the absolute folder in which the tool ran.
	Dir string
	// Commands are the wrapped command and that of --validate, where they are known.
	Commands []string
	// Output gives the log's cleaned lines around the failure, in order. It is called at most once.
	Output func() []pipeline.Line
}

// Fix is a patch, or a command to run in Dir.
type Fix struct {
	Patch, Command, Dir string
	Explanation         string
	// Misspelling says what is wrong when the fix corrects a name.
	Misspelling string
	// Evidence is empty when no file of the project bears the fix out.
	Evidence []pipeline.Evidence
	// Doubtful marks the tool's own suggestion where it may change what the code means.
	Doubtful bool
	// before and after are the patched file, so that another step can join the patch.
	before, after *file
}

// fixers holds every name that a pattern's fix may have. A fixer returns nil when it has nothing sure.
func fixers() map[string]func(*job) *Fix {
	return map[string]func(*job) *Fix{
		"cc-hint":         (*job).ccHint,
		"cc-include":      (*job).ccIncludeCase,
		"cc-link":         (*job).ccLink,
		"did-you-mean":    (*job).didYouMean,
		"executable":      (*job).executable,
		"go-imports":      (*job).goImports,
		"go-member":       (*job).goMember,
		"go-module":       (*job).goModule,
		"go-name":         (*job).goName,
		"java-symbol":     (*job).javaSymbol,
		"line-ends":       (*job).lineEnds,
		"lockfile":        (*job).lockfile,
		"make-tab":        (*job).makeTab,
		"missing-program": (*job).missingProgram,
		"node-import":     (*job).nodeImport,
		"node-export":     (*job).nodeExport,
		"node-member":     (*job).nodeMember,
		"node-name":       (*job).nodeName,
		"python-colon":    (*job).pythonColon,
		"python-keyword":  (*job).pythonKeyword,
		"python-member":   (*job).pythonMember,
		"python-name":     (*job).pythonName,
		"python-package":  (*job).pythonPackage,
		"rustc-help":      (*job).rustcHelp,
		"semicolon":       (*job).javaSemicolon,

		"black":       black.fix,
		"eslint":      eslint.fix,
		"gofmt":       gofmt.fix,
		"prettier":    prettier.fix,
		"ruff-check":  ruffCheck.fix,
		"ruff-format": ruffFormat.fix,
		"rustfmt":     rustfmt.fix,
	}
}

// Names lists the fixers.
func Names() []string { return slices.Sorted(maps.Keys(fixers())) }

// Propose runs the fixer that the failure's pattern names, or else fills in its shell_fix.
// It returns nil when there is no sure fix.
func Propose(ctx context.Context, request Request) *Fix {
	j := newJob(ctx, request)
	if fixer := fixers()[request.Failure.Pattern.Fix]; fixer != nil {
		if fix := fixer(j); fix != nil {
			return fix
		}
	}
	return j.shellFix()
}

// job is one request in progress.
type job struct {
	Request
	ctx   context.Context
	files map[string]*file // those read so far; nil for one that cannot be
}

func newJob(ctx context.Context, request Request) *job {
	request.Output = sync.OnceValue(request.Output)
	return &job{Request: request, ctx: ctx, files: map[string]*file{}}
}

func (j *job) capture(name string) string { return j.Failure.Captures[name] }

// place reads the file in which the failure lies, or returns nil if the project has no such line.
func (j *job) place() *file {
	if f := j.read(j.Failure.FilePath); f != nil && f.has(j.Failure.LineNumber) {
		return f
	}
	return nil
}

// read returns nil for a file that cannot be read: no fix rests on it.
func (j *job) read(name string) *file {
	f, known := j.files[name]
	if !known {
		if content, err := j.Tree.ReadFile(name); err == nil {
			f = newFile(name, string(content))
		}
		j.files[name] = f
	}
	return f
}

// locate reads a file as the log names it.
func (j *job) locate(mention string) *file {
	if mention == "" {
		return nil
	}
	name, found := j.Tree.Resolve(j.ctx, worktree.Mention{Path: mention, Dir: j.Dir})
	if !found {
		return nil
	}
	return j.read(name)
}

// workDir is Dir within the tree, or the root if the command ran elsewhere.
func (j *job) workDir() string {
	dir, _ := j.Tree.Rel(j.Dir)
	return cmp.Or(dir, ".")
}

// homeDir is where the search for the failure's manifest starts.
func (j *job) homeDir() string {
	if name := j.Failure.FilePath; name != "" && j.Tree.Exists(name) {
		return path.Dir(name)
	}
	return j.workDir()
}

// following gives the log's lines from the cause on.
func (j *job) following() []string {
	var lines []string
	for _, line := range j.Output() {
		if line.Number >= j.Failure.LogLine {
			lines = append(lines, line.Text)
		}
	}
	return lines
}

func (j *job) outputText() string { return pipeline.TextOf(j.Output()) }

// These bound what one fix reads to learn what the project defines or imports.
const (
	maxSearched      = 300
	maxSearchedBytes = 8 << 20
)

// search reads the project's files that keep accepts and that contain a text, the failure's neighbours first.
func (j *job) search(keep func(name string) bool, text string) []*file {
	var near, far []string
	home := j.homeDir()
	for _, name := range j.Tree.Files(j.ctx) {
		switch {
		case !keep(name):
		case name == j.Failure.FilePath:
			near = slices.Insert(near, 0, name)
		case path.Dir(name) == home:
			near = append(near, name)
		default:
			far = append(far, name)
		}
	}
	names := slices.Concat(near, far)
	var found []*file
	for i, size := 0, 0; i < min(len(names), maxSearched) && size < maxSearchedBytes; i++ {
		if f := j.read(names[i]); f != nil {
			if size += len(f.text); strings.Contains(f.text, text) {
				found = append(found, f)
			}
		}
	}
	return found
}

func hasExtension(extension string) func(string) bool {
	return func(name string) bool { return path.Ext(name) == extension }
}

func (j *job) list(dir string) []string {
	entries, _ := j.Tree.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// because adds a fact that was read from a file.
func (f *Fix) because(source, format string, args ...any) *Fix {
	if f != nil {
		f.Evidence = append(f.Evidence, pipeline.Evidence{Source: source, Fact: fmt.Sprintf(format, args...), Observed: true})
	}
	return f
}

func (f *Fix) doubtedIf(doubt bool) *Fix {
	if f != nil && doubt {
		f.Doubtful = true
	}
	return f
}

var compiled sync.Map

// re compiles a regexp on first use, so that start-up pays for none.
func re(source string) *regexp.Regexp {
	found, ok := compiled.Load(source)
	if !ok {
		found, _ = compiled.LoadOrStore(source, regexp.MustCompile(source))
	}
	return found.(*regexp.Regexp)
}

// groups gives, for each match, the text of the one group that took part in it.
func groups(source, text string) []string {
	var found []string
	for _, match := range re(source).FindAllStringSubmatch(text, -1) {
		found = append(found, cmp.Or(match[1:]...))
	}
	return found
}

// group gives the first of groups, or "".
func group(source, text string) string {
	if match := re(source).FindStringSubmatch(text); match != nil {
		return cmp.Or(match[1:]...)
	}
	return ""
}

func distinct(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

// only returns the one distinct value, or "" if there are none or several.
func only(values []string) string {
	if values = distinct(values); len(values) == 1 {
		return values[0]
	}
	return ""
}
