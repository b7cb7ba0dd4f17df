package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"exitzero/stages/testkit"
)

func openProject(t *testing.T, files map[string]string) *Tree {
	t.Helper()
	tree, err := Open(testkit.Project(t, files))
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestResolveFindsTheLocalFile(t *testing.T) {
	tree := openProject(t, map[string]string{
		"main.py": "import app\n", "src/app/db.py": "connect()\n", "web/src/my page.tsx": "", "a/util.py": "", "b/util.py": "",
		"calc_test.go": "func TestRoot(t)", "pkg/sum/calc_test.go": "func TestSum(t)", "pkg/div/calc_test.go": "func TestSum(t)",
		"src/main/java/com/shop/Cart.java": "total()", "src/main/java/com/other/Cart.java": "total()",
	})
	outside := filepath.Join(testkit.Project(t, map[string]string{"main.py": "another program\n"}), "main.py")
	for mention, want := range map[Mention]string{
		{Path: tree.Abs("src/app/db.py")}:                                                 "src/app/db.py",
		{Path: "db.py", Dir: tree.Abs("src/app")}:                                         "src/app/db.py",
		{Path: "/home/runner/work/shop/shop/src/app/db.py"}:                               "src/app/db.py",
		{Path: `D:\a\shop\shop\src\app\db.py`}:                                            "src/app/db.py",
		{Path: "/opt/app/db.py"}:                                                          "src/app/db.py",
		{Path: "/app/main.py", Code: "import app"}:                                        "main.py",
		{Path: "file:///C:/work/web/src/my%20page.tsx"}:                                   "web/src/my page.tsx",
		{Path: "src/my page.tsx"}:                                                         "web/src/my page.tsx",
		{Path: "calc_test.go", Symbol: "TestRoot"}:                                        "calc_test.go",
		{Path: "calc_test.go", Symbol: "TestSum", Context: "FAIL\texample.com/m/pkg/div"}: "pkg/div/calc_test.go",
		{Path: "Cart.java", Symbol: "total", Context: "com.shop.Cart.total"}:              "src/main/java/com/shop/Cart.java",
		{Path: "util.py"}:                                                                 "", {Path: "db.py", Line: 40}: "", {Path: "db.py", Code: "other()"}: "",
		{Path: "/usr/share/thing/db.py"}: "", {Path: outside}: "", {Path: "../../etc/passwd"}: "",
	} {
		if got, ok := tree.Resolve(t.Context(), mention); ok != (want != "") || ok && got != want {
			t.Errorf("%+v: got %q, %t; want %q", mention, got, ok, want)
		}
	}
}

func TestReadFileIsConfined(t *testing.T) {
	tree := openProject(t, map[string]string{".env": "A=1", "a.py": ""})
	outside := filepath.Join(testkit.Project(t, map[string]string{"x": ""}), "x")
	if errors.Join(os.Symlink(outside, tree.Abs("out.py")), os.Symlink(".env", tree.Abs("env.py"))) != nil {
		t.Skip("links are not available")
	}
	for name, want := range map[string]error{"a.py": nil, "out.py": ErrOutside, "../x": ErrOutside, outside: ErrOutside, ".env": ErrCredential, "env.py": ErrCredential} {
		if _, err := tree.ReadFile(name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func TestFilesAreTheSameWithAndWithoutGit(t *testing.T) {
	tree := openProject(t, map[string]string{
		".gitignore": "*.log\r\n/out/\n!keep.log\n", "a.log": "", "keep.log": "", "out/a": "", "src/out/a": "", "src/.gitignore": "local.py\n", "src/local.py": "", "local.py": "",
	})
	walked := tree.list(t.Context())
	testkit.Git(t, tree.Root(), "init", "-q")
	if listed := tree.list(t.Context()); !slices.Equal(walked, listed) || len(listed) != 5 {
		t.Errorf("walked %q, git lists %q", walked, listed)
	}
}
