// Package syntax parses Python through 3.14, and refuses what CPython's compile() refuses.
//
// A file is decoded, cut into tokens, parsed by recursive descent without
// backtracking, and then walked once for the rules that depend on scope.
package syntax

import "fmt"

// The minor versions of Python 3 whose differences the parser knows.
const (
	OldestMinor = 8
	NewestMinor = 14
)

// MaxSize is the largest file that Parse accepts, in bytes.
const MaxSize = 32 << 20

// How deep a tree CPython compiles depends on its version and its stack.
const (
	safeDepth = 400
	maxDepth  = 6000    // of the grammar's recursion
	maxHeight = 100_000 // of the tree, which a long chain of operators also raises
)

// Error is a reason why a file does not compile. It quotes names, but no other source.
type Error struct {
	Line    int // 0 for the whole file
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Parser parses one file after another, reusing its memory. The zero value is ready.
type Parser struct {
	parser parser
}

// Parse parses a file's bytes. The tree is valid until the next call; strings taken from it stay valid.
func (reusable *Parser) Parse(source []byte) (tree *Tree) {
	p := &reusable.parser
	p.reset()
	tree = &p.Tree
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			tree.Root, tree.Err = nil, cause
		default:
			panic(cause)
		}
	}()
	tree.decode(source)
	tree.tokenize()
	p.kind = p.tokens[0].kind
	tree.Root = p.statementsUntil(tEOF)
	checkScopes(tree, &p.watched)
	return tree
}

// Parse parses a single file.
func Parse(source []byte) *Tree { return new(Parser).Parse(source) }

// failAt abandons the file.
func (t *Tree) failAt(offset int, format string, args ...any) {
	panic(&Error{t.lineAt(int32(offset)), fmt.Sprintf(format, args...)})
}

// refuse records an error that leaves the tree whole, as the compiler's do.
func (t *Tree) refuse(n *Node, format string, args ...any) {
	if t.Err == nil {
		t.Err = &Error{t.Line(n), fmt.Sprintf(format, args...)}
	}
}

// refuseIfCompiled records an error that stands unless the node is in an annotation for which no code is made.
func (t *Tree) refuseIfCompiled(n *Node, format string, args ...any) {
	if t.ifCompiled == nil {
		t.ifCompiled = map[*Node]string{}
	}
	t.ifCompiled[n] = fmt.Sprintf(format, args...)
}

// needs records syntax that came with a minor version.
func (t *Tree) needs(minor int) { t.Since = max(t.Since, minor) }

const slabSize = 1024

type parser struct {
	Tree
	at      int32     // the current token
	kind    tokenKind // and its kind
	depth   int
	watched nameSet

	slabs     []*[slabSize]Node
	nodeCount uint
}

func (p *parser) reset() {
	*p = parser{
		Tree:  Tree{Since: OldestMinor, tokens: p.tokens[:0], lineStarts: p.lineStarts[:0]},
		slabs: p.slabs,
	}
}

func (p *parser) advance() {
	p.at++
	p.kind = p.tokens[p.at].kind
}

// peek gives the kind of the token after the current one, which is not tEOF.
func (p *parser) peek() tokenKind { return p.tokens[p.at+1].kind }

func (p *parser) accept(kind tokenKind) bool {
	if p.kind != kind {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(kind tokenKind) {
	if !p.accept(kind) {
		p.fail("invalid syntax: expected %s", spellings[kind])
	}
}

// atWord reports whether the current token is a given soft keyword.
func (p *parser) atWord(word string) bool { return p.kind == tName && p.tokenText(p.at) == word }

func (p *parser) fail(format string, args ...any) {
	p.failAt(int(p.tokens[p.at].start), format, args...)
}

func (t *Tree) failOn(n *Node, format string, args ...any) {
	t.failAt(int(t.tokens[n.from].start), format, args...)
}

// descend guards each cycle of the grammar that brackets and indentation do not bound.
func (p *parser) descend() {
	if p.depth++; p.depth > maxDepth {
		p.fail("too deeply nested to compile")
	}
}

// node makes a node of the tokens from an index up to the current one.
func (p *parser) node(kind Kind, from int32, first *Node) *Node {
	slab, index := p.nodeCount/slabSize, p.nodeCount%slabSize
	if slab == uint(len(p.slabs)) {
		p.slabs = append(p.slabs, new([slabSize]Node))
	}
	p.nodeCount++
	n := &p.slabs[slab][index]
	n.Kind, n.Flags, n.from, n.main, n.to, n.First, n.Next = kind, 0, from, from, p.at, first, nil
	return n
}

// leaf makes a node of the current token.
func (p *parser) leaf(kind Kind) *Node {
	p.advance()
	return p.node(kind, p.at-1, nil)
}

func (p *parser) name() *Node {
	p.expect(tName)
	return p.node(Name, p.at-1, nil)
}

// boundName parses a name that is being assigned to.
func (p *parser) boundName() *Node {
	n := p.name()
	n.Flags |= Store
	return n
}

// siblings builds a list of children.
type siblings struct{ first, last *Node }

func (s *siblings) add(n *Node) {
	if s.last == nil {
		s.first = n
	} else {
		s.last.Next = n
	}
	s.last = n
}

// chain links nodes as siblings and gives the first. Only the last may be nil.
func chain(nodes ...*Node) *Node {
	for i := 1; i < len(nodes); i++ {
		nodes[i-1].Next = nodes[i]
	}
	return nodes[0]
}
