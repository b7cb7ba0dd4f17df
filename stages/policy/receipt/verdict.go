package receipt

import (
	"fmt"
	"slices"

	"exitzero/pipeline"
)

// The commands that write receipts.
const (
	CheckCommand = "check"
	LintCommand  = "lint-config"
)

// The rules of the gate itself. The first four mean that it could not do its job.
const (
	Broken                = "core.error"
	BadHookInput          = "core.hook-input"
	NotWritten            = "core.receipt"
	BadShards             = "core.shards"
	IndexMismatch         = "core.index-mismatch"
	InputsChanged         = "core.inputs-changed"
	CheckSkipped          = "core.check-skipped"
	RequirementFailed     = "core.requirement-failed"
	RequirementUnverified = "core.requirement-unverified"
)

// LintKind is the kind of the harness lint's entry.
const LintKind = "config-lint"

// The statuses of a requirement.
const (
	checksPassed = "checks_passed"
	checksFailed = "failed"
	unverified   = "unverified"
)

// Problem makes a finding that fails the gate.
func Problem(rule, path string, line int, format string, args ...any) pipeline.Finding {
	return pipeline.Finding{
		Rule: rule, Path: pipeline.Some(path), Line: pipeline.Some(line), Message: fmt.Sprintf(format, args...),
		Severity: pipeline.SeverityError, Category: pipeline.Violation,
	}
}

// HasError reports whether any finding fails the gate.
func HasError(findings []pipeline.Finding) bool {
	return slices.ContainsFunc(findings, func(f pipeline.Finding) bool { return f.Severity == pipeline.SeverityError })
}

func hasRule(r *pipeline.Receipt, rules ...string) bool {
	return slices.ContainsFunc(r.Findings, func(f pipeline.Finding) bool { return slices.Contains(rules, f.Rule) })
}

func isBroken(r *pipeline.Receipt) bool {
	return hasRule(r, Broken, BadHookInput, NotWritten, BadShards)
}

// isEvidence reports whether the checks' results are known to belong to the recorded inputs.
func isEvidence(r *pipeline.Receipt) bool {
	return r.Command == CheckCommand && !isBroken(r) && !hasRule(r, InputsChanged, IndexMismatch)
}

// Settle derives the exit code and the status from the findings.
func Settle(r *pipeline.Receipt) {
	switch {
	case isBroken(r):
		r.ExitCode = 2
	case HasError(r.Findings):
		r.ExitCode = 1
	default:
		r.ExitCode = 0
	}
	r.Status = statusOf(r.ExitCode)
}

func statusOf(exitCode int) pipeline.CheckStatus {
	switch exitCode {
	case 0:
		return pipeline.CheckPassed
	case 1:
		return pipeline.CheckFailed
	}
	return pipeline.CheckError
}

// SettleRequirements gives each requirement its status, and a finding unless it is met. A shard leaves
// the findings to the merge, which sees every check.
func SettleRequirements(r *pipeline.Receipt) {
	entries := map[string]pipeline.CheckEntry{}
	for _, entry := range r.Checks {
		entries[entry.ID] = entry
	}
	valid := isEvidence(r)
	for i := range r.Requirements {
		requirement := &r.Requirements[i]
		status, blocking := judge(requirement.Checks, entries)
		if !valid {
			status = unverified
		}
		requirement.Status = status
		switch {
		case status == checksPassed || r.Command != CheckCommand || r.Shard != nil:
		case status == unverified:
			r.Findings = append(r.Findings, Problem(RequirementUnverified, "", 0,
				"requirement %s has no evidence; it needs checks, and a complete run of them on files that hold still", requirement.ID))
		default:
			finding := Problem(RequirementFailed, "", 0, "requirement %s is not met, as one of its checks failed", requirement.ID)
			if !blocking {
				finding.Severity = pipeline.SeverityWarning
			}
			r.Findings = append(r.Findings, finding)
		}
	}
}

func judge(checks []string, entries map[string]pipeline.CheckEntry) (status string, blocking bool) {
	if len(checks) == 0 {
		return unverified, false
	}
	status = checksPassed
	for _, id := range checks {
		switch entry := entries[id]; entry.Status {
		case pipeline.CheckPassed, pipeline.CheckReused:
		case pipeline.CheckFailed:
			status, blocking = checksFailed, blocking || isBlocking(entry)
		default:
			return unverified, false
		}
	}
	return status, blocking
}

// isBlocking reports whether an entry fails the gate. The oldest receipts, and the lint's entry, do not say.
func isBlocking(entry pipeline.CheckEntry) bool {
	return entry.Status == pipeline.CheckFailed && (entry.Blocking == nil || *entry.Blocking)
}
