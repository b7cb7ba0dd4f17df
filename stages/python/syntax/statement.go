package syntax

// maxBeforeStar is how many targets the bytecode can unpack ahead of a starred one.
const maxBeforeStar = 255

// simpleStatements parses a line of statements that have no block.
func (p *parser) simpleStatements(list *siblings) {
	list.add(p.simpleStatement())
	for p.accept(tSemicolon) && p.kind != tNewline {
		list.add(p.simpleStatement())
	}
	if !p.accept(tNewline) {
		p.fail("invalid syntax")
	}
}

func (p *parser) simpleStatement() *Node {
	from := p.at
	switch p.kind {
	case tPass:
		return p.leaf(Pass)
	case tBreak:
		return p.leaf(Break)
	case tContinue:
		return p.leaf(Continue)
	case tReturn:
		p.advance()
		return p.node(Return, from, p.optionalExpressions())
	case tRaise:
		if p.advance(); !startsExpression[p.kind] {
			return p.node(Raise, from, nil)
		}
		return p.node(Raise, from, p.expressionAndOptional(tFrom))
	case tAssert:
		p.advance()
		return p.node(Assert, from, p.expressionAndOptional(tComma))
	case tDel:
		p.advance()
		return p.node(Delete, from, p.deletionTarget(p.expressions()))
	case tGlobal:
		return p.declaration(Global)
	case tNonlocal:
		return p.declaration(Nonlocal)
	case tImport:
		p.advance()
		return p.node(Import, from, p.aliases(true))
	case tFrom:
		return p.importFrom()
	case tName:
		if p.peek() == tName && p.atWord("type") {
			return p.typeAlias()
		}
	}
	return p.expressionStatement()
}

func (p *parser) expressionAndOptional(separator tokenKind) *Node {
	first := p.expression()
	if p.accept(separator) {
		first.Next = p.expression()
	}
	return first
}

func (p *parser) expressionStatement() *Node {
	from := p.at
	first := p.assignedValue()
	switch {
	case p.kind == tAssign:
		for last := first; p.accept(tAssign); last = last.Next {
			p.target(last).Next = p.assignedValue()
		}
		return p.node(Assign, from, first)
	case p.accept(tAugAssign):
		p.singleTarget(first, "augmented assignment")
		return p.node(AugAssign, from, chain(first, p.needsForBareStar(p.assignedValue())))
	case p.accept(tColon):
		p.singleTarget(first, "annotation").Next = p.annotation()
		if p.accept(tAssign) {
			first.Next.Next = p.assignedValue()
		} else if first.Kind == Subscript {
			p.refuseStarredIndex(first.First.Next)
		}
		return p.node(AnnAssign, from, first)
	}
	return p.node(Expression, from, first)
}

// refuseStarredIndex applies to "a[*b]: T", whose index is evaluated one element at a time.
func (p *parser) refuseStarredIndex(index *Node) {
	index.Walk(func(n *Node) bool {
		if n.Kind == Starred {
			p.refuse(n, "cannot use starred expression here")
		}
		return n.Kind == Tuple
	})
}

// needsForBareStar notes "*a, b" in the places where 3.8 wanted parentheses around it.
func (p *parser) needsForBareStar(n *Node) *Node {
	if n.Kind == Tuple && !n.Has(Parenthesized) {
		for element := range n.Children() {
			if element.Kind == Starred {
				p.needs(9)
			}
		}
	}
	return n
}

func isSingleTarget(n *Node) bool {
	return n.Kind == Name || n.Kind == Attribute || n.Kind == Subscript
}

func (p *parser) singleTarget(n *Node, purpose string) *Node {
	if !isSingleTarget(n) {
		p.failOn(n, "illegal target for %s", purpose)
	}
	n.Flags |= Store
	return n
}

// target turns an expression into the target of an assignment.
func (p *parser) target(n *Node) *Node {
	switch n.Kind {
	case Starred:
		p.target(n.First)
	case Tuple, List:
		position, starred := 0, false
		for element := range n.Children() {
			if p.target(element).Kind == Starred {
				if starred {
					p.refuseIfCompiled(n, "multiple starred expressions in assignment")
				} else if position > maxBeforeStar {
					p.refuseIfCompiled(n, "too many expressions in star-unpacking assignment")
				}
				starred = true
			}
			position++
		}
	default:
		p.singleTarget(n, "assignment")
	}
	return n
}

func (p *parser) deletionTarget(n *Node) *Node {
	if n.Kind != Tuple && n.Kind != List {
		p.singleTarget(n, "del")
		return n
	}
	for element := range n.Children() {
		p.deletionTarget(element)
	}
	return n
}

// targetElement parses no operator, so that it stops before "in".
func (p *parser) targetElement() *Node {
	if p.kind == tStar {
		return p.prefixed(Starred, precPower)
	}
	return p.primary()
}

// loopTarget parses what lies between "for" and the iterable.
func (p *parser) loopTarget() *Node {
	n := p.target(p.bareTuple((*parser).targetElement))
	p.expect(tIn)
	return n
}

func (p *parser) declaration(kind Kind) *Node {
	from := p.at
	p.advance()
	var names siblings
	for more := true; more; more = p.accept(tComma) {
		names.add(p.name())
		p.watched.add(p.Text(names.last))
	}
	return p.node(kind, from, names.first)
}

func (p *parser) typeAlias() *Node {
	from := p.at
	p.needs(12)
	p.advance()
	name, parameters := p.boundName(), p.typeParameters()
	p.expect(tAssign)
	return p.node(TypeAlias, from, chain(name, parameters, p.expression()))
}

func (p *parser) importFrom() *Node {
	from := p.at
	p.advance()
	for p.kind == tDot || p.kind == tEllipsis {
		p.advance()
	}
	if p.kind != tImport || p.at == from+1 {
		p.skipDottedName(true)
	}
	module := p.node(Dotted, from+1, nil)
	p.expect(tImport)
	switch {
	case p.accept(tStar):
	case p.accept(tLParen):
		module.Next = p.aliases(false)
		p.expect(tRParen)
	default:
		module.Next = p.aliases(false)
	}
	return p.node(ImportFrom, from, module)
}

func (p *parser) skipDottedName(dotsAllowed bool) {
	for p.expect(tName); dotsAllowed && p.accept(tDot); {
		p.expect(tName)
	}
}

func (p *parser) aliases(dotsAllowed bool) *Node {
	var list siblings
	for list.first == nil || p.accept(tComma) && p.kind != tRParen {
		from := p.at
		p.skipDottedName(dotsAllowed)
		imported := p.node(Dotted, from, nil)
		var flags Flags
		if p.accept(tAs) {
			imported.Next, flags = p.boundName(), Renamed
		} else {
			imported.Next = p.node(Name, from, nil)
			imported.Next.Flags, imported.Next.to = Store, from+1
		}
		list.add(p.node(Alias, from, imported))
		list.last.Flags = flags
	}
	return list.first
}
