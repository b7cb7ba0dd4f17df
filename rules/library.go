package rules

import (
	"bytes"
	"embed"
	"fmt"
	"io"
	"iter"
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

// builtinPatterns indexes the embedded library. Parsing all of it would take longer than a whole small run,
// and so would keeping a copy: the files pass through one buffer, and a record is read again when needed.
var builtinPatterns = sync.OnceValue(func() []Entry {
	entries := make([]Entry, 0, 1024)
	var buffer bytes.Buffer
	files, _ := patternFiles.ReadDir("patterns")
	for _, file := range files {
		name := "patterns/" + file.Name()
		content, _ := patternFiles.Open(name) // embedded files cannot fail
		buffer.Reset()
		_, _ = buffer.ReadFrom(content)
		for record := range Records(buffer.Bytes(), "pattern") {
			start, size := int64(record.Start), record.End-record.Start
			entries = append(entries, Entry{ID: record.ID, Literals: record.Literals, Pattern: sync.OnceValue(func() *Pattern {
				source := make([]byte, size)
				_, _ = content.(io.ReaderAt).ReadAt(source, start)
				return parseBuiltin(name, source)
			})})
		}
	}
	return entries
})

func parseBuiltin(file string, source []byte) *Pattern {
	pattern := &Pattern{Origin: Origin{Layer: BuiltIn, File: file}}
	if err := toml.Unmarshal(source, pattern); err != nil {
		panic(fmt.Sprintf("built-in pattern: %v in:\n%s", err, source))
	}
	pattern.prepare()
	return pattern
}

// Record is one unparsed table of an embedded TOML file.
type Record struct {
	ID         string
	Literals   []string
	Start, End int // its body's offsets in the file
}

// Records cuts a file at each [[table]] without parsing it. It relies on a layout that tests hold: id first,
// and literals as basic strings on one line.
func Records(content []byte, table string) iter.Seq[Record] {
	header := []byte("[[" + table + "]]\n")
	return func(yield func(Record) bool) {
		for _, rest, more := bytes.Cut(content, header); more; {
			start := len(content) - len(rest)
			var body []byte
			body, rest, more = bytes.Cut(rest, header)
			id, _, _ := bytes.Cut(bytes.TrimPrefix(body, []byte(`id = "`)), []byte(`"`))
			_, list, _ := bytes.Cut(body, []byte("\nliterals = ["))
			list, _, _ = bytes.Cut(list, []byte("\n"))
			if !yield(Record{ID: string(id), Literals: unquoteAll(string(list)), Start: start, End: start + len(body)}) {
				return
			}
		}
	}
}

func unquoteAll(list string) []string {
	texts := make([]string, 0, strings.Count(list, `"`)/2)
	for {
		quoted, err := strconv.QuotedPrefix(list)
		if err != nil {
			return texts
		}
		text, _ := strconv.Unquote(quoted)
		texts, list = append(texts, text), strings.TrimLeft(list[len(quoted):], ", ")
	}
}
