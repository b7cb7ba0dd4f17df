package rules

import (
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"
)

// maxNesting bounds the parts of a TOML key and the brackets around it. The decoder's memory grows with its square.
const maxNesting = 32

// DecodeTOML is toml.Decode for a file that anyone may have written.
func DecodeTOML(text string, value any) (toml.MetaData, error) {
	if at := tooDeep(text); at >= 0 {
		position := toml.Position{Line: 1 + strings.Count(text[:at], "\n"), Col: at - strings.LastIndexByte(text[:at], '\n')}
		return toml.MetaData{}, toml.ParseError{Position: position, Message: fmt.Sprintf("keys and lists nest more than %d deep", maxNesting)}
	}
	return toml.Decode(text, value)
}

// tooDeep returns the offset at which the text passes maxNesting, or -1.
func tooDeep(text string) int {
	depth, inside := 0, []int{0} // the depth just inside each open bracket
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '#':
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment) - 1
		case '"', '\'':
			i = closingQuote(text, i)
		case '.':
			depth++
		case '[', '{':
			depth++
			inside = append(inside, depth)
		case ']', '}':
			inside = inside[:max(len(inside)-1, 1)]
		case ',', '\n':
			depth = inside[len(inside)-1]
		}
		if depth > maxNesting {
			return i
		}
	}
	return -1
}

// closingQuote returns the offset of the last byte of the string that opens at start.
func closingQuote(text string, start int) int {
	quote := text[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[start:], triple) {
		quote = triple
	}
	for i := start + len(quote); i < len(text); i++ {
		if text[i] == '\\' && quote[0] == '"' {
			i++
		} else if strings.HasPrefix(text[i:], quote) && (len(quote) == 1 || !strings.HasPrefix(text[i+1:], quote)) {
			return i + len(quote) - 1
		}
	}
	return len(text)
}
