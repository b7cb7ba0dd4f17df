package syntax

import (
	"strconv"
	"strings"
	"unicode"
)

// style is what a string's prefix says.
type style uint8

const (
	raw style = 1 << iota
	binary
	formatted
	template
)

// maxFieldNesting counts a field and those in its format specification.
const maxFieldNesting = 3

func stringStyle(prefix string) (style, bool) {
	if len(prefix) > 2 {
		return 0, false
	}
	switch strings.ToLower(prefix) {
	case "", "u":
		return 0, true
	case "r":
		return raw, true
	case "b":
		return binary, true
	case "br", "rb":
		return binary | raw, true
	case "f":
		return formatted, true
	case "fr", "rf":
		return formatted | raw, true
	case "t":
		return template, true
	case "tr", "rt":
		return template | raw, true
	}
	return 0, false
}

// literal is a string that is being read.
type literal struct {
	start int
	quote string
	style style
}

func openingQuote(text string) string {
	if len(text) >= 3 && text[1] == text[0] && text[2] == text[0] {
		return text[:3]
	}
	return text[:1]
}

// quoted emits a string whose prefix is at start and whose quote is at the given offset.
func (l *lexer) quoted(start, at int, style style) int {
	s := literal{start, openingQuote(l.src[at:]), style}
	at += len(s.quote)
	if style&(formatted|template) != 0 {
		return l.interpolated(s, at)
	}
	end := l.closingQuote(s, at)
	body := l.src[at:end]
	if len(s.quote) == 1 {
		l.requireOneLine(s, body)
	}
	if style&raw == 0 {
		for next := at; ; {
			skip := strings.IndexByte(l.src[next:end], '\\')
			if skip < 0 {
				break
			}
			next = l.escape(s, next+skip)
		}
	}
	if style&binary == 0 {
		return l.emit(tString, start, end+len(s.quote))
	}
	if !isASCII(body) {
		l.failAt(start, "bytes can only contain ASCII literal characters")
	}
	return l.emit(tBytes, start, end+len(s.quote))
}

// closingQuote finds the first quote that no backslash escapes.
func (l *lexer) closingQuote(s literal, at int) int {
	for ; ; at++ {
		skip := strings.IndexByte(l.src[at:], s.quote[0])
		if skip < 0 {
			l.unterminated(s)
		}
		if at += skip; !isEscaped(l.src, at) && (len(s.quote) == 1 || strings.HasPrefix(l.src[at:], s.quote)) {
			return at
		}
	}
}

func isEscaped(text string, at int) bool {
	escaped := false
	for ; at > 0 && text[at-1] == '\\'; at-- {
		escaped = !escaped
	}
	return escaped
}

func (l *lexer) requireOneLine(s literal, body string) {
	for {
		at := strings.IndexByte(body, '\n')
		if at < 0 {
			return
		}
		if !isEscaped(body, at) {
			l.unterminated(s)
		}
		body = body[at+1:]
	}
}

func (l *lexer) unterminated(s literal) { l.failAt(s.start, "unterminated string literal") }

// escape checks the escape sequence at a backslash.
func (l *lexer) escape(s literal, at int) int {
	switch c := l.src[at+1]; {
	case s.style&raw != 0:
	case c == 'x':
		return l.hexEscape(s, at, 2)
	case s.style&binary != 0:
	case c == 'u':
		return l.hexEscape(s, at, 4)
	case c == 'U':
		return l.hexEscape(s, at, 8)
	case c == 'N':
		return l.namedEscape(s, at)
	}
	return at + 2
}

func (l *lexer) hexEscape(s literal, at, digits int) int {
	end := min(at+2+digits, len(l.src))
	if code, err := strconv.ParseUint(l.src[at+2:end], 16, 32); err != nil || code > unicode.MaxRune {
		l.failAt(s.start, `invalid \%c escape`, l.src[at+1])
	}
	return end
}

func (l *lexer) namedEscape(s literal, at int) int {
	end := at + 3
	for c := l.src[end]; isLetter(c) || isDigit(c) || c == ' ' || c == '-'; c = l.src[end] {
		end++
	}
	if l.src[at+2] != '{' || l.src[end] != '}' || end == at+3 {
		l.failAt(s.start, `malformed \N character escape`)
	}
	l.Unsure = true // only the interpreter has the names
	return end + 1
}

