package guard

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"exitzero/rules"
	"exitzero/stages/worktree"
)

// call is a command with its launcher looked through.
type call struct {
	program, name, via string
	args               []string
	// ownEnvironment says that the program, or the interpreter that it acts on, is the project's.
	ownEnvironment bool
	// launcher is the first word as written.
	launcher string
}

// launchers run the program that follows them, in the project's environment.
var launchers = [][]string{{"uv", "run"}, {"poetry", "run"}, {"pnpm", "exec"}, {"npx", "--no-install"}}

// pythonModules are the tools that "python -m" may stand for. Any other module is just code.
var pythonModules = []string{"pip", "pytest", "unittest", "ruff", "black", "isort", "mypy", "flake8", "build"}

// environmentFolders hold the programs that a project installed for itself.
var environmentFolders = []string{".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts", "node_modules/.bin"}

func (g Guard) identify(argv []string, dir string) call {
	c := call{name: fileName(argv[0]), args: argv[1:], launcher: argv[0]}
	c.program, c.ownEnvironment = g.program(argv[0], dir)
	for _, launcher := range launchers {
		if c.program == launcher[0] && len(c.args) > 1 && c.args[0] == launcher[1] && !isFlag(c.args[1]) {
			inner := g.identify(c.args[1:], dir)
			inner.via, inner.ownEnvironment = strings.Join(launcher, " "), true
			return inner
		}
	}
	switch {
	case c.program == "python" && len(c.args) > 1 && c.args[0] == "-m" && slices.Contains(pythonModules, c.args[1]):
		c.program, c.name, c.via, c.args = c.args[1], c.args[1], "python -m", c.args[2:]
	case c.program == "uv" && len(c.args) > 1 && c.args[0] == "pip":
		c.program, c.name, c.via, c.args = "pip", "pip", "uv", c.args[1:]
		if i := slices.Index(c.args, "--python"); i >= 0 && i+1 < len(c.args) {
			if _, c.ownEnvironment = g.program(c.args[i+1], dir); c.ownEnvironment {
				c.args = slices.Delete(slices.Clone(c.args), i, i+2)
			}
		}
	}
	return c
}

// program trusts a name only when PATH or the project's own environment gives it, never a look-alike elsewhere.
func (g Guard) program(word, dir string) (program string, own bool) {
	folder, name := path.Split(filepath.ToSlash(word))
	if runtime.GOOS == "windows" {
		name = fileName(name)
	}
	for _, versioned := range []string{"python", "pip"} {
		if version, ok := strings.CutPrefix(name, versioned); ok && strings.Trim(version, "0123456789.") == "" {
			name = versioned
		}
	}
	if folder == "" {
		return name, false
	}
	inside, outside := g.place(folder, dir)
	if !outside && (name == "gradlew" || name == "mvnw") {
		return name, true
	}
	if !outside && slices.ContainsFunc(environmentFolders, func(f string) bool { return strings.HasSuffix("/"+inside, "/"+f) }) {
		return name, true
	}
	return word, false
}

func fileName(word string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/")))
	for _, ending := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, ending)
	}
	return name
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") }

func (g Guard) facts(c call, dir string) rules.CommandFacts {
	facts := rules.CommandFacts{Program: c.program, Name: c.name, Via: c.via, Args: c.args}
	_, facts.Outside = g.place(".", dir)
	for i, arg := range c.args {
		value := arg
		switch {
		case isFlag(arg):
			arg, value, _ = strings.Cut(arg, "=")
			facts.Flags = append(facts.Flags, arg)
		case i == 0:
			facts.Sub, facts.Words = arg, append(facts.Words, arg)
		default:
			facts.Operands, facts.Words = append(facts.Operands, arg), append(facts.Words, arg)
		}
		g.inspect(&facts, value, dir)
	}
	return facts
}

// inspect treats a value as a path and as an address, since only the program knows which it is.
func (g Guard) inspect(facts *rules.CommandFacts, value, dir string) {
	lower := strings.ToLower(value)
	facts.URL = facts.URL || strings.Contains(lower, "://") || strings.HasPrefix(lower, "git@") || strings.HasPrefix(lower, "git+")
	value, _, _ = strings.Cut(value, "::") // a test's id follows its file
	if value == "" {
		return
	}
	name, outside := g.place(value, dir)
	facts.Outside = facts.Outside || outside
	// A package's name is no path, so only what lies in something of the project counts.
	if top, _, _ := strings.Cut(name, "/"); !outside && name != "." && (g.Tree.Exists(top) || strings.HasPrefix(top, ".") && top != "...") {
		// The folder's own name counts, as a program would go on into it.
		if info, err := g.Tree.Stat(name); err == nil && info.IsDir() {
			name += "/_"
		}
		facts.Protected = facts.Protected || g.CheckPath(name).Verdict != rules.Allow
	}
}

// place finds where a path leads from dir, following links as far as the path exists.
func (g Guard) place(value, dir string) (name string, outside bool) {
	value = strings.ReplaceAll(value, `\`, "/")
	foreign := strings.HasPrefix(value, "~") || len(value) > 2 && value[1:3] == ":/" || strings.HasPrefix(value, "/")
	if foreign && !filepath.IsAbs(value) {
		return "", true
	}
	if !filepath.IsAbs(value) {
		value = filepath.ToSlash(g.Tree.Abs(dir)) + "/" + value // not cleaned: ".." after a link leaves by the link
	}
	for missing := ""; ; {
		existing, err := g.Tree.Rel(filepath.FromSlash(value))
		if err == nil {
			name = path.Join(existing, missing)
			return name, !fs.ValidPath(name)
		}
		cut := strings.LastIndex(value, "/")
		if errors.Is(err, worktree.ErrOutside) || cut <= 0 {
			return "", true
		}
		value, missing = value[:cut], path.Join(value[cut+1:], missing)
	}
}
