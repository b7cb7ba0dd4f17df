package scaffold

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"exitzero/rules"
)

// Profiles lists the values of --profile.
func Profiles() []string { return []string{"default", "python", "node", "go", "rust", "auto"} }

// toolchain describes a language whose checks are its own tools' commands.
type toolchain struct {
	name, manifest string
	// sources are looked for below each source root and each of alsoBelow.
	sources, alsoBelow, otherInputs []string
	test, lint                      string
	timeout                         int
	integrityKind                   string
	tests                           []string
	ignore                          string
}

func toolchains() []toolchain {
	scripts := strings.Fields("*.js *.jsx *.mjs *.cjs *.ts *.tsx *.mts *.cts")
	var nodeTests []string
	for extension := range strings.FieldsSeq("js mjs cjs ts mts cts") {
		for form := range strings.FieldsSeq("**/test. **/*.test. **/*.spec. **/test/**/*. **/tests/**/*. **/__tests__/**/*.") {
			nodeTests = append(nodeTests, form+extension)
		}
	}
	return []toolchain{{
		name: "node", manifest: "package.json", test: "npm test", timeout: 60,
		sources: scripts, alsoBelow: []string{"test", "tests"},
		otherInputs: slices.Concat(scripts, below([]string{"."}, strings.Fields(`package.json package-lock.json npm-shrinkwrap.json
			pnpm-lock.yaml pnpm-workspace.yaml yarn.lock bun.lock bun.lockb tsconfig*.json jsconfig*.json
			.eslintrc .eslintrc.json .eslintrc.yml .eslintrc.yaml`)...)),
		integrityKind: "node.test-integrity", tests: nodeTests, ignore: "node_modules/",
	}, {
		name: "go", manifest: "go.mod", test: "go test ./...", lint: "go vet ./...", timeout: 600,
		sources: []string{"*.go"}, otherInputs: []string{"go.mod", "go.sum", "go.work"},
		integrityKind: "test-integrity", tests: []string{"**/*_test.go"},
	}, {
		// Cargo writes Rust files below target, and Cargo.lock on its first run, so neither is an input.
		name: "rust", manifest: "Cargo.toml", test: "cargo test", timeout: 600,
		sources: []string{"src/**/*.rs", "tests/**/*.rs"}, otherInputs: []string{"**/Cargo.toml", "*.rs"},
		integrityKind: "test-integrity", tests: []string{"**/src/**/*.rs", "**/tests/**/*.rs"}, ignore: "/target/",
	}}
}

// below gives a pattern for each name at any depth of each root.
func below(roots []string, names ...string) (patterns []string) {
	for _, root := range roots {
		for _, name := range names {
			patterns = append(patterns, path.Join(root, "**", name))
		}
	}
	return patterns
}

// plan is a policy in the making.
type plan struct {
	Options
	checks      []check
	ignores     []string
	needsPython bool
	// prefix keeps the ids of a second language apart from the first's.
	prefix string
	err    error
}

func (o Options) plan(ctx context.Context, root string) (*plan, error) {
	if err := rules.OneOf("profile", o.Profile, Profiles()); err != nil {
		return nil, err
	}
	if err := o.validate(); err != nil {
		return nil, err
	}
	p := &plan{Options: o}
	has := func(patterns ...string) bool { return hasFiles(ctx, root, patterns...) }
	for _, t := range toolchains() {
		present := has(t.manifest)
		if o.Profile == t.name && !present && o.TestCommand == nil {
			return nil, fmt.Errorf("there is no %s for `%s` to use; add one, or give --test-command", t.manifest, t.test)
		}
		if o.Profile == t.name || o.Profile == "auto" && present {
			p.addToolchain(t)
		}
	}
	switch {
	case o.Profile == "default":
		p.ignores, p.needsPython = []string{"__pycache__/"}, true
		p.add(check{id: "syntax", kind: "python.syntax", paths: []string{"**/*.py"}})
	case o.Profile == "python":
		p.needsPython = true
		p.addPython([]string{"tests/test_*.py"})
	case o.Profile == "auto" && has("**/*.py") && (p.checks == nil || has("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt")):
		p.addDetectedPython(has)
	case p.checks == nil:
		return nil, errors.New("found no go.mod, Cargo.toml, package.json or Python file; choose a --profile")
	}
	return p, p.err
}

