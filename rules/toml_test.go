package rules

import (
	"strings"
	"testing"
)

func TestDeeplyNestedTOMLIsRefused(t *testing.T) {
	const depth = 2000
	for name, text := range map[string]string{
		"tables":       "x = " + strings.Repeat("{a=", depth) + "1" + strings.Repeat("}", depth),
		"dotted key":   strings.Repeat(`"a".`, depth) + "a = 1",
		"long heading": "[" + strings.Repeat("a", depth) + "]",
		"long key":     strings.Repeat("a", depth) + " = {b = 1}",
		"heading":      "[" + strings.Repeat("a.", depth) + "a]",
		"after quotes": `s = ["""a"""", '\', "\"", ` + strings.Repeat("{b=1,a=", depth) + "1" + strings.Repeat("}", depth) + "]",
	} {
		_, err := DecodeTOML("# it's\n"+text, &map[string]any{})
		if err == nil || !strings.Contains(err.Error(), "line 2: keys and lists may nest 32 deep") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestBracketsInTextAreNotNesting(t *testing.T) {
	many := strings.Repeat("[{.=", 1000)
	text := "# " + many + "\na = '" + many + "'\nb = \"\"\"\n\"" + many + "\"\"\"\nc = [" + strings.Repeat("{d.e = 1.5}, ", 100) + "]\n"
	var values map[string]any
	if _, err := DecodeTOML(text, &values); err != nil || values["a"] != many || values["b"] != `"`+many {
		t.Errorf("got %v, %v", values, err)
	}
}
