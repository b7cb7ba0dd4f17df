package syntax

import (
	"maps"
	"strings"
)

func (p *parser) matchStatement() *Node {
	from := p.at
	p.needs(10)
	p.advance()
	var parts siblings
	parts.add(p.bareTuple((*parser).element))
	p.expect(tColon)
	p.expect(tNewline)
	for p.expect(tIndent); !p.accept(tDedent); {
		if previous := parts.last; previous.Kind == Case && previous.First.Next.Kind == Block {
			p.refuseIrrefutable(previous.First)
		}
		parts.add(p.matchCase())
	}
	return p.node(Match, from, parts.first)
}

func (p *parser) matchCase() *Node {
	from := p.at
	if !p.atWord("case") {
		p.fail("invalid syntax: expected case")
	}
	p.advance()
	var parts siblings
	if parts.add(p.sequenceElement()); p.kind == tComma || p.isStarPattern(parts.first) {
		p.expect(tComma)
		parts.first = p.sequencePattern(from+1, parts)
		parts.last = parts.first
	}
	p.captures(parts.first, map[string]bool{})
	if p.accept(tIf) {
		parts.add(p.namedExpression())
	}
	parts.add(p.block())
	return p.node(Case, from, parts.first)
}

// A Pattern's main token tells its form: tPipe for alternatives, tAs, tStar,
// a childless tName for the wildcard, and a bracket or comma for the rest.
func (p *parser) patternNode(from, main int32, first *Node) *Node {
	n := p.node(Pattern, from, first)
	n.main = main
	return n
}

func (p *parser) hasForm(n *Node, form tokenKind) bool {
	return n.Kind == Pattern && p.tokens[n.main].kind == form
}

func (p *parser) isStarPattern(n *Node) bool { return p.hasForm(n, tStar) }

func (p *parser) pattern() *Node {
	from := p.at
	n := p.closedPattern()
	if bar := p.at; p.kind == tPipe {
		for last := n; p.accept(tPipe); last = last.Next {
			p.refuseIrrefutable(last)
			last.Next = p.closedPattern()
		}
		n = p.patternNode(from, bar, n)
	}
	if as := p.at; p.accept(tAs) {
		n = p.patternNode(from, as, chain(n, p.captureTarget()))
	}
	return n
}

func (p *parser) captureTarget() *Node {
	if p.atWord("_") {
		p.fail("cannot use '_' as a target")
	}
	return p.boundName()
}

func (p *parser) closedPattern() *Node {
	from := p.at
	switch {
	case p.accept(tLBracket):
		n := p.sequencePattern(from, siblings{})
		p.expect(tRBracket)
		return n
	case p.accept(tLParen):
		return p.parenthesizedPattern(from)
	case p.accept(tLBrace):
		return p.mappingPattern(from)
	case p.kind != tName:
		return p.literalPattern()
	case p.atWord("_"):
		return p.leaf(Pattern)
	case p.peek() != tDot && p.peek() != tLParen:
		return p.boundName()
	}
	value := p.dottedValue()
	if p.kind == tLParen {
		return p.classPattern(value)
	}
	return value
}

func (p *parser) dottedValue() *Node {
	n := p.name()
	for p.kind == tDot {
		n = p.attribute(n, n.from)
	}
	return n
}

func (p *parser) literalPattern() *Node {
	switch p.kind {
	case tNone, tTrue, tFalse:
		return p.leaf(Constant)
	case tString, tBytes, tFormatStart, tTemplateStart:
		n := p.stringAtom()
		if n.Kind == Format {
			p.refuse(n, "patterns may only match literals and attribute lookups")
		}
		return n
	}
	from := p.at
	negative := p.accept(tMinus)
	n := p.numberPattern()
	realPart := !p.isImaginary(n)
	if negative {
		n = p.node(Unary, from, n)
	}
	if sign := p.at; p.accept(tPlus) || p.accept(tMinus) {
		if n.Next = p.numberPattern(); !realPart || !p.isImaginary(n.Next) {
			p.failOn(n, "a complex literal needs a real and then an imaginary number")
		}
		n = p.node(Binary, from, n)
		n.main = sign
	}
	return n
}

func (p *parser) numberPattern() *Node {
	if p.kind != tNumber {
		p.fail("invalid syntax: expected a pattern")
	}
	return p.leaf(Constant)
}

func (t *Tree) isImaginary(number *Node) bool { return strings.ContainsAny(t.Text(number), "jJ") }

