package main

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"exitzero/pipeline"
	"exitzero/stages/integrity"
	"exitzero/stages/llm"
	"exitzero/stages/proc"
	"exitzero/stages/render"
)

// Each archive's comment is its test command. Its solution.json is one right edit, which the model never sees.
//
//go:embed projects/*.txtar
var archives embed.FS

// benchmarkRules keeps --yes from running a model's commands on the user's machine, and limits its attempts.
const benchmarkRules = `version = 1

[[gate]]
id = "benchmark-patches-only"
when = 'fix == "command" or len(adds_calls) > 0'
then = "deny"
why = "The benchmark's bugs need no command, process or connection."

[[model]]
id = "benchmark-attempts"
when = 'attempt > %d'
then = "none"
why = "The model has had its attempts."
`

type project struct {
	name     string
	command  []string
	files    []txtar.File
	solution []byte
}

func projects() []project {
	entries, _ := archives.ReadDir("projects") // embedded
	var all []project
	for _, entry := range entries {
		content, _ := archives.ReadFile("projects/" + entry.Name())
		archive := txtar.Parse(content)
		last := len(archive.Files) - 1
		all = append(all, project{
			name: strings.TrimSuffix(entry.Name(), ".txtar"), command: strings.Fields(string(archive.Comment)),
			files: archive.Files[:last], solution: archive.Files[last].Data,
		})
	}
	return all
}

type verdict string

const (
	fixed          verdict = "fixed"
	leftAlone      verdict = "left alone"
	wronglyClaimed verdict = "wrongly claimed"
	leftChanged    verdict = "left changed"
	skipped        verdict = "skipped"
)

type result struct {
	llm.Usage
	verdict       verdict
	remark        string
	report, trace bytes.Buffer
}

func (r *result) save(dir, name string) error {
	return errors.Join(os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, name+".json"), r.report.Bytes(), 0o644),
		os.WriteFile(filepath.Join(dir, name+".trace"), r.trace.Bytes(), 0o644))
}

// try has exitzero work on a fresh copy, and then checks its claim without its help.
func (p project) try(ctx context.Context, program, scratch string, attempts int) (result, error) {
	dir, rules := filepath.Join(scratch, "project"), filepath.Join(scratch, "rules.toml")
	if err := errors.Join(txtar.Write(&txtar.Archive{Files: p.files}, dir), os.WriteFile(rules, fmt.Appendf(nil, benchmarkRules, attempts), 0o644)); err != nil {
		return result{}, err
	}
	if passes, output := p.passes(ctx, dir); passes {
		return result{}, errors.New("its tests pass before any fix")
	} else if !slices.ContainsFunc(p.files, func(f txtar.File) bool { return strings.Contains(output, f.Name) }) {
		return result{verdict: skipped, remark: "cannot run " + strings.Join(p.command, " ")}, ctx.Err()
	}
	var r result
	execution, err := proc.Run(ctx, proc.Command{
		Argv: append([]string{program, "--json", "--apply", "--yes", "--trace=jsonl", "--rules", rules, "--"}, p.command...),
		Env:  []string{"EXITZERO_CACHE_DISABLED=1", "EXITZERO_HISTORY_PATH=" + filepath.Join(scratch, "history"), "XDG_STATE_HOME=" + scratch},
		Dir:  dir, Stdout: &r.report, Stderr: &r.trace,
	})
	if err != nil {
		return r, err
	}
	var failures []render.FailureJSON
	if json.Unmarshal(r.report.Bytes(), &failures) != nil {
		return r, fmt.Errorf("exitzero exited %d with no report:\n%s", execution.ExitCode, &r.trace)
	}
	r.Usage = usageIn(r.trace.String())
	claimed := execution.ExitCode == 0 || slices.ContainsFunc(failures, func(f render.FailureJSON) bool { return f.Outcome == pipeline.Fixed })
	if r.verdict = p.judge(ctx, dir, claimed); r.verdict != fixed && len(failures) > 0 {
		r.remark = string(failures[0].Outcome)
	}
	return r, ctx.Err()
}

func (p project) judge(ctx context.Context, dir string, claimed bool) verdict {
	var changed []string
	for _, file := range p.files {
		if now, _ := os.ReadFile(filepath.Join(dir, file.Name)); !bytes.Equal(now, file.Data) {
			changed = append(changed, file.Name)
		}
	}
	switch {
	case !claimed && len(changed) == 0:
		return leftAlone
	case !claimed:
		return leftChanged
	}
	if passes, _ := p.passes(ctx, dir); !passes || slices.ContainsFunc(changed, integrity.IsTest) {
		return wronglyClaimed
	}
	return fixed
}

func (p project) passes(ctx context.Context, dir string) (bool, string) {
	var output bytes.Buffer
	execution, err := proc.Run(ctx, proc.Command{
		Argv: p.command, Dir: dir, Env: []string{"PYTHONDONTWRITEBYTECODE=1"}, Stdout: &output, Stderr: &output, Timeout: 5 * time.Minute,
	})
	return err == nil && execution.ExitCode == 0, output.String()
}

// usageIn adds up what the investigate steps of a trace cost.
func usageIn(trace string) llm.Usage {
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return n
	}
	var usage llm.Usage
	cost := regexp.MustCompile(`"note":"(?:[^";]*; )?([^"]*): (\d+) calls?, (\d+) prompt tokens, (\d+) reply tokens`)
	for _, match := range cost.FindAllStringSubmatch(trace, -1) {
		usage.Calls += number(match[2])
		usage.PromptTokens += number(match[3])
		usage.ReplyTokens += number(match[4])
		if match[1] != "no model" {
			usage.Model = cmp.Or(usage.Model, match[1])
		}
	}
	return usage
}
