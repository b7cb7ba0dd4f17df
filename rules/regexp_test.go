package rules

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestRegexpAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	join := func(most int, parts ...string) string {
		var text strings.Builder
		for range random.IntN(most) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		return text.String()
	}
	for range 20000 {
		source := join(9, "a", "ab", "B", "é", "^", "$", "|", "|", "(", "(?:", ")", ")", "?", "*", "+", "{0,2}", ".", `\b`, "(?i)", "(?m)", "(?-i)", "[aA]",
			"[", "]", "[^", "[:alpha:]", `\|`, `\]`, `\(`)
		want, err := regexp.Compile(source)
		if err != nil {
			continue
		}
		got := NewRegexp(source)
		for range 10 {
			text := join(6, "a", "b", "A", "B", "é", " ", "\n", "|", "]")
			if matches := want.MatchString(text); got.Matches(text) != matches || got.Capture(text, Captures{}) != matches {
				t.Fatalf("%q on %q: want %v", source, text, matches)
			}
		}
	}
}
