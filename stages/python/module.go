package python

import (
	"slices"
	"strings"

	"exitzero/stages/python/syntax"
)

// module is what one file offers to importers, and asks of other modules.
type module struct {
	// script is the content of its "# /// script" comment.
	script string
	// names counts the bindings of each global name.
	names map[string]int
	// exports is __all__, if that is one list of strings and nothing else.
	exports []string
	// anyName and anySubmodule are set when the module makes them up at run time.
	anyName, anySubmodule bool
	extendsPath           bool

	imports []importStatement
	// skippedWithout are the packages given to pytest.importorskip.
	skippedWithout []string
	// attributes are the dotted uses of local modules, and assigned the attribute names set on them.
	attributes []attributeUse
	assigned   []string
}

// An importStatement is one "import module", or a "from module import names".
type importStatement struct {
	line   int
	module string // with the dots of a relative import
	names  []string
	star   bool
	placement
}

// An attributeUse is alias.path[0].path[1]..., where the alias stands for the module.
type attributeUse struct {
	line   int
	module string
	path   []string
	// fromImport is set when the module's last part was imported by "from", and so may be no module at all.
	fromImport bool
}

type summariser struct {
	*module
	tree  *syntax.Tree
	index *index

	aliases     map[string]attributeUse
	bound       []string // every name bound anywhere, other than as an alias of a local module
	chains      []*syntax.Node
	probed      []string // the names given to hasattr or setattr
	mentionsAll int
}

// summarise reads a module's names and its uses of other modules.
func summarise(tree *syntax.Tree, index *index) *module {
	s := summariser{module: &module{names: map[string]int{}}, tree: tree, index: index}
	s.children(tree.Root, placement{})
	if s.mentionsAll != 1 {
		s.exports = nil
	}
	if s.aliases != nil {
		s.collectAttributes()
	}
	if _, rest, found := strings.Cut(tree.Source(), "# /// script"); found {
		s.script, _, _ = strings.Cut(rest, "\n# ///")
	}
	s.detach()
	return s.module
}

// detach copies the strings that point into the source, which would otherwise stay in memory with them.
func (m *module) detach() {
	names := make(map[string]int, len(m.names))
	for name, count := range m.names {
		names[strings.Clone(name)] = count
	}
	m.names, m.script = names, strings.Clone(m.script)
	cloneAll := func(texts []string) {
		for i, text := range texts {
			texts[i] = strings.Clone(text)
		}
	}
	cloneAll(m.exports)
	cloneAll(m.skippedWithout)
	cloneAll(m.assigned)
	for i, statement := range m.imports {
		m.imports[i].module = strings.Clone(statement.module)
		cloneAll(statement.names)
	}
	for i, use := range m.attributes {
		m.attributes[i].module = strings.Clone(use.module)
		cloneAll(use.path)
	}
}

func (s *summariser) children(n *syntax.Node, at placement) {
	for child := n.First; child != nil; child = child.Next {
		s.visit(child, at)
	}
}

func (s *summariser) bind(name string, at placement) {
	s.bound = append(s.bound, name)
	s.define(name, at)
}

func (s *summariser) define(name string, at placement) {
	if !at.local {
		s.names[name]++
		s.anyName = s.anyName || name == "__getattr__"
	}
}

func (s *summariser) visit(n *syntax.Node, at placement) {
	switch n.Kind {
	case syntax.Name:
		s.name(n, at)
	case syntax.Attribute:
		s.attribute(n, at)
	case syntax.Call:
		s.call(n, at)
		s.children(n, at)
	case syntax.Subscript:
		s.subscript(n)
		s.children(n, at)
	case syntax.Assign, syntax.AnnAssign:
		if !at.local && s.tree.Path(n.First) == "__all__" {
			s.exports = stringsOf(s.tree, n.Last())
		}
		s.children(n, at)
	case syntax.Function, syntax.Class:
		s.bind(s.tree.Text(n), at)
		// A function's body runs later, outside any try around its definition.
		if at.local = true; n.Kind == syntax.Function {
			at.guard, at.conditional = 0, true
		}
		s.children(n, at)
	case syntax.Parameter:
		s.bound = append(s.bound, s.tree.Text(n))
		s.children(n, at)
	case syntax.Clause:
		s.visit(n.First, placement{local: true}) // a comprehension keeps its variables to itself
		for part := n.First.Next; part != nil; part = part.Next {
			s.visit(part, at)
		}
	case syntax.Global:
		for name := range n.Children() {
			s.define(s.tree.Text(name), placement{})
		}
	case syntax.Import, syntax.ImportFrom:
		s.importStatement(n, at)
	case syntax.If:
		s.branch(n, at)
	case syntax.Try:
		s.try(n, at)
	case syntax.With:
		for item := n.First; item.Kind == syntax.Item; item = item.Next {
			at.guard |= s.caught(item.First) // suppress(ImportError), raises(AttributeError)
		}
		s.children(n, at)
	default:
		s.children(n, at)
	}
}

func (s *summariser) name(n *syntax.Node, at placement) {
	name := s.tree.Text(n)
	if n.Has(syntax.Store) {
		s.bind(name, at)
	}
	switch name {
	case "__all__":
		s.mentionsAll++
		s.anyName = s.anyName || at.local // a function registers exports
	case "globals", "global_enum":
		s.anyName = true
	case "__path__":
		s.anySubmodule = s.anySubmodule || !at.local
	}
}

