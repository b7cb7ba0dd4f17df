package python

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"exitzero/stages/testkit"
)

type files = map[string]string

func withoutInterpreter(t *testing.T) {
	for _, name := range []string{"PATH", "VIRTUAL_ENV", "PYTHONPATH"} {
		t.Setenv(name, "")
	}
}

func onDisk(root string, names []string) Project {
	disk := os.DirFS(root)
	return Project{
		Root: root, Files: names, Rely: func(string) {},
		Read:    func(name string) ([]byte, error) { return fs.ReadFile(disk, name) },
		ReadDir: func(name string) ([]fs.DirEntry, error) { return fs.ReadDir(disk, name) },
	}
}

var wanted = regexp.MustCompile(`# want (.*)`)

// verify runs a check on a project's Python files, in which "# want TEXT" marks each line that must have a finding.
func verify(t *testing.T, check Check, project files) {
	t.Helper()
	verifyIn(t, testkit.Project(t, project), check, project)
}

func verifyIn(t *testing.T, root string, check Check, project files) {
	t.Helper()
	want := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(project)) {
		if filepath.Ext(name) != ".py" || strings.HasPrefix(name, ".venv/") {
			continue
		}
		check.Paths = append(check.Paths, name)
		for i, line := range strings.Split(project[name], "\n") {
			if match := wanted.FindStringSubmatch(line); match != nil {
				want[fmt.Sprint(name, ":", i+1)] = match[1]
			}
		}
	}
	results, err := Run(t.Context(), onDisk(root, check.Paths), []Check{check})
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range results[0] {
		place := fmt.Sprint(finding.Path, ":", finding.Line)
		if text, found := want[place]; !found || !strings.Contains(finding.Message, text) {
			t.Errorf("%s: unexpected %q", place, finding.Message)
		}
		delete(want, place)
	}
	for place, text := range want {
		t.Errorf("%s: missing %q", place, text)
	}
}

func TestEveryKindReportsASyntaxError(t *testing.T) {
	withoutInterpreter(t)
	for _, kind := range []Kind{Syntax, Imports, TestQuality} {
		verify(t, Check{Kind: kind}, files{"a.py": "x = 1\nreturn x # want 'return' outside function", "b.py": "t'{x}'"})
	}
}

func TestEachFileIsReadOnce(t *testing.T) {
	withoutInterpreter(t)
	paths, reads := []string{"test_a.py"}, 0
	project := onDisk(t.TempDir(), paths)
	project.Read = func(name string) ([]byte, error) {
		if name != paths[0] {
			return nil, fs.ErrNotExist
		}
		reads++
		return []byte("import invented\n"), nil
	}
	results, err := Run(t.Context(), project, []Check{{Kind: Syntax, Paths: paths}, {Kind: Imports, Paths: paths}, {Kind: TestQuality, Paths: paths}})
	if err != nil || reads != 1 || len(results[0]) != 0 || len(results[1]) != 1 || len(results[2]) != 1 {
		t.Errorf("%d reads gave %v, %v", reads, results, err)
	}
}

func TestInterpreterHasTheLastWord(t *testing.T) {
	testkit.Need(t, "python3")
	t.Setenv("VIRTUAL_ENV", "")
	project := files{
		"named.py":   `x = '\N{NO SUCH CHARACTER}' # want unknown Unicode character name`,
		"codec.py":   "# coding: hp_roman8\nx = 1\n",
		"secret.py":  "match x:\n case {'hunter2': 1, 'hunter2': 2}: pass # want ",
		"site.py":    "raise SystemExit('imported')",
		"os/init.py": "raise SystemExit('imported')",
	}
	if exec.Command("python3", "-c", "t''").Run() != nil {
		project["new.py"] = "x = 1\ny = t'{x}' # want newer than the project's Python"
	}
	verify(t, Check{Kind: Syntax}, project)
	if got := withoutLiterals("mapping pattern checks duplicate key ('hunter2')"); strings.Contains(got, "hunter2") {
		t.Errorf("the message quotes source: %s", got)
	}
}

// brokenEnvironment makes a project whose interpreter, of version 3.12, fails whenever it is started.
func brokenEnvironment(t *testing.T, project files) (root string) {
	if runtime.GOOS == "windows" {
		t.Skip("the interpreter is a shell script")
	}
	withoutInterpreter(t)
	project[".venv/bin/python"] = "#!/bin/sh\nexit 3\n"
	project[".venv/pyvenv.cfg"] = "include-system-site-packages = false\nversion = 3.12.1\n"
	root = testkit.Project(t, project)
	if err := os.Chmod(filepath.Join(root, ".venv/bin/python"), 0o755); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestInstalledPackagesAndVersionNeedNoProcess(t *testing.T) {
	const site = ".venv/lib/python3.12/site-packages/"
	project := files{
		site + "yaml/__init__.py":                "raise SystemExit",
		site + "six.py":                          "",
		site + "_fast.cpython-312-x86_64.so":     "",
		site + "linked.pth":                      "import os\n../../../elsewhere\n",
		site + "__editable___tool_1_0_finder.py": "MAPPING: dict[str, str] = {'tool': '/src/tool'}",
		".venv/elsewhere/linked/__init__.py":     "",
		"a.py": `import yaml.nodes, six, _fast, linked, tool, tomllib
import imp # want not in the standard library of Python 3.12
import annotationlib # want not in the standard library of Python 3.12
import invented # want neither declared nor installed
type Alias = int`,
	}
	verifyIn(t, brokenEnvironment(t, project), Check{Kind: Imports}, project)
}

func TestBrokenInterpreterIsAnError(t *testing.T) {
	root := brokenEnvironment(t, files{"a.py": "t''"})
	_, err := Run(t.Context(), onDisk(root, nil), []Check{{Kind: Syntax, Paths: []string{"a.py"}}})
	if err == nil || !strings.Contains(err.Error(), "exit 3") {
		t.Errorf("got %v", err)
	}
}

func TestPyenvShimIsSeenThrough(t *testing.T) {
	t.Setenv("PYENV_VERSION", "")
	root := testkit.Project(t, files{"pyenv/version": "3.9.1\n", "pyenv/versions/3.12.1/bin/python3": "", "a/.python-version": "3.12.1\n", "b/.python-version": "../versions/3.12.1"})
	shim, behind := filepath.Join(root, "pyenv/shims/python3"), filepath.Join(root, "pyenv/versions/3.12.1/bin/python3")
	if err := os.Chmod(behind, 0o755); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs an executable bit")
	}
	for project, want := range map[string]string{"a/sub": behind, "b": shim, "c": shim} {
		if got := behindPyenvShim(shim, filepath.Join(root, project)); got != want {
			t.Errorf("%s: got %s, want %s", project, got, want)
		}
	}
}
