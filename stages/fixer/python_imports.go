package fixer

import (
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

// pythonImport imports modules, or else name from home, unless the project has a name of its own like it.
func (j *job) pythonImport(f *pythonFile, name, home string, modules []string) *Fix {
	if name != "" && j.projectClaims(f, name, home) {
		return nil
	}
	var statements []string
	for _, module := range modules {
		statements = append(statements, "import "+module)
	}
	if home != "" {
		statements = []string{"from " + home + " import " + name}
	}
	return f.patch([]edit{f.importEdit(statements, j.Failure.LineNumber)}, "Add `%s`.", strings.Join(statements, "; ")).
		because(f.path, "line %d uses a name of the standard library that the file does not import", j.Failure.LineNumber)
}

// projectClaims reports whether the project defines the name, or imports it from outside the standard library.
func (j *job) projectClaims(f *pythonFile, name, home string) bool {
	for _, other := range j.search(hasExtension(".py"), name) {
		for line := range strings.Lines(other.text) {
			if other.path == f.path || !strings.Contains(line, name) || !re(`^(?:class|def|from|import)\s`).MatchString(line) {
				continue
			}
			source := group(`^(?:from|import)\s+(\w*)`, line)
			_, standard := pythonModules()[source]
			_, imported, _ := strings.Cut(line, "import ")
			binds := slices.Contains(groups(`(\w+)\s*(?:,|\)|#|$)`, imported), name)
			if home != "" && group(`^(?:class|def)\s+(\w+)`, line) == name || binds && !standard && source != "typing_extensions" && source != name {
				return true
			}
		}
	}
	return false
}

// importEdit puts statements among the imports that open the file, in isort's order.
func (f *pythonFile) importEdit(statements []string, use int) edit {
	text := strings.Join(statements, "\n")
	var standard, others []int
	first, preamble := use, 0 // the first line of ordinary code; the last of the docstring and __future__
	for statement := range f.tree.Root.Children() {
		line := f.tree.Line(statement)
		code := f.codeLine(line)
		_, isStandard := pythonModules()[group(`^(?:from|import)\s+(\w+)`, code)]
		if statement == f.tree.Root.First && statement.Kind == syntax.Expression && statement.First.Kind == syntax.String ||
			strings.HasPrefix(code, "from __future__ ") {
			preamble = f.lastLineOf(statement)
		} else if statement.Kind != syntax.Import && statement.Kind != syntax.ImportFrom {
			first = line
			break
		} else if isStandard {
			standard = append(standard, line)
		} else {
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
