package fixer

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
	"pgregory.net/rapid"

	"exitzero/rules"
	"exitzero/stages/testkit"
)

func TestLogTextStaysOneArgument(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.SampledFrom([]rune("a -;|&$`'\"\\(){}*~#<é")), 1, 12, -1).Draw(t, "text")
		for _, template := range []string{`tool x={name}!`, `tool "x={name}!"`, `tool 'x={name}!'`} {
			line := expand(template, rules.Captures{"name": text})
			got, err := shell.Fields(line, func(string) string { return "expanded" })
			if err != nil || !slices.Equal(got, []string{"tool", "x=" + text + "!"}) {
				t.Fatalf("%s gives %q (%v)", line, got, err)
			}
		}
	})
}

func TestExpandRefuses(t *testing.T) {
	for _, text := range []string{"", "--index-url=x", "a\nb", "a\x1b[2J"} {
		if line := expand(`pip install "{name}"`, rules.Captures{"name": text}); line != "" {
			t.Errorf("%q gives %s", text, line)
		}
	}
	if line := expand("make {target|all}", nil); !strings.HasSuffix(line, " all") {
		t.Errorf("the fallback is lost: %s", line)
	}
}
