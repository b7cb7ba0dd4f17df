package integrity

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A token is a name, a literal, an operator or a bracket of a language with braces.
type token struct {
	text string
	line int
	// partner is the index of the matching bracket. One that is left open ends with the bracket around it.
	partner int
}

// exampleOutput stands for the comment without which Go does not run an example.
const exampleOutput = "// Output:"

func isNameRune(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func isName(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return isNameRune(first) && !isLiteral(word) && !strings.HasSuffix(word, `"`)
}

func isLiteral(word string) bool {
	switch word {
	case "true", "false", "nil", "null", "undefined", "None", "True", "False":
		return true
	}
	return word != "" && (word[0] == '"' || word[0] >= '0' && word[0] <= '9')
}

func isOpener(word string) bool { return word == "(" || word == "[" || word == "{" }
func isCloser(word string) bool { return word == ")" || word == "]" || word == "}" }

// scanner cuts source into tokens. It never fails: a file may be half edited.
type scanner struct {
	*dialect
	rest   string
	line   int
	tokens []token
	open   []int
	// unbalanced is set when the brackets do not match.
	unbalanced bool
}

func (d *dialect) tokenize(source string) (tokens []token, balanced bool) {
	source = strings.TrimRight(strings.TrimPrefix(source, "\ufeff"), "\r\n")
	s := scanner{dialect: d, rest: strings.ReplaceAll(source, "\r\n", "\n"), line: 1}
	for s.rest != "" {
		length, text := s.next()
		if text != "" {
			s.emit(text)
		}
		s.line += strings.Count(s.rest[:length], "\n")
		s.rest = s.rest[length:]
	}
	for _, opener := range s.open {
		s.tokens[opener].partner = len(s.tokens) - 1
	}
	return s.tokens, !s.unbalanced && len(s.open) == 0
}

func (s *scanner) emit(text string) {
	index := len(s.tokens)
	s.tokens = append(s.tokens, token{text, s.line, index})
	switch {
	case isOpener(text):
		s.open = append(s.open, index)
	case isCloser(text):
		for len(s.open) > 0 {
			opener := s.open[len(s.open)-1]
			matches := slices.Contains([]string{"()", "[]", "{}"}, s.tokens[opener].text+text)
			if !matches && s.tokens[opener].text == "{" {
				break
			}
			s.open = s.open[:len(s.open)-1]
			if s.tokens[opener].partner = index; matches {
				s.tokens[index].partner = opener
				return
			}
			s.unbalanced = true
		}
		s.unbalanced = true
	}
}

// next measures what comes next, and gives its text, which is empty for space and comments.
func (s *scanner) next() (length int, text string) {
	first, size := utf8.DecodeRuneInString(s.rest)
	switch {
	case unicode.IsSpace(first):
		return size, ""
	case strings.HasPrefix(s.rest, "//"):
		line, _, _ := strings.Cut(s.rest, "\n")
		if strings.HasPrefix(line, "//go:build") {
			return len(line), strings.TrimSpace(line)
		}
		if label, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(line[2:])), ":"); s.examples && strings.TrimPrefix(label, "unordered ") == "output" {
			return len(line), exampleOutput
		}
		return len(line), ""
	case strings.HasPrefix(s.rest, "/*"):
		return s.blockComment(), ""
	case first == '"' || first == '\'' || first == '`' || first == '/':
		if length = s.quoted(s.rest[0]); length > 0 {
			return length, s.plainString(length)
		}
	case isNameRune(first):
		return s.word()
	}
	for _, operator := range []string{"===", "!==", "==", "!=", "<=", ">=", "&&", "||", "=>", ":=", "::"} {
		if strings.HasPrefix(s.rest, operator) {
			return len(operator), operator
		}
	}
	return size, s.rest[:size]
}

// plainString spells a string as it would be whichever quotes a formatter chose, or none, for a property's name.
func (s *scanner) plainString(length int) string {
	body := s.rest[1 : length-1]
	if !s.scriptLiterals {
		return `"` + body + `"`
	}
	if previous := code(s.tokens).text(len(s.tokens) - 1); (previous == "{" || previous == ",") && strings.HasPrefix(s.rest[length:], ":") && isName(body) {
		return body
	}
	return `"` + strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(body, `\'`, `'`), `\"`, `'`), `"`, `'`) + `"`
}

func (s *scanner) blockComment() int {
	depth, at := 1, len("/*")
	for ; at < len(s.rest) && depth > 0; at++ {
		if strings.HasPrefix(s.rest[at:], "*/") {
			depth, at = depth-1, at+1
		} else if s.rustLiterals && strings.HasPrefix(s.rest[at:], "/*") {
			depth, at = depth+1, at+1
		}
	}
	return at
}

func (s *scanner) word() (length int, text string) {
	length = cmp.Or(max(strings.IndexFunc(s.rest, func(r rune) bool { return !isNameRune(r) }), 0), len(s.rest))
	if text = s.rest[:length]; unicode.IsDigit(rune(text[0])) {
		return length, strings.ToLower(text) // formatters disagree on 0xFF
	}
	if s.rustLiterals && (text == "r" || text == "br") {
		after := strings.TrimLeft(s.rest[length:], "#")
		if body, isRaw := strings.CutPrefix(after, `"`); isRaw {
			body, tail, _ := strings.Cut(body, `"`+s.rest[length:len(s.rest)-len(after)])
			return len(s.rest) - len(tail), `"` + body + `"`
		}
	}
	return length, text
}

// quoted measures a string, a character or a regular expression. It gives 0 if none starts
// here: the quote is a lifetime's or an apostrophe in markup, or the slash divides.
func (s *scanner) quoted(quote byte) int {
	if quote == '/' && !s.atRegexp() || quote == '\'' && s.rustLiterals && s.atLifetime() {
		return 0
	}
	if body, isBlock := strings.CutPrefix(s.rest, `"""`); isBlock && s.textBlocks {
		_, tail, _ := strings.Cut(body, `"""`)
		return len(s.rest) - len(tail)
	}
	multiline := quote == '`' || quote == '"' && s.rustLiterals
	nested := 0 // inside a template's ${} or a regular expression's []
	for at := 1; at < len(s.rest); at++ {
		switch c := s.rest[at]; {
		case c == '\\' && (quote != '`' || s.scriptLiterals):
			at++
		case c == '\n' && !multiline:
			return 0
		case c == quote && nested == 0:
			return at + 1
		case quote == '/' && c == '[':
			nested = 1
		case quote == '`' && s.scriptLiterals && c == '{' && (nested > 0 || s.rest[at-1] == '$'):
			nested++
		case nested > 0 && (quote == '/' && c == ']' || quote == '`' && c == '}'):
			nested--
		}
	}
	return 0
}

func (s *scanner) atRegexp() bool {
	if !s.scriptLiterals || len(s.tokens) == 0 {
		return false
	}
	previous := s.tokens[len(s.tokens)-1].text
	return previous == "return" || !isName(previous) && !isLiteral(previous) && !isCloser(previous) && previous != "<"
}

func (s *scanner) atLifetime() bool {
	first, size := utf8.DecodeRuneInString(s.rest[1:])
	return first != '\\' && !strings.HasPrefix(s.rest[1+size:], "'")
}
