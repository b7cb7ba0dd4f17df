package fixer

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// javacMessageLines counts the error, the source line, the caret, the symbol and its location.
const javacMessageLines = 5

// javaSemicolon adds the semicolon that javac points at. Maven gives a column, and javac a caret.
func (j *job) javaSemicolon() *Fix {
	f := j.place()
	if f == nil {
		return nil
	}
	column := j.column()
	if lines := j.following(); column == 0 && len(lines) > 2 && strings.TrimSpace(lines[2]) == "^" {
		// Gradle indents the message, so count from the source line that it shows.
		column = len(indentation(f.line(j.Failure.LineNumber))) + len(indentation(lines[2])) - len(indentation(lines[1])) + 1
	}
	if fix := f.semicolon(j.Failure.LineNumber, column); fix != nil {
		return fix
	}
	return f.semicolon(j.Failure.LineNumber, column+1) // older versions point at the last character
}

// javaSymbol imports a missing class, or corrects a misspelt name.
func (j *job) javaSymbol() *Fix {
	f, name, class := j.place(), j.capture("name"), j.capture("class")
	if lines := j.following(); name == "" { // an unindented source line parts the message from its symbol
		message := strings.Join(lines[:min(len(lines), javacMessageLines)], "\n")
		name, class = group(`symbol\s*: +\w+ (\w+)`, message), group(`location: .* ([\w.]+)`, message)
	}
	if f == nil || len(f.usesOn(j.Failure.LineNumber, name)) == 0 || f.isImport(j.Failure.LineNumber) {
		return nil
	}
	if re(`^[A-Z]\w*$`).MatchString(name) && len(f.bare(f.usesOn(j.Failure.LineNumber, name))) > 0 {
		if len(j.javaHomes(f, name)) > 0 {
			return j.javaImports(f, name)
		}
	}
	if members := javaTypes()[lastName(class)]; members != nil && !j.Tree.Exists(path.Join(path.Dir(f.path), lastName(class)+".java")) {
		return j.respellReported(f, name, "", members)
	}
	names := f.identifiers(name)
	if class != "" {
		base := lastName(class) + ".java"
		for _, owner := range j.search(func(name string) bool { return path.Base(name) == base }, "") {
			names = append(names, owner.identifiers(name)...)
		}
	}
	return j.respellReported(f, name, "", names)
}

// javaHomes lists the packages that a class may come from: those from which the project's other files
// import it, or else those of the project and the JDK that have it.
func (j *job) javaHomes(f *file, class string) []string {
	var imported, defined []string
	for _, other := range j.search(hasExtension(".java"), class) {
		if path.Base(other.path) == class+".java" {
			defined = append(defined, group(`(?m)^\s*package\s+([\w.]+)`, other.code()))
		}
		if strings.Contains(other.text, "."+class+";") {
			imported = append(imported, groups(`(?m)^import\s+([\w.]+)\.`+class+`;`, other.text)...)
		}
	}
	if len(imported) > 0 {
		return imported
	}
	// Date and Array are in java.sql too, which is meant only where the file already uses it.
	standard := javaPackages().holding(class)
	if len(standard) > 1 && !strings.Contains(f.code(), "java.sql.") {
		standard = slices.DeleteFunc(standard, func(home string) bool { return home == "java.sql" })
	}
	return append(defined, standard...)
}

// javaImports imports a class, and with it the others that javac misses in this file, as they would
// all go on the same few lines.
func (j *job) javaImports(f *file, class string) *Fix {
	missing := `(?m)(?:^|[\s/\\])` + regexp.QuoteMeta(path.Base(f.path)) + `:.*cannot find symbol\n(?:.*\n){0,2}?.*symbol\s*: +(?:class|variable) ([A-Z]\w*)`
	edited := f
	var imported []string
	for _, name := range distinct(append(groups(missing, j.outputText()), class)) {
		home := only(j.javaHomes(f, name))
		if home != "" && len(f.bare(f.uses(name))) > 0 && !strings.Contains(f.code(), "."+name+";") {
			edited = newFile(f.path, edited.apply([]edit{edited.javaImport("import " + home + "." + name + ";")}))
			imported = append(imported, home+"."+name)
		} else if name == class {
			return nil
		}
	}
	list := strings.Join(imported, ", ")
	return f.rewrite(edited.text, "Import %s.", list).because(f.path, "it uses %s without an import, and no other class of that name fits", list)
}

// javaImport places an import in sorted order.
func (f *file) javaImport(statement string) edit {
	family := statement[:strings.Index(statement, ".")+1]
	var packageLine int
	var imports, related []int
	for n := 1; f.has(n); n++ {
		switch code := strings.TrimSpace(f.codeLine(n)); {
		case strings.HasPrefix(code, "package "):
			packageLine = n
		case strings.HasPrefix(code, family):
			related = append(related, n)
		case strings.HasPrefix(code, "import "):
			imports = append(imports, n)
		}
	}
	if len(related) > 0 {
		imports = related
	}
	switch {
	case len(imports) > 0:
		return f.insertLines(f.sortedPlace(imports, statement), statement)
	case packageLine > 0:
		return f.insertLines(packageLine+1, "\n"+statement)
	}
	return f.insertLines(1, statement+"\n")
}

// sortedPlace gives the line before which a statement belongs among some one-line statements.
func (f *file) sortedPlace(lines []int, statement string) int {
	for _, line := range lines {
		if strings.TrimSpace(f.line(line)) > statement {
			return line
		}
	}
	return lines[len(lines)-1] + 1
}
