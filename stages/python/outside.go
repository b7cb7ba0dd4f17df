package python

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"exitzero/rules"
	"exitzero/stages/deps"
)

// outside knows the modules that are not among the project's sources: standard,
// declared, installed or built. It reads each source of knowledge on first need.
type outside struct {
	*run
	projects map[string]*deps.Project
	// installed holds the top-level names in the first scanned of the environment's sites.
	installed map[string]bool
	scanned   int
	built     []string
	// ownFolders are the project's folders that its settings, or an editable install, put on the import path.
	ownFolders   []string
	settingsRead bool
}

func newOutside(r *run) *outside {
	return &outside{run: r, projects: map[string]*deps.Project{}, installed: map[string]bool{}}
}

// provides reports whether a statement in a file can import its module from outside the project.
func (o *outside) provides(ctx context.Context, file string, statement importStatement) (bool, error) {
	top := topLevel(statement.module)
	versions, standard := standardLibrary()[top]
	switch {
	case standard && (versions == span{} || o.environment.executable == "" || statement.typeChecking):
		return true, nil
	case standard && o.environment.minor != 0 && versions.includes(o.environment.minor):
		return true, nil
	case statement.typeChecking && (top == "_typeshed" || top == "typing_extensions"): // type checkers bring these
		return true, nil
	case o.isInstalled(top) || o.isDeclared(file, statement) || o.isBuilt(top) || o.isInOwnFolder(top):
		return true, nil
	case o.environment.complete && (o.environment.minor != 0 || !standard):
		return false, nil
	}
	if _, err := o.environment.compile(ctx, nil); err != nil {
		o.environment.executable, o.environment.complete = "", true
		return false, err
	}
	o.Rely(o.environment.executable) // EnvironmentStamp knows nothing of the sites that only the interpreter can name
	return o.provides(ctx, file, statement)
}

func (o *outside) explain(module string) string {
	if IsStandard(module) {
		return fmt.Sprintf("module '%s' is not in the standard library of Python 3.%d", module, o.environment.minor)
	}
	return fmt.Sprintf("module '%s' is not in the project or the standard library, and is neither declared nor installed", module)
}

// isDeclared looks in the manifests and lockfiles of every folder above a file, and in its own script metadata.
func (o *outside) isDeclared(file string, statement importStatement) bool {
	declaredBy := func(key string, read func() *deps.Project) bool {
		project, known := o.projects[key]
		if !known {
			project = read()
			o.projects[key] = project
		}
		declares := func(name string) bool {
			_, found := project.Provider(strings.TrimSuffix(statement.module+"."+name, "."))
			return found
		}
		// In "from google.cloud import storage", the distribution goes by the imported name.
		return project != nil && (declares("") || slices.ContainsFunc(statement.names, declares))
	}
	for _, folder := range deps.Upwards(path.Dir(file)) {
		if declaredBy(folder, func() *deps.Project { return deps.Read(o.index, folder, deps.Python) }) {
			return true
		}
		for _, name := range lockfiles {
			if name = path.Join(folder, name); declaredBy(name, func() *deps.Project { return o.locked(name) }) {
				return true
			}
		}
	}
	return declaredBy(file, func() *deps.Project { return scriptMetadata(o.files[file].module.script) })
}

var lockfiles = []string{"uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"}

// locked gives the packages of a lockfile, which include those that declared ones bring with them.
func (o *outside) locked(lockfile string) *deps.Project {
	text, err := o.index.ReadFile(lockfile)
	if err != nil {
		return nil
	}
	project := &deps.Project{Ecosystem: deps.Python}
	for line := range strings.Lines(string(text)) {
		if name, found := strings.CutPrefix(line, "name = "); found {
			project.Requirements = append(project.Requirements, deps.Requirement{Name: strings.Trim(name, "\"'\r\n")})
		}
	}
	return project
}

