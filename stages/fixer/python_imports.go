package fixer

import (
	"path"
	"slices"
	"strings"

	"exitzero/stages/python/syntax"
)

// standardModules lists the standard modules to import so that every use of a name, as in
// urllib.parse.quote, finds its attribute. It lists none if one use does not fit.
func (f *pythonFile) standardModules(name string) []string {
	if _, standard := pythonModules()[name]; !standard {
		return nil
	}
	var modules []string
	local := f.bindsAnywhere(name) // some function has a variable of this name, whose uses say nothing
	for _, offset := range f.bare(f.uses(name)) {
		parts := strings.Split(group(`^([\w.]+)`, f.code()[offset:f.end(f.lineAt(offset))]), ".")
		size := len(parts)
		for size > 1 && (pythonModules()[strings.Join(parts[:size], ".")] == nil || name == "os") {
			size--
		}
		module := strings.Join(parts[:size], ".")
		switch {
		case size > 1, size < len(parts) && (slices.Contains(pythonModules()[module], parts[size]) || strings.HasPrefix(parts[size], "_")):
			modules = append(modules, module)
		case !local && !f.isImport(f.lineAt(offset)) && (len(parts) > 1 || f.code()[min(offset+len(name), len(f.text)-1)] == '('):
			return nil
		}
	}
	return distinct(modules)
}

// importOf gives the statements that would bring a name in from the standard library, or nil.
// hasNeighbour says that a name in scope is close to it.
func (f *pythonFile) importOf(name string, hasNeighbour bool) []string {
	var statements []string
	for _, module := range f.standardModules(name) {
		statements = append(statements, "import "+module)
	}
	home := only(pythonFromNames().holding(name))
	// A lower-case word such as "date" or "chain" may as well be a variable that is misspelt or out of scope.
	mayBeVariable := name == strings.ToLower(name) && (hasNeighbour || f.bindsAnywhere(name) || !f.isCalled(name) && name != "pi" && !strings.Contains(name, "_"))
	if len(statements) > 0 || home == "" || mayBeVariable {
		return statements
	}
	return []string{"from " + home + " import " + name}
}

// pythonImports imports a name, and with it the others of the standard library that the file uses and
// never binds, as they would all go on the same few lines.
func (j *job) pythonImports(f *pythonFile, name string) *Fix {
	var statements []string
	known := slices.Concat(f.bindings(), pythonModules()["builtins"])
	for _, other := range distinct(append(f.unbound(), name)) {
		needed := f.importOf(other, false)
		if needed != nil && other != name {
			needed = f.importOf(other, correct(other, "", known).name != "")
		}
		switch {
		case needed != nil && !j.projectClaims(f, other, strings.HasPrefix(needed[0], "from ")):
			statements = append(statements, needed...)
		case other == name:
			return nil
		}
	}
	return f.addImports(statements, j.Failure.LineNumber)
}

// addImports adds statements one at a time, so that each finds its place among the others.
func (f *pythonFile) addImports(statements []string, use int) *Fix {
	edited := f
	for _, statement := range statements {
		if edited = parsePython(newFile(f.path, edited.apply([]edit{edited.importEdit(statement)}))); edited == nil {
			return nil
		}
	}
	return f.rewrite(edited.text, "Add `%s`.", strings.Join(statements, "` and `")).
		because(f.path, "line %d uses a name of the standard library that the file does not import", use)
}

// projectClaims reports whether the project defines the name, or imports it from outside the standard library.
// A module whose attributes all fit is claimed only by the files beside this one.
func (j *job) projectClaims(f *pythonFile, name string, isFromImport bool) bool {
	for _, other := range j.search(hasExtension(".py"), name) {
		if other.path == f.path || !isFromImport && path.Dir(other.path) != path.Dir(f.path) {
			continue
		}
		for line := range strings.Lines(other.text) {
			if !strings.Contains(line, name) || !re(`^(?:class|def|from|import)\s`).MatchString(line) {
				continue
			}
			source := group(`^(?:from|import)\s+(\w*)`, line)
			_, standard := pythonModules()[source]
			_, imported, _ := strings.Cut(line, "import ")
			binds := slices.Contains(groups(`(\w+)\s*(?:,|\)|#|$)`, imported), name)
			if isFromImport && group(`^(?:class|def)\s+(\w+)`, line) == name || binds && !standard && source != "typing_extensions" && source != name {
				return true
			}
		}
	}
	return false
}

