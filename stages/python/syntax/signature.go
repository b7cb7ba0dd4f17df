package syntax

import "slices"

// arguments parses the parentheses of a call or a class, and gives the first argument.
func (p *parser) arguments(generatorAllowed bool) *Node {
	p.advance()
	var list siblings
	keywords, unpackedKeywords := 0, false
	for more := true; more && p.kind != tRParen; more = p.accept(tComma) {
		from := p.at
		switch {
		case p.accept(tStar):
			if unpackedKeywords {
				p.fail("iterable argument unpacking follows keyword argument unpacking")
			}
			list.add(p.node(Starred, from, p.expression()))
		case p.accept(tPower):
			unpackedKeywords = true
			list.add(p.node(DoubleStarred, from, p.expression()))
		case p.kind == tName && p.peek() == tAssign:
			keywords++
			p.advance()
			p.advance()
			list.add(p.node(Keyword, from, p.expression()))
		case keywords > 0 || unpackedKeywords:
			p.fail("positional argument follows keyword argument")
		default:
			argument := p.namedExpression()
			if p.atClause() {
				if isBareWalrus(argument) {
					p.needs(10)
				}
				argument = p.node(Generator, from, p.clauses(argument))
				if !generatorAllowed || list.first != nil || p.kind == tComma {
					p.failOn(argument, "generator expression must be parenthesized")
				}
			}
			list.add(argument)
		}
	}
	p.expect(tRParen)
	if keywords > 1 {
		p.refuseRepeats(list.first, Keyword, "keyword argument repeated: %s")
	}
	return list.first
}

// refuseRepeats refuses the first sibling of a kind whose name has been used before.
func (t *Tree) refuseRepeats(first *Node, kind Kind, message string) {
	few := make([]string, 0, 16)
	var many map[string]bool
	for n := first; n != nil; n = n.Next {
		if n.Kind != kind {
			continue
		}
		name := t.identifier(n)
		if slices.Contains(few, name) || many[name] {
			if kind == Keyword {
				t.refuseIfCompiled(n, message, name)
			} else {
				t.refuse(n, message, name)
			}
			return
		}
		switch {
		case len(few) < cap(few):
			few = append(few, name)
		case many == nil:
			many = map[string]bool{name: true}
		default:
			many[name] = true
		}
	}
}

// parameters parses those of a def, closed by a parenthesis, or of a lambda, closed by a colon.
func (p *parser) parameters(closer tokenKind) *Node {
	from, annotated := p.at, closer == tRParen
	var list siblings
	var slash, star, defaults bool
	for more := true; more && p.kind != closer; more = p.accept(tComma) {
		switch {
		case p.accept(tSlash):
			if slash || star || list.first == nil {
				p.fail("/ may appear once, after a parameter and ahead of *")
			}
			slash = true
		case p.accept(tStar):
			if star {
				p.fail("* argument may appear only once")
			}
			star = true
			if p.kind == tName {
				list.add(p.parameter(annotated, tStar))
			} else if p.kind != tComma || p.peek() != tName {
				p.fail("named arguments must follow bare *")
			}
		case p.accept(tPower):
			list.add(p.parameter(annotated, tPower))
			if p.kind == tComma && p.peek() != closer {
				p.fail("arguments cannot follow var-keyword argument")
			}
		default:
			list.add(p.parameter(annotated, tName))
			if hasDefault(list.last) {
				defaults = true
			} else if defaults && !star {
				p.failOn(list.last, "parameter without a default follows parameter with a default")
			}
		}
	}
	p.refuseRepeats(list.first, Parameter, "duplicate argument '%s' in function definition")
	return p.closed(Group, from, list.first, closer)
}

// parameter parses one parameter after its prefix: tStar, tPower, or tName for none.
func (p *parser) parameter(annotated bool, prefix tokenKind) *Node {
	from := p.at
	p.expect(tName)
	var parts siblings
	if annotated && p.accept(tColon) {
		if start := p.at; prefix == tStar && p.kind == tStar {
			p.needs(11)
			parts.add(p.node(Annotation, start, p.starExpression()))
		} else {
			parts.add(p.annotation())
		}
	}
	if prefix == tName && p.accept(tAssign) {
		parts.add(p.nestedExpression())
	}
	return p.node(Parameter, from, parts.first)
}

func hasDefault(parameter *Node) bool {
	last := parameter.Last()
	return last != nil && last.Kind != Annotation
}

func (p *parser) annotation() *Node {
	from := p.at
	return p.node(Annotation, from, p.expression())
}

// typeParameters parses "[T: bound = default, *Ts, **P]", if it is there.
func (p *parser) typeParameters() *Node {
	from := p.at
	if !p.accept(tLBracket) {
		return p.node(Group, from, nil)
	}
	p.needs(12)
	var list siblings
	defaults := false
	for list.first == nil || p.accept(tComma) && p.kind != tRBracket {
		if list.add(p.typeParameter()); hasDefault(list.last) {
			p.needs(13)
			defaults = true
		} else if defaults {
			p.refuse(list.last, "non-default type parameter '%s' follows default type parameter", p.Text(list.last))
		}
	}
	p.refuseRepeats(list.first, Parameter, "duplicate type parameter '%s'")
	return p.closed(Group, from, list.first, tRBracket)
}

func (p *parser) typeParameter() *Node {
	prefix := p.kind
	if prefix == tStar || prefix == tPower {
		p.advance()
	}
	from := p.at
	p.expect(tName)
	var parts siblings
	if prefix == tName && p.accept(tColon) {
		parts.add(p.annotation())
	}
	if p.accept(tAssign) {
		if prefix == tStar {
			parts.add(p.starExpression())
		} else {
			parts.add(p.expression())
		}
	}
	return p.node(Parameter, from, parts.first)
}
