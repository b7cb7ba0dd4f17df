package syntax

import (
	"iter"
	"slices"
	"strings"
)

// Kind says what a node is.
type Kind uint8

// The kinds of node, each with its children. A question mark means optional.
const (
	Name          Kind = iota + 1
	Constant           // a number, True, False, None or ...
	String             // adjacent string or bytes literals
	Format             // an f- or t-string: its expressions
	Attribute          // value; Text is the attribute
	Subscript          // value, index
	Slice              // the bounds that are present
	Call               // function, arguments
	Keyword            // value; Text is the name
	Starred            // value
	DoubleStarred      // value
	Unary              // operand; Text is the operator
	Binary             // left, right; Text is the operator, which may be "and" or "or"
	Compare            // operands
	Conditional        // value, condition, alternative
	Lambda             // Group of Parameter, body
	Walrus             // Name, value
	Await              // value
	Yield              // value?
	YieldFrom          // value
	Tuple              // elements
	List               // elements
	Set                // elements
	Dict               // keys and values in turn, or DoubleStarred
	Comprehension      // Group of results, Clauses
	Generator          // as Comprehension
	Clause             // target, iterable, conditions

	Block      // statements
	Expression // value
	Assign     // targets, value
	AugAssign  // target, value
	AnnAssign  // target, Annotation, value?
	Delete     // target
	Pass
	Break
	Continue
	Return     // value?
	Raise      // exception?, cause?
	Assert     // condition, message?
	Global     // Names
	Nonlocal   // Names
	Import     // Aliases
	ImportFrom // Dotted, Aliases (none for *)
	If         // condition, Block, then an If or Block?
	While      // condition, Block, Block?
	For        // target, iterable, Block, Block?
	With       // Items, Block
	Try        // Block, Handlers, Block?, Finally?
	Match      // subject, Cases
	Function   // Groups of decorators, type parameters, parameters and the result's Annotation, then Block; Text is the name
	Class      // Groups of decorators, type parameters and arguments, then Block; Text is the name
	TypeAlias  // Name, Group of type parameters, value

	Group      // a list with a fixed place in its parent
	Parameter  // Annotation?, default?; Text is the name
	Annotation // value
	Alias      // Dotted, the Name it binds
	Dotted     // a module's or imported name, with any leading dots
	Item       // context manager, target?
	Handler    // type?, Name?, Block
	Finally    // Block
	Case       // pattern, guard?, Block
	Pattern    // the values that it reads and the Names that it binds
)

// Flags qualify a node.
type Flags uint8

// The flags.
const (
	Store         Flags = 1 << iota // assigned to or deleted
	Async                           // Function, For, With, Clause
	Parenthesized                   // any expression
	Renamed                         // an Alias with "as"
	starHandler                     // except*
)

// Node is an element of the tree.
type Node struct {
	Kind  Kind
	Flags Flags
	// The node covers the tokens from up to to; main is the one that Text gives.
	from, main, to int32
	// First is the first child, Next the following sibling.
	First, Next *Node
}

// Has reports whether the node has any of the flags.
func (n *Node) Has(flags Flags) bool { return n.Flags&flags != 0 }

// Children yields the node's children in order.
func (n *Node) Children() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for child := n.First; child != nil && yield(child); {
			child = child.Next
		}
	}
}

// Child gives the child at an index, or nil.
func (n *Node) Child(index int) *Node {
	child := n.First
	for ; index > 0 && child != nil; index-- {
		child = child.Next
	}
	return child
}

// Last gives the last child, or nil.
func (n *Node) Last() *Node {
	child := n.First
	for child != nil && child.Next != nil {
		child = child.Next
	}
	return child
}

// Walk visits the node and, wherever visit returns true, its children.
func (n *Node) Walk(visit func(*Node) bool) {
	if visit(n) {
		for child := n.First; child != nil; child = child.Next {
			child.Walk(visit)
		}
	}
}

// Contains reports whether the node or any below it matches.
func (n *Node) Contains(match func(*Node) bool) bool {
	found := false
	n.Walk(func(n *Node) bool {
		found = found || match(n)
		return !found
	})
	return found
}

// Tree is a parsed file.
type Tree struct {
	// Root is the module's Block, or nil if the grammar refused the file.
	Root *Node
	// Err is why Python 3.14 would not compile the file, or nil.
	Err *Error
	// Since is the oldest minor version of Python 3 known to compile the file, at least OldestMinor.
	Since int
	// Unsure is set when the verdict rests on what only an interpreter
	// knows: its codecs, Unicode tables or stack size.
	Unsure bool

	src        string
	tokens     []token
	lineStarts []int32
	ifCompiled map[*Node]string
}

// Source gives the decoded file.
func (t *Tree) Source() string { return strings.TrimSuffix(t.src, sentinel) }

// Text gives the node's own token: a name, an operator or a literal.
func (t *Tree) Text(n *Node) string { return t.tokenText(n.main) }

// Operator gives the first operator of a Compare, which may be two words.
func (t *Tree) Operator(n *Node) string {
	switch first, second := t.tokens[n.main].kind, t.tokens[n.main+1].kind; {
	case first == tNot:
		return "not in"
	case first == tIs && second == tNot:
		return "is not"
	}
	return t.Text(n)
}

func (t *Tree) tokenText(index int32) string {
	tok := t.tokens[index]
	return t.src[tok.start:tok.end]
}

// Words yields the node's tokens, without layout or comments, and with every string quoted alike.
func (t *Tree) Words(n *Node) iter.Seq[string] {
	return func(yield func(string) bool) {
		for index := n.from; index < n.to; index++ {
			word := t.tokenText(index)
			switch t.tokens[index].kind {
			case tNewline, tIndent, tDedent:
				continue
			case tString:
				word = `"` + unquote(word) + `"`
			case tBytes:
				word = `b"` + unquote(word) + `"`
			case tFormatStart, tTemplateStart, tFormatEnd:
				word = `"`
			}
			if !yield(word) {
				return
			}
		}
	}
}

// Path spells a Dotted, a Name or a chain of attributes on a Name. It is empty for anything else.
func (t *Tree) Path(n *Node) string {
	switch n.Kind {
	case Name:
		return t.Text(n)
	case Dotted:
		if n.to-n.from == 1 {
			return t.Text(n)
		}
		return strings.Join(slices.Collect(t.Words(n)), "")
	case Attribute:
		if owner := t.Path(n.First); owner != "" {
			return owner + "." + t.Text(n)
		}
	}
	return ""
}

// Line gives the line, from 1, on which the node starts. A definition starts after its decorators.
func (t *Tree) Line(n *Node) int { return t.lineAt(t.tokens[n.from].start) }

func (t *Tree) lineAt(offset int32) int {
	if len(t.lineStarts) == 0 {
		for start := 0; start < len(t.src)-len(sentinel); start += strings.IndexByte(t.src[start:], '\n') + 1 {
			t.lineStarts = append(t.lineStarts, int32(start))
		}
	}
	line, _ := slices.BinarySearch(t.lineStarts, offset+1)
	return max(line, 1)
}
