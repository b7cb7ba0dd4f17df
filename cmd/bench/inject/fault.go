package main

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// fault is a kind of mistake. Find's first group is misspelt, capitalised, or replaced by Text.
type fault struct {
	Kind, Find, Text     string
	Misspell, Capitalize bool
	// Command replaces the package's own.
	Command string
}

// site is a place where a fault can be made.
type site struct {
	file           string
	line, from, to int
}

// sites lists a fault's places in a package, outside its tests, in a random order.
func (f fault) sites(random *rand.Rand, sources map[string]string, skip string) []site {
	find, skipped := regexp.MustCompile(f.Find), regexp.MustCompile(skip)
	var sites []site
	for _, file := range slices.Sorted(maps.Keys(sources)) {
		offset, number := 0, 0
		for line := range strings.Lines(sources[file]) {
			number++
			if at := find.FindStringSubmatchIndex(line); at != nil && !skipped.MatchString(line) && !strings.HasSuffix(file, "_test.go") {
				sites = append(sites, site{file, number, offset + at[2], offset + at[3]})
			}
			offset += len(line)
		}
	}
	random.Shuffle(len(sites), func(a, b int) { sites[a], sites[b] = sites[b], sites[a] })
	return sites
}

func (f fault) inject(random *rand.Rand, source string, at site) string {
	text := f.Text
	if f.Misspell {
		text = misspell(random, source[at.from:at.to])
	} else if f.Capitalize {
		text = strings.ToUpper(source[at.from:at.to])
	}
	return source[:at.from] + text + source[at.to:]
}

// misspell makes one slip of the fingers, after the first letter.
func misspell(random *rand.Rand, word string) string {
	at := 1 + random.IntN(len(word)-2)
	before, letter, after := word[:at], word[at:at+1], word[at+1:]
	slips := []string{
		before + after,
		before + letter + letter + after,
		before + after[:1] + letter + after[1:],
		before + string(rune('a'+random.IntN(26))) + after,
	}
	return slips[random.IntN(len(slips))]
}
