package integrity

import (
	"slices"
	"strings"

	"exitzero/stages/python"
	"exitzero/stages/python/syntax"
)

// collectedClasses finds the classes of a Python file whose tests pytest or unittest would run, their own
// or through a subclass. A base from another file is known only by its name.
func collectedClasses(tree *syntax.Tree) map[string]bool {
	type class struct {
		name  string
		bases []string
	}
	var classes []class
	collected, isCase := map[string]bool{}, map[string]bool{}
	tree.Root.Walk(func(n *syntax.Node) bool {
		if n.Kind != syntax.Class {
			return n.Kind != syntax.Function
		}
		c := class{name: tree.Text(n)}
		derives := false
		for base := range n.Child(2).Children() {
			name := tree.Path(base)
			known, local := isCase[name]
			foreign := !local && name != "object" && base.Kind != syntax.Keyword
			derives = derives || known || foreign && (mentionsTests(name) || mentionsTests(c.name) && !hasConstructor(tree, n))
			c.bases = append(c.bases, name)
		}
		classes, isCase[c.name] = append(classes, c), derives
		collected[c.name] = derives || strings.HasPrefix(c.name, "Test") && !hasConstructor(tree, n)
		return true
	})
	for _, c := range slices.Backward(classes) {
		for _, base := range c.bases {
			collected[base] = collected[base] || collected[c.name]
		}
	}
	return collected
}

func mentionsTests(name string) bool {
	return strings.Contains(name, "Test") || strings.Contains(name, "Case")
}

// hasConstructor reports what makes pytest pass a plain class over.
func hasConstructor(tree *syntax.Tree, class *syntax.Node) bool {
	for statement := range class.Last().Children() {
		if statement.Kind == syntax.Function && (tree.Text(statement) == "__init__" || tree.Text(statement) == "__new__") {
			return true
		}
	}
	return false
}

// replacedDefinitions finds the tests and classes of a block that a later statement of it defines again,
// deletes or overwrites. "test_a = wrap(test_a)" keeps the test.
func replacedDefinitions(tree *syntax.Tree, block *syntax.Node) map[*syntax.Node]bool {
	replaced, standing := map[*syntax.Node]bool{}, map[string]*syntax.Node{}
	for statement := range block.Children() {
		switch statement.Kind {
		case syntax.Function, syntax.Class:
			name := tree.Text(statement)
			if replaced[standing[name]], standing[name] = true, nil; statement.Kind == syntax.Class || python.IsTest(tree, statement) {
				standing[name] = statement
			}
		case syntax.Assign, syntax.Delete:
			stored := map[string]bool{}
			statement.Walk(func(n *syntax.Node) bool {
				if n.Kind == syntax.Name {
					stored[tree.Text(n)] = n.Has(syntax.Store) // the value comes after the targets
				}
				return true
			})
			for name, overwritten := range stored {
				replaced[standing[name]] = replaced[standing[name]] || overwritten
			}
		}
	}
	return replaced
}
