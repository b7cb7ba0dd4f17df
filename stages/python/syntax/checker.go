package syntax

// checker applies the rules of CPython's symbol table and code generator to a tree.
type checker struct {
	*Tree
	watched            *nameSet
	scope              *scope
	depth              int
	nonlocals          []pendingNonlocal
	readInAnnotation   map[annotationUse]bool
	futuresEnd         int32 // the token after the module's leading __future__ imports
	annotationsAreText bool
}

func checkScopes(tree *Tree, watched *nameSet) {
	c := checker{Tree: tree, watched: watched, scope: &scope{}, readInAnnotation: map[annotationUse]bool{}}
	c.futureImports()
	c.children(tree.Root)
	for _, pending := range c.nonlocals {
		c.resolveNonlocal(pending)
	}
	if len(c.ifCompiled) > 0 {
		tree.Root.Walk(func(n *Node) bool {
			if message, found := c.ifCompiled[n]; found {
				c.refuse(n, "%s", message)
			}
			return true
		})
	}
}

func (c *checker) children(n *Node) { c.visitAll(n.First) }

// visitAll visits a node and the siblings after it.
func (c *checker) visitAll(first *Node) {
	for n := first; n != nil; n = n.Next {
		c.visit(n)
	}
}

func (c *checker) visit(n *Node) {
	switch n.Kind {
	case Constant, String:
	case Name:
		if n.Has(Store) {
			c.use(n, assigned)
		} else if c.watched.names != nil {
			c.use(n, read)
		}
	default:
		if c.depth++; c.depth > safeDepth {
			c.Unsure = true
			if c.depth > maxHeight {
				c.failOn(n, "too deeply nested to compile")
			}
		}
		c.visitBranch(n)
		c.depth--
	}
}

func (c *checker) visitBranch(n *Node) {
	switch n.Kind {
	case Attribute:
		if n.Has(Store) {
			c.refuseDebug(n)
		}
		c.visit(n.First)
	case Keyword:
		c.refuseDebug(n)
		c.visit(n.First)
	case Walrus:
		c.walrus(n)
	case Await:
		c.await(n)
	case Yield, YieldFrom:
		c.yield(n)
	case Comprehension, Generator:
		c.comprehension(n)
	case Lambda:
		c.defaults(n.First)
		c.functionBody(n, n.First, n.First.Next)
	case Annotation:
		if c.annotationsAreText && c.scope.kind != typeScope {
			c.neverCompiled(n)
		}
		c.enter(annotationScope)
		c.children(n)
		c.leave()
	case Function, Class:
		c.definition(n)
	case TypeAlias:
		c.visit(n.First)
		c.enterTypeScope(n.Child(1))
		c.visit(n.Child(2))
		c.leave()
	case AnnAssign:
		c.annotatedAssignment(n)
	case Global, Nonlocal:
		c.declare(n)
	case Alias:
		c.use(n.First.Next, imported)
	case ImportFrom:
		c.importFrom(n)
	case Return:
		c.returnStatement(n)
	case Break, Continue:
		c.jump(n)
	case For, While:
		c.loop(n)
	case With:
		c.with(n)
	case Try:
		c.try(n)
	default:
		c.children(n)
	}
}

func (c *checker) enter(kind scopeKind) *scope {
	c.scope = &scope{kind: kind, parent: c.scope, inIterable: c.scope.inIterable}
	return c.scope
}

func (c *checker) leave() { c.scope = c.scope.parent }

// needsForNestingInTypes notes a lambda or comprehension in a type within a class, which 3.12 refuses.
func (c *checker) needsForNestingInTypes() {
	generic := false
	s := c.scope
	for ; s.kind == annotationScope || s.kind == typeScope; s = s.parent {
		generic = generic || s.kind == typeScope
	}
	if generic && s.kind == classScope {
		c.needs(13)
	}
}

func (c *checker) enterTypeScope(parameters *Node) {
	c.enter(typeScope)
	for n := range parameters.Children() {
		c.use(n, typeParameter)
		c.children(n)
	}
}

