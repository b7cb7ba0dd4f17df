package syntax

// Precedence, from the loosest binding to the tightest.
const (
	precOr = iota + 1
	precAnd
	precNot
	precCompare
	precBitOr
	precBitXor
	precBitAnd
	precShift
	precSum
	precProduct
	precUnary
	precPower
)

var infixPrecedence = [256]uint8{
	tOr: precOr, tAnd: precAnd,
	tCompare: precCompare, tIn: precCompare, tIs: precCompare, tNot: precCompare,
	tPipe: precBitOr, tCaret: precBitXor, tAmpersand: precBitAnd, tShift: precShift,
	tPlus: precSum, tMinus: precSum,
	tStar: precProduct, tSlash: precProduct, tModulo: precProduct, tAt: precProduct,
	tPower: precPower,
}

var startsExpression = [256]bool{
	tName: true, tNumber: true, tString: true, tBytes: true, tFormatStart: true, tTemplateStart: true,
	tLParen: true, tLBracket: true, tLBrace: true, tEllipsis: true, tPlus: true, tMinus: true, tTilde: true,
	tStar: true, tNot: true, tLambda: true, tAwait: true, tTrue: true, tFalse: true, tNone: true,
}

// assignedValue parses what may follow "=".
func (p *parser) assignedValue() *Node {
	if p.kind == tYield {
		return p.yield()
	}
	return p.expressions()
}

func (p *parser) yield() *Node {
	from := p.at
	p.advance()
	if p.accept(tFrom) {
		return p.node(YieldFrom, from, p.expression())
	}
	return p.node(Yield, from, p.optionalExpressions())
}

func (p *parser) optionalExpressions() *Node {
	if !startsExpression[p.kind] {
		return nil
	}
	return p.expressions()
}

// expressions parses one expression, or a tuple without parentheses.
func (p *parser) expressions() *Node { return p.bareTuple((*parser).starExpression) }

func (p *parser) bareTuple(element func(*parser) *Node) *Node {
	from := p.at
	first := element(p)
	if p.kind != tComma {
		if first.Kind == Starred {
			p.refuseIfCompiled(first, "a starred expression must be in a list or tuple")
		}
		return first
	}
	return p.node(Tuple, from, p.moreElements(first, element))
}

// moreElements parses the rest of a comma-separated list, and gives its first element.
func (p *parser) moreElements(first *Node, element func(*parser) *Node) *Node {
	for last := first; p.accept(tComma) && startsExpression[p.kind]; last = last.Next {
		last.Next = element(p)
	}
	return first
}

func (p *parser) starExpression() *Node {
	if p.kind == tStar {
		return p.prefixed(Starred, precBitOr)
	}
	return p.expression()
}

// element parses a member of a tuple, list or set.
func (p *parser) element() *Node {
	if p.kind == tStar {
		return p.prefixed(Starred, precBitOr)
	}
	return p.namedExpression()
}

func (p *parser) namedExpression() *Node {
	if p.kind != tName || p.peek() != tWalrus {
		return p.expression()
	}
	name := p.boundName()
	p.watched.add(p.Text(name))
	p.advance()
	return p.node(Walrus, name.from, chain(name, p.expression()))
}

func isBareWalrus(n *Node) bool { return n.Kind == Walrus && !n.Has(Parenthesized) }

func (p *parser) expression() *Node {
	if p.kind == tLambda {
		return p.lambda()
	}
	from := p.at
	value := p.operation(precOr)
	if !p.accept(tIf) {
		return value
	}
	condition := p.operation(precOr)
	p.expect(tElse)
	return p.node(Conditional, from, chain(value, condition, p.nestedExpression()))
}

func (p *parser) nestedExpression() *Node {
	p.descend()
	n := p.expression()
	p.depth--
	return n
}

func (p *parser) lambda() *Node {
	from := p.at
	p.advance()
	parameters := p.parameters(tColon)
	return p.node(Lambda, from, chain(parameters, p.nestedExpression()))
}

// operation parses operators that bind at least as tightly as the given precedence.
func (p *parser) operation(least uint8) *Node {
	from := p.at
	var left *Node
	switch {
	case p.kind == tNot && least <= precNot:
		left = p.prefixed(Unary, precNot)
	case p.kind == tMinus || p.kind == tPlus || p.kind == tTilde:
		left = p.prefixed(Unary, precUnary)
	case p.accept(tAwait):
		left = p.node(Await, from, p.primary())
	default:
		left = p.primary()
	}
	for infixPrecedence[p.kind] >= least {
		operator := p.at
		switch precedence := infixPrecedence[p.kind]; precedence {
		case precCompare:
			left = p.node(Compare, from, p.comparisons(left))
		case precPower:
			left = p.node(Binary, from, chain(left, p.operand(precUnary)))
		default:
			left = p.node(Binary, from, chain(left, p.operand(precedence+1)))
		}
		left.main = operator
	}
	return left
}

// operand skips an operator and parses what follows it.
func (p *parser) operand(least uint8) *Node {
	p.advance()
	p.descend()
	n := p.operation(least)
	p.depth--
	return n
}

func (p *parser) prefixed(kind Kind, least uint8) *Node {
	from := p.at
	return p.node(kind, from, p.operand(least))
}

func (p *parser) comparisons(first *Node) *Node {
	for last := first; infixPrecedence[p.kind] == precCompare; last = last.Next {
		if p.kind == tIs && p.peek() == tNot || p.kind == tNot && p.peek() == tIn {
			p.advance()
		} else if p.kind == tNot {
			p.fail("invalid syntax")
		}
		last.Next = p.operand(precBitOr)
	}
	return first
}

