package fixer

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"exitzero/stages/deps"
	"exitzero/stages/python/syntax"
)

// pythonName settles the reported name, and with it the others that Python would report next on that line.
func (j *job) pythonName() *Fix {
	f, name, line := parsePython(j.place()), j.capture("name"), j.Failure.LineNumber
	if f == nil {
		return nil
	}
	fix := j.settleName(f, name, j.capture("hint"), line)
	for _, other := range f.unbound() {
		if fix != nil && other != name && len(f.usesOn(line, other)) > 0 {
			added := fix.after.lineCount() - f.lineCount() // imports go above the line
			fix = fix.and(j.settleName(parsePython(fix.after), other, "", line+added))
		}
	}
	return fix
}

// settleName imports a name that the standard library has, or corrects its spelling.
func (j *job) settleName(f *pythonFile, name, hint string, line int) *Fix {
	if f == nil {
		return nil
	}
	// A keyword argument of the same spelling belongs to the function that is called.
	uses := slices.DeleteFunc(f.bare(f.usesOn(line, name)), func(offset int) bool {
		return re(`^\s*=[^=]`).MatchString(f.code()[offset+len(name) : f.start(line+1)])
	})
	visible := f.visible(name, line)
	if len(uses) == 0 || slices.Contains(visible, name) {
		return nil
	}
	// Python before 3.12 does not say that self has the name.
	if scopes := f.scopesOf(name, line); len(scopes) > 2 && scopes[len(scopes)-2].Kind == syntax.Class && slices.Contains(visible, "self") {
		if own, _ := f.attributes(f.tree.Text(scopes[len(scopes)-2])); slices.Contains(own, name) && f.importOf(name, false) == nil {
			hint = "self." + name
		}
	}
	right := correct(name, hint, visible)
	if f.importOf(name, right.name != "" && !right.doubtful) != nil {
		return j.pythonImports(f, name)
	}
	// Where the name is bound in another scope, it may be a forgotten parameter. A built-in function
	// that is not called is more likely a chance resemblance: item and iter.
	elsewhere := f.bindsAnywhere(name) && !strings.HasPrefix(right.name, "self.")
	idleBuiltin := re(`^[a-z]`).MatchString(right.name) && slices.Contains(pythonModules()["builtins"], right.name) &&
		!f.bindsAnywhere(right.name) && !f.isCalled(name) && compareNames(name, right.name) < sameLetters && !isSwap(name, right.name)
	return f.respell(uses, name, right).doubtedIf(elsewhere || idleBuiltin)
}

// isCalled reports whether the file calls a name, decorates with it or takes an attribute of it.
func (f *file) isCalled(name string) bool {
	return slices.ContainsFunc(f.bare(f.uses(name)), func(offset int) bool {
		return strings.HasSuffix(f.text[:offset], "@") || re(`^[(.]`).MatchString(f.text[offset+len(name):])
	})
}

// pythonMember corrects an attribute, or a name in a from-import.
func (j *job) pythonMember() *Fix {
	f, name, line := parsePython(j.place()), j.capture("name"), j.Failure.LineNumber
	if f == nil {
		return nil
	}
	module, hint := j.capture("module"), j.capture("hint")
	if module == "" && j.capture("class") != "" {
		// Python reports self.__name as _Class__name.
		unmangle := func(name string) string { return cmp.Or(group(`^_[A-Za-z]\w*?(__\w+)$`, name), name) }
		if len(f.usesOn(line, name)) == 0 {
			name, hint = unmangle(name), unmangle(hint)
		}
		class := lastName(j.capture("class"))
		if above := groups(`(?m)^\s*class\s+(\w+)`, f.code()[:f.start(line)]); class == "super" && len(above) > 0 {
			class = above[len(above)-1]
		}
		return j.respellMember(f, name, correct(name, hint, j.classAttributes(class)))
	}
	if from := group(`^\s*from\s+([\w.]+)\s+import\b`, f.codeLine(line)); from != "" {
		if module == "" { // Python 3.6 does not name it
			module = strings.TrimLeft(from, ".")
		}
		right := correct(name, hint, j.moduleAttributes(module))
		if len(f.uses(right.name)) > 0 && slices.Contains(f.bound(f.tree.Root), right.name) {
			return nil // the file has that name already, so this one is meant to be another
		}
		return f.respell(f.bare(f.uses(name)), name, right)
	}
	if _, standard := pythonModules()[module+"."+name]; standard && !strings.Contains(f.code(), "import "+module+"."+name) {
		return f.addImports([]string{"import " + module + "." + name}, line)
	}
	return j.respellMember(f, name, correct(name, hint, j.moduleAttributes(module)))
}

// respellMember corrects an attribute on the failing line, or in the rest of a statement that starts there.
func (j *job) respellMember(f *pythonFile, name string, right correction) *Fix {
	line := j.Failure.LineNumber
	for len(f.usesOn(line, name)) == 0 && line < f.statementEnd(j.Failure.LineNumber) {
		line++
	}
	uses := f.members(f.usesOn(line, name))
	if len(uses) == 0 || len(f.alike(uses, uses[0])) != len(uses) {
		return nil
	}
	return f.respell(uses, name, right)
}

