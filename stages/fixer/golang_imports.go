package fixer

import (
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, "\"`") }

func importName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	return packageName(importPath(spec))
}

// packageName guesses by convention: math/rand/v2 is rand, and gopkg.in/yaml.v3 is yaml.
func packageName(importPath string) string { return group(`(\w+)(?:[./]v\d+)?$`, importPath) }

func (f *goFile) importOf(name string) string {
	for _, spec := range f.syntax.Imports {
		if importName(spec) == name {
			return importPath(spec)
		}
	}
	return ""
}

// selected lists the exported names that follow "name." in the file.
func (f *goFile) selected(name string) []string {
	var members []string
	for _, offset := range f.bare(f.uses(name)) {
		members = append(members, groups(`^\.([A-Z]\w*)`, f.code()[offset+len(name):f.end(f.lineAt(offset))])...)
	}
	return members
}

func exportsAll(home string, names []string) bool {
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(goPackages()[home], name) })
}

// misspells reports whether an undefined name is a slip for an imported package. Names as short as
// fmt and os need more evidence: the package has all that is selected from the name.
func (f *goFile) misspells(name, home string) bool {
	return compareNames(name, packageName(home)) >= twoSlips ||
		levenshtein.ComputeDistance(name, packageName(home)) <= 2 && exportsAll(home, f.selected(name))
}

// goHomes lists the packages that a name could stand for: those that have everything that the file
// selects from it. What the neighbouring files import under that name comes before the standard library.
func (j *job) goHomes(f *goFile, name string) []string {
	selected := f.selected(name)
	if len(selected) == 0 || f.importOf(name) != "" {
		return nil
	}
	fits := func(home string) bool {
		_, standard := goPackages()[home]
		return packageName(home) == name && (!standard || exportsAll(home, selected))
	}
	var homes []string
	for _, other := range j.goFiles(path.Dir(f.path), parser.ImportsOnly) {
		if home := other.importOf(name); fits(home) {
			homes = append(homes, home)
		}
	}
	if len(homes) > 0 {
		return homes
	}
	homes = slices.DeleteFunc(goPackages().holding(selected[0]), func(home string) bool { return !fits(home) })
	if len(homes) == 2 && homes[1] == homes[0]+"/v2" {
		return homes[:1] // both would do, and every toolchain has the first
	}
	return homes
}

// goImports settles at once all that the compiler says of one file's imports, as they share a few lines.
func (j *job) goImports() *Fix {
	f := parseGo(j.place(), parser.ParseComments)
	if f == nil {
		return nil
	}
	var add, remove, undefined []string
	for _, line := range j.Output() {
		if _, message, found := strings.Cut(line.Text, j.capture("file")+":"); found {
			undefined = append(undefined, groups(`^[\d:]+ undefined: (\w+)$`, message)...)
			remove = append(remove, groups(`"([^"]+)" imported (?:as \w+ )?and not used|imported and not used: "([^"]+)"`, message)...)
		}
	}
	for _, name := range distinct(append(undefined, j.unimported(f)...)) {
		if home := only(j.goHomes(f, name)); home != "" {
			add = append(add, home)
		} else { // an import that only looks unused because its use is misspelt stays
			remove = slices.DeleteFunc(remove, func(home string) bool { return f.misspells(name, home) })
		}
	}
	remove = slices.DeleteFunc(distinct(remove), func(home string) bool { return !f.isUnused(home) })
	if !slices.Contains(remove, j.capture("package")) && !slices.ContainsFunc(add, func(home string) bool { return packageName(home) == j.capture("name") }) {
		return nil
	}
	var steps []string
	if len(add) > 0 {
		steps = append(steps, "Import "+strings.Join(add, ", ")+".")
	}
	if len(remove) > 0 {
		steps = append(steps, "Remove the unused import of "+strings.Join(remove, ", ")+".")
	}
	fix := f.patch(f.importEdits(add, remove), "%s", strings.Join(steps, " "))
	for _, home := range add {
		fix.because(f.path, "it uses %s without importing it, and only %s has what it uses", packageName(home), home)
	}
	for _, home := range remove {
		fix.because(f.path, "it imports %s and never uses it", home)
	}
	return fix
}

