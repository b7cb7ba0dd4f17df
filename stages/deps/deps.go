// Package deps reads a project's manifests: what it declares, its package manager and its own environment.
package deps

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Ecosystem is a family of manifests. The values are the language names of a diagnosis.
type Ecosystem string

// The ecosystems.
const (
	Python Ecosystem = "python"
	Node   Ecosystem = "node"
	Go     Ecosystem = "go"
	Rust   Ecosystem = "rust"
	Java   Ecosystem = "java"
)

// Ecosystems lists every Ecosystem.
var Ecosystems = []Ecosystem{Python, Node, Go, Rust, Java}

// Files reads a project. Paths are relative to its root, with forward slashes.
type Files interface {
	ReadFile(path string) ([]byte, error)
	ReadDir(dir string) ([]fs.DirEntry, error)
}

// Requirement is one declared dependency.
type Requirement struct {
	Name string
	// Version is the constraint as written, or "" for any version.
	Version  string
	Manifest string
	// Extra or Group names the optional set that holds it.
	Extra, Group string
}

// Project is what the manifests of one folder say.
type Project struct {
	Ecosystem Ecosystem
	Dir       string
	// Name is the project's own package or module name.
	Name      string
	Manifests []string
	// Manager is pip, uv, poetry, pipenv, npm, pnpm, yarn, bun, go, cargo, maven or gradle.
	Manager string
	// Lockfile and Environment are "" when the project has none. In a workspace they lie above Dir.
	Lockfile, Environment string
	Requirements          []Requirement
	// Edition is a Rust package's.
	Edition string
}

// Find returns the nearest project at or above dir, or nil. A manifest that cannot be parsed declares nothing.
func Find(files Files, dir string, ecosystem Ecosystem) *Project {
	for _, folder := range Upwards(dir) {
		if project := Read(files, folder, ecosystem); project != nil {
			return project
		}
	}
	return nil
}

// Read returns the project whose manifests are in dir itself, or nil.
func Read(files Files, dir string, ecosystem Ecosystem) *Project {
	r := reader{files: files, Project: &Project{Ecosystem: ecosystem, Dir: path.Clean(dir)}}
	switch ecosystem {
	case Python:
		r.python()
	case Node:
		r.node()
	case Go:
		r.golang()
	case Rust:
		r.rust()
	case Java:
		r.java()
	}
	if len(r.Manifests) == 0 {
		return nil
	}
	return r.Project
}

// Upwards lists dir and each folder above it, ending with the root.
func Upwards(dir string) []string {
	dirs := []string{path.Clean(dir)}
	for last := dirs[0]; path.Dir(last) != last; last = path.Dir(last) {
		dirs = append(dirs, path.Dir(last))
	}
	return dirs
}

// Lookup finds the declaration of a package, by the ecosystem's rules for names. For Go, name may be
// a package inside a required module. A nil Project declares nothing.
func (p *Project) Lookup(name string) (Requirement, bool) {
	if p == nil {
		return Requirement{}, false
	}
	wanted := p.Ecosystem.Normalize(name)
	for _, requirement := range p.Requirements {
		declared := p.Ecosystem.Normalize(requirement.Name)
		if declared == wanted || p.Ecosystem == Go && strings.HasPrefix(wanted, declared+"/") {
			return requirement, true
		}
	}
	return Requirement{}, false
}

// Declares reports whether Lookup finds the package.
func (p *Project) Declares(name string) bool {
	_, found := p.Lookup(name)
	return found
}

// Normalize gives the spelling under which the ecosystem's registry compares package names.
func (e Ecosystem) Normalize(name string) string {
	if e != Python && e != Rust {
		return name
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	return strings.Join(words, "-")
}

// reader fills in a Project.
type reader struct {
	*Project
	files Files
}

// text reads a file as UTF-8. `pip freeze >` in PowerShell writes UTF-16.
func (r reader) text(file string) (string, bool) {
	content, err := r.files.ReadFile(file)
	if err != nil {
		return "", false
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return strings.ReplaceAll(string(content), "\r\n", "\n"), err == nil
}

// manifest reads a file of the project once, and records it.
func (r reader) manifest(name string) (file, text string, ok bool) {
	file = path.Join(r.Dir, name)
	if slices.Contains(r.Manifests, file) {
		return file, "", false
	}
	if text, ok = r.text(file); ok {
		r.Manifests = append(r.Manifests, file)
	}
	return file, text, ok
}

// lock is a lockfile's name and the manager that writes it.
type lock struct{ file, manager string }

// findLock takes the manager from the nearest lockfile.
func (r reader) findLock(locks ...lock) {
	for _, dir := range Upwards(r.Dir) {
		names := list(r.files, dir)
		for _, candidate := range locks {
			if slices.Contains(names, candidate.file) {
				r.Lockfile, r.Manager = path.Join(dir, candidate.file), candidate.manager
				return
			}
		}
	}
}

// list names a folder's entries. A folder that cannot be read has none.
func list(files Files, dir string) []string {
	entries, _ := files.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}