// statementEnd gives the last line of the logical line that starts on a line.
func (f *file) statementEnd(line int) int {
	for depth := 0; ; line++ {
		code := f.codeLine(line)
		depth += bracketBalance(code)
		if depth <= 0 && !strings.HasSuffix(code, `\`) || line >= f.lineCount() {
			return line
		}
	}
}

func bracketBalance(code string) int {
	count := strings.Count
	return count(code, "(") + count(code, "[") + count(code, "{") - count(code, ")") - count(code, "]") - count(code, "}")
}

// pythonKeyword corrects the name of a keyword argument, and not a variable of the same spelling.
func (j *job) pythonKeyword() *Fix {
	f, name := j.place(), j.capture("name")
	if f == nil {
		return nil
	}
	line := j.Failure.LineNumber
	uses := slices.DeleteFunc(wordOffsets(f.code(), name, f.start(line), f.end(f.statementEnd(line))), func(offset int) bool {
		return !re(`^\s*=[^=]`).MatchString(f.code()[offset+len(name):]) || !re(`[(,]\s*$`).MatchString(f.code()[f.start(line):offset])
	})
	if len(uses) != 1 {
		return nil
	}
	return f.respell(uses, name, correct(name, j.capture("hint"), j.parameters(j.capture("function"))))
}

// pythonColon ends a block's heading with a colon, and so each further one at which the parser then stops.
func (j *job) pythonColon() *Fix {
	const maxColons = 20 // each costs a parse
	f, line := j.place(), j.Failure.LineNumber
	if f == nil || !re(`expected ':'|invalid syntax`).MatchString(j.Failure.Cause) || parsePython(f) != nil {
		return nil
	}
	var edits []edit
	var lines []string
	for len(edits) < maxColons && f.lacksColon(line) {
		last := f.statementEnd(line)
		edits, lines = append(edits, insert(f.codeEnd(last), ":")), append(lines, strconv.Itoa(last))
		after := syntax.Parse([]byte(f.apply(edits)))
		if after.Root != nil {
			break
		}
		// The colon is right only if the parser gets past the start of the block, or stops there for another.
		if line = after.Err.Line; line <= last || line == last+1 && !f.lacksColon(line) {
			edits, lines = edits[:len(edits)-1], lines[:len(lines)-1]
			break
		}
	}
	where := "line " + strings.Join(lines, " and line ")
	return f.patch(edits, "Add a colon at the end of %s.", where).
		because(f.path, "a block opens without a colon on %s, and parses with one", where)
}

// lacksColon reports whether a line starts, or with a bracket ends, a block's heading that has no colon.
func (f *file) lacksColon(line int) bool {
	if !f.has(line) {
		return false
	}
	last := f.codeLine(f.statementEnd(line))
	return !strings.HasSuffix(last, ":") && (bracketBalance(f.codeLine(line)) < 0 ||
		re(`^\s*(?:async|def|class|if|elif|else|for|while|try|except|finally|with|match|case)\b`).MatchString(f.codeLine(line)))
}

// pythonPackage corrects the spelling of an imported module, or installs the package that provides it.
func (j *job) pythonPackage() *Fix {
	module, project := j.capture("module"), deps.Find(j.Tree, j.homeDir(), deps.Python)
	if name := j.capture("package"); name != "" {
		module = name
	}
	top, _, nested := strings.Cut(module, ".")
	f := j.place()
	requirement, declared := project.Provider(module)
	_, standard := pythonModules()[top]
	switch {
	case top == "":
		return nil
	case declared && project.Ecosystem.Normalize(top) != project.Ecosystem.Normalize(project.Name) && !j.hasDistribution(project, requirement.Name):
		return j.installDeclared(project, requirement)
	}
	if fix := j.respellModule(f, module); fix != nil {
		return fix
	}
	if declared || standard || top == "tkinter" || top[0] == '_' || j.isLocalName(top, j.homeDir()) {
		return nil
	}
	name := deps.PythonPackages(module)[0]
	if project == nil {
		project = &deps.Project{Ecosystem: deps.Python, Dir: j.workDir(), Manager: "pip"}
	}
	if nested && name == top || resemblesDeclared(project, name) || top == project.Name {
		return nil // with its parent found, a submodule is missing from the installed version
	}
	return j.addUndeclared(project, name, f)
}

// hasDistribution reports whether the project's environment holds a package already.
func (j *job) hasDistribution(project *deps.Project, name string) bool {
	if project.Environment == "" {
		return false
	}
	lib := path.Join(project.Environment, "lib")
	for _, version := range append(j.list(lib), ".") {
		for _, entry := range j.list(path.Join(lib, version, "site-packages")) {
			if installed := group(`^([^-]+)-.*\.dist-info$`, entry); deps.Python.Normalize(installed) == deps.Python.Normalize(name) {
				return true
			}
		}
	}
	return false
}

// respellModule corrects the part of an import that names no module of the project or the standard library.
func (j *job) respellModule(f *file, module string) *Fix {
	name, line := lastName(module), j.Failure.LineNumber
	if f == nil {
		return nil
	}
	parent := strings.TrimSuffix(strings.TrimSuffix(module, name), ".")
	var local []string
	for _, root := range distinct(j.importRoots()) {
		local = append(local, j.modulesIn(path.Join(root, strings.ReplaceAll(parent, ".", "/")))...)
	}
	// Real packages are often one letter from a folder or a standard module (requests, attrs, tomli),
	// so at the top level only letter case or swapped letters count as a slip.
	if parent == "" {
		local = slices.DeleteFunc(slices.AppendSeq(local, maps.Keys(pythonModules())), func(other string) bool {
			return !strings.EqualFold(other, name) && !isSwap(other, name)
		})
	}
	uses := f.usesOn(line, name)
	if !f.isImport(line) || len(uses) == 0 {
		return nil
	}
	if uses = uses[:1]; re(`^\s*import\s`).MatchString(f.codeLine(line)) {
		uses = f.alike(f.uses(name), uses[0])
	}
	return f.respell(uses, name, correct(name, "", local))
}
