package python

import (
	"path"
	"slices"
	"strings"

	"exitzero/stages/deps"
)

// resolve finds the project's modules that a name may mean in a file. The name is
// owned if nothing outside the project could supply what they lack.
func (c *importCheck) resolve(f *file, name string) (found []*location, owned bool) {
	rest := strings.TrimLeft(name, ".")
	if dots := len(name) - len(rest); dots > 0 {
		found, owned = c.enclosingPackage(f, dots), true
	} else {
		var top string
		top, rest, _ = strings.Cut(name, ".")
		found, owned = c.topLevel(f, top)
	}
	for part := range strings.SplitSeq(rest, ".") {
		if part != "" {
			found = c.submodules(found, part)
		}
	}
	return found, owned
}

// leavesPackages reports a relative name with more dots than the file has packages around it.
func (c *importCheck) leavesPackages(f *file, name string) bool {
	dots := len(name) - len(strings.TrimLeft(name, "."))
	return dots > 0 && c.enclosingPackage(f, dots) == nil
}

func (c *importCheck) enclosingPackage(f *file, dots int) []*location {
	dir := path.Join(path.Dir(f.path), strings.Repeat("../", dots-1))
	enclosing := c.index.packageAt(dir)
	// A root holds top-level modules, unless it is a package itself.
	if strings.HasPrefix(dir+"/", "../") || enclosing.namespace && (dir == "." || slices.Contains(c.Roots, dir)) {
		return nil
	}
	return []*location{enclosing}
}

func (c *importCheck) topLevel(f *file, name string) (found []*location, owned bool) {
	dirs := slices.Clip(c.searchPath(path.Dir(f.path)))
	namesakes := c.index.stemsNamed[name]
	for _, stem := range namesakes {
		switch dir := path.Dir(stem); {
		case slices.Contains(dirs, dir):
		case c.isSubproject(dir) || c.extendsPath(f) && len(namesakes) == 1:
			dirs = append(dirs, dir)
		case c.extendsPath(f): // there is no telling which is meant, so its names go unchecked
			found = append(found, &location{stem: stem})
		}
	}
	for i, dir := range dirs {
		if at := c.index.locate(dir, name); at != nil {
			found = append(found, at)
			owned = owned || !at.namespace && i < len(c.Roots)
		}
	}
	return found, owned
}

// extendsPath reports whether the file, or a conftest.py above it, adds to sys.path.
func (c *importCheck) extendsPath(f *file) bool {
	dir := path.Dir(f.path)
	extended, known := c.extended[dir]
	if !known {
		extended = slices.ContainsFunc(deps.Upwards(dir), func(folder string) bool {
			conftest := c.index.locate(folder, "conftest")
			return conftest != nil && c.index.module(conftest) != nil && c.index.module(conftest).extendsPath
		})
		c.extended[dir] = extended
	}
	return extended || f.module.extendsPath
}

// isSubproject reports a folder that holds the top-level modules of another project in the repository.
func (c *importCheck) isSubproject(dir string) bool {
	if path.Base(dir) == "src" {
		dir = path.Dir(dir)
	}
	return dir != "." && (c.index.hasSource(dir+"/pyproject.toml") || c.index.hasSource(dir+"/setup.py"))
}

// searchPath gives the roots, then the folders that Python or pytest add for a
// file in dir: those above it that are no package, and src.
func (c *importCheck) searchPath(dir string) []string {
	dirs, known := c.searchPaths[dir]
	if known {
		return dirs
	}
	dirs = slices.Clone(c.Roots)
	nearest := true
	for _, folder := range deps.Upwards(dir) {
		if c.index.packageAt(folder).namespace {
			if (nearest || folder == "." || c.index.hasSource(folder+"/conftest.py")) && !slices.Contains(dirs, folder) {
				dirs = append(dirs, folder)
			}
			nearest = false
		}
	}
	if slices.Contains(c.Roots, ".") && !slices.Contains(dirs, "src") {
		dirs = append(dirs, "src")
	}
	c.searchPaths[dir] = dirs
	return dirs
}

func (c *importCheck) submodules(parents []*location, name string) (found []*location) {
	for _, parent := range parents {
		if at := c.index.locate(parent.stem, name); at != nil {
			found = append(found, at)
		} else if m := c.index.module(parent); m != nil && m.anySubmodule || c.outside.isBuilt(parent.stem+"/"+name) {
			found = append(found, &location{stem: parent.stem + "/" + name})
		}
	}
	return found
}
