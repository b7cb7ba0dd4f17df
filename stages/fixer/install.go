package fixer

import (
	"cmp"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"exitzero/stages/deps"
)

// manager holds a package manager's commands. Those for an extra or a group are options of install.
type manager struct {
	ecosystem          deps.Ecosystem
	install, add, lock string
	extra, group       string
}

func managers() map[string]manager {
	return map[string]manager{
		"npm":    {deps.Node, "npm install", "npm install", "npm install", "", ""},
		"pnpm":   {deps.Node, "pnpm install", "pnpm add", "pnpm install --no-frozen-lockfile", "", ""},
		"yarn":   {deps.Node, "yarn install", "yarn add", "yarn install", "", ""},
		"uv":     {deps.Python, "uv sync --inexact", "uv add", "uv lock", "--extra", "--group"},
		"poetry": {deps.Python, "poetry install", "poetry add", "poetry lock", "--extras", "--with"},
		"go":     {deps.Go, "", "go get", "go mod tidy", "", ""},
		"cargo":  {deps.Rust, "", "cargo add", "cargo update --workspace", "", ""},
	}
}

// isPackageName keeps options, paths and URLs in a log from reaching a package manager.
func isPackageName(name string) bool {
	return re(`^@?\w[\w.~-]*(?:/\w[\w.~-]*)*$`).MatchString(name)
}

// lockfile brings a lockfile in line with its manifest.
func (j *job) lockfile() *Fix {
	tool := j.Failure.Pattern.Tool
	tools, known := managers()[tool]
	if !known {
		return nil
	}
	project := deps.Find(j.Tree, j.homeDir(), tools.ecosystem)
	if project == nil || project.Manager != tool && project.Lockfile != "" {
		return nil
	}
	// Tidying would also add what the project does not declare, and that is always a question.
	if tool == "go" && strings.Contains(j.outputText(), "no required module provides") {
		return nil
	}
	return command(project.Dir, strings.Fields(tools.lock), "Run %s and commit what it changes.").
		because(project.Manifests[0], "it declares %d dependencies, which %s manages", len(project.Requirements), tool)
}

// installDeclared installs what the project declares.
func (j *job) installDeclared(project *deps.Project, requirement deps.Requirement) *Fix {
	argv := strings.Fields(managers()[project.Manager].install)
	switch tools := managers()[project.Manager]; {
	case project.Ecosystem == deps.Python && path.Ext(requirement.Manifest) == ".txt":
		argv = append(j.pipInstall(project.Dir), "-r", Operand(project.Dir, requirement.Manifest))
	case project.Manager == "pip":
		argv = append(j.pipInstall(project.Dir), requirement.Name+requirement.Version)
	case len(argv) == 0:
		return nil
	case project.Manager == "poetry" && j.lockLacks(project, requirement.Name):
		argv = []string{"poetry", "update", requirement.Name} // install refuses a stale lockfile
	case requirement.Extra != "" && tools.extra != "":
		argv = append(argv, tools.extra, requirement.Extra)
	case requirement.Group != "" && tools.group != "":
		argv = append(argv, tools.group, requirement.Group)
	}
	return command(project.Dir, argv, "The project declares "+requirement.Name+", but it is not installed. Run %s.").
		because(requirement.Manifest, "it declares %s", strings.TrimSpace(requirement.Name+" "+requirement.Version))
}

// lockLacks reports whether the project has a TOML lockfile without a package.
func (j *job) lockLacks(project *deps.Project, name string) bool {
	lock := j.read(project.Lockfile)
	return lock != nil && !slices.ContainsFunc(groups(`(?m)^name = "(.+)"`, lock.text), func(locked string) bool {
		return project.Ecosystem.Normalize(locked) == project.Ecosystem.Normalize(name)
	})
}

// addUndeclared proposes a new dependency. The gate makes a question of it.
func (j *job) addUndeclared(project *deps.Project, name string, importer *file) *Fix {
	argv := strings.Fields(managers()[project.Manager].add)
	if project.Manager == "pip" {
		argv = j.pipInstall(project.Dir)
	}
	if len(argv) == 0 || !isPackageName(name) {
		return nil
	}
	fix := command(project.Dir, append(argv, name), "If "+name+" is the package that you mean, run %s and declare it among the project's dependencies.")
	if importer != nil {
		fix.because(importer.path, "it needs %s, which no manifest declares", name)
	}
	return fix
}

