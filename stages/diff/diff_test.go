package diff

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"exitzero/stages/testkit"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"pgregory.net/rapid"
)

func apply(patch, content string) (string, error) {
	files, err := Parse(patch)
	if err != nil {
		return "", err
	}
	result, err := files[0].Apply([]byte(content))
	return string(result), err
}

const names = "--- a/f\n+++ b/f\n"

func TestApply(t *testing.T) {
	for name, c := range map[string]struct{ content, patch, want string }{
		"wrong numbers and counts": {"a\nb\nc\n", names + "@@ -40,9 +40,1 @@\n a\n-b\n+B\n c\n", "a\nB\nc\n"},
		"counts too small":         {"a\nb\nc\n", names + "@@ -1 +1 @@\n-a\n+A\n b\n-c\n+C\n", "A\nb\nC\n"},
		"no numbers":               {"a\nb\n", names + "@@ ... @@\n-b\n+B", "a\nB\n"},
		"no hunk header":           {"a\nb\n", names + " a\n-b\n+B\n", "a\nB\n"},
		"git header in a fence":    {"a\n", "Try:\n```diff\ndiff --git a/f b/f\nindex 1..2 100644\n" + names + "@@ -1 +1 @@\n-a\n+A\n```\n- a note\n", "A\n"},
		"context lost its space":   {"a\n\nb\nc\n", names + "@@\na\n\nb\n-c\n+C\n\n", "a\n\nb\nC\n"},
		"hunks out of order":       {"a\nb\nc\n", names + "@@\n b\n-c\n+C\n@@\n-a\n+A\n b\n", "A\nb\nC\n"},
		"file named twice":         {"a\nb\n", names + "@@\n-a\n+A\n" + names + "@@\n-b\n+B\n", "A\nB\n"},
		"right number decides":     {"x\ny\nx\n", names + "@@ -3 +3 @@\n-x\n+z\n", "x\ny\nz\n"},
		"trailing space is kept":   {"a  \nb\n", names + "@@\n a\n-b\n+B\n", "a  \nB\n"},
		"lines like file names":    {"-- a\nb\n", names + "@@ -1,2 +1,2 @@\n--- a\n+++ a\n b\n", "++ a\nb\n"},
		"CRLF and BOM stay":        {bom + "a\r\nb\r\n", names + "@@\n-a\n+A\n+A2\n b\n", bom + "A\r\nA2\r\nb\r\n"},
		"CRLF patch on an LF file": {"a\nb\n", "--- a/f\r\n+++ b/f\r\n@@ -1 +1 @@\r\n-a\r\n+A\r\n", "A\nb\n"},
		"mixed ends stay":          {"a\r\nb\nc\r\n", names + "@@\n-a\n-b\n+A\n+B\n", "A\r\nB\nc\r\n"},
		"CRLF is the fault":        {"a\r\nb\r\n", Make("f", []byte("a\r\nb\r\n"), []byte("a\nb\n")), "a\nb\n"},
		"BOM is the fault":         {bom + "a\n", Make("f", []byte(bom+"a\n"), []byte("a\n")), "a\n"},
		"no final newline stays":   {"a\r\nb", names + "@@\n b\n+c\n", "a\r\nb\r\nc"},
		"final newline is added":   {"a", Make("f", []byte("a"), []byte("a\n")), "a\n"},
		"insertion by number":      {"a\nb\n", names + "@@ -1,0 +2 @@\n+x\n", "a\nx\nb\n"},
		"new file":                 {"", "--- /dev/null\n+++ b/f\n@@ -0,0 +1,7 @@\n+a\n", "a\n"},
	} {
		if got, err := apply(c.patch, c.content); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, patch := range map[string]string{
		"matches at line 1 and at line 3": names + "@@ -9 +9 @@\n-x\n+z\n",
		`has no line "w"`:                 names + "@@\n-w\n+z\n",
		"not together":                    names + "@@\n x\n-x\n+z\n",
		"no context":                      names + "@@\n+z\n",
		"two hunks change line 2":         names + "@@\n-y\n+a\n@@\n-y\n+b\n",
		"not a unified diff":              "change x to z",
		"before any":                      "@@\n-y\n+z\n",
		"binary":                          "diff --git a/f b/f\nGIT binary patch\n",
		"links":                           "diff --git a/f b/f\nnew file mode 120000\n",
		"larger than":                     strings.Repeat(" ", MaxPatchSize+1),
	} {
		if _, err := apply(patch, "x\ny\nx\n"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPaths(t *testing.T) {
	patch := MakeMode("my run.sh", 0o644, 0o755) +
		Make("pages/[...slug].tsx", []byte("a\n"), nil) +
		"diff --git a/old b/newer\nrename from old\nrename to newer\n" +
		"--- \"a/caf\\303\\251\"\t2020-01-01\n+++ \"b/caf\\303\\251\"\n@@\n-a\n+b\n" +
		"--- a/x.orig\n+++ a/x\n@@\n-a\n+b\n"
	if got, want := Paths(patch), []string{"my run.sh", "pages/[...slug].tsx", "old", "newer", "café", "a/x"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func text(end string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "", " c", "@@ d", "- e", "\\ f"}), 0, 20).Draw(t, "lines")
		return strings.Join(append([]string{"top"}, lines...), end) + end + rapid.SampledFrom([]string{"", "last"}).Draw(t, "tail")
	})
}

func TestMadePatchesApplyHereAndInAStrictReader(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
		before, after := text(end).Draw(t, "before"), text(end).Draw(t, "after")
		patch := Make("f", []byte(before), []byte(after))
		if patch == "" {
			return
		}
		if got, err := apply(patch, before); err != nil || got != after {
			t.Fatalf("got %q, %v from\n%s", got, err, patch)
		}
		files, _, err := gitdiff.Parse(strings.NewReader(patch))
		var strict bytes.Buffer
		if err != nil || gitdiff.Apply(&strict, strings.NewReader(before), files[0]) != nil || strict.String() != after {
			t.Fatalf("the strict reader got %q, %v from\n%s", strict.String(), err, patch)
		}
	})
}

func TestFollow(t *testing.T) {
	blocks := Compare([]byte("a\nb\nc\nd\ne\n"), []byte("new\na\nB\nB2\nc\ne\n"))
	for line, want := range map[int][2]int{1: {2, 2}, 2: {3, 4}, 3: {5, 5}, 4: {6, 5}, 5: {6, 6}} {
		if first, last := blocks.Follow(line); [2]int{first, last} != want {
			t.Errorf("line %d: got %d to %d, want %v", line, first, last, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(names+"@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n", "a\r\nb\r\n")
	f.Add("diff --git a/x b/y\nrename from x\nrename to y\nnew mode 100755\n@@ -0,0 +1 @@\n+a", "")
	f.Fuzz(func(t *testing.T, patch, content string) {
		files, _ := Parse(patch)
		for _, file := range files {
			result, err := file.Apply([]byte(content))
			if err != nil {
				continue
			}
			for text := range strings.Lines(string(result)) {
				if text = matchable(text); !strings.Contains(content, text) && !strings.Contains(patch, text) {
					t.Fatalf("the line %q is from neither the file nor the patch", text)
				}
			}
		}
	})
}
