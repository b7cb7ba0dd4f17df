package syntax

// The compiler keeps loops, with items and handlers on a stack, whose size depends on its version.
const (
	safeBlocks = 17
	maxBlocks  = 21
)

func (c *checker) pushBlocks(n *Node, count int) {
	flow := &c.scope.flow
	if flow.blockHeight += count; flow.blockHeight > safeBlocks {
		c.Unsure = true
		if flow.blockHeight > maxBlocks {
			c.refuse(n, "too many statically nested blocks")
		}
	}
}

func (c *checker) requireAsyncFunction(n *Node, what string) {
	if n.Has(Async) && !c.scope.async {
		c.refuse(n, "'async %s' outside async function", what)
	}
}

func (c *checker) loop(n *Node) {
	c.requireAsyncFunction(n, "for")
	body := n.First
	for ; body.Kind != Block; body = body.Next {
		c.visit(body)
	}
	outer := c.scope.flow
	c.pushBlocks(n, 1)
	c.scope.flow.inLoop, c.scope.flow.starInLoop = true, false
	c.visit(body)
	c.scope.flow = outer
	c.visitAll(body.Next)
}

func (c *checker) with(n *Node) {
	c.requireAsyncFunction(n, "with")
	outer := c.scope.flow
	for part := range n.Children() {
		c.visit(part)
		switch {
		case part.Kind != Item:
		case part.First.Kind == Tuple && part.First.Next == nil: // items in parentheses
			for range part.First.Children() {
				c.pushBlocks(n, 1)
			}
		default:
			c.pushBlocks(n, 1)
		}
	}
	c.scope.flow = outer
}

func (c *checker) try(n *Node) {
	outer := c.scope.flow
	hasElse := false
	for part := n.First.Next; part != nil; part = part.Next {
		hasElse = hasElse || part.Kind == Block
	}
	if n.Last().Kind == Finally {
		c.pushBlocks(n, 1)
	}
	inside := c.scope.flow
	for part := range n.Children() {
		switch flow := &c.scope.flow; {
		case part == n.First && part.Next.Kind == Handler:
			c.pushBlocks(n, 1)
		case part.Kind == Handler:
			c.pushBlocks(part, 2)
			flow.beforeElse = flow.beforeElse || hasElse
			if part.Has(starHandler) {
				flow.inStar, flow.starInLoop = true, true
			}
		}
		c.visit(part)
		c.scope.flow = inside
	}
	c.scope.flow = outer
}

const leavesStarHandler = "'break', 'continue' and 'return' cannot appear in an except* block"

func (c *checker) jump(n *Node) {
	if c.scope.flow.starInLoop {
		c.refuse(n, leavesStarHandler)
	} else if !c.scope.flow.inLoop {
		c.refuse(n, "'%s' outside loop", c.Text(n))
	}
}

func (c *checker) returnStatement(n *Node) {
	switch s := c.scope; {
	case s.kind != functionScope:
		c.refuse(n, "'return' outside function")
	case s.flow.inStar:
		c.refuse(n, leavesStarHandler)
	case n.First != nil && s.valueReturn == nil:
		s.valueReturn = n
	}
	c.children(n)
}

func (c *checker) isFutureImport(n *Node) bool {
	return n.Kind == ImportFrom && c.tokenText(n.First.to-1) == "__future__" && c.Path(n.First) == "__future__"
}

// futureImports checks those that open the module, after any docstring.
func (c *checker) futureImports() {
	n := c.Root.First
	if n != nil && n.Kind == Expression && n.First.Kind == String && c.tokens[n.First.from].kind == tString {
		n = n.Next
	}
	for ; n != nil && c.isFutureImport(n); n = n.Next {
		c.futuresEnd = n.to
		if n.First.Next == nil {
			c.refuse(n, "future feature * is not defined")
		}
		for alias := n.First.Next; alias != nil; alias = alias.Next {
			switch feature := c.Text(alias); feature {
			case "nested_scopes", "generators", "division", "absolute_import", "with_statement",
				"print_function", "unicode_literals", "generator_stop":
			case "annotations":
				c.annotationsAreText = true
			case "barry_as_FLUFL": // changes the grammar
				c.Unsure = true
			default:
				c.refuse(n, "future feature %s is not defined", feature)
			}
		}
	}
}

func (c *checker) importFrom(n *Node) {
	switch {
	case n.First.Next == nil && c.scope.kind != moduleScope:
		c.refuse(n, "import * only allowed at module level")
	case n.from >= c.futuresEnd && c.isFutureImport(n):
		c.refuse(n, "from __future__ imports must occur at the beginning of the file")
	case n.from >= c.futuresEnd && c.tokenText(n.First.to-1) == "__future__":
		c.needs(13) // older versions ignore the dots of a relative import here
	}
	c.children(n)
}
