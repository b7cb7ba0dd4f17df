package fixer

import (
	"path"
	"slices"
	"strings"
)

// nodeName corrects an undefined name, unless it is that of a built-in module which was never imported.
// V8's column is often the statement's, so it is not used.
func (j *job) nodeName() *Fix {
	const modules = "assert crypto events fs http https net os path readline stream test url util zlib"
	f, name := j.place(), j.capture("name")
	if f == nil || slices.Contains(strings.Fields(modules), name) {
		return nil
	}
	return f.respell(f.reported(j.Failure.LineNumber, 0, name), name, correct(name, "", f.identifiers(name)))
}

// nodeMember corrects a method that is "not a function".
func (j *job) nodeMember() *Fix {
	f, called := j.place(), j.capture("name")
	name := group(`\.([\w$]+)\)?$`, called)
	if f == nil || name == "" {
		return nil
	}
	names := nodeMembers()[strings.TrimSuffix(called, "."+name)]
	if names == nil {
		names = slices.Concat(nodeMembers()["."], f.identifiers(name))
		for _, span := range f.imports() {
			if module := j.nodeModule(f, f.text[span[0]:span[1]]); module != nil {
				names = append(names, module.identifiers("")...)
			}
		}
	}
	return f.respell(f.members(f.reported(j.Failure.LineNumber, 0, name)), name, correct(name, "", names))
}

// nodeExport corrects a name that a module of the project does not export, wherever the importer uses it.
func (j *job) nodeExport() *Fix {
	f, name := j.place(), j.capture("name")
	if f == nil {
		return nil
	}
	module := j.nodeModule(f, j.capture("module"))
	if module == nil {
		return nil
	}
	exports := groups(`\bexport\s+(?:(?:async|function|class|const|let|var)[\s*]+)+([\w$]+)|\bexport\s*\{([^}]*)\}`, module.code())
	right := correct(name, "", groups(`([\w$]+)\s*(?:,|$)`, strings.Join(exports, ",")))
	if len(f.bare(f.uses(right.name))) > 0 {
		return nil // the file has that name already, so this one is meant to be another
	}
	return f.respell(f.bare(f.uses(name)), name, right)
}

// nodeModule reads the file of a relative import, or returns nil.
func (j *job) nodeModule(importer *file, specifier string) *file {
	if dir := path.Dir(importer.path); strings.HasPrefix(specifier, ".") {
		return j.read(path.Join(dir, j.rightSpecifier(dir, specifier, true)))
	}
	return nil
}