func (p *plan) roots() []string {
	if p.SourceRoots == nil {
		return []string{"."}
	}
	return p.SourceRoots
}

func (p *plan) add(c check) {
	c.id = p.prefix + c.id
	var unique []string
	for _, pattern := range c.paths {
		if !slices.Contains(unique, pattern) {
			unique = append(unique, pattern)
		}
	}
	c.paths = unique
	p.checks = append(p.checks, c)
}

// begin starts a language. The commands given as flags belong to the first.
func (p *plan) begin(language, ignore string) {
	if p.checks != nil {
		p.prefix = language + "-"
		p.TestCommand, p.LintCommand, p.TypecheckCommand, p.ReviewCommands = nil, nil, nil, nil
	}
	if ignore != "" {
		p.ignores = append(p.ignores, ignore)
	}
}

// addCommands adds a check like the model for each command that is given or has a default.
func (p *plan) addCommands(model check, timeout int, test, lint string) {
	add := func(id, flag string, given *string, fallback string) {
		if given == nil && fallback == "" {
			return
		} else if given == nil {
			given = &fallback
		}
		argv, err := splitCommand(*given)
		if err != nil {
			p.err = errors.Join(p.err, fmt.Errorf("--%s %w", flag, err))
		}
		model.id, model.kind, model.options = id, "command", []option{{"argv", argv}, {"timeout", timeout}}
		p.add(model)
	}
	add("test-command", "test-command", p.TestCommand, test)
	add("lint-command", "lint-command", p.LintCommand, lint)
	add("typecheck-command", "typecheck-command", p.TypecheckCommand, "")
	for i, review := range p.ReviewCommands {
		add(fmt.Sprintf("review-%d", i+1), "review-command", &review, "")
	}
}

func (p *plan) addIntegrity(kind string, tests []string) {
	if p.IntegrityBase != nil {
		p.add(check{id: "test-integrity", kind: kind, neverReuse: true, paths: tests, options: []option{{"base", *p.IntegrityBase}}})
	}
}

// addToolchain adds commands that are never reused, as a test may read any file.
func (p *plan) addToolchain(t toolchain) {
	p.begin(t.name, t.ignore)
	paths := slices.Concat(below(slices.Concat(p.roots(), t.alsoBelow), t.sources...), t.otherInputs, p.InputPaths)
	p.addCommands(check{neverReuse: true, paths: paths}, t.timeout, t.test, t.lint)
	p.addIntegrity(t.integrityKind, t.tests)
}

func (p *plan) addPython(tests []string) {
	p.begin("python", "__pycache__/")
	sources := below(p.roots(), "*.py")
	p.add(check{id: "syntax", kind: "python.syntax", paths: append(slices.Clone(sources), "tests/**/*.py")})
	p.add(check{id: "imports", kind: "python.imports", paths: sources,
		options: []option{{"roots", p.roots()}, {"allow_modules", append([]string{}, p.AllowModules...)}}})
	if tests != nil {
		p.add(check{id: "test-quality", kind: "python.test-quality", paths: tests})
	}
	p.addCommands(check{paths: append([]string{"**/*.py"}, p.InputPaths...)}, 60, "", "")
	p.addIntegrity("python.test-integrity", []string{"**/test_*.py", "**/*_test.py"})
}

// addDetectedPython fits the Python checks to the layout, so that none of them selects nothing.
func (p *plan) addDetectedPython(has func(...string) bool) {
	if p.SourceRoots == nil && has("src/**/*.py") && !has("src/__init__.py") {
		p.SourceRoots = []string{"src"}
	}
	var tests []string
	if has("**/test_*.py") {
		tests = []string{"**/test_*.py"}
	}
	p.addPython(tests)
}
