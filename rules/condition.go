package rules

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	exprfile "github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// Fact describes one name that an expression may use.
type Fact struct {
	Name, Type, Doc string
	Values          []string // the only values it takes, if that is a fixed list
}

// Describe lists the facts of a struct from its expr, doc and enum tags.
// An enum tag is "category", "confidence", or values separated by "|".
func Describe(facts any) []Fact {
	var list []Fact
	for _, field := range reflect.VisibleFields(reflect.TypeOf(facts)) {
		name := field.Tag.Get("expr")
		if name == "" {
			continue
		}
		fact := Fact{Name: name, Type: field.Type.String(), Doc: field.Tag.Get("doc")}
		switch enum := field.Tag.Get("enum"); enum {
		case "":
		case "category":
			fact.Values = texts(Categories)
		case "confidence":
			fact.Values = texts(Confidences)
		default:
			fact.Values = strings.Split(enum, "|")
		}
		list = append(list, fact)
	}
	return list
}

func texts[T ~string](values []T) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = string(value)
	}
	return list
}

// Condition is a compiled boolean expression.
type Condition struct {
	Source  string
	program *vm.Program
}

// ConditionError is a mistake in an expression. Offset counts characters from its start.
type ConditionError struct {
	Offset  int
	Message string
}

func (e *ConditionError) Error() string { return e.Message }

// Compile checks an expression against a struct of facts. Members gives the values of map entries,
// by names such as "matrix.os"; any other entry of a map is then a mistake.
func Compile(source string, facts any, members map[string][]string) (*Condition, *ConditionError) {
	check := &valueCheck{values: map[string][]string{}}
	for _, fact := range Describe(facts) {
		check.values[fact.Name] = fact.Values
	}
	maps.Copy(check.values, members)
	check.closedMaps = members != nil
	program, err := expr.Compile(source, expr.Env(facts), expr.AsBool(), expr.Patch(check))
	if check.problem != nil {
		return nil, check.problem
	}
	if err == nil {
		return &Condition{Source: source, program: program}, nil
	}
	problem := &ConditionError{Message: err.Error()}
	if placed, ok := errors.AsType[*exprfile.Error](err); ok {
		problem.Offset, problem.Message = placed.From, placed.Message
	}
	if name, ok := strings.CutPrefix(problem.Message, "unknown name "); ok {
		problem.Message = fmt.Sprintf("unknown fact %q%s", name, Suggest(name, slices.Sorted(maps.Keys(check.values))))
	}
	return nil, problem
}

// Holds evaluates the condition.
func (c *Condition) Holds(facts any) (bool, error) {
	value, err := expr.Run(c.program, facts)
	if placed, ok := errors.AsType[*exprfile.Error](err); ok {
		return false, errors.New(placed.Message)
	}
	return value == true, err
}

// valueCheck finds comparisons with a value that a fact never takes: such a rule would silently never match.
type valueCheck struct {
	values     map[string][]string
	closedMaps bool
	problem    *ConditionError
}

func (v *valueCheck) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.MemberNode:
		if name := factName(n); v.closedMaps && name != "" {
			v.report(n, OneOf("fact", name, slices.Sorted(maps.Keys(v.values))))
		}
	case *ast.BinaryNode:
		if n.Operator == "==" || n.Operator == "!=" || n.Operator == "in" {
			v.compare(factName(n.Left), n.Right)
			v.compare(factName(n.Right), n.Left)
		}
	}
}

func (v *valueCheck) compare(fact string, node ast.Node) {
	if len(v.values[fact]) == 0 {
		return
	}
	switch n := node.(type) {
	case *ast.StringNode:
		if n.Value != "" {
			v.report(n, OneOf(fact, n.Value, v.values[fact]))
		}
	case *ast.ArrayNode:
		for _, item := range n.Nodes {
			v.compare(fact, item)
		}
	}
}

func (v *valueCheck) report(node ast.Node, err error) {
	if err != nil && v.problem == nil {
		v.problem = &ConditionError{Offset: node.Location().From, Message: err.Error()}
	}
}

func factName(node ast.Node) string {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return n.Value
	case *ast.MemberNode:
		owner, isName := n.Node.(*ast.IdentifierNode)
		if key, isText := n.Property.(*ast.StringNode); isName && isText {
			return owner.Value + "." + key.Value
		}
	}
	return ""
}
