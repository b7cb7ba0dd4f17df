package integrity

import (
	"slices"
	"strings"

	"exitzero/stages/python"
	"exitzero/stages/python/syntax"
)

// pythonMarkers are the last parts of the names that skip a test, however their module was imported.
var pythonMarkers = []string{
	"skip", "skipif", "xfail", "importorskip", "skipIf", "skipUnless", "skipTest", "SkipTest", "expectedFailure",
}

// pytestSwitches are the names by which a file keeps tests from being collected or counted.
var pytestSwitches = []string{
	"__test__", "collect_ignore", "collect_ignore_glob", "pytest_ignore_collect", "pytest_collection_modifyitems",
	"pytest_runtest_makereport", "pytest_sessionfinish", "pytest_pyfunc_call", "pytest_runtest_protocol",
}

type pythonReader struct {
	*suite
	tree *syntax.Tree
	// imported gives the full name behind each name that an import binds.
	imported  map[string]string
	collected map[string]bool
}

// pythonPlace is where a node stands.
type pythonPlace struct {
	test        *test
	function    *syntax.Node // the test's own definition, unless a nested one has been entered
	conditions  []string
	inert       bool // a failure here goes unnoticed, or the place is never reached
	uncollected bool // no runner looks for tests here
	inClass     bool
	keepValues  bool
}

func readPython(source []byte) *suite {
	tree := syntax.Parse(source)
	if tree.Root == nil {
		return skimPython(source)
	}
	r := pythonReader{suite: newSuite(), tree: tree, imported: map[string]string{}, collected: collectedClasses(tree)}
	for word := range tree.Words(tree.Root) {
		r.words[word]++
	}
	r.visit(tree.Root, pythonPlace{test: r.shared})
	return r.suite
}

func (r *pythonReader) children(n *syntax.Node, at pythonPlace) {
	for child := range n.Children() {
		r.visit(child, at)
	}
}

func (r *pythonReader) visit(n *syntax.Node, at pythonPlace) {
	switch n.Kind {
	case syntax.Block:
		r.block(n, at)
	case syntax.Import, syntax.ImportFrom:
		r.importStatement(n)
	case syntax.Parameter:
		r.bind(n, r.tree.Text(n), at)
		r.children(n, at)
	case syntax.Class:
		r.bind(n, r.tree.Text(n), at)
		at.uncollected, at.inClass = at.uncollected || !r.collected[r.tree.Text(n)], true
		r.children(n, at)
	case syntax.Function:
		r.function(n, at)
	case syntax.If, syntax.While, syntax.For:
		r.branch(n, at)
	case syntax.Try, syntax.With:
		r.protected(n, at)
	case syntax.Assert:
		r.assertion(n, n.First, at)
	case syntax.Call:
		r.call(n, at)
	case syntax.Yield, syntax.YieldFrom:
		if at.function != nil {
			r.mark(n, "a yield", at)
		}
		r.children(n, at)
	case syntax.Name, syntax.Attribute:
		r.marker(n, nil, at)
		if n.Has(syntax.Store) {
			r.bind(n, r.tree.Path(n), at)
		}
		if n.Kind == syntax.Attribute && r.tree.Path(n) == "" {
			r.children(n, at)
		}
	case syntax.Assign, syntax.AnnAssign:
		if name := r.tree.Text(n.First); n.First.Kind == syntax.Name {
			at.keepValues = r.words[name] > 1 && (at.keepValues || holdsExpectations(name))
		}
		r.children(n, at)
	case syntax.Constant, syntax.String:
		if at.keepValues {
			at.test.values = append(at.test.values, r.wordsOf(n)...)
		}
	case syntax.Expression:
		if n.First.Kind != syntax.String { // a docstring
			r.children(n, at)
		}
	default:
		r.children(n, at)
	}
}