// scriptMetadata gives the dependencies in a file's "# /// script" comment, which has the form of a [project] table.
func scriptMetadata(block string) *deps.Project {
	if block == "" {
		return nil
	}
	return deps.Read(deps.Listed(func(name string) ([]byte, error) {
		if name != "pyproject.toml" {
			return nil, fs.ErrNotExist
		}
		return []byte("[project]" + strings.ReplaceAll(block, "\n#", "\n") + "\n"), nil
	}, nil), ".", deps.Python)
}

func (o *outside) isInstalled(top string) bool {
	for ; !o.installed[top] && o.scanned < len(o.environment.sites); o.scanned++ {
		o.scan(o.environment.sites[o.scanned], true)
	}
	return o.installed[top] || top == "distutils" && o.installed["_distutils_hack"] // setuptools supplies it
}

// editableNames matches the keys of the table in the import hook of an editable install.
var editableNames = rules.LazyRegexp(`['"](\w+)[\w.]*['"]: *['"\[]`)

func (o *outside) scan(dir string, isSite bool) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(o.Root, dir)
	}
	// Within the project the index has the last word, as it may see what git has staged.
	if rel, err := filepath.Rel(o.Root, dir); err == nil && o.index.folders[filepath.ToSlash(rel)] {
		o.ownFolders = append(o.ownFolders, filepath.ToSlash(rel))
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case isSite && filepath.Ext(name) == ".pth":
			text, _ := os.ReadFile(filepath.Join(dir, name))
			for line := range strings.Lines(string(text)) {
				if line = strings.TrimSpace(line); filepath.IsAbs(line) {
					o.scan(line, false)
				} else if line != "" && !strings.HasPrefix(line, "import ") {
					o.scan(filepath.Join(dir, line), false)
				}
			}
		case isSite && strings.HasPrefix(name, "__editable__"):
			text, _ := os.ReadFile(filepath.Join(dir, name))
			for _, match := range editableNames().FindAllSubmatch(text, -1) {
				o.installed[string(match[1])] = true
			}
		case slices.Contains([]string{".py", ".pyc", ".so", ".pyd"}, filepath.Ext(name)):
			o.installed[topLevel(name)] = true
		case !entry.Type().IsRegular():
			o.installed[name] = true
		}
	}
}

// buildOutput matches where a manifest names an extension module, or a version file that the build writes.
var buildOutput = rules.LazyRegexp(`(?:Extension\(\s*(?:name\s*=\s*)?|(?:module-name|target|write_to|version[-_]file)["']?\s*[=:]\s*)["']([\w./]+)["']`)

// isBuilt reports whether the project's build makes the module with this stem.
func (o *outside) isBuilt(stem string) bool {
	if o.built == nil {
		o.built = []string{}
		for _, manifest := range []string{"pyproject.toml", "setup.py"} {
			text, _ := o.index.ReadFile(manifest)
			for _, match := range buildOutput().FindAllSubmatch(text, -1) {
				o.built = append(o.built, "/"+strings.ReplaceAll(strings.TrimSuffix(string(match[1]), ".py"), ".", "/"))
			}
		}
	}
	return slices.ContainsFunc(o.built, func(output string) bool { return strings.HasSuffix("/"+stem, output) })
}

// pathSetting matches pytest's pythonpath and setuptools' where, with a value that may go on over several lines.
var pathSetting = rules.LazyRegexp(`(?m)^(?:pythonpath|where) *=(\s*\[[^\]]*\]|.*(?:\n[ \t]+.*)*)`)

// isInOwnFolder reports a module in a folder that is on the import path, though not among the policy's roots.
func (o *outside) isInOwnFolder(top string) bool {
	if !o.settingsRead {
		o.settingsRead = true
		isPunctuation := func(r rune) bool { return strings.ContainsRune("[]\"', \t\r\n", r) }
		for _, settings := range []string{"pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"} {
			text, _ := o.index.ReadFile(settings)
			for _, match := range pathSetting().FindAllSubmatch(text, -1) {
				o.ownFolders = append(o.ownFolders, strings.FieldsFunc(string(match[1]), isPunctuation)...)
			}
		}
	}
	return slices.ContainsFunc(o.ownFolders, func(folder string) bool {
		return filepath.IsLocal(folder) && o.index.locate(path.Clean(folder), top) != nil
	})
}
