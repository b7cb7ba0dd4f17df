// Package policy runs a repository's exitzero.toml and leaves a receipt. A Gate holds one run; the
// order of its steps is the flow's to choose.
package policy

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"exitzero/pipeline"
	"exitzero/stages/hooks"
	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/policy/harness"
	"exitzero/stages/policy/kinds"
	"exitzero/stages/policy/receipt"
)

// Request says what to run. Its zero value checks exitzero.toml in the current folder.
type Request struct {
	Root, Policy string
	Slot         pipeline.Slot
	// HookInputError is a fault in what a hook was sent. The checks still run, but the run is an error.
	HookInputError error
	LintOnly       bool
	Reuse          bool
	// DryRun keeps the receipt from being stored.
	DryRun bool
	// Diff is a commit or a range. Only what has changed since is checked.
	Diff  string
	Shard *pipeline.Shard
}

// Gate implements pipeline.Gate.
type Gate struct {
	request Request
	started time.Time
	receipt *pipeline.Receipt
	policy  *config.Policy
	// project has the files to check, and setup the policy and the agents' settings.
	project *kinds.Project
	setup   fileset.Source
	checks  []*check
	byID    map[string]*check
	// changed is what --diff found.
	changed      []string
	snapshot     *fileset.Snapshot
	setupDigests map[string]string
	lint         result
	// before and after are the gate's own findings, on either side of the checks'.
	before, after []pipeline.Finding

	mu     sync.Mutex
	broken error
	sealed bool
}

// check is a task and what has become of it.
type check struct {
	*kinds.Task
	result
	// inputs are the files on which its verdict rests.
	inputs []string
	// elsewhere is set for another shard's check, and untouched for one that --diff leaves out.
	elsewhere, untouched bool
	reusedFrom, passKey  string
}

// result is empty until its step has run.
type result struct {
	kinds.Outcome
	status pipeline.CheckStatus
}

// New prepares a run.
func New(request Request, toolVersion string) *Gate {
	if absolute, err := filepath.Abs(request.Root); err == nil {
		request.Root = absolute
	}
	request.Policy = filepath.ToSlash(cmp.Or(request.Policy, config.DefaultPath))
	command := receipt.CheckCommand
	if request.LintOnly {
		command = receipt.LintCommand
	}
	tree := fileset.Tree(request.Root)
	g := &Gate{request: request, started: time.Now(), project: &kinds.Project{Source: tree}, setup: tree, byID: map[string]*check{}}
	g.receipt = receipt.New(command, toolVersion, g.started)
	g.receipt.HookSlot, g.receipt.Diff, g.receipt.Shard = pipeline.Some(request.Slot), request.Diff, request.Shard
	return g
}

// halt records that the gate cannot do its job. The first cause is the one reported.
func (g *Gate) halt(err error) pipeline.Result {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.broken = cmp.Or(g.broken, err)
	return pipeline.Halted("%v", err)
}

// Load implements pipeline.Gate.
func (g *Gate) Load(ctx context.Context) pipeline.Result {
	if err := g.load(ctx); err != nil {
		return g.halt(err)
	}
	return pipeline.Done("%s, with %d checks", g.policy.Path, len(g.checks))
}

func (g *Gate) load(ctx context.Context) error {
	if err := g.chooseSource(ctx); err != nil {
		return err
	}
	content, err := config.Read(g.setup, g.request.Policy)
	if err != nil {
		return err
	}
	g.receipt.PolicySHA256 = pipeline.Some(fileset.Digest(content))
	if g.policy, err = config.Parse(g.request.Policy, content); err != nil {
		return err
	}
	for _, requirement := range g.policy.Requirements {
		g.receipt.Requirements = append(g.receipt.Requirements, pipeline.RequirementEntry{ID: requirement.ID, Checks: requirement.Checks})
	}
	tasks, err := kinds.Prepare(ctx, g.request.Root, g.policy)
	if err != nil {
		return err
	}
	g.receipt.Plugins = g.policy.Plugins
	if g.request.LintOnly && !g.policy.HasPlugin(config.HarnessPlugin) {
		return g.policy.Errorf("plugins", "has no linter; add %q", config.HarnessPlugin)
	}
	for position, task := range tasks {
		c := &check{Task: task, elsewhere: !receipt.InShard(position, g.request.Shard)}
		g.checks, g.byID[task.ID] = append(g.checks, c), c
	}
	return nil
}

// Lint implements pipeline.Gate.
func (g *Gate) Lint() pipeline.Result {
	if !g.policy.HasPlugin(config.HarnessPlugin) {
		return pipeline.Skipped("the policy does not list %s", config.HarnessPlugin)
	}
	drifted, _, err := hooks.Drift(g.request.Root)
	if err == nil {
		g.lint.Findings, err = harness.Lint(g.setup, g.policy, drifted)
	}
	if err != nil {
		return g.halt(err)
	}
	return g.lint.conclude(receipt.HasError(g.lint.Findings))
}

// Check implements pipeline.Gate.
func (g *Gate) Check(ctx context.Context, run *pipeline.CheckRun) pipeline.Result {
	c := g.byID[run.ID]
	switch {
	case c.untouched:
		return pipeline.Skipped("none of its files differs from %s", g.request.Diff)
	case c.reusedFrom != "":
		return pipeline.Done("reused from run %s", c.reusedFrom)
	}
	c.passKey = g.passKey(ctx, c)
	outcome, err := c.Run(ctx, g.project)
	if err != nil {
		return g.halt(err)
	}
	failed := receipt.HasError(outcome.Findings)
	for i, finding := range outcome.Findings {
		if c.Enforcement == config.Warn && finding.Category == pipeline.Violation {
			outcome.Findings[i].Severity = pipeline.SeverityWarning
		}
	}
	if c.Outcome = outcome; outcome.Unrepeatable {
		c.passKey = ""
	}
	return c.conclude(failed)
}

func (r *result) conclude(failed bool) pipeline.Result {
	if failed {
		r.status = pipeline.CheckFailed
		return pipeline.Failed("findings: %d", len(r.Findings))
	}
	r.status = pipeline.CheckPassed
	return pipeline.Done("passed")
}

// errorFinding turns what stopped the gate into its one core.error.
func errorFinding(err error) pipeline.Finding {
	if placed, ok := errors.AsType[*config.Error](err); ok {
		return receipt.Problem(receipt.Broken, placed.Path, placed.Line, "%s", placed.Message)
	}
	if file, ok := errors.AsType[*fileset.Error](err); ok && fileset.Validate(file.Path) == nil {
		return receipt.Problem(receipt.Broken, file.Path, 0, "%v", file.Err)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("the run was interrupted")
	}
	return receipt.Problem(receipt.Broken, "", 0, "%v", err)
}
