// Package render turns results into text for people and for machines.
package render

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"exitzero/stages/mask"
)

// Plain makes untrusted text safe to print: no escape sequences, no control or reordering characters
// but line breaks and tabs, and nothing that a CI runner would take as a command.
func Plain(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.Contains(line, "\x1b") {
			line = ansi.Strip(strings.ToValidUTF8(line, "\uFFFD"))
		}
		lines[i] = Exact(strings.TrimSuffix(line, "\r"))
	}
	return strings.Join(lines, "\n")
}

// Exact is Plain for a fix that the user must judge: it drops nothing, and shows a control character as its symbol.
func Exact(text string) string {
	lines := strings.Split(strings.Map(visible, text), "\n")
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, "::", ": :", 1)
		}
		lines[i] = strings.ReplaceAll(strings.ReplaceAll(line, "##[", "## ["), "##vso[", "##vso [")
	}
	return strings.Join(lines, "\n")
}

func visible(r rune) rune {
	switch {
	case r == '\n' || r == '\t':
		return r
	case r < ' ':
		return '\u2400' + r
	case unicode.IsControl(r), r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
		return unicode.ReplacementChar
	}
	return r
}

// Safe is Plain, with secrets masked.
func Safe(text string) string { return Exact(mask.Text(Plain(text))) } // a mask after "##" makes a new marker

// OneLine is Safe, with all white space folded into single spaces.
func OneLine(text string) string { return Exact(strings.Join(strings.Fields(Safe(text)), " ")) }