// pipInstall starts an install into the active environment, else the project's own, else the system's.
func (j *job) pipInstall(dir string) []string {
	python := j.ownProgram(deps.Python, "python", dir)
	if active := os.Getenv("VIRTUAL_ENV"); active != "" {
		if inTree, _ := j.Tree.Rel(active); python == "" || inTree != path.Dir(path.Dir(python)) {
			return []string{"python", "-m", "pip", "install"}
		}
	}
	switch {
	case python == "":
		return []string{systemPython(), "-m", "pip", "install"}
	case j.ownProgram(deps.Python, "pip", dir) == "": // uv makes environments without pip
		return []string{"uv", "pip", "install", "--python", Operand(dir, python)}
	}
	return []string{Operand(dir, python), "-m", "pip", "install"}
}

func systemPython() string {
	if _, err := exec.LookPath("python3"); err != nil {
		return "python"
	}
	return "python3"
}

// missingProgram installs the project's dependencies when one of them provides the program.
func (j *job) missingProgram() *Fix {
	name := cmp.Or(group(`(?:venv/bin|node_modules/\.bin)/([^/]+)$`, cmp.Or(j.capture("command"), j.capture("path"))), j.capture("command"))
	if strings.Contains(name, "/") || name == "" {
		return j.lineEnds() // a script whose #! line ends in CR is "not found" too
	}
	for _, ecosystem := range []deps.Ecosystem{deps.Node, deps.Python} {
		project := deps.Find(j.Tree, j.workDir(), ecosystem)
		if project == nil || j.ownProgram(ecosystem, name, project.Dir) != "" {
			continue
		}
		for _, provider := range append(nodePrograms().holding(name), name) {
			if requirement, declared := project.Lookup(provider); declared {
				return j.installDeclared(project, requirement)
			}
		}
	}
	return nil
}

// nodePackage installs the package of a bare import.
func (j *job) nodePackage(specifier string, importer *file) *Fix {
	name, dir := deps.NodePackage(specifier), j.workDir()
	if importer != nil && !strings.Contains(importer.path, "node_modules/") {
		dir = path.Dir(importer.path)
	}
	for _, folder := range deps.Upwards(dir) {
		if j.Tree.Exists(path.Join(folder, "node_modules", name, "package.json")) {
			return nil // installed; the path inside it is wrong
		}
	}
	for _, folder := range deps.Upwards(dir) {
		project := deps.Read(j.Tree, folder, deps.Node)
		if requirement, declared := project.Lookup(name); declared {
			return j.installDeclared(project, requirement)
		}
	}
	project := deps.Find(j.Tree, dir, deps.Node)
	switch {
	case project == nil || importer == nil || name == project.Name:
		return nil
	case strings.Contains(importer.path, "node_modules/"): // a dependency's own dependency
		return command(project.Dir, strings.Fields(managers()[project.Manager].install), "The installed packages are incomplete. Run %s.").
			because(importer.path, "this installed file needs %s", name)
	case j.isLocalName(name, dir) || resemblesDeclared(project, name):
		return nil
	}
	return j.addUndeclared(project, name, importer)
}

// isLocalName reports whether a file or folder near dir has this name. An import of it is then a
// path or search-path mistake, and a stranger's package of that name would be no cure.
func (j *job) isLocalName(name, dir string) bool {
	for _, folder := range deps.Upwards(dir) {
		if slices.ContainsFunc(slices.Concat(j.list(folder), j.list(path.Join(folder, "src"))), func(entry string) bool {
			return strings.TrimSuffix(entry, path.Ext(entry)) == name
		}) {
			return true
		}
	}
	return false
}

// resemblesDeclared guards against installing a misspelling, which is what typosquatters register.
func resemblesDeclared(project *deps.Project, name string) bool {
	return slices.ContainsFunc(project.Requirements, func(r deps.Requirement) bool { return compareNames(name, r.Name) >= oneSlip })
}

// addImported proposes the Go module or the crate that the failing line imports.
func (j *job) addImported(ecosystem deps.Ecosystem, name string) *Fix {
	f, project := j.place(), deps.Find(j.Tree, j.homeDir(), ecosystem)
	if f == nil || project == nil || !strings.Contains(f.line(j.Failure.LineNumber), name) ||
		project.Declares(name) || resemblesDeclared(project, name) || strings.HasPrefix(name+"/", project.Name+"/") {
		return nil
	}
	return j.addUndeclared(project, name, f)
}

func (j *job) goModule() *Fix { return j.addImported(deps.Go, j.capture("package")) }
