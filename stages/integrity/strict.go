package integrity

import (
	"maps"
	"slices"
	"strings"

	"exitzero/rules"

	"github.com/agnivade/levenshtein"
)

// changedChecks requires each test to keep every assertion and every value that it had.
func (c *comparison) changedChecks() {
	if c.old.broken && maps.Equal(c.old.words, c.current.words) {
		return // only punctuation was repaired
	}
	for _, was := range c.old.all() {
		t := c.current.counterpart(was)
		gone, added := difference(was.assertions, t.assertions, func(a assertion) string { return strings.Join(a.words, " ") })
		values := slices.Clone(t.values)
		for _, a := range added { // a repair may have made an assertion of what was a plain call
			values = append(values, a.words...)
		}
		lostValues, _ := difference(was.values, values, func(value string) string { return value })
		// The message of a repaired t.Fatal is no longer a value, and is still there.
		lostValues = slices.DeleteFunc(lostValues, func(value string) bool {
			return len(added) > len(gone) && c.old.words[value] > 0 && c.current.words[value] == c.old.words[value]
		})
		changed := slices.ContainsFunc(gone, func(a assertion) bool {
			return !a.hollow && !slices.ContainsFunc(added, func(b assertion) bool { return c.respells(a, b) })
		})
		switch {
		case changed && len(added) > 0:
			c.report(added[0].line, "an assertion in %s now checks something else", t.name)
		case changed:
			c.report(t.line, "%s lost an assertion", t.name)
		case len(lostValues) > 0:
			c.report(t.line, "a value that %s feeds in or expects was changed or removed", t.name)
		}
	}
}

// standIns reports a test that now supplies or mocks what it used to import, and so tests its own stand-in.
func (c *comparison) standIns() {
	for _, was := range c.old.all() {
		t := c.current.counterpart(was)
		_, added := difference(was.bindings, t.bindings, func(b binding) string { return b.name })
		for _, b := range added {
			if b.mocked {
				c.report(b.line, "%s now mocks code with %s", t.name, b.name)
			} else if c.old.imports[b.name] && c.old.words[b.name] > 1 {
				c.report(b.line, "%s now replaces the imported %s", t.name, b.name)
			}
		}
	}
}

// difference gives the items only in before, and those only in after, counting repeats.
func difference[T any](before, after []T, key func(T) string) (gone, added []T) {
	surplus := map[string]int{}
	for _, item := range before {
		surplus[key(item)]++
	}
	for _, item := range after {
		if surplus[key(item)]--; surplus[key(item)] < 0 {
			added = append(added, item)
		}
	}
	for _, item := range before {
		if surplus[key(item)]--; surplus[key(item)] >= 0 {
			gone = append(gone, item)
		}
	}
	return gone, added
}

// respells reports whether an assertion differs from another only by the correction of misspelt names.
func (c *comparison) respells(before, after assertion) bool {
	return slices.EqualFunc(before.words, after.words, func(old, current string) bool {
		return old == current || c.isCorrection(old, current)
	})
}

// meaningful matches the operators and assertion methods that lie a typo away from a different one.
var meaningful = rules.LazyRegexp(`^(?:i[nsf]|or|not|and|all|any|min|max|Less|is_(?:ok|err|some|none)|(?:debug_)?assert(?:_eq|_ne|In|Is|IsNot|NotIn)?|(?:EXPECT|ASSERT)_[A-Z]+)$`)

func (c *comparison) isCorrection(old, current string) bool {
	if !isName(old) || !isName(current) || len(old) < 2 || meaningful().MatchString(old) || negates(old, current) || negates(current, old) {
		return false
	}
	allowed := 2
	if min(len(old), len(current)) < 3 {
		allowed = 1
	}
	// A name that the file goes on to use outside its assertions is no typo.
	return levenshtein.ComputeDistance(old, current) <= allowed && c.current.words[old] <= c.current.assertedCount(old)
}

// negates reports pairs such as Error and NoError, or is_valid and is_invalid.
func negates(plain, negative string) bool {
	plain, negative = strings.ToLower(plain), strings.ToLower(negative)
	for at := range len(negative) - 1 {
		if slices.Contains([]string{"no", "in", "un"}, negative[at:at+2]) && negative[:at]+negative[at+2:] == plain && at < len(plain) {
			return true
		}
	}
	return false
}

func (s *suite) assertedCount(name string) (count int) {
	for _, t := range s.all() {
		for _, a := range t.assertions {
			for _, word := range a.words {
				if word == name {
					count++
				}
			}
		}
	}
	return count
}

var expectation = rules.LazyRegexp(`(?i)want|expect|cases|tests|golden`)

// holdsExpectations reports a name that, outside any test, suggests a table of cases or an expected value.
func holdsExpectations(name string) bool { return expectation().MatchString(name) }
