package syntax

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// CPython's limits, and the nesting that all its versions manage.
const (
	maxBrackets  = 200
	safeBrackets = 60
	maxIndents   = 100
	maxDigits    = 4300
)

type lexer struct {
	*Tree
	brackets []int // where each open bracket is
	indents  []indentation
}

// An indentation is measured with two tab sizes, which must agree on the order of blocks.
type indentation struct{ wide, narrow int }

func (t *Tree) tokenize() {
	if likely := len(t.src) / 6; cap(t.tokens) < likely {
		t.tokens = make([]token, 0, 2*likely)
	}
	l := lexer{Tree: t, brackets: make([]int, 0, 16), indents: make([]indentation, 1, 16)}
	end := l.scan(l.startLine(0), noField)
	for range l.indents[1:] {
		l.emit(tDedent, end, end)
	}
	l.emit(tEOF, end, end)
}

func (l *lexer) emit(kind tokenKind, start, end int) int {
	l.tokens = append(l.tokens, token{kind, int32(start), int32(end)})
	return end
}

const noField = -1

// scan emits tokens until the file ends or, inside an f-string's field opened
// at the given bracket depth, until its expression ends. Like the lexer's other
// methods it takes an offset and returns the offset that it reached.
func (l *lexer) scan(at, fieldDepth int) int {
	src := l.src
	for {
		c := src[at]
		if c == ' ' {
			at++
			c = src[at]
		}
		if wordBytes[c] && !isDigit(c) {
			at = l.word(at)
			continue
		}
		switch c {
		case ' ', '\t', '\f':
			at = skipSpaces(src, at+1)
		case '\n':
			if at++; len(l.brackets) == 0 {
				at = l.startLine(l.emit(tNewline, at-1, at))
			} else {
				at = skipSpaces(src, at)
			}
		case '#':
			at += strings.IndexByte(src[at:], '\n')
		case ',':
			at = l.emit(tComma, at, at+1)
		case '(', '[', '{':
			at = l.open(at)
		case ')', ']', '}':
			if len(l.brackets) == fieldDepth {
				return at
			}
			at = l.close(at)
		case '"', '\'':
			at = l.quoted(at, at, 0)
		case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			at = l.number(at)
		case '.':
			at = l.dot(at)
		case '\\':
			at = l.continuation(at)
		case 0:
			if open := len(l.brackets); open > 0 {
				l.failAt(l.brackets[open-1], "'%c' was never closed", src[l.brackets[open-1]])
			}
			return at
		default:
			if len(l.brackets) == fieldDepth && (c == ':' || c == '!' && src[at+1] != '=') {
				return at
			}
			at = l.operator(at)
		}
	}
}

func skipSpaces(src string, at int) int {
	for at+4 < len(src) && src[at:at+4] == "    " {
		at += 4
	}
	for src[at] == ' ' {
		at++
	}
	return at
}

// startLine skips blank lines, and emits the change of indentation of the next one.
func (l *lexer) startLine(at int) int {
	src := l.src
	for {
		start := at
		at = skipSpaces(src, at)
		width := indentation{at - start, at - start}
		if c := src[at]; c == '\t' || c == '\f' || c == '\\' {
			at, width = l.unevenIndentation(start)
		}
		switch src[at] {
		case '#':
			at += strings.IndexByte(src[at:], '\n') + 1
		case '\n':
			at++
		case 0:
			return at
		default:
			if width != l.indents[len(l.indents)-1] {
				l.indentTo(width, at)
			}
			return at
		}
	}
}

func (l *lexer) unevenIndentation(at int) (int, indentation) {
	var width indentation
	continued := 0 // the column of the first backslash that is not at the margin
	for {
		switch l.src[at] {
		case ' ':
			width = indentation{width.wide + 1, width.narrow + 1}
		case '\t':
			width = indentation{width.wide/8*8 + 8, width.narrow + 1}
		case '\f':
			width = indentation{}
		case '\\':
			l.needs(11)
			if continued == 0 {
				continued = width.wide
			}
			at = l.continuation(at) - 1
		default:
			if continued > 0 {
				width = indentation{continued, continued}
			}
			return at, width
		}
		at++
	}
}

func (l *lexer) indentTo(width indentation, at int) {
	const mixed = "inconsistent use of tabs and spaces in indentation"
	if current := l.indents[len(l.indents)-1]; width.wide > current.wide {
		if len(l.indents) >= maxIndents {
			l.failAt(at, "too many levels of indentation")
		}
		if width.narrow <= current.narrow {
			l.failAt(at, mixed)
		}
		l.indents = append(l.indents, width)
		l.emit(tIndent, at, at)
		return
	}
	for width.wide < l.indents[len(l.indents)-1].wide {
		l.indents = l.indents[:len(l.indents)-1]
		l.emit(tDedent, at, at)
	}
	if current := l.indents[len(l.indents)-1]; width.wide != current.wide {
		l.failAt(at, "unindent does not match any outer indentation level")
	} else if width.narrow != current.narrow {
		l.failAt(at, mixed)
	}
}

func (l *lexer) continuation(at int) int {
	if l.src[at+1] != '\n' {
		l.failAt(at, "unexpected character after line continuation character")
	}
	if l.src[at+2] == 0 {
		l.failAt(at, "unexpected end of file after line continuation character")
	}
	return at + 2
}