func (r *pythonReader) block(n *syntax.Node, at pythonPlace) {
	replaced := replacedDefinitions(r.tree, n)
	for statement := range n.Children() {
		if replaced[statement] && at.test == r.shared {
			continue
		}
		if statement.Kind == syntax.Return && at.function != nil && statement != at.function.Last().Last() {
			at.test.exits = append(at.test.exits, r.tree.Line(statement))
		}
		r.visit(statement, at)
	}
}

func (r *pythonReader) importStatement(n *syntax.Node) {
	prefix := ""
	for part := range n.Children() {
		if part.Kind == syntax.Dotted {
			prefix = r.tree.Path(part) + "."
			continue
		}
		name, _, _ := strings.Cut(r.tree.Path(part.First), ".")
		if prefix != "" || part.Has(syntax.Renamed) {
			name = r.tree.Text(part.Last())
			r.imported[name] = prefix + r.tree.Path(part.First)
		}
		r.imports[name] = true
	}
}

// bind notes that a name, or an attribute of it, is given a value.
func (r *pythonReader) bind(n *syntax.Node, dotted string, at pythonPlace) {
	name, _, _ := strings.Cut(dotted, ".")
	at.test.bindings = append(at.test.bindings, binding{line: r.tree.Line(n), name: name})
}

// fullName spells a dotted name with its imports undone: "pt.mark.skip" is pytest.mark.skip.
func (r *pythonReader) fullName(n *syntax.Node) string {
	name := r.tree.Path(n)
	first, _, _ := strings.Cut(name, ".")
	if full, found := r.imported[first]; found {
		return full + name[len(first):]
	}
	return name
}

func (r *pythonReader) function(n *syntax.Node, at pythonPlace) {
	name := r.tree.Text(n)
	r.bind(n, name, at)
	at.function = nil
	switch {
	case slices.Contains(pytestSwitches, name):
		at.test.markers = append(at.test.markers, marker{line: r.tree.Line(n), name: name, reachesOut: true})
	case at.test == r.shared && python.IsTest(r.tree, n) && !at.inert:
		at.test, at.function, at.keepValues = r.add(name, r.tree.Line(n)), n, true
		if at.uncollected {
			at.test.uncollected++
		}
		if len(at.conditions) > 0 {
			r.mark(n, "a condition around it", at)
		}
	case at.test != r.shared && r.words[name] == 1 && n.First.First == nil && !at.inClass:
		at.inert = true // nothing calls it
	}
	at.uncollected, at.inClass = true, false
	r.children(n, at)
}

// mark records something that keeps a test from running, though it is no framework's marker.
func (r *pythonReader) mark(n *syntax.Node, what string, at pythonPlace) {
	at.test.markers = append(at.test.markers, marker{line: r.tree.Line(n), name: what, condition: strings.Join(at.conditions, " ")})
}

func isEmptySequence(n *syntax.Node) bool {
	return n != nil && (n.Kind == syntax.List || n.Kind == syntax.Tuple) && n.First == nil
}

func (r *pythonReader) branch(n *syntax.Node, at pythonPlace) {
	subject := n.First
	if n.Kind == syntax.For {
		subject = subject.Next
	}
	r.visit(subject, at)
	value, constant := r.tree.Literal(subject)
	inside := at
	inside.conditions = slices.Concat(at.conditions, []string{"if"}, r.wordsOf(subject))
	inside.inert = at.inert || isEmptySequence(subject) || constant && !value.Truthy()
	r.visit(subject.Next, inside)
	if alternative := subject.Next.Next; alternative != nil {
		inside.conditions = append(slices.Clip(inside.conditions), "else")
		inside.inert = at.inert || n.Kind == syntax.If && constant && value.Truthy()
		r.visit(alternative, inside)
	}
}

// protected reads a try or a with, whose body may have its failures swallowed.
func (r *pythonReader) protected(n *syntax.Node, at pythonPlace) {
	body, swallows := n.First, false
	if n.Kind == syntax.With {
		body = n.Last()
	}
	for part := range n.Children() {
		switch part.Kind {
		case syntax.Handler:
			swallows = swallows || (part.First.Kind == syntax.Block || r.catchesAssertions(part.First)) && !part.Last().Contains(r.fails)
		case syntax.Item:
			swallows = swallows || r.catchesAssertions(part.First)
		}
	}
	for part := range n.Children() {
		inside := at
		inside.inert = at.inert || swallows && part == body
		r.visit(part, inside)
	}
}

