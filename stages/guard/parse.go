package guard

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const maxCommandLength = 32 << 10

// Parse accepts one simple command made of literal words, and returns the argv that a shell would give it.
func Parse(text string) ([]string, error) {
	text = strings.Trim(text, " \t\r\n")
	if len(text) > maxCommandLength {
		return nil, fmt.Errorf("it is over the limit of %d KiB", maxCommandLength>>10)
	}
	if i := strings.IndexFunc(text, hidden); i >= 0 {
		r, _ := utf8.DecodeRuneInString(text[i:])
		return nil, fmt.Errorf("it holds a line break or an invisible character (%U)", r)
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, fmt.Errorf("it is not valid shell syntax (%w)", err)
	}
	call, err := onlyCall(file)
	if err != nil {
		return nil, err
	}
	argv := make([]string, len(call.Args))
	for i, word := range call.Args {
		if argv[i], err = literal(word); err != nil {
			return nil, err
		}
	}
	return argv, nil
}

func hidden(r rune) bool {
	return r != '\t' && !unicode.IsPrint(r) || r == utf8.RuneError ||
		r > unicode.MaxLatin1 && unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

func onlyCall(file *syntax.File) (*syntax.CallExpr, error) {
	if len(file.Stmts) == 0 {
		return nil, errors.New("it is empty")
	}
	statement := file.Stmts[0]
	call, simple := statement.Cmd.(*syntax.CallExpr)
	switch {
	case len(statement.Redirs) > 0:
		return nil, errors.New("it redirects input or output")
	case !simple || len(file.Stmts) > 1 || statement.Background || statement.Negated || statement.Coprocess:
		return nil, errors.New("it chains, pipes or nests commands")
	case len(call.Assigns) > 0:
		return nil, errors.New("it sets environment variables")
	case len(statement.Comments)+len(file.Last) > 0:
		return nil, errors.New("it holds a comment")
	}
	return call, nil
}

// literal gives a word's text, unless a shell would expand any part of it.
func literal(word *syntax.Word) (string, error) {
	expands := syntax.SplitBraces(&syntax.Word{Parts: word.Parts})
	for i, part := range word.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			expands = expands || strings.ContainsAny(p.Value, "*?") || i == 0 && strings.HasPrefix(p.Value, "~")
		case *syntax.SglQuoted:
			expands = expands || p.Dollar
		case *syntax.DblQuoted:
			for _, inner := range p.Parts {
				_, plain := inner.(*syntax.Lit)
				expands = expands || !plain || p.Dollar
			}
		default:
			expands = true
		}
	}
	if expands {
		return "", errors.New("it needs a shell to expand a variable, a substitution, a glob, braces or ~")
	}
	fields, err := expand.Fields(nil, word)
	return strings.Join(fields, ""), err
}
