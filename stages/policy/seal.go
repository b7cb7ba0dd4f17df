package policy

import (
	"cmp"
	"time"

	"exitzero/pipeline"
	"exitzero/stages/policy/config"
	"exitzero/stages/policy/harness"
	"exitzero/stages/policy/receipt"
)

// Seal implements pipeline.Gate.
func (g *Gate) Seal(problems ...error) *pipeline.Receipt {
	g.mu.Lock()
	defer g.mu.Unlock()
	r := g.receipt
	if g.sealed {
		return r
	}
	g.sealed, g.broken = true, cmp.Or(g.broken, cmp.Or(problems...))
	r.Findings = append(r.Findings, g.before...)
	g.recordLint()
	keys := g.recordChecks()
	r.Findings = append(r.Findings, g.after...)
	if g.broken != nil {
		r.Findings = append(r.Findings, errorFinding(g.broken))
	}
	g.pointOutUnstaged(r.Findings)
	if err := g.request.HookInputError; err != nil {
		r.Findings = append(r.Findings, receipt.Problem(receipt.BadHookInput, "", 0, "%v", err))
	}
	receipt.SettleRequirements(r)
	r.DurationMS = float64(time.Since(g.started).Microseconds()) / 1000
	if g.request.DryRun {
		receipt.Settle(r)
		return r
	}
	receipt.Save(g.request.Root, r)
	receipt.Remember(g.request.Root, r, keys)
	return r
}

func (g *Gate) recordLint() {
	if g.lint.status == "" && (g.broken != nil || g.policy == nil || !g.policy.HasPlugin(config.HarnessPlugin)) {
		return
	}
	g.receipt.Findings = append(g.receipt.Findings, g.lint.Findings...)
	g.receipt.Checks = append(g.receipt.Checks, pipeline.CheckEntry{
		ID: harness.ConfigRule, Kind: receipt.LintKind, FindingCount: len(g.lint.Findings), Status: cmp.Or(g.lint.status, pipeline.CheckSkipped),
	})
}

// recordChecks enters the checks in policy order, and returns the pass keys of those that ran.
func (g *Gate) recordChecks() (keys []string) {
	for _, c := range g.ours() {
		if c.status == "" && g.broken != nil {
			continue
		}
		if c.status == "" && !c.untouched {
			g.after = append(g.after, receipt.Problem(receipt.CheckSkipped, "", 0, "the flow never ran %s, and a skip is not a pass", c.ID))
		}
		if c.passKey != "" {
			keys = append(keys, c.passKey)
		}
		g.receipt.Findings = append(g.receipt.Findings, c.Findings...)
		g.receipt.Checks = append(g.receipt.Checks, pipeline.CheckEntry{
			ID: c.ID, Kind: c.Kind, Status: cmp.Or(c.status, pipeline.CheckSkipped), FindingCount: len(c.Findings),
			Enforcement: string(c.Enforcement), Blocking: new(receipt.HasError(c.Findings)),
			InputFiles: append([]string{}, c.inputs...), ReusedFrom: c.reusedFrom,
		})
	}
	return keys
}
