package syntax

import "strings"

// nameSet holds the names that a global, a nonlocal or a := mentions. No other
// name can break a rule of scope, so no other is entered in a symbol table.
type nameSet struct {
	names  map[string]bool
	hashes [4]uint64 // rules out most names without touching the map
}

func nameHash(name string) uint8 { return name[0]*31 + name[len(name)-1]*7 + uint8(len(name)) }

func (s *nameSet) add(name string) {
	if s.names == nil {
		s.names = map[string]bool{}
	}
	s.names[name] = true
	s.hashes[nameHash(name)/64] |= 1 << (nameHash(name) % 64)
}

func (s *nameSet) has(name string) bool {
	hash := nameHash(name)
	return s.hashes[hash/64]&(1<<(hash%64)) != 0 && s.names[name]
}

type scopeKind uint8

const (
	moduleScope scopeKind = iota
	classScope
	functionScope
	comprehensionScope
	annotationScope
	typeScope // type parameters, their bounds, and the value of a type alias
)

// usage is what a scope has done with a name so far.
type usage uint16

const (
	read usage = 1 << iota
	assigned
	annotated
	imported
	parameter
	typeParameter
	iterated // a comprehension's variable
	declaredGlobal
	declaredNonlocal
)

type scope struct {
	kind   scopeKind
	parent *scope
	names  map[string]usage

	async       bool  // an async def
	awaits      bool  // a comprehension that is asynchronous
	yields      bool  // a generator function
	valueReturn *Node // its first return with a value

	inIterable bool // inside a comprehension's iterable, where := is barred
	inTarget   bool // inside a comprehension's target
	flow       flow
}

// flow is where a statement stands among the loops and handlers of its function.
type flow struct {
	inLoop      bool
	inStar      bool // inside an except* block
	starInLoop  bool // with no loop between it and here
	beforeElse  bool // inside a handler whose try has an else
	blockHeight int
}

func (s *scope) note(name string, use usage) {
	if s.names == nil {
		s.names = map[string]usage{}
	}
	s.names[name] |= use
}

// A pendingNonlocal is resolved once the enclosing functions have been read to their ends.
type pendingNonlocal struct {
	name  *Node
	scope *scope
}

// use records what the current scope does with the name that a node bears.
func (c *checker) use(n *Node, use usage) {
	name := c.Text(n)
	if use != read {
		c.refuseDebug(n)
	}
	if !c.watched.has(name) {
		return
	}
	s := c.scope
	if s.kind == annotationScope && s.parent.names[name]&(declaredGlobal|declaredNonlocal) == 0 {
		// Before 3.14 this counted as a use in the enclosing scope, which a later declaration would break.
		c.readInAnnotation[annotationUse{s.parent, name}] = true
	}
	if s.inTarget {
		if s.names[name]&declaredNonlocal != 0 {
			c.refuse(n, "comprehension inner loop cannot rebind assignment expression target '%s'", name)
		}
		if use == read {
			c.needs(13)
		}
		use |= iterated
	}
	s.note(name, use)
}

type annotationUse struct {
	scope *scope
	name  string
}

func (c *checker) refuseDebug(n *Node) {
	if c.identifier(n) == "__debug__" {
		c.refuse(n, "cannot assign to __debug__")
	}
}

// declare applies a global or nonlocal statement.
func (c *checker) declare(statement *Node) {
	s, word := c.scope, c.Text(statement)
	declaration, opposite := declaredGlobal, declaredNonlocal
	if statement.Kind == Nonlocal {
		declaration, opposite = opposite, declaration
	}
	for n := range statement.Children() {
		name := c.Text(n)
		switch before := s.names[name]; {
		case before&parameter != 0:
			c.refuse(n, "name '%s' is parameter and %s", name, word)
		case before&read != 0:
			c.refuse(n, "name '%s' is used prior to %s declaration", name, word)
		case before&annotated != 0:
			c.refuse(n, "annotated name '%s' can't be %s", name, word)
		case before&assigned != 0:
			c.refuse(n, "name '%s' is assigned to before %s declaration", name, word)
		case before&opposite != 0:
			c.refuse(n, "name '%s' is nonlocal and global", name)
		}
		if c.readInAnnotation[annotationUse{s, name}] {
			c.needs(14)
		}
		if s.flow.beforeElse {
			c.needs(13) // older versions read the else block first
		}
		s.note(name, declaration)
		if statement.Kind == Nonlocal {
			c.nonlocals = append(c.nonlocals, pendingNonlocal{n, s})
			// A class mangles its private names, which then match other spellings.
			c.Unsure = c.Unsure || strings.Contains(name, "__") && !strings.HasSuffix(name, "__")
		}
	}
}

func (c *checker) resolveNonlocal(pending pendingNonlocal) {
	name, reboundByClass := c.Text(pending.name), false
	for s := pending.scope.parent; s != nil && s.kind != moduleScope; s = s.parent {
		switch use := s.names[name]; {
		case s.kind == classScope:
			if name == "__class__" {
				return
			}
			reboundByClass = reboundByClass || use&(assigned|imported) != 0
		case use&typeParameter != 0 && reboundByClass: // CPython then forgets that it is a type parameter
			return
		case use&typeParameter != 0:
			c.refuse(pending.name, "nonlocal binding not allowed for type parameter '%s'", name)
			return
		case use&declaredGlobal != 0:
			c.refuse(pending.name, "no binding for nonlocal '%s' found", name)
			return
		case use&(assigned|imported|parameter) != 0:
			return
		}
	}
	c.refuse(pending.name, "no binding for nonlocal '%s' found", name)
}

// walrus binds the target of a :=, which passes through comprehensions to the scope that holds them.
func (c *checker) walrus(n *Node) {
	c.refuseInTypes(n, "named expression")
	if c.scope.inIterable {
		c.refuse(n, "assignment expression cannot be used in a comprehension iterable expression")
	}
	if c.scope.kind != comprehensionScope {
		c.children(n)
		return
	}
	name, owner := c.Text(n.First), c.scope
	for ; owner.kind == comprehensionScope || owner.kind == annotationScope; owner = owner.parent {
		if owner.names[name]&(iterated|assigned) == iterated|assigned {
			c.refuse(n, "assignment expression cannot rebind comprehension iteration variable '%s'", name)
		}
		c.Unsure = c.Unsure || owner.kind == annotationScope
	}
	switch owner.kind {
	case functionScope:
		owner.note(name, assigned)
	case classScope, typeScope:
		c.refuse(n, "assignment expression within a comprehension cannot be used in a class body or a type")
	}
	c.scope.note(name, declaredNonlocal)
	c.children(n)
}

func (c *checker) refuseInTypes(n *Node, what string) {
	if kind := c.scope.kind; kind == annotationScope || kind == typeScope {
		c.refuse(n, "%s cannot be used within an annotation or a type", what)
	}
}
