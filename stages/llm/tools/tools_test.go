package tools

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"exitzero/stages/testkit"
	"exitzero/stages/worktree"
)

func open(t testing.TB, root string) Project {
	t.Helper()
	tree, err := worktree.Open(root)
	if err != nil {
		t.Fatal(err)
	}
	return Project{Tree: tree}
}

func repository(t testing.TB, files map[string]string) string {
	t.Helper()
	root := testkit.Project(t, files)
	testkit.Git(t, root, "init", "-q", "-b", "main")
	testkit.Git(t, root, "add", ".")
	testkit.Git(t, root, "-c", "gc.auto=0", "commit", "-q", "-m", "start")
	return root
}

func write(t *testing.T, root, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func call(t testing.TB, p Project, name, arguments string) Result {
	t.Helper()
	var given any
	if err := json.Unmarshal([]byte(arguments), &given); err != nil {
		t.Fatal(err)
	}
	return p.Call(t.Context(), name, given)
}

func TestTools(t *testing.T) {
	root := repository(t, map[string]string{
		"src/app.py":       "\ufeffimport os\r\n\r\ndef parse(text):\r\n    return text\r\n\r\nparse('x')\r\n",
		"long.txt":         strings.Repeat("a line of text\n", 5000),
		"requirements.txt": "requests==2.31\n",
		"package.json":     `{"dependencies": {"left-pad": "^1"}}`,
		"go.mod":           "module m\nrequire example.com/lib v1.2.0\n",
		"Cargo.toml":       "[package]\nname = \"m\"\n[dependencies]\nserde = \"1\"\n",
		"pom.xml":          "<project><dependencies><dependency><groupId>org.demo</groupId><artifactId>kit</artifactId></dependency></dependencies></project>",
		"notes.txt":        "old\n",
	})
	write(t, root, "notes.txt", "new\n")
	write(t, root, "draft.txt", "draft\n")
	p := open(t, root)
	for _, tc := range [][]string{
		{"read_file", `{"path": "src/app.py"}`, "lines=\"1-6 of 6\">\nimport os\n\ndef parse"},
		{"readFile", `{"filePath": "./src/app.py", "start": "3", "end": 4}`, ">\ndef parse(text):\n    return text\n<"},
		{"functions.read_file", `"src/app.py:3-3"`, ">\ndef parse(text):\n<"},
		{"read_file", fmt.Sprintf(`{"file": %q}`, filepath.Join(root, "notes.txt")), "new"},
		{"read_file", `{"path": "long.txt", "end_line": 99999}`, `For more, read "long.txt:`},
		{"read_file", `{"path": "."}`, "src/", "go.mod"},
		{"read_file", `{"path": "app.py"}`, "Error", "src/app.py"},
		{"read_file", `{"what": "app.py"}`, `needs "path"`, `{"name": "read_file", "arguments": {"path": `},
		{"run_shell", `{"command": "ls"}`, "no tool", "find_symbol"},
		{"search_codebase", `{"pattern": "parse("}`, "src/app.py:3: def parse", "src/app.py:6:"},
		{"search_codebase", `{"query": "draft|parse\\('x"}`, "draft.txt:1:", "src/app.py:6:"},
		{"search_codebase", `{"query": "line of"}`, "long.txt:30:", "There may be more"},
		{"search_codebase", `{"query": "parse", "dir": "docs"}`, "No line"},
		{"find_symbol", `{"symbol": "app.parse()"}`, "src/app.py:3:", "return text"},
		{"get_git_diff", `null`, "-old\n+new"},
		{"get_git_diff", `{"path": "src"}`, "no uncommitted"},
		{"get_git_status", `{}`, "Branch: main\nChanged: notes.txt\nUntracked: draft.txt"},
		{"inspect_dependencies", `{"language": "python"}`, "requests ==2.31", "left-pad ^1", "example.com/lib v1.2.0", "serde 1", "kit"},
	} {
		result := call(t, p, tc[0], tc[1])
		for _, want := range tc[2:] {
			if !strings.Contains(result.Text, want) || len(result.Text) > MaxResultBytes {
				t.Errorf("%s %s: no %q in\n%s", tc[0], tc[1], want, result.Text)
			}
		}
	}
}

func TestChangesPutTheNamedFilesFirst(t *testing.T) {
	root := repository(t, map[string]string{"a.yaml": "password: |\n  old\n", "z.py": "old\n", ".env": "old\n"})
	write(t, root, "a.yaml", "password: |\n  marmalade\n")
	write(t, root, "z.py", "new\n")
	write(t, root, ".env", "new\n")
	p := open(t, root)
	if text := p.Changes(t.Context(), []string{"z.py"}); !strings.HasPrefix(text, "diff --git a/z.py") || !strings.Contains(text, "a.yaml") || strings.Contains(text, ".env") {
		t.Error(text)
	}
	if text := p.Call(t.Context(), "read_file", "a.yaml:2-2").Text; !strings.Contains(text, ">\n  [MASKED]\n<") {
		t.Error(text)
	}
}

func TestNoToolShowsWhatIsPrivate(t *testing.T) {
	const private = "def hidden(): return 'marmalade'\n"
	outside := testkit.Project(t, map[string]string{"outside.py": private})
	keyBody := strings.Repeat("marmaladeAAAABBBBCCCCDDDD\n", 20)
	config := "API_KEY = 'marmalade123'\nPEM = '''-----BEGIN RSA PRIVATE KEY-----\n" + keyBody + "-----END RSA PRIVATE KEY-----'''\n"
	root := repository(t, map[string]string{
		".gitignore": "local*\n", "local.py": private, ".env": "A=1\n", "was_tracked.py": private,
		"config.py": config,
	})
	write(t, root, ".env", private)
	write(t, root, ".gitignore", "local*\nwas_tracked.py\n")
	write(t, root, "config.py", strings.Replace(config, keyBody, keyBody[:len(keyBody)/2]+"changed\n"+keyBody[len(keyBody)/2:], 1))
	testkit.Git(t, root, "rm", "-q", "--cached", "was_tracked.py")
	for link, target := range map[string]string{"to_ignored.py": "local.py", "to_env.py": ".env", "to_outside.py": filepath.Join(outside, "outside.py"), "requirements.txt": "local.py"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	p := open(t, root)
	for _, name := range Names() {
		for _, argument := range []string{
			"", "hidden", "marmalade", "local.py", ".env", "was_tracked.py", "to_ignored.py", "to_env.py", "to_outside.py", "config.py", "config.py:4-5",
			filepath.Join(outside, "outside.py"), "../" + filepath.Base(outside) + "/outside.py",
		} {
			if text := p.Call(t.Context(), name, argument).Text; strings.Contains(text, "marmalade'") || strings.Contains(text, "marmaladeA") || strings.Contains(text, "123") && argument == "config.py" {
				t.Errorf("%s %q shows\n%s", name, argument, text)
			}
		}
	}
	if text := p.Call(t.Context(), "search_codebase", "marmalade1").Text; !strings.HasPrefix(text, "No line") {
		t.Errorf("a search confirms a guess at a secret: %s", text)
	}
}

func TestDefinedName(t *testing.T) {
	for line, want := range map[string]string{
		"async def f(x):": "f", "    def f(self):": "f", "class F(Base):": "F", "LIMIT: int = 3": "LIMIT",
		"func (c *Cart) Add(n int) {": "Add", "func Map[T any](x T) {": "Map", "type T struct {": "T", "const Max = 3": "Max",
		"export default async function f() {": "f", "export const f = (a) => a": "f", "exports.f = function () {": "f", "  take() {": "take", "  f: (a) => a,": "f",
		"pub(crate) const fn f() -> u8 {": "f", "    public static List<String> f(int a) throws E {": "f", "static char *f(void)": "f",
		"    return f(x)": "", "    f(x)": "", "  } else if (x) {": "", "    x = f(y)": "", "  f(x);": "", "x == 1": "",
	} {
		if got := DefinedName(line); got != want {
			t.Errorf("%q defines %q, want %q", line, got, want)
		}
	}
}
