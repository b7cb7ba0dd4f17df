package rules

import (
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// test evaluates an expression on some facts.
type test func(facts any) (bool, error)

// compileLazily prepares a built-in rule, whose types a test has checked. Each side of an "and" or an
// "or" is compiled only when it is reached: most rules fail on their first term, and compiling all
// of them would take longer than the rest of a small run.
func compileLazily(source string) test {
	tree, err := parser.Parse(source)
	if err != nil {
		return func(any) (bool, error) { return false, err }
	}
	return lazyTerm(tree, tree.Node)
}

func lazyTerm(tree *parser.Tree, node ast.Node) test {
	if pair, ok := node.(*ast.BinaryNode); ok && (pair.Operator == "and" || pair.Operator == "or") {
		left, right := lazyTerm(tree, pair.Left), lazyTerm(tree, pair.Right)
		return func(facts any) (bool, error) {
			if holds, err := left(facts); err != nil || holds == (pair.Operator == "or") {
				return holds, err
			}
			return right(facts)
		}
	}
	compiled := sync.OnceValues(func() (*vm.Program, error) {
		return compiler.Compile(&parser.Tree{Node: node, Source: tree.Source}, nil)
	})
	return func(facts any) (bool, error) {
		program, err := compiled()
		if err != nil {
			return false, err
		}
		return (&Condition{program: program}).Holds(facts)
	}
}
