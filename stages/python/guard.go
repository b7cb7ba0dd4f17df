package python

import (
	"strings"

	"exitzero/stages/python/syntax"
)

// guard is a set of failures that the surrounding code expects.
type guard uint8

const (
	missingPackage guard = 1 << iota // one from outside the project
	missingModule                    // one of the project's own
	missingName
	missingAttribute

	failedImport = missingPackage | missingModule | missingName
)

// placement is where a statement stands.
type placement struct {
	guard guard
	// local is inside a function or class. conditional is inside a function or a branch.
	local, conditional bool
	typeChecking       bool
	// elsewhere is inside a branch on the platform, the version or what is installed.
	elsewhere bool
	// fallbackFor is the range of the module's imports whose failure leads here.
	fallbackFor struct{ from, to int }
}

// caught gives the failures covered by the exception classes that an expression names. A catch-all
// makes an import optional, but only hides the call of a function that does not exist.
func (s *summariser) caught(n *syntax.Node) (caught guard) {
	n.Walk(func(n *syntax.Node) bool {
		if n.Kind == syntax.Name {
			switch s.tree.Text(n) {
			case "ModuleNotFoundError":
				caught |= missingPackage | missingModule
			case "ImportError":
				caught |= failedImport
			case "AttributeError":
				caught |= missingAttribute
			case "Exception", "BaseException":
				caught |= failedImport
			}
		}
		return true
	})
	return caught
}

func (s *summariser) handled(handler *syntax.Node) guard {
	if handler.First.Kind == syntax.Block {
		return failedImport
	}
	return s.caught(handler.First)
}

func (s *summariser) try(n *syntax.Node, at placement) {
	body := at
	for part := n.First.Next; part != nil && part.Kind == syntax.Handler; part = part.Next {
		body.guard |= s.handled(part)
	}
	from := len(s.imports)
	s.visit(n.First, body)
	to := len(s.imports)
	at.conditional = true
	for part := n.First.Next; part != nil; part = part.Next {
		inside := at
		if part.Kind == syntax.Handler && s.handled(part)&missingModule != 0 {
			inside.fallbackFor.from, inside.fallbackFor.to = from, to
		}
		// The else block runs only where the optional imports are installed.
		if part.Kind == syntax.Block && to > from && body.guard&missingPackage != 0 {
			inside.elsewhere = true
		}
		s.visit(part, inside)
	}
}

func (s *summariser) branch(n *syntax.Node, at placement) {
	s.visit(n.First, at)
	at.conditional = true
	typeChecking := false
	n.First.Walk(func(n *syntax.Node) bool {
		if n.Kind == syntax.Name || n.Kind == syntax.Attribute {
			name := s.tree.Text(n)
			typeChecking = typeChecking || name == "TYPE_CHECKING"
			if describesEnvironment(name) || name == "name" && s.tree.Path(n) == "os.name" {
				at.elsewhere = true
			}
		}
		return true
	})
	body := at
	body.typeChecking = at.typeChecking || typeChecking
	s.visit(n.Child(1), body)
	if alternative := n.Child(2); alternative != nil {
		s.visit(alternative, at)
	}
}

// describesEnvironment reports a name by which code asks where it is running or what is installed.
func describesEnvironment(name string) bool {
	switch name {
	case "version_info", "hexversion", "platform", "implementation", "python_implementation", "find_spec":
		return true
	}
	if name[0] > 'Z' && !strings.HasPrefix(name, "is_") && !strings.HasPrefix(name, "_") && !strings.HasSuffix(name, "_available") {
		return false
	}
	name = strings.TrimPrefix(strings.TrimLeft(strings.ToUpper(name), "_"), "IS_")
	for _, prefix := range []string{"PY2", "PY3", "PY_", "PYTHON_VERSION", "PYPY", "JYTHON", "WINDOWS", "WIN32", "MACOS", "DARWIN", "LINUX", "HAS_", "HAVE_"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return name == "WIN" || strings.HasSuffix(name, "_AVAILABLE") || strings.HasSuffix(name, "_INSTALLED")
}
