package python

import (
	"slices"

	"exitzero/stages/python/syntax"
)

const (
	constantAssertion = "asserts a constant"
	selfComparison    = "compares a value with itself"
)

// Hollow says why an assert statement or a call of self.assert* checks nothing. It gives "" for a
// sound one, for any other node, and for "assert False", which marks a branch that must not run.
func Hollow(tree *syntax.Tree, n *syntax.Node) string {
	switch {
	case n.Kind == syntax.Assert:
		return hollowCondition(tree, n.First)
	case n.Kind == syntax.Call && n.First.Kind == syntax.Attribute && n.First.Next != nil && n.First.First.Kind == syntax.Name && tree.Text(n.First.First) == "self":
		return hollowMethod(tree, tree.Text(n.First), n.First.Next, n.First.Next.Next)
	}
	return ""
}

func alwaysFails(tree *syntax.Tree, condition *syntax.Node) bool {
	value, constant := tree.Literal(condition)
	return constant && !value.Truthy()
}

func hollowCondition(tree *syntax.Tree, n *syntax.Node) string {
	if n.Kind == syntax.Compare && n.Child(2) == nil && isLiteral(tree, n.First) && isLiteral(tree, n.First.Next) {
		return constantAssertion
	}
	return alwaysTrue(tree, n)
}

func isLiteral(tree *syntax.Tree, n *syntax.Node) bool {
	_, constant := tree.Literal(n)
	return constant
}

// alwaysTrue says why an expression is true whatever the code under test does, or gives "".
func alwaysTrue(tree *syntax.Tree, n *syntax.Node) string {
	if value, constant := tree.Literal(n); constant && value.Truthy() {
		return constantAssertion
	}
	switch n.Kind {
	case syntax.Tuple, syntax.List, syntax.Set, syntax.Dict:
		for element := range n.Children() {
			if element.Kind != syntax.Starred && element.Kind != syntax.DoubleStarred {
				return "asserts a tuple or other literal container, which is always true"
			}
		}
	case syntax.Lambda, syntax.Generator:
		return "asserts a lambda or generator, which is always true"
	case syntax.Compare:
		return trueComparison(tree, n)
	case syntax.Binary:
		switch left, right := n.First, n.First.Next; tree.Text(n) {
		case "or":
			negated := right.Kind == syntax.Unary && tree.Text(right) == "not" && isSame(tree, left, right.First)
			if negated || alwaysTrue(tree, right) != "" || alwaysTrue(tree, left) != "" {
				return "asserts an 'or' that is always true"
			}
		case "and":
			if alwaysTrue(tree, right) != "" {
				return alwaysTrue(tree, left)
			}
		}
	}
	return ""
}

func trueComparison(tree *syntax.Tree, n *syntax.Node) string {
	left, right, operator := n.First, n.First.Next, tree.Operator(n)
	if right.Next != nil || !slices.Contains([]string{"==", "is", "<=", ">="}, operator) {
		return ""
	}
	return hollowEquality(tree, left, right, operator == "is")
}

func hollowEquality(tree *syntax.Tree, left, right *syntax.Node, identity bool) string {
	a, leftConstant := tree.Literal(left)
	b, rightConstant := tree.Literal(right)
	switch {
	case leftConstant && rightConstant && a == b:
		return constantAssertion
	case identity && left.Kind != syntax.Name: // "a.b is a.b" tests that a property caches
	case isSame(tree, left, right):
		return selfComparison
	}
	return ""
}

// isSame reports two expressions that are written alike and call nothing, so that they give one value.
func isSame(tree *syntax.Tree, a, b *syntax.Node) bool {
	acts := func(n *syntax.Node) bool {
		return n.Kind == syntax.Call || n.Kind == syntax.Await || n.Kind == syntax.Yield || n.Kind == syntax.Walrus
	}
	return a.Kind == b.Kind && tree.Text(a) == tree.Text(b) &&
		slices.Equal(slices.Collect(tree.Words(a)), slices.Collect(tree.Words(b))) && !a.Contains(acts)
}

// hollowMethod judges a unittest assertion by its first two arguments. The second may be nil.
func hollowMethod(tree *syntax.Tree, method string, first, second *syntax.Node) string {
	value, constant := tree.Literal(first)
	holds := false
	switch method {
	case "assertTrue":
		return alwaysTrue(tree, first)
	case "assertFalse":
		holds = !value.Truthy()
	case "assertIsNone":
		holds = value.IsNone()
	case "assertIsNotNone":
		holds = !value.IsNone()
	case "assertEqual", "assertIs", "assertAlmostEqual", "assertLessEqual", "assertGreaterEqual",
		"assertListEqual", "assertTupleEqual", "assertSetEqual", "assertDictEqual", "assertSequenceEqual", "assertCountEqual", "assertMultiLineEqual":
		if second != nil && first.Kind != syntax.Starred {
			return hollowEquality(tree, first, second, method == "assertIs")
		}
	case "assertNotEqual", "assertIsNot":
		if second != nil {
			other, otherConstant := tree.Literal(second)
			holds = otherConstant && value != other
		}
	}
	if constant && holds {
		return constantAssertion
	}
	return ""
}
