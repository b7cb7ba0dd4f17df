package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layer ranks a package. A package imports only lower layers, and its own where that has several packages.
func layer(name string) int {
	switch {
	case strings.HasPrefix(name, "exitzero/cmd/"):
		return 5
	case name == "exitzero/stages":
		return 4
	case strings.HasPrefix(name, "exitzero/stages/"):
		return 3
	}
	return slices.Index([]string{"exitzero/rules", "exitzero/flows", "exitzero/pipeline"}, name)
}

func TestImportsRunOneWay(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "exitzero/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		name, imports := strings.Fields(line)[0], strings.Fields(line)[1:]
		if layer(name) < 0 {
			t.Errorf("%s is outside the folders of the architecture", name)
		}
		for _, imported := range imports {
			if strings.HasPrefix(imported, "exitzero/") && layer(imported) > layer(name) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
}

func TestOnlyProcStartsProcesses(t *testing.T) {
	out, _ := exec.Command("git", "grep", "-lE", `(exec\.Command(Context)?|os\.StartProcess|syscall\.(Fork)?Exec)\(|exec\.Cmd\{`, "--",
		":/*.go", ":(top,exclude)*_test.go", ":(top,exclude)stages/testkit", ":(top,exclude)cmd/bench", ":(top,exclude)testdata").Output()
	for name := range strings.Lines(string(out)) {
		if !strings.Contains(name, "stages/proc/") {
			t.Errorf("%s starts a process", strings.TrimSpace(name))
		}
	}
}