func (l *lexer) open(at int) int {
	if len(l.brackets) >= safeBrackets {
		l.Unsure = true
		if len(l.brackets) >= maxBrackets {
			l.failAt(at, "too many nested parentheses")
		}
	}
	l.brackets = append(l.brackets, at)
	return l.emit(operators[l.src[at]], at, at+1)
}

func (l *lexer) close(at int) int {
	closer, last := l.src[at], len(l.brackets)-1
	if last < 0 {
		l.failAt(at, "unmatched '%c'", closer)
	}
	if opener := l.src[l.brackets[last]]; operators[opener]+1 != operators[closer] {
		l.failAt(at, "closing parenthesis '%c' does not match opening parenthesis '%c'", closer, opener)
	}
	l.brackets = l.brackets[:last]
	return l.emit(operators[closer], at, at+1)
}

func (l *lexer) dot(at int) int {
	switch next := l.src[at+1]; {
	case isDigit(next):
		return l.number(at)
	case next == '.' && l.src[at+2] == '.':
		return l.emit(tEllipsis, at, at+3)
	}
	return l.emit(tDot, at, at+1)
}

func (l *lexer) operator(at int) int {
	c, next := l.src[at], l.src[at+1]
	kind, end := operators[c], at+1
	switch {
	case kind == tEOF:
		l.failAt(at, "invalid character %U", c)
	case c == '-' && next == '>':
		return l.emit(tArrow, at, at+2)
	case c == next && kind == tStar:
		kind, end = tPower, at+2
	case c == next && kind == tSlash:
		kind, end = tModulo, at+2
	case c == next && kind == tCompare:
		kind, end = tShift, at+2
	}
	if l.src[end] == '=' && kind != tSemicolon && kind != tTilde {
		end++
		switch kind {
		case tColon:
			kind = tWalrus
		case tAssign, tBang, tCompare:
			kind = tCompare
		default:
			kind = tAugAssign
		}
	}
	return l.emit(kind, at, end)
}

// word emits a name, a keyword, or a string with a prefix.
func (l *lexer) word(start int) int {
	src, end := l.src, start
	var seen byte
	for ; end < len(src) && wordBytes[src[end]]; end++ {
		seen |= src[end]
	}
	word := src[start:end]
	if c := src[end]; c == '"' || c == '\'' {
		if style, ok := stringStyle(word); ok {
			return l.quoted(start, end, style)
		}
	}
	if seen >= 0x80 {
		l.checkIdentifier(word, start)
	}
	return l.emit(wordKind(word), start, end)
}

// checkIdentifier judges a name outside ASCII: it must be an identifier both as written and normalised.
func (l *lexer) checkIdentifier(word string, at int) {
	normal := norm.NFKC.String(word)
	for _, form := range []string{word, normal} {
		for i, r := range form {
			starts := r == '_' || unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start)
			continues := i > 0 && unicode.In(r, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue)
			if !starts && !continues || unicode.Is(unicode.Pattern_Syntax, r) {
				l.failAt(at, "invalid character %U", r)
			}
			// Later scripts depend on the interpreter's version of Unicode.
			l.Unsure = l.Unsure || r > unicode.MaxLatin1 || normal != word
		}
	}
}

func (l *lexer) number(start int) int {
	src := l.src
	var end int
	switch base := lower(src[start+1]); {
	case src[start] != '0' || base != 'x' && base != 'o' && base != 'b':
		end = l.decimal(start)
	case base == 'x':
		end = l.prefixedDigits(start+2, isHex)
	case base == 'o':
		end = l.prefixedDigits(start+2, func(c byte) bool { return c-'0' < 8 })
	default:
		end = l.prefixedDigits(start+2, func(c byte) bool { return c-'0' < 2 })
	}
	after := end
	for wordBytes[src[after]] {
		after++
	}
	switch src[end:after] {
	case "", "and", "else", "for", "if", "in", "is", "not", "or":
	default:
		l.failAt(start, "invalid number literal")
	}
	return l.emit(tNumber, start, end)
}

func (l *lexer) prefixedDigits(at int, valid func(byte) bool) int {
	if l.src[at] == '_' {
		at++
	}
	if !valid(l.src[at]) {
		l.failAt(at, "invalid number literal")
	}
	return l.digits(at, valid)
}

// digits skips digits, and single underscores between them.
func (l *lexer) digits(at int, valid func(byte) bool) int {
	for valid(l.src[at]) {
		if at++; l.src[at] == '_' && valid(l.src[at+1]) {
			at++
		}
	}
	return at
}

func (l *lexer) decimal(start int) int {
	src := l.src
	whole := l.digits(start, isDigit)
	end := whole
	if src[end] == '.' {
		end = l.digits(end+1, isDigit)
	}
	if lower(src[end]) == 'e' {
		exponent := end + 1
		if src[exponent] == '+' || src[exponent] == '-' {
			exponent++
		}
		if isDigit(src[exponent]) {
			end = l.digits(exponent, isDigit)
		}
	}
	if lower(src[end]) == 'j' {
		end++
	}
	if integer := src[start:end]; end == whole && len(integer) > 1 {
		if integer[0] == '0' && strings.Trim(integer, "0_") != "" {
			l.failAt(start, "leading zeros in decimal integer literals are not permitted")
		}
		if integer[0] != '0' && len(integer) > maxDigits && len(integer)-strings.Count(integer, "_") > maxDigits {
			l.failAt(start, "the integer literal has over %d digits", maxDigits)
		}
	}
	return end
}
