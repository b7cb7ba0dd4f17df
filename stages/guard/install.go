package guard

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"exitzero/rules"
	"exitzero/stages/deps"
)

// Install is what the gate needs to know of a command that fetches packages.
type Install struct {
	// Downloads says that the command's purpose is to fetch packages.
	Downloads bool
	// Installs says that it also puts them where restoring files does not remove them.
	Installs bool
	// Undeclared lists the packages it names that the project does not declare.
	Undeclared []string
	// OutsideEnvironment says that it installs somewhere other than the project's own environment.
	OutsideEnvironment bool
}

// manager describes a package manager.
type manager struct {
	ecosystem deps.Ecosystem
	// adds lists the subcommands whose operands are packages, and fetches the others that download.
	adds, fetches []string
}

var managers = map[string]manager{
	"pip":    {deps.Python, []string{"install"}, []string{"sync", "download"}},
	"uv":     {deps.Python, []string{"add"}, []string{"sync", "lock"}},
	"poetry": {deps.Python, []string{"add"}, []string{"install", "lock", "sync", "update"}},
	"npm":    {deps.Node, []string{"install", "i", "add"}, []string{"ci", "update"}},
	"pnpm":   {deps.Node, []string{"install", "i", "add"}, []string{"update"}},
	"yarn":   {deps.Node, []string{"add"}, []string{"install", ""}},
	"go":     {deps.Go, []string{"get", "install"}, []string{"mod"}},
	"cargo":  {deps.Rust, []string{"add", "install"}, []string{"fetch", "update", "generate-lockfile"}},
	"mvn":    {deps.Java, nil, []string{"dependency:resolve"}},
	"mvnw":   {deps.Java, nil, []string{"dependency:resolve"}},
}

// valueFlags are the allowed install flags whose next argument is not a package.
var valueFlags = []string{"-r", "--requirement", "--group", "--extra", "--features"}

func (g Guard) install(c call, facts rules.CommandFacts, dir string) Install {
	m := managers[c.program]
	adds := slices.Contains(m.adds, facts.Sub)
	install := Install{Downloads: adds || slices.Contains(m.fetches, facts.Sub)}
	// Go and Cargo fill only their caches, until they are told to install a program.
	install.Installs = install.Downloads && facts.Sub != "lock" && (facts.Sub == "install" || m.ecosystem == deps.Python || m.ecosystem == deps.Node)
	if !adds {
		return install
	}
	project := deps.Find(g.Tree, filepath.ToSlash(filepath.Clean(dir)), m.ecosystem)
	for i, arg := range c.args {
		if i == 0 || isFlag(arg) || slices.Contains(valueFlags, c.args[i-1]) || arg == "." || strings.HasPrefix(arg, ".[") || arg == "./..." {
			continue
		}
		if name := packageName(arg); !project.Declares(name) {
			install.Undeclared = append(install.Undeclared, name)
		}
	}
	switch c.program {
	case "pip":
		install.OutsideEnvironment = !c.ownEnvironment && !g.activeInProject(c, dir)
	case "go", "cargo":
		install.OutsideEnvironment = facts.Sub == "install"
	default:
		install.OutsideEnvironment = slices.Contains(facts.Flags, "-g") || slices.Contains(facts.Flags, "--global")
	}
	return install
}

// packageName drops a version, extras or markers, and keeps an npm scope.
func packageName(spec string) string {
	if i := strings.IndexAny(spec[min(1, len(spec)):], "@<>=!~[; "); i >= 0 {
		return spec[:i+1]
	}
	return spec
}

// activeInProject reports whether a bare pip, python or uv would act on a virtual environment in the root.
func (g Guard) activeInProject(c call, dir string) bool {
	environment := os.Getenv("VIRTUAL_ENV")
	if c.via != "uv" {
		program, err := exec.LookPath(c.launcher)
		if err != nil {
			return false
		}
		environment = filepath.Dir(filepath.Dir(program))
	} else if environment == "" {
		environment = filepath.Join(g.Tree.Abs(dir), ".venv")
	}
	_, err := g.Tree.Rel(filepath.Join(environment, "pyvenv.cfg"))
	return err == nil
}
