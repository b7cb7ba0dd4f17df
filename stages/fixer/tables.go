package fixer

import (
	"embed"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed tables/*.txt
var tableFiles embed.FS

// table maps the first word of each line of a data file to the line's other words.
type table map[string][]string

func readTable(name string) table {
	content, _ := tableFiles.ReadFile("tables/" + name + ".txt")
	rows := table{}
	for line := range strings.Lines(string(content)) {
		if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
			rows[words[0]] = words[1:]
		}
	}
	return rows
}

var (
	cHeaders        = sync.OnceValue(func() table { return readTable("c-headers") })
	contrastTable   = sync.OnceValue(func() table { return readTable("contrasts") })
	goPackages      = sync.OnceValue(func() table { return readTable("go-packages") })
	goTypes         = sync.OnceValue(func() table { return readTable("go-types") })
	javaTypes       = sync.OnceValue(func() table { return readTable("java-types") })
	javaPackages    = sync.OnceValue(func() table { return readTable("java-packages") })
	nodeMembers     = sync.OnceValue(func() table { return readTable("node-members") })
	nodePrograms    = sync.OnceValue(func() table { return readTable("node-programs") })
	pythonFromNames = sync.OnceValue(func() table { return readTable("python-from") })
	pythonModules   = sync.OnceValue(func() table { return readTable("python-modules") })
	styleOptions    = sync.OnceValue(func() table { return readTable("style-options") })
	pythonTypes     = sync.OnceValue(func() table { return readTable("python-types") })
)

// holding lists the rows that have a word, in order.
func (t table) holding(word string) []string {
	var keys []string
	for key, words := range t {
		if slices.Contains(words, word) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// number reads digits that a regexp matched; none give 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
