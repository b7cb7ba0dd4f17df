// Package evaluate replays scripted edits against the policy gate, to test a policy as an agent would meet it.
package evaluate

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"exitzero/pipeline"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/policy/receipt"
)

// Status is how a scenario ended.
type Status string

// The statuses. A scenario that is badly written fails; Error means that it could not be run.
const (
	Pass  Status = "PASS"
	Fail  Status = "FAIL"
	Skip  Status = "SKIP"
	Error Status = "ERROR"
)

// Report is the stored result of one evaluation.
type Report struct {
	SchemaVersion    int        `json:"schema_version"`
	Tool             string     `json:"tool"`
	RunID            string     `json:"run_id"`
	StartedAt        string     `json:"started_at"`
	Container        string     `json:"container"`
	Status           string     `json:"status"`
	Passed           int        `json:"passed"`
	Failed           int        `json:"failed"`
	Skipped          int        `json:"skipped"`
	Errors           int        `json:"errors"`
	SkippedScenarios []Skipped  `json:"skipped_scenarios"`
	Scenarios        []Scenario `json:"scenarios"`

	// Path is where the report is stored, relative to the root.
	Path     string `json:"-"`
	ExitCode int    `json:"-"`
}

// Skipped is a scenario that did not run.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Scenario is the result of one scenario.
type Scenario struct {
	Name        string   `json:"name"`
	Status      Status   `json:"status"`
	Description string   `json:"description,omitempty"`
	Reason      string   `json:"reason,omitempty"`
	Errors      []string `json:"errors,omitempty"`
	Turns       []Turn   `json:"turns,omitempty"`
}

// Turn is what the gate said after one turn's edits.
type Turn struct {
	Name          string              `json:"name"`
	Note          string              `json:"note"`
	Matched       bool                `json:"matched"`
	ExitCode      int                 `json:"exit_code"`
	ExpectedExit  int                 `json:"expected_exit"`
	Rules         []string            `json:"rules"`
	ExpectedRules []string            `json:"expected_rules"`
	Receipt       briefReceipt        `json:"receipt"`
	Transitions   map[string][]string `json:"transitions,omitzero"`
}

// briefReceipt is a receipt whose inputs are hidden by an empty field of the same name.
type briefReceipt struct {
	*pipeline.Receipt
	Inputs struct{} `json:"inputs,omitzero"`
}

// Evaluator runs scenarios, each in a temporary copy of its project.
type Evaluator struct {
	// Root is absolute, with links resolved, and Policy is relative to it.
	Root, Policy string
	Check        func(ctx context.Context, root string) *pipeline.Receipt
}

