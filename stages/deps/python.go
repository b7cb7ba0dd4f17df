package deps

import (
	"cmp"
	_ "embed"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"exitzero/rules"
)

//go:embed python-packages.txt
var pythonPackageTable string

var pythonPackages = sync.OnceValue(func() map[string][]string {
	table := map[string][]string{}
	for line := range strings.Lines(pythonPackageTable) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] != "#" {
			table[fields[0]] = fields[1:]
		}
	}
	return table
})

// PythonPackages lists the distributions that provide an import, the usual one first: "yaml" gives PyYAML.
func PythonPackages(module string) []string {
	parts := strings.Split(module, ".")
	for n := len(parts); n > 0; n-- {
		if names := pythonPackages()[strings.Join(parts[:n], ".")]; names != nil {
			return slices.Clone(names)
		}
	}
	return parts[:1]
}

// Provider finds the declared distribution that provides a Python import.
func (p *Project) Provider(module string) (Requirement, bool) {
	names := PythonPackages(module)
	// A namespace package is published under its dotted name: zope.interface, google-cloud-storage.
	parts := strings.Split(module, ".")
	for n := len(parts); n > 0; n-- {
		names = append(names, strings.Join(parts[:n], "."))
	}
	for _, name := range append(names, "python-"+parts[0], "py"+parts[0], parts[0]+"-python", "django-"+parts[0]) {
		if requirement, found := p.Lookup(name); found {
			return requirement, true
		}
	}
	return Requirement{}, false
}

// PythonEnvironment finds the nearest virtual environment at or above dir, or "".
func PythonEnvironment(files Files, dir string) string {
	for _, folder := range Upwards(dir) {
		for _, name := range []string{".venv", "venv", "env", ".virtualenv"} {
			if _, err := files.ReadFile(path.Join(folder, name, "pyvenv.cfg")); err == nil {
				return path.Join(folder, name)
			}
		}
	}
	return ""
}

func (r reader) python() {
	r.Manager = "pip"
	for _, dir := range []string{".", "requirements"} {
		for _, name := range list(r.files, path.Join(r.Dir, dir)) {
			if (dir != "." || strings.Contains(name, "requirements")) && path.Ext(name) == ".txt" {
				r.requirementsFile(path.Join(dir, name))
			}
		}
	}
	// The plainest file first: requirements.txt before requirements-dev.txt.
	slices.SortStableFunc(r.Requirements, func(a, b Requirement) int { return cmp.Compare(len(a.Manifest), len(b.Manifest)) })
	pinned := r.Requirements
	r.Requirements = nil
	r.pyproject()
	r.pipfile()
	r.setupScript()
	r.iniLists("setup.cfg")
	if len(r.Manifests) == 0 {
		return
	}
	r.iniLists("tox.ini")
	r.findLock(lock{"uv.lock", "uv"}, lock{"poetry.lock", "poetry"}, lock{"Pipfile.lock", "pipenv"})
	r.Environment = PythonEnvironment(r.files, r.Dir)
	if r.Manager == "pip" {
		r.Requirements = append(pinned, r.Requirements...)
	} else {
		r.Requirements = append(r.Requirements, pinned...)
	}
}

var specifier = rules.LazyRegexp(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:\(?([<>=!~][^;#)\\]*?|@[^;#]*?)\)?)?\s*(?:[;#\\]|\s--|$)`)

// require adds PEP 508 specifiers, each with the manifest and optional set of like.
func (r reader) require(like Requirement, specifiers ...string) {
	for _, text := range specifiers {
		if found := specifier().FindStringSubmatch(strings.TrimSpace(text)); found != nil {
			like.Name, like.Version = found[1], strings.ReplaceAll(found[2], " ", "")
			r.Requirements = append(r.Requirements, like)
		}
	}
}

func (r reader) requirementsFile(name string) {
	file, text, _ := r.manifest(name)
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) > 1 && (fields[0] == "-r" || fields[0] == "--requirement") {
			r.requirementsFile(path.Join(path.Dir(name), fields[1]))
		} else if address, egg, found := strings.Cut(line, "#egg="); found {
			r.require(Requirement{Manifest: file}, strings.TrimSpace(egg)+" @ "+strings.TrimPrefix(address, "-e "))
		} else {
			r.require(Requirement{Manifest: file}, line)
		}
	}
}

// versions is a table of dependencies whose values are a constraint, or a table that holds one.
type versions map[string]any

func (r reader) requireTable(like Requirement, table versions) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		value := table[name]
		if details, ok := value.(map[string]any); ok {
			value = details["version"]
		}
		like.Name = name
		like.Version, _ = value.(string)
		if r.Ecosystem != Python || name != "python" {
			r.Requirements = append(r.Requirements, like)
		}
	}
}

// environment is one of tox's or Hatch's.
type environment struct {
	Deps, Dependencies any
	Extra              any `toml:"extra-dependencies"`
}

// textsOf gives the texts of a list, with those in the branches of tox's conditions. Other tables, which
// include a group that is read anyway, give none.
func textsOf(values ...any) (texts []string) {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			texts = append(texts, value)
		case []any:
			texts = append(texts, textsOf(value...)...)
		case map[string]any:
			texts = append(texts, textsOf(value["then"], value["else"])...)
		}
	}
	return texts
}