// unimported lists the standard packages' names that the file selects from and its package never declares,
// as go vet reports only the first.
func (j *job) unimported(f *goFile) []string {
	names := slices.DeleteFunc(distinct(groups(`\b([a-z]\w*)\.[A-Z]`, f.code())), func(name string) bool {
		selected := f.selected(name)
		return f.importOf(name) != "" || len(selected) == 0 || len(selected) < len(f.bare(f.uses(name))) ||
			!slices.ContainsFunc(goPackages().holding(selected[0]), func(home string) bool { return packageName(home) == name })
	})
	if len(names) < 2 { // one alone is the reported name, or the compiler's next
		return nil
	}
	globals := j.goGlobals(f)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(globals, name) })
}

// isUnused checks the compiler's word against the file as it is now.
func (f *goFile) isUnused(home string) bool {
	index := slices.IndexFunc(f.syntax.Imports, func(spec *ast.ImportSpec) bool { return importPath(spec) == home })
	if index < 0 {
		return false
	}
	exports := goPackages()[home]
	return !slices.ContainsFunc(f.selected(importName(f.syntax.Imports[index])), func(member string) bool {
		return exports == nil || slices.Contains(exports, member)
	})
}

// importEdits adds to the first import declaration, and removes from any.
func (f *goFile) importEdits(add, remove []string) []edit {
	var edits []edit
	for _, declaration := range f.syntax.Decls {
		imports, ok := declaration.(*ast.GenDecl)
		if !ok || imports.Tok != token.IMPORT || len(imports.Specs) == 1 && importPath(imports.Specs[0].(*ast.ImportSpec)) == "C" {
			continue
		}
		edits = append(edits, f.redeclare(imports, add, remove)...)
		add = nil
	}
	if len(add) > 0 {
		edits = append(edits, f.insertLines(f.lineAt(offsetOf(f.syntax.Name.End()))+1, "\n"+importDeclaration(withImports(nil, add), false)))
	}
	return edits
}

func (f *goFile) redeclare(imports *ast.GenDecl, add, remove []string) []edit {
	from, to := offsetOf(imports.Pos()), offsetOf(imports.End())
	inside := strings.TrimSpace(strings.TrimPrefix(f.text[from:to], "import"))
	if imports.Lparen.IsValid() {
		inside = strings.TrimSpace(inside[1 : len(inside)-1])
	}
	var rows []string
	for row := range strings.Lines(inside) {
		rows = append(rows, strings.TrimSpace(row))
	}
	kept := slices.DeleteFunc(slices.Clone(rows), func(row string) bool {
		return slices.Contains(remove, group(`^(?:[\w.]+\s*)?"([^"]+)"\s*(?://.*)?$`, row))
	})
	switch {
	case len(kept) == len(rows) && len(add) == 0:
		return nil
	case len(add) == 0 && !strings.Contains(strings.Join(kept, ""), `"`):
		first, last := f.lineAt(from), f.lineAt(to-1)
		if f.line(last+1) == "" && f.line(max(1, first-1)) == "" {
			last++
		}
		return []edit{{f.start(first), f.start(last + 1), ""}}
	}
	return []edit{{from, to, importDeclaration(withImports(kept, add), imports.Lparen.IsValid())}}
}

// withImports puts each new import beside one of its kind, standard or not.
func withImports(rows, add []string) []string {
	isStandard := func(row string) bool { return re(`^(?:\S+ )?"[^./"]+(?:/|")`).MatchString(row) }
	for _, home := range add {
		row := strconv.Quote(home)
		kin := slices.IndexFunc(rows, func(other string) bool {
			return strings.Contains(other, `"`) && !strings.HasPrefix(other, "//") && isStandard(other) == isStandard(row)
		})
		switch {
		case kin >= 0:
			rows = slices.Insert(rows, kin+1, row)
		case len(rows) == 0:
			rows = []string{row}
		case isStandard(row):
			rows = slices.Insert(rows, 0, row, "")
		default:
			rows = append(rows, "", row)
		}
	}
	return rows
}

// importDeclaration has gofmt sort and align the rows.
func importDeclaration(rows []string, parenthesized bool) string {
	if len(rows) == 1 && !parenthesized {
		return "import " + rows[0]
	}
	const clause = "package p\n\n"
	text := "import (\n" + strings.TrimSpace(strings.Join(rows, "\n")) + "\n)"
	if formatted, err := format.Source([]byte(clause + text)); err == nil {
		text = strings.TrimSpace(strings.TrimPrefix(string(formatted), clause))
	}
	return text
}
