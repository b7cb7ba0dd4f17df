package python

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// importCheck is one Imports check under way.
type importCheck struct {
	*run
	Check
	ctx context.Context
	// err is the interpreter's failure to say what is installed.
	err error

	outside *outside
	// searchPaths and extended remember, by folder, the answers of searchPath and extendsPath.
	searchPaths map[string][]string
	extended    map[string]bool
	// assigned holds the attribute names that any file sets on a local module.
	assigned map[string]bool
}

// A problem is why an import would fail.
type problem struct {
	kind            guard
	message, raises string
}

func noModule(kind guard, name, message string) []problem {
	return []problem{{kind, message, fmt.Sprintf("ModuleNotFoundError: No module named '%s'", name)}}
}

func (c *importCheck) file(f *file) (findings []Finding) {
	if c.outside == nil {
		c.start()
	}
	statements := f.module.imports
	problems := make([][]problem, len(statements))
	optional := map[string]bool{}
	for i, statement := range statements {
		problems[i] = c.statement(f, statement)
		if statement.guard&missingPackage != 0 {
			optional[topLevel(statement.module)] = true
		}
	}
	delete(optional, "") // relative imports
	for i, statement := range statements {
		// A fallback never runs while the imports that it stands in for succeed.
		if tried := problems[statement.fallbackFor.from:statement.fallbackFor.to]; len(tried) > 0 && len(slices.Concat(tried...)) == 0 {
			continue
		}
		expected, top := statement.guard, topLevel(statement.module)
		if statement.elsewhere || statement.conditional && optional[top] || slices.Contains(f.module.skippedWithout, top) {
			expected |= missingPackage
		}
		for _, found := range problems[i] {
			if found.kind&expected == 0 {
				findings = append(findings, Finding{f.path, statement.line, found.message, found.raises})
			}
		}
	}
	for _, use := range f.module.attributes {
		if message := c.attribute(f, use); message != "" {
			findings = append(findings, Finding{f.path, use.line, message, "AttributeError: " + message})
		}
	}
	return findings
}

func (c *importCheck) start() {
	c.outside, c.assigned = newOutside(c.run), map[string]bool{}
	c.searchPaths, c.extended = map[string][]string{}, map[string]bool{}
	c.Roots = slices.Clone(c.Roots)
	if len(c.Roots) == 0 {
		c.Roots = []string{"."}
	}
	for i, root := range c.Roots {
		c.Roots[i] = path.Clean(root)
	}
	for _, name := range c.Paths {
		if m := c.files[name].module; m != nil {
			for _, attribute := range m.assigned {
				c.assigned[attribute] = true
			}
		}
	}
}

func (c *importCheck) allowed(module string) bool {
	return slices.Contains(c.AllowModules, module) || slices.Contains(c.AllowModules, topLevel(module))
}

func (c *importCheck) statement(f *file, statement importStatement) (problems []problem) {
	name := statement.module
	found, owned := c.resolve(f, name)
	if len(found) == 0 {
		switch {
		case c.allowed(name):
		case c.leavesPackages(f, name):
			return []problem{{missingModule, fmt.Sprintf("the relative import '%s' reaches above the top-level package", name),
				"ImportError: attempted relative import with no known parent package"}}
		case owned:
			return noModule(missingModule, name, fmt.Sprintf("the project has no module '%s'", name))
		case !c.isAvailable(f, statement):
			return noModule(missingPackage, name, c.outside.explain(name))
		}
		return nil
	}
	shown := name
	if strings.Trim(name, ".") == "" && found[0].stem != "." {
		shown = path.Base(found[0].stem)
	}
	for _, imported := range statement.names {
		if !c.offers(found, imported, f) && !c.allowed(joinModule(name, imported)) && (owned || !c.isAvailable(f, statement)) {
			problems = append(problems, problem{missingName, fmt.Sprintf("module '%s' has no name '%s'", shown, imported),
				fmt.Sprintf("ImportError: cannot import name '%s' from '%s'", imported, shown)})
		}
	}
	return problems
}

