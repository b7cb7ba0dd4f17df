package python

import (
	"fmt"
	"path"
	"strings"

	"exitzero/stages/python/syntax"
)

// IsTestFile reports whether pytest or unittest would look for tests in a file of this name.
func IsTestFile(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py") || name == "tests.py" || name == "test.py"
}

// IsTest reports whether a node defines a test, provided that it stands in a module or a test class.
func IsTest(tree *syntax.Tree, n *syntax.Node) bool {
	if n.Kind != syntax.Function || !strings.HasPrefix(tree.Text(n), "test") {
		return false
	}
	for decorator := range n.First.Children() {
		if decorator.Kind == syntax.Call {
			decorator = decorator.First
		}
		switch _, name := cutLast(tree.Path(decorator)); name {
		case "fixture", "yield_fixture", "property", "cached_property", "setter", "abstractmethod", "overload":
			return false
		}
	}
	return true
}

// isTestClass tells a test case or a mixin from a plain helper, whose test_connection is no test.
func isTestClass(tree *syntax.Tree, class *syntax.Node) bool {
	name := strings.ToLower(tree.Text(class))
	base := class.Child(2).First
	return strings.Contains(name, "test") || strings.Contains(name, "mixin") || strings.Contains(name, "base") || base != nil && tree.Path(base) != "object"
}

type testJudge struct {
	path     string
	tree     *syntax.Tree
	hasTests bool
	findings []Finding
}

// judgeTests finds the tests of a file that cannot fail.
func judgeTests(file string, tree *syntax.Tree) []Finding {
	if path.Base(file) == "conftest.py" {
		return nil
	}
	j := testJudge{path: file, tree: tree}
	tree.Root.Walk(j.collect)
	if !j.hasTests && IsTestFile(file) {
		return []Finding{{Path: file, Line: 1, Message: "the file has no tests"}}
	}
	return j.findings
}

func (j *testJudge) collect(n *syntax.Node) bool {
	switch n.Kind {
	case syntax.Function:
		if IsTest(j.tree, n) {
			j.hasTests = true
			j.test(n)
		}
		j.hasTests = j.hasTests || j.tree.Text(n) == "load_tests"
		return false
	case syntax.Class:
		j.hasTests = j.hasTests || j.inheritsTests(n)
		return isTestClass(j.tree, n)
	case syntax.ImportFrom:
		module := strings.ToLower(j.tree.Path(n.First))
		j.hasTests = j.hasTests || n.First.Next == nil && (strings.Contains(module, "test") || strings.Contains(module, "suite")) && module != "pytest" && module != "unittest"
	case syntax.Name:
		// Tests that are imported or made by a factory.
		name := j.tree.Text(n)
		made := strings.HasPrefix(name, "test_") || strings.HasPrefix(name, "Test") && name != "TestCase" && name != "TestClient"
		j.hasTests = j.hasTests || n.Has(syntax.Store) && made
	}
	return true
}

func (j *testJudge) inheritsTests(class *syntax.Node) bool {
	if !strings.Contains(j.tree.Text(class), "Test") {
		return false
	}
	for base := range class.Child(2).Children() {
		if _, name := cutLast(j.tree.Path(base)); name != "object" && name != "TestCase" && name != "IsolatedAsyncioTestCase" {
			return true
		}
	}
	return class.Last().Contains(func(n *syntax.Node) bool { return n.Kind == syntax.Function && j.tree.Text(n) == "runTest" })
}

func (j *testJudge) report(n *syntax.Node, format string, args ...any) {
	j.findings = append(j.findings, Finding{Path: j.path, Line: j.tree.Line(n), Message: fmt.Sprintf(format, args...)})
}

func (j *testJudge) test(function *syntax.Node) {
	name, body := j.tree.Text(function), function.Last()
	if !acts(body) {
		j.report(function, "%s is empty: it neither asserts nor calls anything", name)
	}
	for statement := range body.Children() {
		if statement.Kind == syntax.Assert && alwaysFails(j.tree, statement.First) {
			j.report(statement, "%s asserts a constant", name)
		}
	}
	body.Walk(func(n *syntax.Node) bool {
		if why := Hollow(j.tree, n); why != "" {
			j.report(n, "%s %s", name, why)
		}
		return !expectsFailedAssertion(j.tree, n)
	})
}

// acts reports whether a body asserts or calls anything before it returns.
func acts(body *syntax.Node) bool {
	for statement := range body.Children() {
		if found := assertsOrCalls(statement); found || statement.Kind == syntax.Return {
			return found
		}
	}
	return false
}

// assertsOrCalls counts the calls that need no parentheses too: of a decorator, and of a base's metaclass.
// It leaves out the body of a function or lambda, which would need a call to run.
func assertsOrCalls(n *syntax.Node) bool {
	switch n.Kind {
	case syntax.Assert, syntax.Call, syntax.Raise:
		return true
	case syntax.Lambda:
		return false
	case syntax.Function:
		return n.First.First != nil
	case syntax.Class:
		if n.First.First != nil || n.Child(2).First != nil {
			return true
		}
	}
	for child := range n.Children() {
		if assertsOrCalls(child) {
			return true
		}
	}
	return false
}

// expectsFailedAssertion reports a "with raises(AssertionError)", in which anything may be asserted.
func expectsFailedAssertion(tree *syntax.Tree, n *syntax.Node) bool {
	return n.Kind == syntax.With && n.First.Contains(func(n *syntax.Node) bool {
		return n.Kind == syntax.Name && tree.Text(n) == "AssertionError"
	})
}
