package fileset

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"exitzero/stages/testkit"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"
)

func project(t *testing.T, names string) string {
	files := map[string]string{}
	for name := range strings.FieldsSeq(names) {
		files[name] = name
	}
	return testkit.Project(t, files)
}

func selected(t *testing.T, source Source, patterns ...string) string {
	t.Helper()
	lists, err := source.Select(t.Context(), []Group{{Patterns: patterns}})
	if err != nil {
		return err.Error()
	}
	return strings.Join(lists[0], " ")
}

func TestPatterns(t *testing.T) {
	tree := Tree(project(t, `a.py .b.py a/x.py a-b/x.py src/m.py src/deep/n.py src/[id].ts src/{a}.ts src/credentials/c.py
		.venv/v.py src/node_modules/p.py .ssh/s.py src/.env.local src/TLS.PEM src/id_rsa`))
	for pattern, want := range map[string]string{
		"*.py":               ".b.py a.py",
		"./a*/x.py":          "a/x.py a-b/x.py",
		"**/*.py":            ".b.py a/x.py a-b/x.py a.py src/credentials/c.py src/deep/n.py src/m.py",
		"src/**":             "src/[id].ts src/credentials/c.py src/deep/n.py src/m.py src/{a}.ts",
		"src/**.py":          "src/m.py",
		"**/**/n.p?":         "src/deep/n.py",
		"[!a]*.py":           ".b.py",
		"src/[[]id[]].ts":    "src/[id].ts",
		"src/[i*":            "src/[id].ts",
		"src/{a}.ts":         "src/{a}.ts",
		"src":                "",
		".venv/v.py":         "",
		"src/node_modules/*": "",
	} {
		if got := selected(t, tree, pattern); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestFilterAgreesWithDoublestar(t *testing.T) {
	segments := func(choices ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(choices), 1, 4), func(s []string) string { return strings.Join(s, "/") })
	}
	testkit.Property(t, func(t *rapid.T) {
		pattern := segments("**", "*", "a", "?b", "[ab]", "[!a]*").Draw(t, "pattern") + "/*.py"
		name := segments("a", "b", "ab", ".a").Draw(t, "folder") + "/x.py"
		if got, want := Filter([]string{name}, []string{pattern}) != nil, doublestar.MatchUnvalidated(pattern, name); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestUnionSortsBySegment(t *testing.T) {
	paths := rapid.SliceOf(rapid.StringMatching(`[a/.-]{1,4}`))
	testkit.Property(t, func(t *rapid.T) {
		a, b := paths.Draw(t, "a"), paths.Draw(t, "b")
		want := slices.Concat(a, b)
		slices.SortFunc(want, func(x, y string) int { return slices.Compare(strings.Split(x, "/"), strings.Split(y, "/")) })
		if got := Union(a, b); !slices.Equal(got, slices.Compact(want)) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestFoldersNamedLikeOutput(t *testing.T) {
	root := project(t, "build/lib/copy.py dist/__init__.py src/build/steps.py src/build/generated.py")
	if got, want := selected(t, Tree(root), "**/*.py"), "dist/__init__.py src/build/generated.py src/build/steps.py"; got != want {
		t.Errorf("without git: got %q, want %q", got, want)
	}
	testkit.Git(t, root, "init")
	if err := Write(root, ".gitignore", []byte("build/\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	testkit.Git(t, root, "add", "--force", "src/build/steps.py")
	if got, want := selected(t, Tree(root), "**/*.py"), "dist/__init__.py src/build/steps.py"; got != want {
		t.Errorf("with git: got %q, want %q", got, want)
	}
}

func TestEnvironmentsAreLeftOutUnlessTracked(t *testing.T) {
	root := project(t, "a.py env/pyvenv.cfg env/lib/x.py .tox/py3/pyvenv.cfg .tox/py3/y.py conda/conda-meta/h conda/z.py src/pyvenv.cfg src/b.py")
	if got := selected(t, Tree(root), "**/*.py"); got != "a.py" {
		t.Errorf("without git: got %q", got)
	}
	testkit.Git(t, root, "init")
	testkit.Git(t, root, "add", "src")
	if got := selected(t, Tree(root), "**/*.py"); got != "a.py src/b.py" {
		t.Errorf("with git: got %q", got)
	}
}

func TestLinksAreRefusedInTheTreeAndInTheIndex(t *testing.T) {
	root := project(t, "real/a.py docs/a.md")
	for link, target := range map[string]string{"docs/folder": "../real", "real/link.txt": "a.py"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	testkit.Git(t, root, "init")
	testkit.Git(t, root, "add", ".")
	index, err := OpenIndex(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range []Source{Tree(root), index} {
		for pattern, want := range map[string]string{
			"real/*.py": "real/a.py",
			"real/*":    "real/link.txt: is a symbolic link",
			"**/*.py":   "docs/folder: is a symbolic link",
		} {
			if got := selected(t, source, pattern); !strings.HasPrefix(got, want) {
				t.Errorf("%T %s: got %q, want %q", source, pattern, got, want)
			}
		}
		if _, err := Read(source, "docs/folder/a.py"); err == nil {
			t.Errorf("%T read through a link", source)
		}
	}
}

func TestValidate(t *testing.T) {
	for _, bad := range []string{"", "/etc/*", "a/../b", `a\b`, "c:/x", "**/*.pem", ".env.example", "x/.AWS/*", "Auth.json"} {
		if Validate(bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestSnapshotSeesAnEditThatKeepsSizeAndTime(t *testing.T) {
	root := project(t, "a b c")
	snapshot, err := Take(Tree(root), []string{"a", "b", "c"})
	if err != nil {
		t.Fatal(err)
	}
	a := filepath.Join(root, "a")
	before, _ := os.Stat(a)
	for _, err := range []error{os.WriteFile(a, []byte("z"), 0o644), os.Chtimes(a, before.ModTime(), before.ModTime()), os.Remove(filepath.Join(root, "b"))} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := snapshot.Changed([]string{"a", "c", "d"}); !slices.Equal(got, []string{"a", "b", "d"}) {
		t.Errorf("got %q", got)
	}
}
