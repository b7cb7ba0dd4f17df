package rules

import (
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"
)

// The decoder copies the whole path of a key for each key under it, so memory grows with the square of these.
const (
	maxNesting  = 32 // the parts of a key and the brackets around it
	maxKeyBytes = 1000
)

// DecodeTOML is toml.Decode for a file that anyone may have written.
func DecodeTOML(text string, value any) (toml.MetaData, error) {
	if at := pastLimit(text); at >= 0 {
		position := toml.Position{Line: 1 + strings.Count(text[:at], "\n"), Col: at - strings.LastIndexByte(text[:at], '\n')}
		message := fmt.Sprintf("keys and lists may nest %d deep, and a key may have %d bytes", maxNesting, maxKeyBytes)
		return toml.MetaData{}, toml.ParseError{Position: position, Message: message}
	}
	return toml.Decode(text, value)
}

// pastLimit returns the offset at which the text passes a limit, or -1.
func pastLimit(text string) int {
	depth, inside := 0, []int{0} // the depth just inside each open bracket
	keyStart, inValue := 0, false
	for i := 0; i < len(text); i++ {
		if (text[i] == '=' || text[i] == ']' && !inValue) && i-keyStart > maxKeyBytes {
			return i
		}
		switch text[i] {
		case '=':
			inValue = true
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
			depth, keyStart, inValue = inside[len(inside)-1], i, len(inside) > 1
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