// importEdit puts a statement among the imports that open the file, in isort's order.
func (f *pythonFile) importEdit(text string) edit {
	var standard, others []int
	first, preamble := 1, 0 // the first line of ordinary code; the last of the docstring and __future__
	for statement := range f.tree.Root.Children() {
		line := f.tree.Line(statement)
		code := f.codeLine(line)
		_, isStandard := pythonModules()[group(`^(?:from|import)\s+(\w+)`, code)]
		isDocstring := statement == f.tree.Root.First && statement.Kind == syntax.Expression && statement.First.Kind == syntax.String
		if !isDocstring && statement.Kind != syntax.Import && statement.Kind != syntax.ImportFrom {
			first = line
			break
		}
		switch {
		case isDocstring || strings.HasPrefix(code, "from __future__ "):
			preamble = f.lastLineOf(statement)
		case isStandard:
			standard = append(standard, line)
		default:
			others = append(others, line)
		}
	}
	switch {
	case len(standard) > 0:
		return f.amongImports(standard, text)
	case preamble > 0:
		return f.insertLines(preamble+1, "\n"+text+strings.Repeat("\n", min(1, len(f.line(preamble+1)))))
	case len(others) > 0:
		first = others[0]
	}
	return f.aboveCode(first, text)
}

// lastLineOf finds where a top-level statement ends.
func (f *pythonFile) lastLineOf(statement *syntax.Node) int {
	if statement.Next == nil {
		return f.lineCount()
	}
	return max(f.tree.Line(statement), f.previousCodeLine(f.firstDecorator(f.tree.Line(statement.Next))))
}

// firstDecorator steps from a top-level definition up to its first decorator.
func (f *file) firstDecorator(line int) int {
	for n := f.previousCodeLine(line); n > 0 && re(`^[@\s)]`).MatchString(f.codeLine(n)); n = f.previousCodeLine(n) {
		if f.codeLine(n)[0] == '@' {
			line = n
		}
	}
	return line
}

// aboveCode puts text above a file's first statement and the comment on it, and below any header.
func (f *file) aboveCode(line int, text string) edit {
	gap := "\n"
	if re(`^(?:@|class |def |async )`).MatchString(f.codeLine(line)) {
		gap = "\n\n"
	}
	line = f.firstDecorator(line)
	top := line
	for top > 1 && strings.HasPrefix(f.line(top-1), "#") {
		top--
	}
	if top > 1 { // comments that start the file are its #! line, encoding or licence
		line = top
	}
	return f.insertLines(line, text+gap)
}

// amongImports extends a one-line import from the same module, or else adds a line.
func (f *pythonFile) amongImports(lines []int, text string) edit {
	order := func(statement string) string {
		return strings.ToLower(strings.Replace(statement, "from ", "~", 1))
	}
	source, name, isFrom := strings.Cut(text, " import ")
	for _, line := range lines {
		if list, same := strings.CutPrefix(f.codeLine(line), source+" import "); isFrom && same && re(`^\w+(?:, \w+)*$`).MatchString(list) {
			names := strings.Split(list, ", ")
			at, _ := slices.BinarySearch(names, name)
			return edit{f.codeEnd(line) - len(list), f.codeEnd(line), strings.Join(slices.Insert(names, at, name), ", ")}
		}
	}
	for _, line := range lines {
		if order(f.codeLine(line)) > order(text) {
			return f.insertLines(line, text)
		}
	}
	return f.insertLines(f.statementEnd(lines[len(lines)-1])+1, text)
}
