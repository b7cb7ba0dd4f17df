package inquiry

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/deps"
	"exitzero/stages/diff"
	"exitzero/stages/llm/tools"
)

// record is what our code really read for one investigation. Nothing in it comes from the model.
type record struct {
	project  tools.Project
	read     []tools.Excerpt
	evidence []pipeline.Evidence
}

func (r *record) observe(source, fact string) {
	if e := (pipeline.Evidence{Source: source, Fact: fact, Observed: true}); !slices.Contains(r.evidence, e) {
		r.evidence = append(r.evidence, e)
	}
}

func (r *record) show(excerpts []tools.Excerpt) {
	r.read = append(r.read, excerpts...)
	for _, e := range excerpts {
		r.observe(e.File.Path, fmt.Sprintf("lines %d-%d were shown to the model", e.First, e.Last))
	}
}

func (r *record) wasRead(name string) bool {
	return slices.ContainsFunc(r.read, func(e tools.Excerpt) bool { return e.File.Path == name })
}

// verification says how far the project's files bear out a diagnosis, and if they do not, why.
func (r *record) verification(ctx context.Context, d pipeline.Diagnosis, dir string) (pipeline.Verification, string) {
	doubt := ""
	if d.PatchDiff != "" {
		doubt = r.doubtPatch(d.PatchDiff)
	} else if d.ShellFix != "" {
		doubt = r.doubtCommand(ctx, d.ShellFix, dir)
	}
	switch {
	case len(r.evidence) == 0:
		return pipeline.InsufficientEvidence, doubt
	case d.HasFix() && doubt == "":
		return pipeline.Supported, ""
	}
	return pipeline.Observed, doubt
}

func (r *record) doubtPatch(patch string) string {
	files, _ := diff.Parse(patch) // patchOf has read it
	for _, file := range files {
		name := r.project.Name(cmp.Or(file.From, file.To))
		// A new file has nothing to read, but must follow from something that was.
		isNew := file.From == "" && filepath.IsLocal(name) && !r.project.Tree.Exists(name) && len(r.read) > 0
		if !r.wasRead(name) && !isNew {
			return fmt.Sprintf("its patch changes %.200s, which it never read", name)
		}
	}
	return ""
}

// commandWords are the words of a fix command that say what to do, and not what to do it to.
var commandWords = strings.Fields(`pip pip3 uv poetry npm install i ci add sync update rebuild dedupe lock get mod tidy download vendor
	generate fetch fmt format fix check clippy run exec ruff black isort prettier eslint +x u+x a+x 755 . ./...`)

// doubtCommand wants everything that the command acts on to be a file, a dependency or a name in the source that was read.
func (r *record) doubtCommand(ctx context.Context, command, dir string) string {
	manifests := r.project.Manifests(ctx, dir)
	for _, manifest := range manifests {
		r.observe(manifest.Manifests[0], fmt.Sprintf("declares %d dependencies", len(manifest.Requirements)))
	}
	for _, word := range strings.Fields(command)[1:] {
		word = strings.Trim(word, `"'`)
		if word == "" || word[0] == '-' || slices.Contains(commandWords, word) {
			continue
		}
		name := word
		if version := strings.IndexAny(word[1:], "=<>~[@"); version >= 0 {
			name = word[:version+1]
		}
		switch {
		case r.project.Tree.Exists(path.Clean(word)):
			r.observe(word, "exists in the project")
		case slices.ContainsFunc(manifests, func(p *deps.Project) bool { return p.Declares(name) }), r.mentions(name):
		default:
			return fmt.Sprintf("the project's files do not mention %.80q, on which its command acts", name)
		}
	}
	return ""
}

// folderFor is where a command runs: beside the manifest of the package manager that it starts, unless it
// names a file, which the model knows by its path from the root.
func (r *record) folderFor(ctx context.Context, command, dir string) string {
	words := strings.Fields(command)
	if slices.ContainsFunc(words, func(word string) bool { return word != "." && r.project.Tree.Exists(path.Clean(word)) }) {
		return ""
	}
	for _, manifest := range r.project.Manifests(ctx, dir) {
		if manifest.Dir != "." && slices.Contains(words, manifest.Manager) {
			return manifest.Dir
		}
	}
	return ""
}

// mentions reports whether the source that was read has the name, or imports the Python package of that name.
func (r *record) mentions(name string) bool {
	same := func(other string) bool { return deps.Python.Normalize(other) == deps.Python.Normalize(name) }
	for _, excerpt := range r.read {
		for _, word := range strings.FieldsFunc(excerpt.Text, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`(),;:=<>", r) }) {
			module, _, _ := strings.Cut(word, ".")
			if word == name || strings.HasPrefix(word, name+"/") || slices.ContainsFunc(deps.PythonPackages(module), same) {
				return true
			}
		}
	}
	return false
}
