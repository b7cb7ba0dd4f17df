package integrity

import (
	"slices"
	"strings"

	"exitzero/rules"
)

var (
	pythonWord = rules.LazyRegexp(`#.*|\w+|[!<>]=?|[-+*/%]`)
	pythonTest = rules.LazyRegexp(`^\s*(?:async\s+)?def\s+(test\w*)`)
)

// skimPython reads, line by line, a file that may not parse.
func skimPython(source []byte) *suite {
	s := newSuite()
	s.broken = true
	current, number := s.shared, 0
	for line := range strings.Lines(string(source)) {
		number++
		words := slices.DeleteFunc(pythonWord().FindAllString(line, -1), func(word string) bool { return word[0] == '#' })
		if match := pythonTest().FindStringSubmatch(line); match != nil {
			current = s.add(match[1], number)
		}
		for i, word := range words {
			s.words[word]++
			switch {
			case strings.HasPrefix(word, "assert") || word == "raises":
				current.assertions = append(current.assertions, assertion{line: number, words: words})
			case slices.Contains(pythonMarkers, word) || slices.Contains(pytestSwitches, word):
				current.markers = append(current.markers, marker{line: number, name: word})
			case word == "return" && i == 0:
				current.exits = append(current.exits, number)
			case !isName(word):
				current.values = append(current.values, word)
			}
		}
	}
	return s
}
