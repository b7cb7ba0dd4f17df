package integrity

import (
	"slices"
	"strings"
	"unicode"
)

// isHollow reports an assertion call whose arguments settle it, whatever the code under test does.
func isHollow(name string, arguments [][]string) bool {
	if len(arguments) > 0 && slices.Equal(arguments[0], []string{"t"}) {
		arguments = arguments[1:]
	}
	// A helper such as checkGolden(t, "name") may well take nothing but constants.
	if len(arguments) == 0 || !isPrimitiveAssertion(name) {
		return false
	}
	first := arguments[0]
	switch {
	case slices.Equal(first, []string{"false"}) && strings.TrimSuffix(name, "!") == "assert":
		return false // it marks a branch that must not run
	case !slices.ContainsFunc(slices.Concat(arguments...), isName):
		return true
	}
	return isAlwaysTrue(first) || len(arguments) > 1 && isSame(first, arguments[1])
}

func isPrimitiveAssertion(name string) bool {
	name = strings.ToLower(name)
	return strings.ContainsAny(name, ".!") || slices.Contains([]string{"assert", "expect", "check", "require"}, name) ||
		slices.ContainsFunc([]string{"true", "false", "equal", "equals", "_eq", "same", "that"}, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// isSame reports two expressions that are written alike and call nothing.
func isSame(a, b []string) bool { return len(a) > 0 && slices.Equal(a, b) && !slices.Contains(a, "(") }

func comparesWithItself(words []string, operators ...string) bool {
	middle := len(words) / 2
	return len(words)%2 == 1 && slices.Contains(operators, words[middle]) && isSame(words[:middle], words[middle+1:])
}

// startsOrEndsWith reports "constant operator ..." and "... operator constant".
func startsOrEndsWith(words []string, constant, operator string) bool {
	last := len(words) - 1
	return last > 1 && (words[0] == constant && words[1] == operator || words[last] == constant && words[last-1] == operator)
}

func isAlwaysTrue(words []string) bool {
	return startsOrEndsWith(words, "true", "||") || comparesWithItself(words, "==", "===", "<=", ">=")
}

func isNeverTrue(words []string) bool {
	return slices.Equal(words, []string{"false"}) || slices.Equal(words, []string{"0"}) ||
		startsOrEndsWith(words, "false", "&&") || comparesWithItself(words, "!=", "!==")
}

// isUncalledMatcher reports the end of "expect(x).toBeTruthy". Chai's "expect(x).to.be.true" needs no call.
func isUncalledMatcher(last string) bool {
	rest, found := strings.CutPrefix(last, "to")
	return found && rest != "" && unicode.IsUpper(rune(rest[0]))
}
