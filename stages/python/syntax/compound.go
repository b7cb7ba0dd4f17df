package syntax

func (p *parser) statementsUntil(end tokenKind) *Node {
	from := p.at
	var list siblings
	for p.kind != end {
		if n := p.compoundStatement(); n != nil {
			list.add(n)
		} else {
			p.simpleStatements(&list)
		}
	}
	return p.node(Block, from, list.first)
}

// block parses a colon and the statements that it introduces.
func (p *parser) block() *Node {
	p.expect(tColon)
	if from := p.at; !p.accept(tNewline) {
		var list siblings
		p.simpleStatements(&list)
		return p.node(Block, from, list.first)
	}
	p.expect(tIndent)
	n := p.statementsUntil(tDedent)
	p.advance()
	return n
}

func (p *parser) elseBlock() *Node {
	if !p.accept(tElse) {
		return nil
	}
	return p.block()
}

// compoundStatement parses a statement that has a block, or gives nil if none starts here.
func (p *parser) compoundStatement() *Node {
	from, kind := p.at, p.kind
	if kind == tAsync {
		if kind = p.peek(); kind != tDef && kind != tFor && kind != tWith {
			p.fail("invalid syntax: expected def, for or with after async")
		}
	}
	switch kind {
	case tIf:
		return p.ifStatement()
	case tWhile:
		p.advance()
		return p.node(While, from, chain(p.namedExpression(), p.block(), p.elseBlock()))
	case tFor:
		return p.forStatement()
	case tWith:
		return p.withStatement()
	case tTry:
		return p.tryStatement()
	case tAt, tDef, tClass:
		return p.definition()
	case tName:
		if p.atWord("match") && p.lineEndsWithColon() {
			return p.matchStatement()
		}
	}
	return nil
}

// lineEndsWithColon tells a match statement from a use of the name: no simple statement ends so.
func (p *parser) lineEndsWithColon() bool {
	end := p.at
	for p.tokens[end].kind != tNewline {
		end++
	}
	return p.tokens[end-1].kind == tColon
}

func (p *parser) ifStatement() *Node {
	from := p.at
	p.advance()
	condition, body := p.namedExpression(), p.block()
	if p.kind != tElif {
		return p.node(If, from, chain(condition, body, p.elseBlock()))
	}
	p.descend()
	alternative := p.ifStatement()
	p.depth--
	return p.node(If, from, chain(condition, body, alternative))
}

func (p *parser) forStatement() *Node {
	from := p.at
	flags := p.async()
	p.advance()
	n := p.node(For, from, chain(p.loopTarget(), p.needsForBareStar(p.expressions()), p.block(), p.elseBlock()))
	n.Flags = flags
	return n
}

func (p *parser) withStatement() *Node {
	from := p.at
	flags := p.async()
	p.advance()
	parenthesized := p.atParenthesizedItems() && p.accept(tLParen)
	var parts siblings
	for parts.first == nil || p.accept(tComma) && p.kind != tRParen {
		parts.add(p.withItem())
	}
	if parenthesized {
		p.needs(9)
		p.expect(tRParen)
	}
	parts.add(p.block())
	n := p.node(With, from, parts.first)
	n.Flags = flags
	return n
}

// atParenthesizedItems looks for "(a as b". Without an "as", the items read just as well as a tuple.
func (p *parser) atParenthesizedItems() bool {
	if p.kind != tLParen {
		return false
	}
	for at, depth := p.at+1, 1; depth > 0; at++ {
		switch p.tokens[at].kind {
		case tLParen:
			depth++
		case tRParen:
			depth--
		case tAs:
			return true
		}
	}
	return false
}

func (p *parser) withItem() *Node {
	from := p.at
	manager := p.expression()
	if p.accept(tAs) {
		if manager.Next = p.target(p.targetElement()); manager.Next.Kind == Starred {
			p.refuse(manager.Next, "a starred expression must be in a list or tuple")
		}
	}
	return p.node(Item, from, manager)
}

func (p *parser) tryStatement() *Node {
	from := p.at
	p.advance()
	var parts siblings
	parts.add(p.block())
	for p.kind == tExcept {
		previous, handler := parts.last, p.handler()
		if previous.Kind == Handler && previous.Flags != handler.Flags {
			p.failOn(handler, "cannot have both 'except' and 'except*' on the same 'try'")
		}
		if previous.Kind == Handler && previous.First.Kind == Block {
			p.refuse(previous, "default 'except:' must be last")
		}
		parts.add(handler)
	}
	if parts.last.Kind == Handler && p.kind == tElse {
		parts.add(p.elseBlock())
	}
	if start := p.at; p.accept(tFinally) {
		parts.add(p.node(Finally, start, p.block()))
	}
	if parts.first == parts.last {
		p.fail("expected 'except' or 'finally' block")
	}
	return p.node(Try, from, parts.first)
}

func (p *parser) handler() *Node {
	from := p.at
	p.advance()
	var flags Flags
	if p.accept(tStar) {
		p.needs(11)
		flags = starHandler
	}
	var parts siblings
	if p.kind != tColon || flags == starHandler {
		start, caught := p.at, p.expression()
		if p.kind == tComma {
			p.needs(14)
			parts.add(p.node(Tuple, start, p.moreElements(caught, (*parser).expression)))
		} else if parts.add(caught); p.accept(tAs) {
			parts.add(p.boundName())
		}
	}
	parts.add(p.block())
	n := p.node(Handler, from, parts.first)
	n.Flags = flags
	return n
}

// definition parses a def or a class, with its decorators.
func (p *parser) definition() *Node {
	decorators := p.decorators()
	from := p.at
	flags, kind := p.async(), Function
	if flags == 0 && p.accept(tClass) {
		kind = Class
	} else {
		p.expect(tDef)
	}
	name := p.at
	p.expect(tName)
	n := p.node(kind, from, chain(decorators, p.typeParameters()))
	if kind == Class {
		decorators.Next.Next = chain(p.bases(), p.block())
	} else {
		p.expect(tLParen)
		decorators.Next.Next = chain(p.parameters(tRParen), p.result(), p.block())
	}
	n.Flags, n.main, n.to = flags, name, p.at
	return n
}

func (p *parser) decorators() *Node {
	from := p.at
	var list siblings
	for p.accept(tAt) {
		list.add(p.namedExpression())
		if !isPlainDecorator(list.last) {
			p.needs(9)
		}
		p.expect(tNewline)
	}
	return p.node(Group, from, list.first)
}

// isPlainDecorator reports a dotted name, called at most once.
func isPlainDecorator(n *Node) bool {
	if n.Kind == Call && !n.Has(Parenthesized) {
		n = n.First
	}
	for n.Kind == Attribute && !n.Has(Parenthesized) {
		n = n.First
	}
	return n.Kind == Name && !n.Has(Parenthesized)
}

func (p *parser) bases() *Node {
	from := p.at
	if p.kind != tLParen {
		return p.node(Group, from, nil)
	}
	return p.node(Group, from, p.arguments(false))
}

func (p *parser) result() *Node {
	from := p.at
	if !p.accept(tArrow) {
		return p.node(Group, from, nil)
	}
	return p.node(Group, from, p.annotation())
}
