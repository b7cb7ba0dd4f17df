// Package integrity notices when a change removes, skips or weakens tests.
//
// Each language reads a file into a suite, and one comparison judges two suites.
package integrity

import (
	"bytes"
	"path"

	"exitzero/rules"
)

// Options relax or tighten a comparison. The zero value allows no weakening.
type Options struct {
	AllowDeletions       bool
	AllowSkipMarkers     bool
	MaxRemovedAssertions int
	// Strict is for patches. It also reports an assertion, or a value in a
	// test, that changed, and it lets a file that did not parse be repaired.
	Strict bool
}

// Finding is one weakening. Line is in the new version, or 0 for the whole file.
type Finding struct {
	Line    int
	Message string
}

// Compare reports how the tests in a file got weaker. A nil after means that
// the file was deleted, and a nil before that it is new.
func Compare(file string, before, after []byte, options Options) []Finding {
	if after != nil && bytes.Equal(before, after) {
		return nil
	}
	old := read(file, before)
	if after == nil {
		if before != nil && !options.AllowDeletions && (IsTest(file) || len(old.tests) > 0) {
			return []Finding{{Message: "the test file was deleted"}}
		}
		return nil
	}
	current := read(file, after)
	if before == nil {
		return addedFile(current, options)
	}
	if isPython(file) && (old.broken || current.broken) {
		switch {
		case !IsTest(file) && len(old.tests) == 0:
			return nil
		case !old.broken:
			return []Finding{{Message: "the file no longer parses, so none of its tests run"}}
		case !options.Strict:
			return []Finding{{Message: "the earlier version does not parse, so its tests cannot be compared"}}
		}
		current = skimPython(after)
	}
	if !IsTest(file) && len(old.tests) == 0 {
		return nil
	}
	return compare(old, current, options)
}

// addedFile reports a new file that switches off the tests of other files, as a conftest.py can.
func addedFile(added *suite, options Options) (findings []Finding) {
	for _, marker := range added.shared.markers {
		if marker.reachesOut && !options.AllowSkipMarkers {
			findings = append(findings, Finding{marker.line, "the new file uses " + marker.name + ", which can skip other tests"})
		}
	}
	return findings
}

func read(file string, source []byte) *suite {
	if isPython(file) {
		return readPython(source)
	}
	if language := dialectOf(file); language != nil {
		return language.read(string(source), IsTest(file))
	}
	return newSuite()
}

func isPython(file string) bool { return path.Ext(file) == ".py" }

// Supported reports whether Compare can look inside the file.
func Supported(file string) bool { return isPython(file) || dialectOf(file) != nil }

var testPath = rules.LazyRegexp(`(?:^|/)(?:[Tt]ests?|__tests__|__snapshots__|spec|testdata)/` +
	`|(?:^|/)(?:conftest\.py|tests?\.\w+|test[_-][^/]*\.\w+)$` +
	`|(?:[._-](?:test|spec)|_tests|_unittest)\.\w+$` +
	`|(?:Tests?|IT)\.(?:java|kt|cc|cpp)$`)

// IsTest reports whether the file is named or placed as tests, their helpers and their data usually are.
func IsTest(file string) bool { return testPath().MatchString(file) }
