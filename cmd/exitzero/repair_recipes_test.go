//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"exitzero/rules"
	"exitzero/stages/testkit"
)

func (p faultyProject) write(name, content string) {
	name = filepath.Join(p.root, name)
	p.check(os.MkdirAll(filepath.Dir(name), 0o755))
	p.check(os.WriteFile(name, []byte(content), 0o755))
}

// faultIn gives a run that fails in one file until that has its import.
func (p faultyProject) faultIn(file string) *exec.Cmd {
	p.write(file, faultyFiles["b.go"])
	p.write("one.sh", strings.Replace(faultyFiles["build.sh"], "a.go b.go", file, 1))
	return p.exitzero("--offline", "--", "sh", "one.sh")
}

// needsTrust requires that a run fails until the repository's rules are trusted.
func (p faultyProject) needsTrust(run func() *exec.Cmd) {
	p.expect(run(), 1, "")
	p.expect(p.exitzero("trust"), 0, "trusted")
	p.expect(run(), 0, "Fixed")
}

var recipeTests = map[string]func(p faultyProject){
	"No automatic changes on release branches": func(p faultyProject) {
		testkit.Git(p.TB, p.root, "init", "-b", "release/1.0")
		p.expect(p.fix(""), 1, "lint-only-on-release")
		testkit.Git(p.TB, p.root, "switch", "-c", "topic")
		p.expect(p.fix(""), 0, "Fixed")
	},
	"Protect generated code": func(p faultyProject) {
		p.expect(p.faultIn("api/user.pb.go"), 1, "change its source")
		p.expect(p.faultIn("api/user.go"), 0, "Fixed")
	},
	"Ask before changing a sensitive folder": func(p faultyProject) {
		p.expect(p.faultIn("billing/tax.go"), 1, "ask-for-billing")
		p.expect(p.faultIn("search/rank.go"), 0, "Fixed")
	},
	"Only explain in CI": func(p faultyProject) {
		inCI := p.exitzero("--offline", "--yes", "--", "sh", "build.sh")
		inCI.Env = append(inCI.Env, "CI=true")
		p.expect(inCI, 1, "explain-in-ci")
		p.expect(p.fix(""), 0, "Fixed")
	},
	"Rerun a harmless command with an alarming name": func(p faultyProject) {
		named := func(script string) *exec.Cmd {
			p.faultIn("c.go")
			p.check(os.Rename(filepath.Join(p.root, "one.sh"), filepath.Join(p.root, script)))
			return p.exitzero("--offline", "--", "sh", script)
		}
		p.needsTrust(func() *exec.Cmd { return named("migrate.sh") })
		p.expect(named("deploy.sh"), 1, "acts-on-world-except-migrations")
	},
	"Fix an error with the project's own script": func(p faultyProject) {
		p.write("scripts/generate.sh", "#!/bin/sh\necho {} > schema.json\n")
		p.write("verify.sh", "test -f schema.json || { echo 'error: schema.json is out of date'; exit 1; }\n")
		p.needsTrust(func() *exec.Cmd { return p.exitzero("--offline", "--", "sh", "verify.sh") })
		p.expect(p.exitzero("undo"), 0, "removed schema.json")
	},
	"Prove fixes for a piped log with the project's own runner": func(p faultyProject) {
		p.write("scripts/check.sh", "#!/bin/sh\necho run >> runs\n"+faultyFiles["build.sh"]+"echo 2 checks ran\n")
		p.expect(p.exitzero("trust"), 0, "trusted")
		piped := p.exitzero("--offline")
		piped.Stdin = strings.NewReader("./a.go:3:9: undefined: strings\n")
		p.expect(piped, 0, "Fixed")
		if runs := strings.Count(p.files()["runs"], "run"); runs != 3 {
			p.Errorf("the script ran %d times, not once to reproduce and once for each fix", runs)
		}
	},
}

func TestRecipes(t *testing.T) {
	page, err := os.ReadFile("../../docs/recipes.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range strings.Split(string(page), "\n## ")[1:] {
		title, body, _ := strings.Cut(section, "\n")
		_, recipe, _ := strings.Cut(body, "```toml\n")
		recipe, _, _ = strings.Cut(recipe, "```")
		t.Run(title, func(t *testing.T) {
			if recipeTests[title] == nil {
				t.Fatal("this recipe has no test")
			}
			p := newFaultyProject(t)
			p.write(rules.FileName, recipe)
			p.expect(p.exitzero("rules", "test"), 0, "")
			recipeTests[title](p)
		})
	}
}