func (s *summariser) attribute(n *syntax.Node, at placement) {
	base := n
	for ; base.Kind == syntax.Attribute; base = base.First {
		switch name := s.tree.Text(base); name {
		case "path", "meta_path":
			if s.tree.Path(base.First) == "sys" {
				s.extendsPath, s.anySubmodule = true, s.anySubmodule || name == "meta_path"
			}
		case "global_enum", "_convert_": // enums that export their members
			s.anyName = true
		}
	}
	if base.Kind == syntax.Name && (at.guard&missingAttribute == 0 || n.Has(syntax.Store)) && s.tree.Text(base) != "self" {
		s.chains = append(s.chains, n)
	}
	s.visit(base, at)
}

func (s *summariser) call(n *syntax.Node, at placement) {
	if n.First.Kind != syntax.Name && n.First.Kind != syntax.Attribute {
		return
	}
	switch s.tree.Text(n.First) {
	case "exec", "locals":
		s.anyName = s.anyName || !at.local
	case "vars":
		s.anyName = s.anyName || !at.local && n.First.Next == nil
	case "hasattr", "setattr":
		s.probed = append(s.probed, stringOf(s.tree, n.Child(2)))
	case "syspath_prepend", "addsitedir":
		s.extendsPath = true
	case "importorskip":
		s.skippedWithout = append(s.skippedWithout, topLevel(stringOf(s.tree, n.Child(1))))
	}
}

// subscript notices a module that reaches for itself, or registers others, in sys.modules.
func (s *summariser) subscript(n *syntax.Node) {
	if n.First.Kind == syntax.Attribute && s.tree.Text(n.First) == "modules" {
		s.anySubmodule = s.anySubmodule || n.Has(syntax.Store)
		s.anyName = s.anyName || s.tree.Path(n.First.Next) == "__name__"
	}
}

func (s *summariser) importStatement(n *syntax.Node, at placement) {
	statement := importStatement{line: s.tree.Line(n), placement: at}
	if n.Kind == syntax.Import {
		for alias := range n.Children() {
			statement.module = s.tree.Path(alias.First)
			s.imports = append(s.imports, statement)
			if alias.Has(syntax.Renamed) {
				s.alias(alias, attributeUse{module: statement.module}, at)
			} else {
				s.alias(alias, attributeUse{module: topLevel(statement.module)}, at)
			}
		}
		return
	}
	statement.module, statement.star = s.tree.Path(n.First), n.First.Next == nil
	for alias := n.First.Next; alias != nil; alias = alias.Next {
		name := s.tree.Text(alias)
		statement.names = append(statement.names, name)
		s.alias(alias, attributeUse{module: joinModule(statement.module, name), fromImport: true}, at)
	}
	s.imports = append(s.imports, statement)
}

// alias binds the name that an import gives to a target, and follows it if that may be a local module.
func (s *summariser) alias(n *syntax.Node, target attributeUse, at placement) {
	name := s.tree.Text(n.Last())
	previous, repeated := s.aliases[name]
	_, last := cutLast(target.module)
	if s.index.stemsNamed[last] == nil || repeated && previous.module != target.module {
		s.bind(name, at)
		return
	}
	if s.aliases == nil {
		s.aliases = map[string]attributeUse{}
	}
	s.aliases[name] = target
	s.define(name, at)
}

// collectAttributes keeps the chains that start at an alias. Where the file rebinds the alias, only what
// it assigns counts.
func (s *summariser) collectAttributes() {
	rebound := map[string]bool{}
	for _, name := range s.bound {
		if _, isAlias := s.aliases[name]; isAlias {
			rebound[name] = true
		}
	}
	for _, chain := range s.chains {
		base := chain
		for base.Kind == syntax.Attribute {
			base = base.First
		}
		use, found := s.aliases[s.tree.Text(base)]
		if !found {
			continue
		}
		use.line, use.path = s.tree.Line(chain), strings.Split(s.tree.Path(chain), ".")[1:]
		if chain.Has(syntax.Store) {
			s.assigned, use.path = append(s.assigned, s.tree.Text(chain)), use.path[:len(use.path)-1]
		}
		if !rebound[s.tree.Text(base)] && !slices.ContainsFunc(use.path, func(name string) bool { return slices.Contains(s.probed, name) }) {
			s.attributes = append(s.attributes, use)
		}
	}
}

func joinModule(module, name string) string {
	if strings.HasSuffix(module, ".") {
		return module + name
	}
	return module + "." + name
}

// cutLast splits a dotted name before its last part, leaving the dots of a relative name with the parent.
func cutLast(module string) (parent, last string) {
	dot := strings.LastIndexByte(module, '.')
	parent, last = module[:dot+1], module[dot+1:]
	if strings.Trim(parent, ".") != "" {
		parent = parent[:dot]
	}
	return parent, last
}

// stringOf gives the content of a string literal, or "" for anything else.
func stringOf(tree *syntax.Tree, n *syntax.Node) string {
	if n == nil || n.Kind != syntax.String {
		return ""
	}
	value, _ := tree.Literal(n)
	return value.Text
}

// stringsOf gives the contents of a list or tuple of string literals, or nil for anything else.
func stringsOf(tree *syntax.Tree, n *syntax.Node) []string {
	if n.Kind != syntax.List && n.Kind != syntax.Tuple {
		return nil
	}
	values := []string{}
	for element := range n.Children() {
		if element.Kind != syntax.String {
			return nil
		}
		values = append(values, stringOf(tree, element))
	}
	return values
}
