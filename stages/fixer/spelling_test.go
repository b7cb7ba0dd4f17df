package fixer

import (
	"strings"
	"testing"

	"exitzero/stages/testkit"

	"pgregory.net/rapid"
)

func TestCorrect(t *testing.T) {
	for _, c := range []struct{ wrong, hint, names, want string }{
		{"totl", "", "total count", "total"},
		{"itmes", "", "items", "items"},
		{"user_Name", "", "username usernames", "username"},
		{"clculate_ttl", "", "calculate_total", ""},
		{"itemz", "", "items item", ""},
		{"bar", "", "baz", ""},
		{"total", "", "total totals", ""},
		{"get_name", "", "set_name", ""},
		{"point_x", "point_y", "", ""},
		{"result2", "result1", "", ""},
		{"decode_body", "encode_body", "", ""},
		{"is_invalid", "is_valid", "", ""},
		{"subtract", "abstract", "", "abstract?"},
		{"itemz", "items", "items item", "items?"},
		{"size", "self.size", "", "self.size"},
		{"rate", "date", "", "date?"},
		{"rate", "", "date", ""},
		{"_nme", "", "name _name", "_name"},
		{"MAX_SIZE", "MIN_SIZE", "", ""},
		{"ad", "add", "", "add"},
		{"vlue", "", "value Value", "value"},
	} {
		right := correct(c.wrong, c.hint, strings.Fields(c.names))
		if right.doubtful {
			right.name += "?"
		}
		if right.name != c.want {
			t.Errorf("%s with hint %q among %q: got %q, want %q", c.wrong, c.hint, c.names, right.name, c.want)
		}
	}
}

func TestBlankKeepsOffsets(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("f\"'`\\/*#{}\r\né"))).Draw(t, "text")
		code := blank(text, rapid.SampledFrom([]string{".py", ".go", ".rs", ".js"}).Draw(t, "extension"))
		for i := range len(text) {
			if code[i] != text[i] && (code[i] != ' ' || text[i] == '\n') {
				t.Fatalf("%q became %q", text, code)
			}
		}
	})
}
