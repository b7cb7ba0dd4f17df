package deps

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"exitzero/rules"
)

// NodePackage gives the package of an import specifier: "@scope/name/deep" gives "@scope/name".
func NodePackage(specifier string) string {
	parts := strings.Split(specifier, "/")
	if strings.HasPrefix(specifier, "@") && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

func (r reader) node() {
	file, text, ok := r.manifest("package.json")
	if !ok {
		return
	}
	r.Manager = "npm"
	r.findLock(lock{"pnpm-lock.yaml", "pnpm"}, lock{"yarn.lock", "yarn"}, lock{"package-lock.json", "npm"},
		lock{"npm-shrinkwrap.json", "npm"}, lock{"bun.lock", "bun"}, lock{"bun.lockb", "bun"})
	r.Environment = path.Join(r.Dir, "node_modules")
	var manifest struct {
		Name, PackageManager                                                  string
		Dependencies, DevDependencies, OptionalDependencies, PeerDependencies versions
	}
	if json.Unmarshal([]byte(text), &manifest) != nil {
		return
	}
	r.Name = manifest.Name
	if manager, _, _ := strings.Cut(manifest.PackageManager, "@"); slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, manager) {
		r.Manager = manager
	}
	r.requireTable(Requirement{Manifest: file}, manifest.Dependencies)
	r.requireTable(Requirement{Manifest: file, Group: "dev"}, manifest.DevDependencies)
	r.requireTable(Requirement{Manifest: file, Group: "optional"}, manifest.OptionalDependencies)
	r.requireTable(Requirement{Manifest: file, Group: "peer"}, manifest.PeerDependencies)
}

func (r reader) golang() {
	file, text, ok := r.manifest("go.mod")
	if !ok {
		return
	}
	r.Manager = "go"
	if slices.Contains(list(r.files, r.Dir), "go.sum") {
		r.Lockfile = path.Join(r.Dir, "go.sum")
	}
	r.Name = modfile.ModulePath([]byte(text))
	module, err := modfile.ParseLax(file, []byte(text), nil)
	if err != nil {
		return
	}
	for _, required := range module.Require {
		r.Requirements = append(r.Requirements, Requirement{Name: required.Mod.Path, Version: required.Mod.Version, Manifest: file})
	}
}

type cargoTables struct {
	Dependencies versions
	Dev          versions `toml:"dev-dependencies"`
	Build        versions `toml:"build-dependencies"`
}

type cargoManifest struct {
	cargoTables
	Package struct {
		Name    string
		Edition any // a year, or {workspace = true}
	}
	Target    map[string]cargoTables
	Workspace struct {
		cargoTables
		Package struct{ Edition string }
	}
}

func (r reader) rust() {
	file, text, ok := r.manifest("Cargo.toml")
	if !ok {
		return
	}
	r.Manager = "cargo"
	r.findLock(lock{"Cargo.lock", "cargo"})
	var manifest cargoManifest
	if _, err := rules.DecodeTOML(text, &manifest); err != nil {
		return
	}
	r.Name = manifest.Package.Name
	switch edition := manifest.Package.Edition.(type) {
	case string:
		r.Edition = edition
	case nil:
		r.Edition = cmp.Or(manifest.Workspace.Package.Edition, "2015")
	default:
		r.Edition = r.workspaceEdition()
	}
	all := []cargoTables{manifest.cargoTables, manifest.Workspace.cargoTables}
	for _, target := range slices.Sorted(maps.Keys(manifest.Target)) {
		all = append(all, manifest.Target[target])
	}
	for _, tables := range all {
		r.requireTable(Requirement{Manifest: file}, tables.Dependencies)
		r.requireTable(Requirement{Manifest: file, Group: "dev"}, tables.Dev)
		r.requireTable(Requirement{Manifest: file, Group: "build"}, tables.Build)
	}
}

func (r reader) workspaceEdition() string {
	for _, dir := range Upwards(r.Dir) {
		text, _ := r.text(path.Join(dir, "Cargo.toml"))
		var manifest cargoManifest
		if _, err := rules.DecodeTOML(text, &manifest); err == nil && manifest.Workspace.Package.Edition != "" {
			return manifest.Workspace.Package.Edition
		}
	}
	return ""
}

var gradleCoordinates = rules.LazyRegexp(`(?m)^\s*\w+[\s(]+(?:\w+\()?["']([\w.-]+:[\w.-]+)(?::([^"']+))?["']`)

// java names each requirement group:artifact.
func (r reader) java() {
	if file, text, ok := r.manifest("pom.xml"); ok {
		r.Manager = "maven"
		r.pom(file, text)
		return
	}
	for _, name := range []string{"build.gradle", "build.gradle.kts"} {
		if file, text, ok := r.manifest(name); ok {
			r.Manager = "gradle"
			for _, found := range gradleCoordinates().FindAllStringSubmatch(text, -1) {
				r.Requirements = append(r.Requirements, Requirement{Name: found[1], Version: found[2], Manifest: file})
			}
		}
	}
}

func (r reader) pom(file, text string) {
	var pom struct {
		Name         string `xml:"artifactId"`
		Dependencies []struct {
			Group    string `xml:"groupId"`
			Artifact string `xml:"artifactId"`
			Version  string `xml:"version"`
			Scope    string `xml:"scope"`
		} `xml:"dependencies>dependency"`
	}
	// Coordinates are ASCII, so a declared encoding, which the decoder would refuse, does not matter.
	if xml.Unmarshal([]byte(text[max(0, strings.Index(text, "<project")):]), &pom) != nil {
		return
	}
	r.Name = pom.Name
	for _, d := range pom.Dependencies {
		r.Requirements = append(r.Requirements, Requirement{Name: d.Group + ":" + d.Artifact, Version: d.Version, Manifest: file, Group: d.Scope})
	}
}