// Run evaluates the scenario at an absolute path, or those in its folders, and stores the report.
func (e Evaluator) Run(ctx context.Context, container string) (*Report, error) {
	dirs, err := scenarioDirs(container)
	if err != nil {
		return nil, err
	}
	report := &Report{
		SchemaVersion: 1, Tool: "exitzero harness-eval", RunID: receipt.NewID(), StartedAt: receipt.Timestamp(time.Now()),
		Container: container, Status: "passed", SkippedScenarios: []Skipped{},
	}
	for _, dir := range dirs {
		if report.add(e.runScenario(ctx, dir)); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	switch {
	case report.Errors > 0:
		report.Status, report.ExitCode = "error", 2
	case report.Failed > 0:
		report.Status, report.ExitCode = "failed", 1
	case report.Passed == 0:
		report.Status = "skipped"
	}
	report.Path = ".exitzero/evals/harness-eval-" + report.RunID + ".json"
	content, err := json.MarshalIndent(report, "", "  ")
	if err != nil {
		return nil, err
	}
	return report, fileset.Write(e.Root, report.Path, append(content, '\n'), 0o644)
}

// String lists each scenario's result, for people.
func (r *Report) String() string {
	var out strings.Builder
	for _, scenario := range r.Scenarios {
		fmt.Fprintf(&out, "%s: %s", scenario.Name, scenario.Status)
		if scenario.Reason != "" {
			fmt.Fprintf(&out, " (%s)", scenario.Reason)
		}
		out.WriteString(strings.Join(append([]string{""}, scenario.Errors...), "\n  ") + "\n")
	}
	return out.String() + "Report: " + r.Path + "\n"
}

func (r *Report) add(scenario Scenario) {
	r.Scenarios = append(r.Scenarios, scenario)
	switch scenario.Status {
	case Pass:
		r.Passed++
	case Fail:
		r.Failed++
	case Error:
		r.Errors++
	case Skip:
		r.Skipped++
		r.SkippedScenarios = append(r.SkippedScenarios, Skipped{scenario.Name, scenario.Reason})
	}
}

func (s Scenario) ending(status Status, problem error) Scenario {
	s.Status, s.Errors = status, append(s.Errors, problem.Error())
	return s
}

func (e Evaluator) runScenario(ctx context.Context, dir string) Scenario {
	script, err := readScript(dir)
	scenario := Scenario{Name: filepath.Base(dir), Status: Pass, Description: script.description}
	if err != nil {
		return scenario.ending(Fail, err)
	}
	if script.skip != "" {
		scenario.Status, scenario.Reason = Skip, script.skip
		return scenario
	}
	work, err := os.MkdirTemp("", "exitzero-eval-")
	if err != nil {
		return scenario.ending(Error, err)
	}
	defer os.RemoveAll(work)
	if err := e.prepare(ctx, dir, work); err != nil {
		return scenario.ending(Error, err)
	}
	var previous *pipeline.Receipt
	for _, step := range script.turns {
		if err := step.play(work); err != nil {
			return scenario.ending(Fail, fmt.Errorf("turn %s: %w", step.name, err))
		}
		current := e.Check(ctx, work)
		turn := step.judge(previous, current)
		scenario.Turns, previous = append(scenario.Turns, turn), current
		if !turn.Matched {
			scenario = scenario.ending(Fail, fmt.Errorf("turn %s: expected exit %d with rules %v, got exit %d with %v",
				turn.Name, turn.ExpectedExit, turn.ExpectedRules, turn.ExitCode, turn.Rules))
		}
	}
	return scenario
}

func (e Evaluator) prepare(ctx context.Context, dir, work string) error {
	base, err := fileset.Safe(dir, "base")
	if err != nil {
		return err
	}
	if _, err := os.Stat(base); err != nil {
		base = e.Root
	}
	if err := copyProject(base, work, dir); err != nil {
		return err
	}
	return commitBaseline(ctx, work, e.Policy)
}

func (t turnScript) judge(previous, current *pipeline.Receipt) Turn {
	turn := Turn{
		Name: t.name, Note: t.note, ExitCode: current.ExitCode, ExpectedExit: t.exit,
		Rules: []string{}, ExpectedRules: t.rules, Receipt: briefReceipt{Receipt: current},
	}
	for _, finding := range current.Findings {
		turn.Rules = append(turn.Rules, finding.Rule)
	}
	slices.Sort(turn.Rules)
	turn.Matched = turn.ExitCode == t.exit && slices.Equal(turn.Rules, t.rules)
	if previous != nil {
		turn.Transitions = transitions(previous, current)
	}
	return turn
}

// transitions sorts the checks that ran in both turns by how they went, as in "fail_to_pass".
func transitions(previous, current *pipeline.Receipt) map[string][]string {
	words := map[pipeline.CheckStatus]string{pipeline.CheckPassed: "pass", pipeline.CheckFailed: "fail"}
	before := map[string]string{}
	for _, check := range previous.Checks {
		before[check.ID] = words[check.Status]
	}
	moves := map[string][]string{}
	for _, check := range current.Checks {
		if from, to := before[check.ID], words[check.Status]; from != "" && to != "" {
			moves[from+"_to_"+to] = append(moves[from+"_to_"+to], check.ID)
		}
	}
	for _, ids := range moves {
		slices.Sort(ids)
	}
	return moves
}