func (c *checker) definition(n *Node) {
	decorators, types, signature := n.First, n.Child(1), n.Child(2)
	c.use(n, assigned)
	c.children(decorators)
	if n.Kind == Function {
		c.defaults(signature)
	}
	if types.First != nil {
		c.enterTypeScope(types)
		defer c.leave()
	}
	if n.Kind == Class {
		c.children(signature)
		c.enter(classScope)
		c.visit(signature.Next)
		c.leave()
		return
	}
	for p := range signature.Children() {
		if p.First != nil && p.First.Kind == Annotation {
			c.visit(p.First)
		}
	}
	c.children(signature.Next)
	c.functionBody(n, signature, n.Last())
}

func (c *checker) defaults(parameters *Node) {
	for p := range parameters.Children() {
		if hasDefault(p) {
			c.visit(p.Last())
		}
	}
}

func (c *checker) functionBody(function, parameters, body *Node) {
	if function.Kind == Lambda {
		c.needsForNestingInTypes()
	}
	s := c.enter(functionScope)
	s.async = function.Has(Async)
	for p := range parameters.Children() {
		c.use(p, parameter)
	}
	c.visit(body)
	if s.async && s.yields && s.valueReturn != nil {
		c.refuse(s.valueReturn, "'return' with value in async generator")
	}
	c.leave()
}

func (c *checker) comprehension(n *Node) {
	results, first := n.First, n.First.Next
	c.iterable(first.Child(1)) // the only part that runs in the enclosing scope
	c.needsForNestingInTypes()
	s := c.enter(comprehensionScope)
	for clause := first; clause != nil; clause = clause.Next {
		s.inTarget = true
		c.visit(clause.First)
		s.inTarget = false
		if clause != first {
			c.iterable(clause.Child(1))
		}
		if clause.Has(Async) {
			s.awaits = true
			c.pushBlocks(clause, 1)
		}
		c.visitAll(clause.Child(2))
	}
	c.children(results)
	c.leave()
	if !s.awaits || n.Kind == Generator {
		return
	}
	if c.scope.kind == comprehensionScope {
		c.needs(11)
		c.scope.awaits = true
	} else if !c.scope.async {
		c.refuse(n, "asynchronous comprehension outside of an asynchronous function")
	}
}

func (c *checker) iterable(n *Node) {
	outer := c.scope.inIterable
	c.scope.inIterable = true
	c.visit(n)
	c.scope.inIterable = outer
}

func (c *checker) await(n *Node) {
	c.refuseInTypes(n, "await expression")
	if c.scope.kind == comprehensionScope {
		c.scope.awaits = true
	} else if !c.scope.async {
		c.refuse(n, "'await' outside async function")
	}
	c.children(n)
}

func (c *checker) yield(n *Node) {
	c.refuseInTypes(n, "yield expression")
	switch s := c.scope; {
	case s.kind == comprehensionScope:
		c.refuse(n, "'yield' inside comprehension or generator expression")
	case s.kind != functionScope:
		c.refuse(n, "'yield' outside function")
	case s.async && n.Kind == YieldFrom:
		c.refuse(n, "'yield from' inside async function")
	}
	c.scope.yields = true
	c.children(n)
}

func (c *checker) annotatedAssignment(n *Node) {
	switch target := n.First; {
	case target.Kind != Name:
		c.visit(target)
	case !target.Has(Parenthesized):
		if name := c.Text(target); c.scope.kind != moduleScope && c.scope.names[name]&(declaredGlobal|declaredNonlocal) != 0 {
			c.refuse(n, "annotated name '%s' can't be global or nonlocal", name)
		}
		c.use(target, annotated|assigned)
	case n.Child(2) != nil:
		c.visit(target)
	default:
		c.refuseDebug(target)
	}
	if c.scope.kind == functionScope || n.First.Kind != Name || n.First.Has(Parenthesized) {
		c.neverCompiled(n.First.Next)
	}
	c.visitAll(n.First.Next)
}

// neverCompiled withdraws the code generator's errors from an annotation.
func (c *checker) neverCompiled(annotation *Node) {
	if len(c.ifCompiled) > 0 {
		c.Unsure = true // versions differ on which annotations they compile
		annotation.Walk(func(n *Node) bool {
			delete(c.ifCompiled, n)
			return true
		})
	}
}