func (p *parser) parenthesizedPattern(from int32) *Node {
	var elements siblings
	if p.kind != tRParen {
		if elements.add(p.sequenceElement()); !p.isStarPattern(elements.first) && p.accept(tRParen) {
			return elements.first
		}
		p.expect(tComma)
	}
	n := p.sequencePattern(from, elements)
	p.expect(tRParen)
	return n
}

func (p *parser) sequenceElement() *Node {
	from := p.at
	if !p.accept(tStar) {
		return p.pattern()
	}
	if p.atWord("_") {
		return p.node(Pattern, from, p.leaf(Pattern))
	}
	return p.node(Pattern, from, p.boundName())
}

// sequencePattern parses the elements that follow an opening bracket or a comma.
func (p *parser) sequencePattern(from int32, elements siblings) *Node {
	main := p.at - 1
	for more := true; more && startsExpression[p.kind]; more = p.accept(tComma) {
		elements.add(p.sequenceElement())
	}
	n := p.patternNode(from, main, elements.first)
	position, starred := 0, false
	for element := range n.Children() {
		if p.isStarPattern(element) {
			if starred {
				p.refuse(n, "multiple starred names in sequence pattern")
			} else if position > maxBeforeStar && element.First.Kind == Name {
				p.refuse(n, "too many expressions in star-unpacking sequence pattern")
			}
			starred = true
		}
		position++
	}
	return n
}

func (p *parser) mappingPattern(from int32) *Node {
	var parts siblings
	keys := map[Value]bool{}
	for more := true; more && p.kind != tRBrace; more = p.accept(tComma) {
		if p.accept(tPower) {
			parts.add(p.captureTarget())
			p.accept(tComma)
			break
		}
		if p.kind == tName && p.peek() == tDot {
			parts.add(p.dottedValue())
		} else {
			parts.add(p.literalPattern())
		}
		if key, ok := p.Literal(parts.last); ok {
			if keys[key] {
				p.refuse(parts.last, "mapping pattern checks duplicate key")
			}
			keys[key] = true
		}
		p.expect(tColon)
		parts.add(p.pattern())
	}
	return p.closed(Pattern, from, parts.first, tRBrace)
}

func (p *parser) classPattern(class *Node) *Node {
	parts, main := siblings{class, class}, p.at
	p.advance()
	for more := true; more && p.kind != tRParen; more = p.accept(tComma) {
		switch from := p.at; {
		case p.kind == tName && p.peek() == tAssign:
			if p.atWord("_") && parts.last != class && parts.last.Kind != Keyword {
				p.fail("invalid syntax") // CPython has by then taken it for one more wildcard
			}
			p.advance()
			p.advance()
			parts.add(p.node(Keyword, from, p.pattern()))
		case parts.last.Kind == Keyword:
			p.fail("positional patterns follow keyword patterns")
		default:
			parts.add(p.pattern())
		}
	}
	p.expect(tRParen)
	p.refuseRepeats(class, Keyword, "attribute name repeated in class pattern: %s")
	return p.patternNode(class.from, main, class)
}

// refuseIrrefutable refuses a pattern that always matches, when others follow it.
func (p *parser) refuseIrrefutable(n *Node) {
	switch {
	case n.Kind == Name:
		p.refuse(n, "name capture '%s' makes remaining patterns unreachable", p.Text(n))
	case p.hasForm(n, tName):
		p.refuse(n, "wildcard makes remaining patterns unreachable")
	case p.hasForm(n, tAs):
		p.refuseIrrefutable(n.First)
	case p.hasForm(n, tPipe):
		p.refuseIrrefutable(n.Last())
	}
}

// captures adds the names that a pattern binds. Each is bound once, and by all alternatives or none.
func (p *parser) captures(pattern *Node, names map[string]bool) {
	bind := func(name string) {
		if names[name] {
			p.refuse(pattern, "multiple assignments to name '%s' in pattern", name)
		}
		names[name] = true
	}
	switch {
	case pattern.Kind == Name && pattern.Has(Store):
		bind(p.identifier(pattern))
	case p.hasForm(pattern, tPipe):
		var common map[string]bool
		for alternative := range pattern.Children() {
			own := map[string]bool{}
			if p.captures(alternative, own); common != nil && !maps.Equal(own, common) {
				p.refuse(alternative, "alternative patterns bind different names")
			}
			common = own
		}
		for name := range common {
			bind(name)
		}
	case pattern.Kind == Pattern || pattern.Kind == Keyword:
		for child := range pattern.Children() {
			p.captures(child, names)
		}
	}
}
