// Package python checks Python source without running it.
package python

import (
	"context"
	"errors"
	"path"
)

// Kind names a check as a policy does.
type Kind string

// The kinds that Run knows.
const (
	Syntax      Kind = "python.syntax"
	Imports     Kind = "python.imports"
	TestQuality Kind = "python.test-quality"
)

// Check asks for one kind of check on some files.
type Check struct {
	Kind  Kind
	Paths []string
	// Roots and AllowModules are the options of Imports.
	Roots, AllowModules []string
}

// Project is the tree that checks read. Paths are relative to Root, with slashes.
type Project struct {
	Root string
	// Read is called concurrently.
	Read func(path string) ([]byte, error)
	// Files are those that match the ImportInputs of the Imports checks.
	Files []string
}

// Finding is one problem. Line is 0 when it concerns the whole file.
type Finding struct {
	Path    string
	Line    int
	Message string
}

// ImportInputs gives glob patterns for the files that an Imports check with these roots consults.
func ImportInputs(roots []string) []string {
	patterns := []string{"pyproject.toml", "setup.cfg", "setup.py", "Pipfile", "*requirements*.txt", "requirements/*.txt"}
	for _, root := range roots {
		patterns = append(patterns, path.Join(root, "**/*.py"), path.Join(root, "**/*.pyi"), path.Join(root, "**/*.pyx"))
	}
	return patterns
}

// Run reads and parses each file once, and returns the findings of each check in order.
func Run(context.Context, Project, []Check) ([][]Finding, error) {
	return nil, errors.New("the Python checks are not built yet")
}
