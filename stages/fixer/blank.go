package fixer

import (
	"slices"
	"strings"
)

// lexicon is as much of a language's syntax as it takes to tell code from comments and strings.
type lexicon struct {
	lineComment   string
	blockComments bool
	// quotes come longest first. Only a quote of three characters, or a backtick, spans lines.
	quotes []string
	// raw is the quote within which a backslash escapes nothing.
	raw string
	// interpolates reports, from the text before a string's quote, whether braces in it hold code.
	interpolates func(before, quote string) bool
}

func lexiconOf(extension string) lexicon {
	never := func(string, string) bool { return false }
	switch extension {
	case ".py", ".pyi", ".pyw", "": // a script with no extension reaches only the Python fixers
		return lexicon{lineComment: "#", quotes: []string{`"""`, `'''`, `"`, `'`}, interpolates: func(before, _ string) bool {
			return re(`(?i)(?:^|\W)(?:r?f|fr)$`).MatchString(before[max(0, len(before)-3):])
		}}
	case ".go":
		return lexicon{"//", true, []string{"`", `"`, `'`}, "`", never}
	case ".rs": // a lone ' starts a lifetime, and format strings name variables
		return lexicon{"//", true, []string{`"`}, "", func(string, string) bool { return true }}
	}
	return lexicon{"//", true, []string{`"""`, "`", `"`, `'`}, "", func(_, quote string) bool { return quote == "`" }}
}

// blank replaces comments and the insides of strings with spaces, keeping quotes and line ends.
func blank(text, extension string) string {
	language, code := lexiconOf(extension), []byte(text)
	for at := 0; at < len(text); {
		if !strings.ContainsRune("#/\"'`", rune(text[at])) {
			at++
			continue
		}
		rest := text[at:]
		index := slices.IndexFunc(language.quotes, func(quote string) bool { return strings.HasPrefix(rest, quote) })
		switch {
		case strings.HasPrefix(rest, language.lineComment):
			comment, _, _ := strings.Cut(rest, "\n")
			at += erase(code[at:at+len(comment)], false)
		case language.blockComments && strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			at += erase(code[at:min(len(text), at+len(comment)+len("/**/"))], false)
		case index >= 0:
			quote := language.quotes[index]
			from := at + len(quote)
			size := language.stringSize(text[from:], quote)
			erase(code[from:from+size], strings.Contains(text[from:from+size], "{") && language.interpolates(text[:at], quote))
			if at = from + size; strings.HasPrefix(text[at:], quote) {
				at += len(quote)
			}
		default:
			at++
		}
	}
	return string(code)
}

// stringSize measures a string's inside. An unclosed one ends with its line.
func (l lexicon) stringSize(text, quote string) int {
	for at := 0; at < len(text); at++ {
		switch {
		case strings.HasPrefix(text[at:], quote), text[at] == '\n' && len(quote) == 1 && quote != "`":
			return at
		case text[at] == '\\' && quote != l.raw:
			if at++; strings.HasPrefix(text[min(at, len(text)):], "\r\n") {
				at++
			}
		}
	}
	return len(text)
}

// erase blanks text and returns its length.
func erase(text []byte, keepBraces bool) int {
	depth := 0
	for i, b := range text {
		switch {
		case keepBraces && b == '{':
			depth++
		case keepBraces && b == '}' && depth > 0:
			depth--
		case depth > 0, b == '\n', b == '\r':
			continue
		}
		text[i] = ' '
	}
	return len(text)
}
