package scaffold

import (
	"slices"
	"strings"
	"testing"
)

func TestSplitCommand(t *testing.T) {
	for text, want := range map[string][]string{
		` {python}  -m pytest `:    {"{python}", "-m", "pytest"},
		`a 'b; c' "d\"\e" f\ g $H`: {"a", "b; c", `d"\e`, "f g", "$H"},
		"a | b":                    nil,
		"a\nb":                     nil,
		`a ""`:                     nil,
		`a 'b`:                     nil,
		`a\`:                       nil,
		" ":                        nil,
	} {
		if got, err := splitCommand(text); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func FuzzSplitCommand(f *testing.F) {
	f.Add(`a 'b c' "d\"" e\ f`)
	f.Fuzz(func(t *testing.T, text string) {
		argv, err := splitCommand(text)
		if err != nil {
			return
		}
		var quoted []string
		for _, argument := range argv {
			quoted = append(quoted, "'"+strings.ReplaceAll(argument, "'", `'\''`)+"'")
		}
		if again, err := splitCommand(strings.Join(quoted, " ")); err != nil || !slices.Equal(again, argv) {
			t.Fatalf("%q became %q, %v", argv, again, err)
		}
	})
}