// isAvailable reports whether an import can come from outside the project.
func (c *importCheck) isAvailable(f *file, statement importStatement) bool {
	available, err := c.outside.provides(c.ctx, f.path, statement)
	if c.err == nil {
		c.err = err
	}
	return available || statement.local && c.extendsPath(f) && c.quotes(f, topLevel(statement.module))
}

// quotes reports whether a file names a module in a string, as a test does that writes one and then imports it.
func (c *importCheck) quotes(f *file, name string) bool {
	source, _ := c.Read(f.path) // too rare a question to keep every source for
	return slices.ContainsFunc([]string{`"%s"`, `'%s'`, `"%s.py"`, `'%s.py'`}, func(form string) bool {
		return bytes.Contains(source, fmt.Appendf(nil, form, name))
	})
}

// offers reports whether any of the modules has a submodule or a global of that name.
func (c *importCheck) offers(modules []*location, name string, importer *file) bool {
	return slices.ContainsFunc(modules, func(at *location) bool {
		if at.source == importer.path && importer.module.names[name] == 1 {
			return false // the only binding is the import that is being checked
		}
		return c.defines(at, name, nil)
	}) || len(c.submodules(modules, name)) > 0
}

// implicitNames are the attributes that every module has.
var implicitNames = []string{
	"__name__", "__doc__", "__file__", "__path__", "__package__", "__spec__", "__loader__",
	"__dict__", "__class__", "__cached__", "__builtins__", "__annotations__", "__dir__",
}

// defines reports whether a module may have a global. What cannot be read may have any.
func (c *importCheck) defines(at *location, name string, visited map[string]bool) bool {
	m := c.index.module(at)
	switch {
	case m == nil:
		return !at.namespace || slices.Contains(implicitNames, name)
	case m.names[name] > 0 || m.anyName || slices.Contains(implicitNames, name):
		return true
	case visited == nil:
		visited = map[string]bool{}
	}
	visited[at.source] = true
	for _, statement := range m.imports {
		if !statement.star {
			continue
		}
		sources, _ := c.resolve(c.files[at.source], statement.module)
		if len(sources) == 0 || slices.ContainsFunc(sources, func(source *location) bool {
			return !visited[source.source] && c.exports(source, name, visited)
		}) {
			return true
		}
	}
	return false
}

// exports reports whether "import *" may bring a name from a module.
func (c *importCheck) exports(at *location, name string, visited map[string]bool) bool {
	switch m := c.index.module(at); {
	case m != nil && m.exports != nil:
		return slices.Contains(m.exports, name)
	case m != nil && m.names["__all__"] == 0 && strings.HasPrefix(name, "_"):
		return false
	}
	return c.defines(at, name, visited) || c.index.locate(at.stem, name) != nil
}

// attribute follows a dotted use through submodules, and says what is wrong with the first other part.
func (c *importCheck) attribute(f *file, use attributeUse) string {
	name, parts := use.module, use.path
	if use.fromImport {
		var last string
		name, last = cutLast(name)
		parts = append([]string{last}, parts...)
	}
	modules, owned := c.resolve(f, name)
	for i, part := range parts {
		// A global hides a submodule of the same name, as in "from .main import main".
		if len(modules) == 0 || c.assigned[part] || slices.ContainsFunc(modules, func(at *location) bool { return c.hides(at, part) }) {
			return ""
		}
		if modules = c.submodules(modules, part); len(modules) == 0 {
			reportedWithImport := use.fromImport && i == 0
			if reportedWithImport || !owned && c.isAvailable(f, importStatement{module: use.module}) {
				return ""
			}
			return fmt.Sprintf("module '%s' has no attribute '%s'", name, part)
		}
		name = joinModule(name, part)
	}
	return ""
}

// hides reports whether a module has a global by that name, other than its own submodule imported by "from . import".
func (c *importCheck) hides(at *location, name string) bool {
	if m := c.index.module(at); m != nil && m.names[name] == 1 && slices.ContainsFunc(m.imports, func(statement importStatement) bool {
		return statement.module == "." && slices.Contains(statement.names, name)
	}) {
		return c.index.locate(at.stem, name) == nil
	}
	return c.defines(at, name, nil)
}
