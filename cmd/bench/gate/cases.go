package main

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"exitzero/stages/policy/receipt"
)

const quickRounds = 21

const policyHeader = `version = 1
plugins = ["exitzero_verify", "exitzero_harness"]
`

const pythonChecks = `checks = [
  {id = "syntax", kind = "python.syntax", paths = ["src/**/*.py", "tests/**/*.py"]},
  {id = "imports", kind = "python.imports", paths = ["src/**/*.py", "tests/**/*.py"], options = {roots = ["src"]}},
  {id = "test-quality", kind = "python.test-quality", paths = ["tests/**/*.py"]},
]
`

const syntaxPolicy = `version = 1
plugins = ["exitzero_verify"]
checks = [{id = "syntax", kind = "python.syntax", paths = ["**/*.py"]}]
`

// compileAll is the least that CPython must do to judge the same files.
const compileAll = `import pathlib
for path in pathlib.Path().rglob("*.py"):
    compile(path.read_bytes(), path, "exec", dont_inherit=True)
`

// class is a fifth of a module of about 130 lines.
const class = `

class Ledger%[1]d:
    """Keeps the totals of account group %[1]d."""

    def __init__(self, name: str, limit: int = %[1]d) -> None:
        self.name = name
        self.limit = limit
        self.entries: dict[str, list[int]] = {}

    def add(self, key: str, *amounts: int, strict: bool = False) -> int:
        bucket = self.entries.setdefault(key, [])
        for index, amount in enumerate(amounts):
            if strict and not 0 <= amount <= self.limit:
                raise ValueError(f"{self.name}: entry {index} is {amount!r}")
            bucket.append(scale(amount, len(bucket) + 1))
        return sum(value for value in bucket if value > 0)

    def save(self, folder: str) -> bool:
        try:
            with open(os.path.join(folder, self.name + ".json"), "w") as file:
                json.dump({k: sorted(v) for k, v in self.entries.items()}, file)
        except OSError:
            return False
        return True
`

const test = `

def test_ledger_%[1]d_adds_up() -> None:
    ledger = module.Ledger%[1]d("cash")
    assert ledger.add("rent", 1, 2) == 5
    assert ledger.entries == {"rent": [1, 4]}
`

func repeated(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// pythonProject has count files, of which every fifth is a test. They are made one at a time, since a
// child's peak memory, as the system reports it, is never below its parent's.
func pythonProject(count int) iter.Seq2[string, string] {
	return func(yield func(name, content string) bool) {
		more := yield("exitzero.toml", policyHeader+pythonChecks) && yield("syntax.toml", syntaxPolicy) &&
			yield("src/common.py", "def scale(amount: int, factor: int) -> int:\n    return amount * factor\n")
		for i := 1; i < count && more; i++ {
			if i%5 == 4 {
				more = yield(fmt.Sprintf("tests/p%d/test_m%d.py", i/50, i), fmt.Sprintf("import p%d.m%d as module\n", i/50, i-1)+repeated(test, 5))
			} else {
				more = yield(fmt.Sprintf("src/p%d/m%d.py", i/50, i), "import json\nimport os\n\nfrom common import scale\n"+repeated(class, 5))
			}
		}
	}
}

// project writes files into a new folder.
func (b *bench) project(name string, files iter.Seq2[string, string]) (string, error) {
	dir := filepath.Join(b.dir, name)
	for rel, content := range files {
		path := filepath.Join(dir, rel)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			return "", err
		}
	}
	time.Sleep(2 * time.Second) // younger files are hashed twice, as their timestamps cannot be trusted
	return dir, nil
}

func (b *bench) pythonFiles(count int) error {
	name := fmt.Sprintf("%d files", count)
	dir, err := b.project(fmt.Sprint("python-", count), pythonProject(count))
	if err != nil {
		return err
	}
	// Both programs accept the Python tool's section.
	if err := execute(dir, cmp.Or(b.pythonTool, b.exitzero), "init", "--sync"); err != nil {
		return err
	}
	rounds, check, reuse := min(quickRounds, max(1, 10_000/count)), []string{"check"}, []string{"check", "--reuse"}
	reusing := []peer{{"Python exitzero --reuse", []string{b.pythonTool, "check", "--reuse"}}}
	if rounds == 1 {
		reusing = nil // it would take minutes more
	}
	return cmp.Or(
		b.compare(name, dir, rounds, check, peer{"Python exitzero", []string{b.pythonTool, "check"}}),
		b.compare(name+", --reuse", dir, rounds, reuse, reusing...),
		b.compare(name+", syntax alone", dir, rounds, []string{"--policy", "syntax.toml", "check"}, peer{"compile()", []string{b.python, "-I", "-c", compileAll}}))
}

// noOps times the overhead on ten commands that do nothing, run in parallel.
func (b *bench) noOps() error {
	dir, err := b.project("no-ops", maps.All(map[string]string{
		".gitignore":    "/.exitzero/\n",
		"exitzero.toml": policyHeader + repeated("[[checks]]\nid = 'c%d'\nkind = 'command'\nparallel = true\noptions.argv = ['true']\n", 10),
		"lefthook.yml":  "no_auto_install: true\npre-commit:\n  parallel: true\n  commands:\n" + repeated("    c%d: {run: 'true'}\n", 10),
		".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n" +
			repeated("  - {id: c%[1]d, name: c%[1]d, entry: 'true', language: system, pass_filenames: false, always_run: true, priority: 0}\n", 10),
	}))
	if err != nil {
		return err
	}
	for _, argv := range [][]string{{b.exitzero, "init", "--sync"}, {"git", "init"}, {"git", "add", "."}} {
		if err := execute(dir, argv...); err != nil {
			return err
		}
	}
	peers := []peer{{"prek", []string{b.prek, "run"}}, {"lefthook", []string{b.lefthook, "run", "pre-commit"}}}
	return cmp.Or(
		b.compare("10 no-op commands", dir, quickRounds, []string{"check"}, peers...),
		b.compare("10 no-op commands, pre-commit", dir, quickRounds, []string{"hooks", "run", "--slot", "pre-commit"}, peers...))
}

// manyReceipts compares a project that has 10,000 receipts with its twin that has none.
func (b *bench) manyReceipts() error {
	var dirs [2]string
	for i := range dirs {
		files := maps.Collect(pythonProject(20))
		for range i * 10_000 {
			files[receipt.Dir+"/"+receipt.NewID()+".json"] = "{}\n"
		}
		var err error
		if dirs[i], err = b.project(fmt.Sprint("receipts-", i), maps.All(files)); err == nil {
			err = execute(dirs[i], b.exitzero, "init", "--sync")
		}
		if err != nil {
			return err
		}
	}
	return b.compare("20 files, --reuse, 10000 receipts", dirs[1], quickRounds, []string{"check", "--reuse"},
		peer{"itself, without them", []string{b.exitzero, "--root", dirs[0], "check", "--reuse"}})
}
