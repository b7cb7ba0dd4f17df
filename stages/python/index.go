package python

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"exitzero/stages/python/syntax"
)

// index finds the project's own modules. It knows each by its stem: its path
// without ".py" or "/__init__.py". Only stemsNamed is used while files are being parsed.
type index struct {
	run     *run
	sources map[string]bool
	folders map[string]bool
	// stemsNamed lists the modules and packages that have a given last part.
	stemsNamed map[string][]string

	located  map[string]*location
	listings map[string][]fs.DirEntry
	parser   syntax.Parser
}

// A location is a module that exists.
type location struct {
	stem string
	// source is "" for a namespace package, and for a module that is compiled or generated.
	source    string
	namespace bool
}

func newIndex(r *run) *index {
	x := &index{
		run: r, sources: map[string]bool{}, folders: map[string]bool{".": true}, stemsNamed: map[string][]string{},
		located: map[string]*location{}, listings: map[string][]fs.DirEntry{},
	}
	for _, name := range r.Files {
		x.add(name)
	}
	for name := range r.files {
		x.add(name)
	}
	return x
}

func (x *index) add(source string) {
	stem, isPython := strings.CutSuffix(source, ".py")
	if !isPython || x.sources[source] {
		return
	}
	x.sources[source] = true
	x.stemsNamed[path.Base(stem)] = append(x.stemsNamed[path.Base(stem)], stem)
	for dir := path.Dir(source); !x.folders[dir]; dir = path.Dir(dir) {
		x.folders[dir] = true
		x.stemsNamed[path.Base(dir)] = append(x.stemsNamed[path.Base(dir)], dir)
	}
}

// ReadFile and ReadDir make the index a deps.Files.
func (x *index) ReadFile(name string) ([]byte, error) {
	content, err := x.run.Read(name)
	if err == nil {
		x.run.Rely(name)
	}
	return content, err
}

func (x *index) ReadDir(dir string) ([]fs.DirEntry, error) { return x.list(dir), nil }

// list gives a folder's entries, sorted by name.
func (x *index) list(dir string) []fs.DirEntry {
	entries, found := x.listings[dir]
	if !found {
		entries, _ = x.run.ReadDir(dir)
		x.listings[dir] = entries
	}
	return entries
}

// startingWith gives the entries of a folder whose names have a prefix.
func (x *index) startingWith(dir, prefix string) []fs.DirEntry {
	entries := x.list(dir)
	from, _ := slices.BinarySearchFunc(entries, prefix, func(entry fs.DirEntry, name string) int {
		return strings.Compare(entry.Name(), name)
	})
	to := from
	for to < len(entries) && strings.HasPrefix(entries[to].Name(), prefix) {
		to++
	}
	return entries[from:to]
}

// hasSource also finds files that no check selected.
func (x *index) hasSource(name string) bool {
	found := x.sources[name]
	if !found {
		entries := x.startingWith(path.Dir(name), path.Base(name))
		found = len(entries) > 0 && entries[0].Name() == path.Base(name)
	}
	if found {
		x.run.Rely(name)
	}
	return found
}

// locate finds the module with a name in a folder, or gives nil.
func (x *index) locate(dir, name string) *location {
	stem := name
	if dir != "." {
		stem = dir + "/" + name
	}
	found, known := x.located[stem]
	if !known {
		found = x.search(dir, name, stem)
		x.located[stem] = found
	}
	return found
}

func (x *index) search(dir, name, stem string) *location {
	isFolder, compiled := x.folders[stem], ""
	for _, entry := range x.startingWith(dir, name) {
		isFolder = isFolder || entry.Name() == name && !entry.Type().IsRegular() && x.hasContent(stem)
		if strings.HasPrefix(entry.Name(), name+".") && isCompiledModule(entry.Name()) {
			compiled = path.Join(dir, entry.Name())
		}
	}
	switch {
	case isFolder && x.hasSource(stem+"/__init__.py"):
		return &location{stem: stem, source: stem + "/__init__.py"}
	case x.hasSource(stem + ".py"):
		return &location{stem: stem, source: stem + ".py"}
	case compiled != "":
		x.run.Rely(compiled)
		return &location{stem: stem}
	case isFolder:
		x.run.Rely(stem)
		return &location{stem: stem, namespace: true}
	}
	return nil
}

// hasContent tells a package from the bytecode that a deleted one leaves behind.
func (x *index) hasContent(dir string) bool {
	return slices.ContainsFunc(x.list(dir), func(entry fs.DirEntry) bool { return entry.Name() != "__pycache__" })
}

// isCompiledModule reports an extension module, or a file that one is built from or described by.
func isCompiledModule(name string) bool {
	return slices.Contains([]string{".so", ".pyd", ".pyx", ".pyi", ".c", ".cc", ".cpp"}, path.Ext(name))
}

// packageAt gives the package that a folder is, for relative imports.
func (x *index) packageAt(dir string) *location {
	if source := path.Join(dir, "__init__.py"); x.hasSource(source) {
		return &location{stem: dir, source: source}
	}
	return &location{stem: dir, namespace: true}
}

// module gives the summary of a location's source, or nil if it has none that parses.
func (x *index) module(at *location) *module {
	if at.source == "" {
		return nil
	}
	f := x.run.files[at.source]
	if f == nil {
		f = &file{path: at.source}
		x.run.files[f.path] = f
		x.run.analyse(&x.parser, f)
	}
	return f.module
}