func (p *parser) primary() *Node {
	from := p.at
	n := p.atom()
	for {
		switch p.kind {
		case tDot:
			n = p.attribute(n, from)
		case tLParen:
			n = p.node(Call, from, chain(n, p.arguments(true)))
		case tLBracket:
			n = p.node(Subscript, from, chain(n, p.index()))
		default:
			return n
		}
	}
}

func (p *parser) attribute(owner *Node, from int32) *Node {
	p.advance()
	p.expect(tName)
	n := p.node(Attribute, from, owner)
	n.main = p.at - 1
	return n
}

func (p *parser) atom() *Node {
	switch p.kind {
	case tName:
		return p.leaf(Name)
	case tNumber, tTrue, tFalse, tNone, tEllipsis:
		return p.leaf(Constant)
	case tString, tBytes, tFormatStart, tTemplateStart:
		return p.stringAtom()
	case tLParen:
		return p.parenthesized()
	case tLBracket:
		return p.list()
	case tLBrace:
		return p.setOrDict()
	case tIndent:
		p.fail("unexpected indent")
	}
	p.fail("invalid syntax")
	return nil
}

// closed consumes a closing bracket, and makes a node that ends with it.
func (p *parser) closed(kind Kind, from int32, first *Node, closer tokenKind) *Node {
	p.expect(closer)
	return p.node(kind, from, first)
}

func (p *parser) parenthesized() *Node {
	from := p.at
	p.advance()
	var n *Node
	switch p.kind {
	case tRParen:
		return p.closed(Tuple, from, nil, tRParen)
	case tYield:
		n = p.yield()
	default:
		switch n = p.element(); {
		case p.kind == tComma:
			n = p.node(Tuple, from+1, p.moreElements(n, (*parser).element))
		case p.atClause():
			n = p.node(Generator, from+1, p.clauses(n))
		case n.Kind == Starred:
			p.failOn(n, "cannot use starred expression here")
		}
	}
	p.expect(tRParen)
	n.Flags |= Parenthesized
	return n
}

func (p *parser) list() *Node {
	from := p.at
	if p.advance(); p.kind == tRBracket {
		return p.closed(List, from, nil, tRBracket)
	}
	first := p.element()
	if p.atClause() {
		return p.closed(Comprehension, from, p.clauses(first), tRBracket)
	}
	return p.closed(List, from, p.moreElements(first, (*parser).element), tRBracket)
}

func (p *parser) setOrDict() *Node {
	from := p.at
	if p.advance(); p.kind == tRBrace || p.kind == tPower {
		return p.closed(Dict, from, p.entries(siblings{}), tRBrace)
	}
	first := p.setElement()
	if p.kind == tColon && first.Kind != Starred && !isBareWalrus(first) {
		p.advance()
		first.Next = p.expression()
	}
	switch {
	case p.atClause():
		return p.closed(Comprehension, from, p.clauses(first), tRBrace)
	case first.Next == nil:
		return p.closed(Set, from, p.moreElements(first, (*parser).setElement), tRBrace)
	case p.accept(tComma):
		p.entries(siblings{first, first.Next})
	}
	return p.closed(Dict, from, first, tRBrace)
}

func (p *parser) setElement() *Node {
	n := p.element()
	if isBareWalrus(n) {
		p.needs(10)
	}
	return n
}

func (p *parser) entries(entries siblings) *Node {
	for more := true; more && p.kind != tRBrace; more = p.accept(tComma) {
		if p.kind == tPower {
			entries.add(p.prefixed(DoubleStarred, precBitOr))
			continue
		}
		entries.add(p.expression())
		p.expect(tColon)
		entries.add(p.expression())
	}
	return entries.first
}

func (p *parser) atClause() bool { return p.kind == tFor || p.kind == tAsync }

// clauses parses a comprehension after its results, and gives all its children.
func (p *parser) clauses(results *Node) *Node {
	if results.Kind == Starred {
		p.failOn(results, "iterable unpacking cannot be used in comprehension")
	}
	var children siblings
	children.add(p.node(Group, results.from, results))
	for p.atClause() {
		from := p.at
		flags := p.async()
		p.expect(tFor)
		var parts siblings
		parts.add(p.loopTarget())
		parts.add(p.operation(precOr))
		for p.accept(tIf) {
			parts.add(p.operation(precOr))
		}
		children.add(p.node(Clause, from, parts.first))
		children.last.Flags = flags
	}
	return children.first
}

func (p *parser) async() Flags {
	if p.accept(tAsync) {
		return Async
	}
	return 0
}

// index parses the brackets of a subscript.
func (p *parser) index() *Node {
	p.advance()
	from := p.at
	n := p.slice()
	if p.kind == tComma || n.Kind == Starred {
		for last := n; p.accept(tComma) && p.kind != tRBracket; last = last.Next {
			last.Next = p.slice()
		}
		n = p.node(Tuple, from, n)
	}
	p.expect(tRBracket)
	return n
}

func (p *parser) slice() *Node {
	from := p.at
	if p.accept(tStar) {
		p.needs(11)
		return p.node(Starred, from, p.expression())
	}
	var bounds siblings
	if p.kind != tColon {
		if bounds.add(p.namedExpression()); isBareWalrus(bounds.first) {
			p.needs(10)
			return bounds.first
		}
		if p.kind != tColon {
			return bounds.first
		}
	}
	for range 2 {
		if p.accept(tColon) && startsExpression[p.kind] {
			bounds.add(p.expression())
		}
	}
	return p.node(Slice, from, bounds.first)
}