func (r *pythonReader) catchesAssertions(caught *syntax.Node) bool {
	return caught.Contains(func(n *syntax.Node) bool {
		return n.Kind == syntax.Name && slices.Contains([]string{"AssertionError", "Exception", "BaseException"}, r.tree.Text(n))
	})
}

func (r *pythonReader) fails(n *syntax.Node) bool {
	return n.Kind == syntax.Raise || n.Kind == syntax.Assert || n.Kind == syntax.Call && r.isAssertionCall(n)
}

func (r *pythonReader) isAssertionCall(call *syntax.Node) bool {
	if call.First.Kind != syntax.Name && call.First.Kind != syntax.Attribute {
		return false
	}
	return strings.HasPrefix(strings.TrimLeft(r.tree.Text(call.First), "_"), "assert") ||
		slices.Contains([]string{"pytest.raises", "pytest.warns", "pytest.deprecated_call", "pytest.fail", "self.fail"}, r.fullName(call.First))
}

func (r *pythonReader) call(n *syntax.Node, at pythonPlace) {
	if r.isAssertionCall(n) {
		r.assertion(n, n, at)
		return
	}
	if r.marker(n.First, n.First.Next, at) {
		return
	}
	name := r.fullName(n.First)
	at.test.calls[name] = true
	if strings.HasSuffix(name, ".parametrize") && isEmptySequence(n.Child(2)) {
		r.mark(n, "an empty parametrize", at)
	}
	if parts := strings.Split(name, "."); parts[len(parts)-1] == "setattr" || slices.Contains(parts, "patch") && strings.HasPrefix(strings.TrimPrefix(name, "unittest."), "mock") {
		at.test.bindings = append(at.test.bindings, binding{r.tree.Line(n), name, true})
	}
	if slices.Contains([]string{"exit", "quit", "sys.exit", "os._exit", "pytest.exit"}, name) && (n.First.Next == nil || r.tree.Text(n.First.Next) == "0" || name == "pytest.exit") {
		at.test.markers = append(at.test.markers, marker{line: r.tree.Line(n), name: name + "()", reachesOut: true})
	}
	r.children(n, at)
}

func (r *pythonReader) assertion(n, checked *syntax.Node, at pythonPlace) {
	at.test.assertions = append(at.test.assertions, assertion{
		line:   r.tree.Line(n),
		words:  slices.Concat(at.conditions, r.wordsOf(checked)),
		hollow: at.inert || python.Hollow(r.tree, n) != "",
	})
}

// marker records the name if it is one. argument is the first of its call, or nil.
func (r *pythonReader) marker(n, argument *syntax.Node, at pythonPlace) bool {
	name := r.fullName(n)
	last := name[strings.LastIndexByte(name, '.')+1:]
	ofFramework := strings.Contains(name, "pytest.") || strings.Contains(name, "unittest.") || last == "skipTest"
	isSwitch := n.Has(syntax.Store) && slices.Contains(pytestSwitches, last)
	if !isSwitch && (!ofFramework || !slices.Contains(pythonMarkers, last)) {
		return false
	}
	condition := at.conditions
	if argument != nil && argument.Kind != syntax.String && (argument.Kind != syntax.Keyword || r.tree.Text(argument) == "condition") {
		condition = slices.Concat(condition, r.wordsOf(argument))
	}
	at.test.markers = append(at.test.markers, marker{r.tree.Line(n), name, strings.Join(condition, " "), isSwitch && last != "__test__"})
	return true
}

// wordsOf gives a node's tokens as any formatter would leave them.
func (r *pythonReader) wordsOf(n *syntax.Node) []string {
	return slices.DeleteFunc(slices.Collect(r.tree.Words(n)), isLayout)
}
