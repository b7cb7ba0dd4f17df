package jsonfix

import (
	"encoding/json"
	"strings"
	"unicode"
)

const (
	maxDepth = 32
	// maxLookahead bounds the search for what follows a quote.
	maxLookahead = 200
	blanks       = " \t\r\n"
)

// parser reads JSON as models write it: with single quotes, bare keys, comments, Python's constants,
// raw line breaks in strings, and commas missing or left over. It only ever moves forward.
type parser struct {
	text        string
	pos         int
	cut         bool
	strictTries int
}

// peek skips blanks and comments and returns the next byte. At the end it marks the value as cut.
func (p *parser) peek() (byte, bool) {
	for p.pos < len(p.text) {
		switch rest := p.text[p.pos:]; {
		case strings.IndexByte(blanks, rest[0]) >= 0:
			p.pos++
		case strings.HasPrefix(rest, "//"), rest[0] == '#':
			p.skipPast("\n")
		case strings.HasPrefix(rest, "/*"):
			p.skipPast("*/")
		case strings.HasPrefix(rest, "```"): // a closing fence before the closing brace
			p.cut = true
			return 0, false
		default:
			return rest[0], true
		}
	}
	p.cut = true
	return 0, false
}

func (p *parser) skipPast(end string) {
	_, rest, _ := strings.Cut(p.text[p.pos:], end)
	p.pos = len(p.text) - len(rest)
}

func (p *parser) value(depth int) (any, bool) {
	next, ok := p.peek()
	switch {
	case !ok:
		return nil, true
	case depth > maxDepth:
		return nil, false
	case next == '{':
		return p.object(depth + 1)
	case next == '[':
		return p.array(depth + 1)
	case next == '"' || next == '\'':
		return p.quoted(), true
	}
	word := p.bare(",}]\n")
	return constant(word), word != ""
}

// items calls read for each item up to the closing bracket.
func (p *parser) items(closing byte, read func() bool) bool {
	for p.pos++; ; {
		switch next, ok := p.peek(); {
		case !ok:
			return true
		case next == closing:
			p.pos++
			return true
		case next == ',':
			p.pos++
		case !read():
			return false
		}
	}
}

func (p *parser) array(depth int) ([]any, bool) {
	list := []any{}
	ok := p.items(']', func() bool {
		item, ok := p.value(depth)
		list = append(list, item)
		return ok
	})
	return list, ok
}

func (p *parser) object(depth int) (map[string]any, bool) {
	fields := map[string]any{}
	ok := p.items('}', func() bool {
		key := p.key()
		next, more := p.peek()
		if !more {
			return true
		}
		if next != ':' {
			return false
		}
		p.pos++
		value, ok := p.value(depth)
		fields[key] = value
		return ok
	})
	return fields, ok
}

func (p *parser) key() string {
	if next := p.text[p.pos]; next == '"' || next == '\'' {
		p.pos++
		key := p.bare(string(next) + "\n")
		p.pos = min(p.pos+1, len(p.text))
		return key
	}
	return p.bare(":,{}[]\"'" + blanks)
}

func (p *parser) bare(ends string) string {
	rest := p.text[p.pos:]
	if end := strings.IndexAny(rest, ends); end >= 0 {
		rest = rest[:end]
	}
	p.pos += len(rest)
	return strings.TrimSpace(rest)
}

func constant(word string) any {
	word, _, _ = strings.Cut(word, " //")
	word = strings.TrimSpace(word)
	switch strings.ToLower(word) {
	case "true":
		return true
	case "false":
		return false
	case "null", "none", "undefined":
		return nil
	}
	var number float64
	if json.Unmarshal([]byte(word), &number) == nil {
		return number
	}
	return word
}

// quoted reads a string. A quote ends it only where the structure can go on, because models leave
// the quotes of code and the apostrophes of prose unescaped.
func (p *parser) quoted() string {
	quote := p.text[p.pos : p.pos+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(p.text[p.pos:], triple) {
		quote = triple
	}
	var text strings.Builder
	for p.pos += len(quote); p.pos < len(p.text); {
		switch rest := p.text[p.pos:]; {
		case rest[0] == '\\':
			unescaped, width := unescape(rest)
			text.WriteString(unescaped)
			p.pos += width
		case strings.HasPrefix(rest, quote) && endsString(rest[len(quote):], quote[0]):
			p.pos += len(quote)
			return text.String()
		default:
			text.WriteByte(rest[0])
			p.pos++
		}
	}
	p.cut = true
	return text.String()
}

// unescape decodes the escape that starts text. One that JSON lacks, such as a regexp's \d, stays as written.
func unescape(text string) (string, int) {
	if strings.HasPrefix(text, `\'`) {
		return "'", 2
	}
	width := 2
	if strings.HasPrefix(text, `\u`) {
		width = 6
		if len(text) >= 12 && text[6:8] == `\u` && strings.EqualFold(text[2:3], "d") {
			width = 12 // a surrogate pair
		}
	}
	var decoded string
	if width <= len(text) && json.Unmarshal([]byte(`"`+text[:width]+`"`), &decoded) == nil {
		return decoded, width
	}
	return `\`, 1
}

// endsString reports whether what follows a quote is the rest of an object or array.
func endsString(after string, quote byte) bool {
	after = after[:min(len(after), maxLookahead)]
	next := strings.TrimLeft(after, blanks)
	if next == "" || strings.HasPrefix(next, "```") {
		return true
	}
	switch next[0] {
	case ',':
		next = strings.TrimLeft(next[1:], blanks)
		return next == "" || next[0] == quote || startsKey(next) || startsComment(next) || closes(next)
	case '}', ']':
		return closes(next)
	}
	return next != after && (startsComment(next) || startsKey(next) && strings.Contains(after[:len(after)-len(next)], "\n"))
}

// closes reports whether text starts with a closing bracket that is not part of some code.
func closes(text string) bool {
	if text[0] != '}' && text[0] != ']' {
		return false
	}
	rest := text[1:]
	return rest == "" || strings.IndexByte(blanks+",}]`<.{", rest[0]) >= 0
}

func startsComment(text string) bool {
	return strings.HasPrefix(text, "//") || strings.HasPrefix(text, "/*") || text[0] == '#'
}

func startsKey(text string) bool {
	name := strings.TrimLeft(text, `"'`)
	rest := strings.TrimLeftFunc(name, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	return rest != name && strings.HasPrefix(strings.TrimLeft(rest, `"' `), ":")
}
