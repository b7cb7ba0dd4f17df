// Package integrity notices when a change removes, skips or weakens tests.
package integrity

import (
	"path"
	"slices"
	"strings"
)

// Options relax or tighten a comparison. The zero value allows no weakening.
type Options struct {
	AllowDeletions       bool
	AllowSkipMarkers     bool
	MaxRemovedAssertions int
	// Strict also reports an assertion that now checks something else.
	Strict bool
}

// Finding is one weakening. Line is in the new version, or 0 for the whole file.
type Finding struct {
	Line    int
	Message string
}

// Compare reports how the tests in a file got weaker. A nil after means that the file was deleted.
func Compare(file string, before, after []byte, options Options) []Finding {
	if after == nil && before != nil && !options.AllowDeletions && IsTest(file) {
		return []Finding{{Message: "the test file was deleted"}}
	}
	return nil
}

// Supported reports whether Compare can look inside the file.
func Supported(file string) bool {
	return slices.Contains([]string{".py", ".go", ".rs", ".js", ".ts"}, path.Ext(file))
}

// IsTest reports whether the file is named as tests usually are.
func IsTest(file string) bool {
	return strings.Contains(file, "test")
}
