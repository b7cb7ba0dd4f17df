package repair

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"exitzero/stages/diff"
	"exitzero/stages/integrity"
	"exitzero/stages/worktree"
)

// packageFiles are the manifests and lockfiles that package managers rewrite.
var packageFiles = []string{
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "pnpm-workspace.yaml", "bun.lock",
	"pyproject.toml", "uv.lock", "poetry.lock", "Pipfile", "Pipfile.lock", "requirements.txt",
	"go.mod", "go.sum", "go.work", "go.work.sum", "Cargo.toml", "Cargo.lock", "pom.xml", "gradle.lockfile",
}

// settingsFiles decide what a build or a test run does. They are globs on a lower-case name.
var settingsFiles = []string{
	"requirements*.txt", "constraints*.txt", "setup.py", "setup.cfg", "tox.ini", "noxfile.py", "pytest.ini", "conftest.py", "sitecustomize.py",
	"mypy.ini", "ruff.toml", ".ruff.toml", ".flake8", "*.gradle", "*.gradle.kts", "build.rs", "gemfile*", "composer.*",
	"makefile", "gnumakefile", "*.mk", "justfile", "cmakelists.txt", "dockerfile*",
	"tsconfig*.json", "*.config.[jt]s", "*.config.[cm][jt]s", ".eslint*", ".prettier*", ".mocharc*", ".golangci.*",
}

var (
	ciFolders = []string{".github", ".gitlab", ".circleci", ".buildkite", ".ci", ".woodpecker", ".gitea", ".forgejo"}
	ciFiles   = []string{".gitlab-ci.yml", ".travis.yml", ".drone.yml", "jenkinsfile", "azure-pipelines*.yml", "bitbucket-pipelines.yml", "*appveyor.yml", "action.y*ml"}
)

func named(file string, globs []string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matches, _ := path.Match(strings.ToLower(glob), strings.ToLower(path.Base(file)))
		return matches
	})
}

func isManifest(file string) bool { return named(file, packageFiles) || named(file, settingsFiles) }

func isCI(file string) bool {
	top, _, _ := strings.Cut(strings.ToLower(file), "/")
	return slices.Contains(ciFolders, top) || named(file, ciFiles)
}

// weakenings says how edits make the tests weaker.
func weakenings(edits worktree.Plan, strict bool) []string {
	var found []string
	for _, edit := range edits {
		for _, finding := range integrity.Compare(edit.Path, edit.Before.Content, edit.After.Content, integrity.Options{Strict: strict}) {
			found = append(found, fmt.Sprintf("%s: %s", edit.Path, finding.Message))
		}
	}
	return found
}

type callKind struct {
	name  string
	shape *regexp.Regexp
}

const exitCall = `\b(_?[eE]xit|quit|reallyExit|halt|Goexit)\s*\(|\b(os|sys|process|syscall)\._?[eE]xit\b|\bSystemExit\b|(^|[;&|]|\bthen\b)\s*exit\b|\bimport\b.*\b_?exit\b|(process\[|getattr\((os|sys), *)["']_?exit["']`

var callKinds = sync.OnceValue(func() []callKind {
	return []callKind{
		{"process", regexp.MustCompile(`\b(subprocess|multiprocessing|child_process|ProcessBuilder|StartProcess|getRuntime)\b|\bexec\.Command|"os/exec"|\b(Command::new|syscall\.\w*Exec|(system|[pP]open|fork|(posix_)?spawn\w*|exec[lv]\w*|exec(File)?Sync|execFile)\s*\()`)},
		{"connection", regexp.MustCompile(`\b(socket|urllib\d?|urlopen|httpx|aiohttp|smtplib|ftplib|axios|XMLHttpRequest|WebSocket|reqwest|TcpStream|UdpSocket|HttpClient|openConnection|curl|wget)\b|\b(requests|https?|net|tls)\.(?i:get|post|put|patch|delete|head|request|session|client|dial|connect|create|listen|newrequest)|\b(fetch|connect|Socket)\s*\(|["'](node:)?(https?|net|net/http)["']`)},
		{"eval", regexp.MustCompile(`(^|[^.\w])(eval|exec|compile|__import__|Function)\s*\(|^\s*eval\s|\b(importlib|runpy|ScriptEngine|dlopen)\b|\b(pickle|marshal)\.loads?\b|\bvm\.run|\b(builtins|globalThis|window)\.(eval|exec)\b`)},
		{"exit", regexp.MustCompile(exitCall)},
	}
})

// addedCalls lists the kinds of call that the edits add.
func addedCalls(edits worktree.Plan) []string {
	var kinds []string
	for _, edit := range edits {
		blocks := edit.Blocks()
		for _, kind := range callKinds() {
			if gained(blocks, kind.shape.FindAllStringIndex) > 0 && !slices.Contains(kinds, kind.name) {
				kinds = append(kinds, kind.name)
			}
		}
	}
	return kinds
}

// gained gives the line where a block has more matches than before, or 0.
func gained(blocks diff.Blocks, find func(line string, limit int) [][]int) int {
	for _, block := range blocks {
		more := 0
		for _, line := range block.Removed {
			more -= len(find(line, -1))
		}
		for i, line := range block.Added {
			if more += len(find(line, -1)); more > 0 {
				return block.NewLine + i
			}
		}
	}
	return 0
}