type pyproject struct {
	Project struct {
		Name         string
		Dependencies []string
		Extras       map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string][]any            `toml:"dependency-groups"`
	Build  struct{ Requires []string } `toml:"build-system"`
	Tool   struct {
		UV *struct {
			Dev []string `toml:"dev-dependencies"`
		}
		PDM struct {
			Dev map[string][]any `toml:"dev-dependencies"`
		}
		Hatch struct{ Envs map[string]environment }
		Tox   struct {
			Base environment `toml:"env_run_base"`
			Env  map[string]environment
		}
		Poetry *struct {
			Name         string
			Dependencies versions
			Dev          versions `toml:"dev-dependencies"`
			Group        map[string]struct{ Dependencies versions }
		}
	}
}

func (r reader) pyproject() {
	file, text, _ := r.manifest("pyproject.toml")
	var manifest pyproject
	if _, err := rules.DecodeTOML(text, &manifest); err != nil {
		return
	}
	r.Name = manifest.Project.Name
	r.require(Requirement{Manifest: file}, manifest.Project.Dependencies...)
	if poetry := manifest.Tool.Poetry; poetry != nil {
		r.Manager, r.Name = "poetry", cmp.Or(r.Name, poetry.Name)
		r.requireTable(Requirement{Manifest: file}, poetry.Dependencies)
		r.requireTable(Requirement{Manifest: file, Group: "dev"}, poetry.Dev)
		for _, group := range slices.Sorted(maps.Keys(poetry.Group)) {
			r.requireTable(Requirement{Manifest: file, Group: group}, poetry.Group[group].Dependencies)
		}
	}
	if uv := manifest.Tool.UV; uv != nil {
		r.Manager = "uv"
		r.require(Requirement{Manifest: file, Group: "dev"}, uv.Dev...)
	}
	for _, group := range slices.Sorted(maps.Keys(manifest.Groups)) {
		r.require(Requirement{Manifest: file, Group: group}, textsOf(manifest.Groups[group])...)
	}
	for _, extra := range slices.Sorted(maps.Keys(manifest.Project.Extras)) {
		r.require(Requirement{Manifest: file, Extra: extra}, manifest.Project.Extras[extra]...)
	}
	r.require(Requirement{Manifest: file}, manifest.Build.Requires...)
	tool := manifest.Tool
	for _, group := range slices.Sorted(maps.Keys(tool.PDM.Dev)) {
		r.require(Requirement{Manifest: file}, textsOf(tool.PDM.Dev[group])...)
	}
	for _, environments := range []map[string]environment{{"": tool.Tox.Base}, tool.Tox.Env, tool.Hatch.Envs} {
		for _, name := range slices.Sorted(maps.Keys(environments)) {
			env := environments[name]
			r.require(Requirement{Manifest: file}, textsOf(env.Deps, env.Dependencies, env.Extra)...)
		}
	}
}

func (r reader) pipfile() {
	file, text, ok := r.manifest("Pipfile")
	var manifest struct {
		Packages versions
		Dev      versions `toml:"dev-packages"`
	}
	if _, err := rules.DecodeTOML(text, &manifest); ok && err == nil {
		r.Manager = "pipenv"
		r.requireTable(Requirement{Manifest: file}, manifest.Packages)
		r.requireTable(Requirement{Manifest: file, Group: "dev"}, manifest.Dev)
	}
}

var (
	setupList = sync.OnceValue(func() *regexp.Regexp {
		const quoted = `"[^"\n]*"|'[^'\n]*'|#.*`
		return regexp.MustCompile(`(?i)(?:require|deps|dependencies|extras)\w*["']?\s*\+?[=:]\s*` +
			`(\[(?:` + quoted + `|[^\]"'#])*\]|\((?:` + quoted + `|[^)"'#])*\)|\{(?:` + quoted + `|[^}"'#])*\})`)
	})
	setupString = rules.LazyRegexp(`#.*|(?:"([^"\n]*)"|'([^'\n]*)')(\s*:)?`)
)

// setupScript reads the literal lists of a setup.py, without running it.
func (r reader) setupScript() {
	file, text, ok := r.manifest("setup.py")
	if !ok {
		return
	}
	for _, list := range setupList().FindAllStringSubmatch(text, -1) {
		for _, found := range setupString().FindAllStringSubmatch(list[1], -1) {
			if isKey := found[3] != ""; !isKey {
				r.require(Requirement{Manifest: file}, found[1]+found[2])
			}
		}
	}
}

// iniLists reads the requirement lists of setup.cfg and tox.ini.
func (r reader) iniLists(name string) {
	file, text, _ := r.manifest(name)
	section, inList := "", false
	for line := range strings.Lines(text) {
		switch {
		case strings.TrimSpace(line) == "" || line[0] == '#':
			continue
		case line[0] == '[':
			section, inList = strings.TrimSpace(line), false
		case line[0] != ' ' && line[0] != '\t':
			var key string
			key, line, _ = strings.Cut(line, "=")
			inList = section == "[options.extras_require]" ||
				slices.Contains([]string{"install_requires", "setup_requires", "tests_require", "deps"}, strings.TrimSpace(key))
		}
		if factors, rest, found := strings.Cut(line, ": "); found && !strings.ContainsAny(factors, "@;#") {
			line = rest // tox's condition, as in "py312,lint: ruff"
		}
		if inList {
			r.require(Requirement{Manifest: file}, line)
		}
	}
}