// interpolated emits an f- or t-string: its start, text, fields and end.
func (l *lexer) interpolated(s literal, at int) int {
	if s.style&template != 0 {
		l.needs(14)
		l.emit(tTemplateStart, s.start, at)
	} else {
		l.emit(tFormatStart, s.start, at)
	}
	at = l.formatText(s, at, 0)
	return l.emit(tFormatEnd, at, at+len(s.quote))
}

// formatText emits text and fields up to the closing quote or, in a format
// specification, which has a nesting above 0, up to the closing brace.
func (l *lexer) formatText(s literal, at, nesting int) int {
	src, start := l.src, at
	afterField := false
	for {
		switch c := src[at]; {
		case c == 0 || c == '\n' && len(s.quote) == 1:
			l.unterminated(s)
		case c == '\\' && src[at+1] != '{' && src[at+1] != '}':
			at = l.escape(s, at)
		case (c == '{' || c == '}') && src[at+1] == c && nesting == 0:
			at += 2
		case c == '{' && src[at+1] == '{' && afterField:
			// In a specification CPython takes this for an escape only after a field, and its versions differ.
			l.Unsure = true
			at += 2
		case c == '{':
			l.Unsure = l.Unsure || src[at+1] == '{'
			at = l.field(s, l.emit(tFormatText, start, at), nesting+1)
			start, afterField = at, true
		case c == '}':
			if nesting == 0 {
				l.failAt(at, "f-string: single '}' is not allowed")
			}
			return l.emit(tFormatText, start, at)
		case c == s.quote[0] && strings.HasPrefix(src[at:], s.quote):
			if nesting > 0 {
				l.failAt(at, "f-string: expecting '}'")
			}
			return l.emit(tFormatText, start, at)
		default:
			at++
		}
	}
}

// field emits "{expression=!conversion:specification}".
func (l *lexer) field(s literal, start, nesting int) int {
	if nesting > maxFieldNesting {
		l.failAt(start, "f-string: expressions nested too deeply")
	}
	at := l.open(start)
	depth := len(l.brackets)
	at = l.scan(at, depth)
	if l.src[at] == '!' {
		conversion := l.emit(tBang, at, at+1)
		if c := l.src[conversion]; c != 's' && c != 'r' && c != 'a' || wordBytes[l.src[conversion+1]] {
			l.failAt(at, "f-string: the conversion must be !s, !r or !a")
		}
		if at = l.scan(conversion, depth); at > conversion+1 {
			l.needs(12)
		}
	}
	// Several releases fail on "=" inside a specification.
	l.Unsure = l.Unsure || nesting > 1 && strings.Contains(l.src[start:at], "=")
	if nesting == maxFieldNesting || l.Since < 12 && needsFormalGrammar(l.src[start:at], s.quote) {
		l.needs(12)
	}
	if l.src[at] == ':' {
		at = l.formatText(s, l.emit(tColon, at, at+1), nesting)
	}
	return l.close(at)
}

// needsFormalGrammar reports a field that Python could not read while it still lexed an f-string as a plain string.
func needsFormalGrammar(field, quote string) bool {
	if strings.Contains(field, quote) || strings.Contains(field, `\`) || len(quote) == 1 && strings.Contains(field, "\n") {
		return true
	}
	// A comment runs to the end of its line; any other # is in a string.
	_, afterHash, _ := strings.Cut(field, "#")
	return strings.Contains(afterHash, "\n")
}

// stringAtom parses adjacent string literals.
func (p *parser) stringAtom() *Node {
	from, kind := p.at, String
	var fields siblings
	for first := p.kind; p.kind >= tString && p.kind <= tTemplateStart; p.advance() {
		if (p.kind == tBytes) != (first == tBytes) {
			p.fail("cannot mix bytes and nonbytes literals")
		}
		if (p.kind == tTemplateStart) != (first == tTemplateStart) {
			p.fail("cannot mix t-string literals with string or bytes literals")
		}
		if p.kind >= tFormatStart {
			kind = Format
			p.advance()
			p.formatFields(&fields)
		}
	}
	return p.node(kind, from, fields.first)
}

// formatFields parses text and fields, which the lexer has put in turn with text at both ends.
func (p *parser) formatFields(fields *siblings) {
	for p.advance(); p.accept(tLBrace); p.advance() {
		fields.add(p.assignedValue())
		p.accept(tAssign)
		if p.accept(tBang) {
			p.expect(tName)
		}
		if p.accept(tColon) {
			p.formatFields(fields)
		}
		p.expect(tRBrace)
	}
}
