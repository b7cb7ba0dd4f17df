package fixer

import (
	"path"
	"slices"
	"strings"

	"exitzero/stages/python/syntax"
)

// pythonFile is a parsed module.
type pythonFile struct {
	*file
	tree *syntax.Tree
}

func parsePython(f *file) *pythonFile {
	if f == nil {
		return nil
	}
	tree := syntax.Parse([]byte(f.text))
	if tree.Root == nil {
		return nil
	}
	return &pythonFile{f, tree}
}

// bound lists the names that a scope binds, without those of the functions and classes inside it.
func (f *pythonFile) bound(scope *syntax.Node) []string {
	var names []string
	scope.Walk(func(n *syntax.Node) bool {
		defines := n != scope && (n.Kind == syntax.Function || n.Kind == syntax.Class)
		if defines || n.Kind == syntax.Parameter || n.Kind == syntax.Name && n.Has(syntax.Store) {
			names = append(names, f.tree.Text(n))
		}
		return !defines && n.Kind != syntax.AugAssign // which reads its target first
	})
	return names
}

// scopesOf gives the module, then the classes and functions around a use of a name on a line.
func (f *pythonFile) scopesOf(name string, line int) []*syntax.Node {
	scopes := []*syntax.Node{f.tree.Root}
	isUse := func(n *syntax.Node) bool {
		return n.Kind == syntax.Name && f.tree.Line(n) == line && f.tree.Text(n) == name
	}
	f.tree.Root.Walk(func(n *syntax.Node) bool {
		if n.Kind != syntax.Function && n.Kind != syntax.Class {
			return true
		}
		inside := n.Last().Contains(isUse)
		if inside {
			scopes = append(scopes, n)
		}
		return inside
	})
	return scopes
}

// visible lists the names in scope at a use. A class's names are hidden from its methods.
func (f *pythonFile) visible(name string, line int) []string {
	names := slices.Clone(pythonModules()["builtins"])
	scopes := f.scopesOf(name, line)
	for i, scope := range scopes {
		if scope.Kind != syntax.Class || i == len(scopes)-1 {
			names = append(names, f.bound(scope)...)
		}
	}
	return names
}

// bindsAnywhere reports whether some scope of the file binds a name.
func (f *pythonFile) bindsAnywhere(name string) bool {
	found := false
	f.tree.Root.Walk(func(n *syntax.Node) bool {
		found = found || (n.Kind == syntax.Parameter || n.Kind == syntax.Name && n.Has(syntax.Store)) && f.tree.Text(n) == name
		return n.Kind != syntax.AugAssign
	})
	return found
}

// bindings lists the names that any scope of the file binds.
func (f *pythonFile) bindings() []string {
	names := f.bound(f.tree.Root)
	f.tree.Root.Walk(func(n *syntax.Node) bool {
		if n.Kind == syntax.Function || n.Kind == syntax.Class {
			names = append(names, f.bound(n)...)
		}
		return true
	})
	return names
}

// unbound lists the names that the file reads and nothing in it binds. After `import *`, any may be bound.
func (f *pythonFile) unbound() []string {
	if strings.Contains(f.code(), "import *") {
		return nil
	}
	var read []string
	f.tree.Root.Walk(func(n *syntax.Node) bool {
		if n.Kind == syntax.Name {
			read = append(read, f.tree.Text(n))
		}
		return true
	})
	known := distinct(slices.Concat(f.bindings(), pythonModules()["builtins"]))
	return slices.DeleteFunc(distinct(read), func(name string) bool {
		_, found := slices.BinarySearch(known, name)
		return found
	})
}

// parameters lists those of the project's functions of a name. For Class.__init__, they include a dataclass's fields.
func (j *job) parameters(function string) []string {
	var names []string
	name := lastName(function)
	class := lastName(strings.TrimSuffix(strings.TrimSuffix(function, name), "."))
	keyword := "def " + name
	if re(`^\w+$`).MatchString(class) {
		keyword = "class " + class
	}
	for _, found := range j.search(hasExtension(".py"), keyword) {
		if f := parsePython(found); f != nil {
			names = append(names, f.parameters(class, name)...)
		}
	}
	return names
}

