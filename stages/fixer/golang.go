package fixer

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"

	"exitzero/stages/deps"
)

// goBuiltins are the predeclared names.
const goBuiltins = "any append bool byte cap clear close comparable complex copy delete error false float32 float64 " +
	"int int16 int32 int64 int8 iota len make max min new nil panic print println recover rune string true " +
	"uint uint16 uint32 uint64 uint8 uintptr"

// goFile is a parsed file. Each has a file set of its own, so a position is its offset plus one.
type goFile struct {
	*file
	syntax *ast.File
}

func parseGo(f *file, mode parser.Mode) *goFile {
	if f == nil {
		return nil
	}
	syntax, err := parser.ParseFile(token.NewFileSet(), f.path, f.text, mode|parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	return &goFile{f, syntax}
}

func offsetOf(position token.Pos) int { return int(position) - 1 }

// goFiles parses the files of a folder. Test files count only for a test.
func (j *job) goFiles(dir string, mode parser.Mode) []*goFile {
	var files []*goFile
	forTest := strings.HasSuffix(j.Failure.FilePath, "_test.go")
	for _, name := range j.list(dir) {
		if path.Ext(name) == ".go" && (forTest || !strings.HasSuffix(name, "_test.go")) && len(files) < maxSearched {
			if f := parseGo(j.read(path.Join(dir, name)), mode); f != nil {
				files = append(files, f)
			}
		}
	}
	return files
}

// goName imports the package that an undefined name stands for, or corrects the name.
func (j *job) goName() *Fix {
	f := parseGo(j.place(), parser.ParseComments)
	if f == nil {
		return nil
	}
	name := j.capture("name")
	if owner := j.capture("package"); owner != "" {
		name = owner + "." + name
	}
	if owner, member, qualified := strings.Cut(name, "."); qualified {
		return j.respellReported(f.file, member, j.capture("hint"), j.goExports(f, owner))
	}
	if len(j.goHomes(f, name)) > 0 {
		return j.goImports()
	}
	names := slices.Concat(strings.Fields(goBuiltins), f.locals(j.Failure.LineNumber))
	for _, spec := range f.syntax.Imports {
		if names = append(names, importName(spec)); f.misspells(name, importPath(spec)) && exportsAll(importPath(spec), f.selected(name)) {
			return f.respell(f.bare(f.uses(name)), name, correction{name: importName(spec), why: "the imported package with those members is"})
		}
	}
	return j.respellReported(f.file, name, j.capture("hint"), append(names, j.goGlobals(f)...))
}

// goGlobals lists what a file's package declares.
func (j *job) goGlobals(f *goFile) []string {
	var names []string
	for _, other := range j.goFiles(path.Dir(f.path), 0) {
		if other.syntax.Name.Name == f.syntax.Name.Name {
			names = append(names, other.globals()...)
		}
	}
	return names
}

// goMember corrects a field or method of one of the module's types, or of a common standard one.
func (j *job) goMember() *Fix {
	f := parseGo(j.place(), 0)
	if f == nil {
		return nil
	}
	dir, name := path.Dir(f.path), group(`^[*&]*(?:.*/)?([\w.]+)`, strings.ReplaceAll(j.capture("type"), `"`, ""))
	if members := goTypes()[name]; members != nil {
		return j.respellReported(f.file, j.capture("name"), j.capture("hint"), members)
	}
	if owner, local, qualified := strings.Cut(name, "."); qualified {
		dir, name = j.goFolder(f.importOf(owner)), local
	}
	return j.respellReported(f.file, j.capture("name"), j.capture("hint"), goMembers(j.goFiles(dir, 0), name))
}

// goFolder gives the folder of one of the module's own packages, or "".
func (j *job) goFolder(importPath string) string {
	if module := deps.Find(j.Tree, j.homeDir(), deps.Go); module != nil {
		if inside, ok := strings.CutPrefix(importPath+"/", module.Name+"/"); ok {
			return path.Join(module.Dir, inside)
		}
	}
	return ""
}

// goExports lists the exported names of the package that a file imports under a name.
func (j *job) goExports(f *goFile, owner string) []string {
	dir := j.goFolder(f.importOf(owner))
	if dir == "" {
		return goPackages()[f.importOf(owner)]
	}
	var names []string
	for _, other := range j.goFiles(dir, 0) {
		names = append(names, other.globals()...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !ast.IsExported(name) })
}

func (f *goFile) globals() []string {
	var names []string
	for _, declaration := range f.syntax.Decls {
		names = append(names, declared(declaration)...)
	}
	return names
}

// locals lists the names that the enclosing functions and blocks declare before a line ends.
func (f *goFile) locals(line int) []string {
	var names []string
	from, to := f.start(line), f.end(line)
	ast.Inspect(f.syntax, func(node ast.Node) bool {
		if node == nil || offsetOf(node.Pos()) > to {
			return false
		}
		encloses := offsetOf(node.End()) > from
		switch node := node.(type) {
		case *ast.FieldList: // reached only through the signature of an enclosing function
			names = append(names, fieldNames(node)...)
		case *ast.FuncType:
			return true
		case *ast.RangeStmt:
			if encloses && node.Tok == token.DEFINE {
				names = append(names, identifierNames(node.Key, node.Value)...)
			}
		case *ast.DeclStmt:
			names = append(names, declared(node.Decl)...)
		case *ast.AssignStmt:
			if node.Tok == token.DEFINE {
				names = append(names, identifierNames(node.Lhs...)...)
			}
		}
		return encloses
	})
	return names
}

func declared(declaration ast.Decl) []string {
	var names []string
	switch declaration := declaration.(type) {
	case *ast.FuncDecl:
		if declaration.Recv == nil {
			names = append(names, declaration.Name.Name)
		}
	case *ast.GenDecl:
		for _, spec := range declaration.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				names = append(names, identifierNames(spec.Names...)...)
			}
		}
	}
	return names
}

func identifierNames[E ast.Expr](expressions ...E) []string {
	var names []string
	for _, expression := range expressions {
		if identifier, ok := any(expression).(*ast.Ident); ok {
			names = append(names, identifier.Name)
		}
	}
	return names
}

func fieldNames(fields *ast.FieldList) []string {
	var names []string
	for _, field := range fields.List {
		names = append(names, identifierNames(field.Names...)...)
	}
	return names
}

// typeName gives T for T, *T and T[E].
func (f *goFile) typeName(expression ast.Expr) string {
	return group(`^[*(]*(\w+)`, f.text[offsetOf(expression.Pos()):offsetOf(expression.End())])
}

// goMembers lists the fields and methods of a type and of the package's types that it embeds.
func goMembers(files []*goFile, name string) []string {
	var members []string
	for types, i := []string{name}, 0; i < len(types); i++ {
		for _, f := range files {
			own, embedded := f.membersOf(types[i])
			members = slices.Concat(members, own, embedded)
			types = append(types, slices.DeleteFunc(embedded, func(name string) bool { return slices.Contains(types, name) })...)
		}
	}
	return members
}

func (f *goFile) membersOf(name string) (own, embedded []string) {
	ast.Inspect(f.syntax, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv.NumFields() > 0 && f.typeName(node.Recv.List[0].Type) == name {
				own = append(own, node.Name.Name)
			}
			return false
		case *ast.TypeSpec:
			return node.Name.Name == name
		case *ast.ValueSpec:
			return false
		case *ast.Field:
			if own = append(own, identifierNames(node.Names...)...); len(node.Names) == 0 {
				embedded = append(embedded, f.typeName(node.Type))
			}
			return false
		}
		return true
	})
	return own, embedded
}
