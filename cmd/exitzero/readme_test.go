package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"exitzero/stages/testkit"
)

func readmeBlocks(t *testing.T, language string) (blocks []string) {
	t.Helper()
	readme, err := os.ReadFile(filepath.Join(repositoryRoot(t), "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, found := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(readme), -1) {
		blocks = append(blocks, found[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("the README has no %s block", language)
	}
	return blocks
}

// inDemoCopy runs a script in a copy of the bundled projects, and returns all that it prints.
func inDemoCopy(t *testing.T, script string) string {
	t.Helper()
	dir := t.TempDir()
	for _, folder := range []string{"testdata/demo", "examples/policy"} {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(repositoryRoot(t), folder))); err != nil {
			t.Fatal(err)
		}
	}
	testkit.Git(t, dir, "init", "-q")
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = dir, append(toolchainVariables(t), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "EXITZERO_LLM_BACKEND=none")
	out, _ := cmd.CombinedOutput() // several examples show a failure
	return string(out)
}

// TestReadmeTranscripts runs each "$" line, and looks for the lines shown, in order. "..." stands for any lines.
func TestReadmeTranscripts(t *testing.T) {
	for _, block := range readmeBlocks(t, "console") {
		t.Run(strings.SplitN(block, "\n", 2)[0], func(t *testing.T) {
			if testkit.Need(t, "sh"); strings.Contains(block, "python") || strings.Contains(block, "policy") {
				testkit.Need(t, "python3")
			}
			var script, shown string
			for line := range strings.Lines(block) {
				if command, ok := strings.CutPrefix(line, "$ "); ok {
					script += command
				} else {
					shown += line
				}
			}
			out := inDemoCopy(t, script)
			rest := out
			for part := range strings.SplitSeq(shown, "...\n") {
				var found bool
				if _, rest, found = strings.Cut(rest, part); !found {
					t.Fatalf("the README shows\n%s\nbut the output is\n%s", part, out)
				}
			}
		})
	}
}

func TestReadmeFirstCommand(t *testing.T) {
	testkit.Need(t, "sh")
	command, _, _ := strings.Cut(readmeBlocks(t, "sh")[0], "\n")
	out := inDemoCopy(t, strings.Replace(command, "go run ./cmd/exitzero", "exitzero", 1))
	if !strings.Contains(out, "testdata/demo/python/cart.py:7") || !strings.Contains(out, "Write subtotal in place of subtotl") {
		t.Errorf("got\n%s", out)
	}
}

func TestDocLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(repositoryRoot(t), "docs", "*.md"))
	link := regexp.MustCompile(`\]\(([\w./-]+)(?:#([\w-]+))?\)`)
	for _, page := range append(pages, filepath.Join(repositoryRoot(t), "README.md"), filepath.Join(repositoryRoot(t), "CHANGELOG.md")) {
		text, _ := os.ReadFile(page)
		for _, found := range link.FindAllStringSubmatch(string(text), -1) {
			target := filepath.Join(filepath.Dir(page), found[1])
			content, _ := os.ReadFile(target)
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(found[2], "-", ".") + `\??$`)
			if _, err := os.Stat(target); err != nil || found[2] != "" && !heading.Match(content) {
				t.Errorf("%s links to %s", page, found[0])
			}
		}
	}
}
