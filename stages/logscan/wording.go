package logscan

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"exitzero/rules"
)

// wording is data/wording.toml.
type wording struct {
	Restates                     []*rules.Regexp
	Introduces, Progress, Strict *rules.Regexp
}

var loadWording = sync.OnceValue(func() *wording { return decodeData[wording](readData("wording")) })

// says reports whether a line's own words fit one of the wordings.
func (l *line) says(forms ...*rules.Regexp) bool {
	const longest = 200 // a longer line holds particulars
	if len(l.text) > longest {
		return false
	}
	words := lowerASCII(ownWords(l.text))
	return slices.ContainsFunc(forms, func(form *rules.Regexp) bool { return form.Matches(words) })
}

// ownWords drops the marks, times and bracketed tags that open a line.
func ownWords(text string) string {
	for {
		text = strings.TrimLeftFunc(text, func(r rune) bool { return r != '[' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		word, rest, _ := strings.Cut(text, " ")
		if strings.HasPrefix(text, "[") {
			_, rest, _ = strings.Cut(text, "]")
		} else if !isTime(word) {
			return text
		}
		text = rest
	}
}

// isTime reports whether a word is a date or a time of day.
func isTime(word string) bool {
	return len(word) >= len("0:00:00") && isDigit(word[0]) && strings.Trim(word, "0123456789:.,-/+TZ") == ""
}

// logged reports whether a line opens with a time, as a running program's log does.
func (l *line) logged() bool {
	for word := range strings.FieldsSeq(l.text[:min(len(l.text), len("ERROR [2000-01-01T00:00:00.000000"))]) {
		if isTime(strings.Trim(word, "[]")) {
			return true
		}
	}
	return false
}

// located reports whether a line names a line of a file, as in "a.c:7", "a.cs(7,2)" or "a.pl line 7".
func (l *line) located() bool {
	for rest := l.text; ; {
		var dotted bool
		if _, rest, dotted = strings.Cut(rest, "."); !dotted {
			return false
		}
		after := strings.TrimLeftFunc(rest, unicode.IsLetter)
		for _, joint := range []string{":", "(", "#", ": ", " line ", ", line ", "\", line ", ": line ", " at line "} {
			if number, ok := strings.CutPrefix(after, joint); ok && len(after) < len(rest) && number != "" && isDigit(number[0]) {
				return !strings.Contains(l.text, "://") || strings.Contains(l.text, "file://")
			}
		}
	}
}

// lead stands for how a line opens, which the entries of a list share.
func (l *line) lead() uint64 {
	word, _, _ := strings.Cut(l.text[l.indent():], " ")
	return shapeOf(word) + uint64(l.indent())
}
