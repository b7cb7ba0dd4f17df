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
		for _, record := range Records(string(content), "pattern") {
			entries = append(entries, Entry{ID: record.ID, Literals: record.Literals, Pattern: sync.OnceValue(func() *Pattern {
				return parseBuiltin(name, record)
			})})
		}
	}
	return entries
})

func parseBuiltin(file string, record Record) *Pattern {
	pattern := &Pattern{Origin: Origin{Layer: BuiltIn, File: file}}
	if _, err := toml.Decode(record.Source, pattern); err != nil {
		panic(fmt.Sprintf("built-in pattern %s: %v", record.ID, err))
	}
	pattern.prepare()
	return pattern
}

// Record is one unparsed table of an embedded TOML file.
type Record struct {
	ID       string
	Literals []string
	Source   string
}

// Records cuts a file at each [[table]] without parsing it. It relies on a layout that tests hold: id first,
// and literals as basic strings on one line.
func Records(content, table string) []Record {
	sources := strings.Split(content, "\n[["+table+"]]\n")[1:]
	records := make([]Record, len(sources))
	for i, source := range sources {
		record := &records[i]
		record.Source = source
		record.ID, _, _ = strings.Cut(strings.TrimPrefix(source, `id = "`), `"`)
		_, list, _ := strings.Cut(source, "\nliterals = [")
		for {
			quoted, err := strconv.QuotedPrefix(list)
			if err != nil {
				break
			}
			literal, _ := strconv.Unquote(quoted)
			record.Literals = append(record.Literals, literal)
			list = strings.TrimLeft(list[len(quoted):], ", ")
		}
	}
	return records
}
