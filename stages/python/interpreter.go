package python

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"exitzero/stages/proc"
	"exitzero/stages/python/syntax"
)

// Interpreter finds the project's Python: that of the active virtual
// environment, else of the root's .venv, else python3, else python.
func Interpreter(root string) (path string, ok bool) {
	var candidates []string
	if active := os.Getenv("VIRTUAL_ENV"); active != "" {
		candidates = append(candidates, interpreterOf(active))
	}
	candidates = append(candidates, interpreterOf(filepath.Join(root, ".venv")), "python3", "python")
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil {
			found, err = filepath.Abs(found)
			return found, err == nil
		}
	}
	return "", false
}

func interpreterOf(environment string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(environment, "Scripts", "python.exe")
	}
	return filepath.Join(environment, "bin", "python")
}

//go:embed compile.py
var compileScript string

const compileTimeout = 5 * time.Minute

// environment is the project's interpreter and what is installed for it. Its
// layout is read from disk, since starting it costs more than checking most projects.
type environment struct {
	root       string
	executable string // "" if there is none
	minor      int    // 0 while unknown
	sites      []string
	// complete is set once starting the interpreter could reveal no more sites.
	complete bool
}

func findEnvironment(root string) *environment {
	e := &environment{root: root, sites: filepath.SplitList(os.Getenv("PYTHONPATH"))}
	e.sites = append(e.sites, sitesUnder(filepath.Join(root, ".venv"))...)
	e.sites = append(e.sites, sitesUnder(filepath.Join(root, "venv"))...)
	executable, found := Interpreter(root)
	if !found {
		e.complete = true
		return e
	}
	e.executable = behindPyenvShim(executable, root)
	if target, err := filepath.EvalSymlinks(e.executable); err == nil {
		e.minor = minorOf(strings.TrimPrefix(filepath.Base(target), "python"))
	}
	prefix := filepath.Dir(filepath.Dir(e.executable))
	settings, err := os.ReadFile(filepath.Join(prefix, "pyvenv.cfg"))
	if err != nil {
		e.sites = append(e.sites, filepath.Join(prefix, "lib", fmt.Sprint("python3.", e.minor), "site-packages"))
		return e
	}
	e.sites = append(e.sites, sitesUnder(prefix)...)
	for line := range strings.Lines(string(settings)) {
		key, value, _ := strings.Cut(line, "=")
		switch value = strings.TrimSpace(value); strings.TrimSpace(key) {
		case "version", "version_info":
			e.minor = cmp.Or(e.minor, minorOf(value))
		case "include-system-site-packages":
			e.complete = strings.EqualFold(value, "false")
		}
	}
	return e
}

// EnvironmentStamp changes when the interpreter does, or when a package is installed or removed for it.
func EnvironmentStamp(root string) string {
	e := findEnvironment(root)
	var stamp strings.Builder
	for _, path := range append(e.sites, e.executable) {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&stamp, path, info.ModTime().UnixNano())
		}
	}
	return stamp.String()
}

// minorOf gives 12 for "3.12" or "3.12.1", and 0 for anything else.
func minorOf(version string) (minor int) {
	if _, err := fmt.Sscanf(version, "3.%d", &minor); err != nil {
		return 0
	}
	return minor
}

// sitesUnder lists where a virtual environment may keep its packages.
func sitesUnder(prefix string) []string {
	sites := []string{filepath.Join(prefix, "Lib", "site-packages")}
	versions, _ := os.ReadDir(filepath.Join(prefix, "lib"))
	for _, version := range versions {
		if strings.HasPrefix(version.Name(), "python3") {
			sites = append(sites, filepath.Join(prefix, "lib", version.Name(), "site-packages"))
		}
	}
	return sites
}

// behindPyenvShim gives the program that a pyenv shim would run in root, when that is plain to see.
func behindPyenvShim(executable, root string) string {
	shims := filepath.Dir(executable)
	if filepath.Base(shims) != "shims" {
		return executable
	}
	pyenv := filepath.Dir(shims)
	selected := []byte(os.Getenv("PYENV_VERSION"))
	for dir, last := root, ""; len(selected) == 0 && dir != last; dir, last = filepath.Dir(dir), dir {
		selected, _ = os.ReadFile(filepath.Join(dir, ".python-version"))
	}
	if len(selected) == 0 {
		selected, _ = os.ReadFile(filepath.Join(pyenv, "version"))
	}
	// The version may come from a cloned file, so it must stay inside pyenv's folder.
	if version := strings.TrimSpace(string(selected)); filepath.IsLocal(version) {
		if found, err := exec.LookPath(filepath.Join(pyenv, "versions", version, "bin", filepath.Base(executable))); err == nil {
			return found
		}
	}
	return executable
}

// compile has the interpreter judge sources in one batch, and learns its version and sites on the way.
// It runs isolated and without site, so that nothing of the project or its packages is imported.
func (e *environment) compile(ctx context.Context, sources [][]byte) ([]*syntax.Error, error) {
	var input []io.Reader
	for _, source := range sources {
		input = append(input, strings.NewReader(fmt.Sprintln(len(source))), bytes.NewReader(source))
	}
	var stdout strings.Builder
	execution, err := proc.Run(ctx, proc.Command{
		Argv: []string{e.executable, "-I", "-S", "-B", "-W", "ignore", "-c", compileScript},
		Dir:  e.root, Stdin: io.MultiReader(input...), Stdout: &stdout, Timeout: compileTimeout,
	})
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSuffix(stdout.String(), "\n"), "\n")
	if execution.TimedOut || len(lines) < 2 || len(lines) > 2+len(sources) || minorOf("3."+lines[0]) == 0 {
		return nil, fmt.Errorf("the project's interpreter, %s, does not work as Python 3 (exit %d): repair it, or activate a virtual environment", e.executable, execution.ExitCode)
	}
	e.minor = minorOf("3." + lines[0])
	if !e.complete {
		e.sites, e.complete = append(e.sites, filepath.SplitList(lines[1])...), true
	}
	verdicts := make([]*syntax.Error, len(lines)-2)
	for i, line := range lines[2:] {
		if number, message, failed := strings.Cut(line, " "); failed {
			verdicts[i] = &syntax.Error{Message: withoutLiterals(message)}
			verdicts[i].Line, _ = strconv.Atoi(number)
		}
	}
	if len(verdicts) == len(sources) {
		return verdicts, nil
	}
	verdicts = append(verdicts, &syntax.Error{Message: "the interpreter crashes when it compiles this file"})
	rest, err := e.compile(ctx, sources[len(verdicts):])
	return append(verdicts, rest...), err
}

// withoutLiterals drops the one piece of source that CPython quotes beyond names: a repeated mapping key.
func withoutLiterals(message string) string {
	if before, _, found := strings.Cut(message, "duplicate key ("); found {
		return before + "duplicate key"
	}
	return message
}