func (f *pythonFile) parameters(class, function string) []string {
	var names []string
	f.tree.Root.Walk(func(n *syntax.Node) bool {
		switch {
		case n.Kind == syntax.Class && class != "" && f.tree.Text(n) != class:
			return false
		case n.Kind == syntax.Class && function == "__init__" && !slices.Contains(f.bound(n), function):
			names = append(names, f.bound(n)...)
		case n.Kind == syntax.Function && f.tree.Text(n) == function:
			names = append(names, f.bound(n.Child(2))...)
		}
		return true
	})
	return names
}

// attributes lists what a class defines or sets on self, and its bases.
func (f *pythonFile) attributes(class string) (names, bases []string) {
	f.tree.Root.Walk(func(n *syntax.Node) bool {
		if n.Kind != syntax.Class || f.tree.Text(n) != class {
			return true
		}
		names = append(names, f.bound(n)...)
		for base := range n.Child(2).Children() {
			if base.Kind == syntax.Subscript {
				base = base.First
			}
			bases = append(bases, lastName(f.tree.Path(base)))
		}
		n.Walk(func(n *syntax.Node) bool {
			if n.Kind == syntax.Attribute && n.Has(syntax.Store) && slices.Contains([]string{"self", "cls"}, f.tree.Path(n.First)) {
				names = append(names, f.tree.Text(n))
			}
			return n.Kind != syntax.AugAssign
		})
		return false
	})
	return names, bases
}

func lastName(dotted string) string { return dotted[strings.LastIndex(dotted, ".")+1:] }

// classAttributes lists the attributes of a class of the project or the standard library, with those it inherits.
func (j *job) classAttributes(class string) []string {
	var names []string
	files := j.search(hasExtension(".py"), "class ")
	for classes, i := []string{class}, 0; i < len(classes); i++ {
		names = append(names, pythonTypes()[classes[i]]...)
		for _, f := range files {
			if !strings.Contains(f.text, "class "+classes[i]) {
				continue
			}
			if parsed := parsePython(f); parsed != nil {
				own, bases := parsed.attributes(classes[i])
				names = append(names, own...)
				classes = append(classes, slices.DeleteFunc(bases, func(base string) bool { return base == "" || slices.Contains(classes, base) })...)
			}
		}
	}
	return names
}

// importRoots lists the folders from which the failing file's imports are likely to start.
func (j *job) importRoots() []string {
	var roots []string
	for dir := j.homeDir(); ; dir = path.Dir(dir) {
		if roots = append(roots, dir, path.Join(dir, "src")); dir == "." {
			return append(roots, j.workDir())
		}
	}
}

// moduleAttributes lists the names of a module of the project or the standard library.
func (j *job) moduleAttributes(module string) []string {
	for _, root := range j.importRoots() {
		base := path.Join(root, strings.ReplaceAll(module, ".", "/"))
		if f := parsePython(j.read(base + ".py")); f != nil {
			return f.bound(f.tree.Root)
		}
		if f := parsePython(j.read(base + "/__init__.py")); f != nil {
			return append(f.bound(f.tree.Root), j.modulesIn(base)...)
		}
	}
	if module == "posixpath" || module == "ntpath" {
		module = "os.path"
	}
	return pythonModules()[module]
}

// modulesIn lists the modules and packages of a folder.
func (j *job) modulesIn(dir string) []string {
	var modules []string
	entries, _ := j.Tree.ReadDir(dir)
	for _, entry := range entries {
		if name, isModule := strings.CutSuffix(entry.Name(), ".py"); (isModule || entry.IsDir()) && re(`^\w+$`).MatchString(name) {
			modules = append(modules, name)
		}
	}
	return modules
}
