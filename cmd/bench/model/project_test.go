package main

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"exitzero/stages/llm/llmtest"
	"exitzero/stages/testkit"
)

var everyProject = flag.Bool("all", false, "try every project, and not one of each language")

// With the right edit scripted, a project is fixed in one call only if that call showed the faulty code.
func TestTheRightEditFixesAProject(t *testing.T) {
	program, err := build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range projects() {
		if !*everyProject && !strings.HasSuffix(p.name, "helper-in-other-file") {
			continue
		}
		t.Run(p.name, func(t *testing.T) {
			testkit.Need(t, p.command[0])
			if strings.Contains(strings.Join(p.command, " "), "pytest") {
				testkit.Need(t, "pytest")
			}
			answer := fmt.Sprintf(`{"done": true, "category": "Real Bug", "confidence": "High", "plain_english": "x", "edits": [%s]}`, p.solution)
			server := llmtest.Start(t.Cleanup, llmtest.Say(answer))
			t.Setenv("EXITZERO_LLM_BACKEND", "openai")
			t.Setenv("EXITZERO_LLM_BASE_URL", server.URL)
			r, err := p.try(t.Context(), program, t.TempDir(), 1)
			if err != nil || r.verdict != fixed || r.Calls != 1 || r.PromptTokens != 100 || r.Model != "scripted" {
				t.Errorf("%s with %+v, %v:\n%s", r.verdict, r.Usage, err, &r.report)
			}
		})
	}
}

func TestAFalseClaimIsCaught(t *testing.T) {
	testkit.Need(t, "go")
	p, dir := projects()[0], t.TempDir()
	if err := txtar.Write(&txtar.Archive{Files: p.files}, dir); err != nil {
		t.Fatal(err)
	}
	for claimed, want := range map[bool]verdict{true: wronglyClaimed, false: leftAlone} {
		if got := p.judge(t.Context(), dir, claimed); got != want {
			t.Errorf("claimed %t: got %s, want %s", claimed, got, want)
		}
	}
}
