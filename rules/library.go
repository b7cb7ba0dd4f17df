package rules

import (
	"embed"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

//go:embed patterns/*.toml
var patternFiles embed.FS

// Entry is a pattern whose record is parsed only when a log holds one of its literals.
type Entry struct {
	ID       string
	Literals []string
	Pattern  func() *Pattern
}

// builtinPatterns indexes the embedded library. Parsing all of it would take longer than a whole small run.
var builtinPatterns = sync.OnceValue(func() []Entry {
	var entries []Entry
	names, _ := fs.Glob(patternFiles, "patterns/*.toml")
	for _, name := range names {
		content, _ := patternFiles.ReadFile(name)
		for _, record := range strings.Split(string(content), "\n[[pattern]]\n")[1:] {
			entries = append(entries, indexPattern(name, record))
		}
	}
	return entries
})

// indexPattern relies on a layout that a test holds: id first, and literals as basic strings on one line.
func indexPattern(file, record string) Entry {
	id, _, _ := strings.Cut(strings.TrimPrefix(record, `id = "`), `"`)
	_, list, _ := strings.Cut(record, "\nliterals = [")
	var literals []string
	for {
		quoted, err := strconv.QuotedPrefix(list)
		if err != nil {
			break
		}
		literal, _ := strconv.Unquote(quoted)
		literals = append(literals, literal)
		list = strings.TrimLeft(list[len(quoted):], ", ")
	}
	return Entry{ID: id, Literals: literals, Pattern: sync.OnceValue(func() *Pattern {
		pattern := &Pattern{Origin: Origin{Layer: BuiltIn, File: file}}
		if _, err := toml.Decode(record, pattern); err != nil {
			panic(fmt.Sprintf("built-in pattern %s: %v", id, err))
		}
		pattern.prepare()
		return pattern
	})}
}
