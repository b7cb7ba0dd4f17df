package repair

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/guard"
	"exitzero/stages/integrity"
	"exitzero/stages/mask"
	"exitzero/stages/worktree"
)

// fix is the exact change that a diagnosis proposes. A grant holds for one value of it.
type fix struct{ patch, command, dir string }

func fixOf(d *pipeline.Diagnosis) fix { return fix{d.PatchDiff, d.ShellFix, cmp.Or(d.FixDir, ".")} }

// proposal is a fix, checked against the tree as it is now.
type proposal struct {
	fix
	failure *pipeline.Failure

	plan   worktree.Plan
	judged guard.Command
	// targets are the files that the patch changes or the command names.
	targets []worktree.Target
	// problem says why the fix cannot be carried out.
	problem    error
	weakenings []string
}

// examine works a failure's fix out without writing anything, and leaves its diff exactly as it will apply.
func (s *Session) examine(f *pipeline.Failure) *proposal {
	p := &proposal{fix: fixOf(&f.Diagnosis), failure: f}
	if p.patch != "" {
		// One fix is tried at a time, and the user must not be shown a command that will not run.
		p.command, f.Diagnosis.ShellFix = "", ""
		s.examinePatch(p)
	} else if p.command != "" {
		s.examineCommand(p)
	}
	return p
}

func (s *Session) examinePatch(p *proposal) {
	p.plan, p.problem = s.Editor.Plan(p.patch)
	// Another fix of this round may have changed or moved the lines around it.
	if earlier := s.round.plans[p.patch]; earlier != nil && len(s.changes) > s.round.changes {
		if plan, err := s.Editor.Replan(earlier); err == nil {
			p.plan, p.problem = plan, nil
		}
	}
	if p.problem != nil {
		return
	}
	for _, edit := range p.plan {
		p.targets = append(p.targets, edit.Target)
		if strings.Count(string(edit.After.Content), mask.Marker) > strings.Count(string(edit.Before.Content), mask.Marker) {
			p.problem = errors.New("it would write " + mask.Marker + " into " + edit.Path)
		}
	}
	p.patch = p.plan.Diff()
	p.failure.Diagnosis.PatchDiff = p.patch
	p.weakenings = weakenings(p.plan, true)
}

// unlistedImport is how Go says that "go mod tidy" would add a module that the project does not declare.
var unlistedImport = rules.LazyRegexp(`(?:no required module provides|cannot find module providing) package ([^\s;:]+)`)

func (s *Session) examineCommand(p *proposal) {
	if _, p.problem = s.Editor.Locate(p.dir); p.problem != nil {
		return
	}
	if p.judged = s.guard.Check(p.command, p.dir); len(p.judged.Argv) == 0 {
		return
	}
	if found := unlistedImport().FindStringSubmatch(p.failure.Cause); found != nil && slices.Contains(p.judged.Argv, "tidy") {
		p.judged.Undeclared = found[1:]
	}
	for _, operand := range p.judged.Argv[1:] {
		name := path.Join(p.dir, filepath.ToSlash(operand))
		if filepath.IsAbs(operand) {
			name, _ = s.Editor.Rel(operand)
		}
		if info, err := s.Editor.Stat(name); err != nil || info.IsDir() {
			continue
		}
		if target, err := s.Editor.Locate(name); err != nil {
			p.problem = err
		} else {
			p.targets = append(p.targets, target)
		}
	}
}

// facts describes a proposal to the gate rules.
func (s *Session) facts(ctx context.Context, p *proposal, attempt int) rules.GateFacts {
	f, d := p.failure, &p.failure.Diagnosis
	facts := rules.GateFacts{
		Category: string(cmp.Or(d.Category, rules.Unknown)), Confidence: string(cmp.Or(d.Confidence, rules.Low)),
		Evidence: string(cmp.Or(d.Verification, pipeline.InsufficientEvidence)), Source: string(d.Author), ByModel: byModel(f),
		Language: cmp.Or(d.Language, f.Language), Tool: f.Tool, Attempt: attempt, CI: os.Getenv("CI") != "", Offline: s.Offline, Fix: "none",
	}
	if f.Pattern != nil {
		facts.Pattern = f.Pattern.ID
	}
	if !d.HasFix() {
		return facts
	}
	facts.Branch = s.Editor.Branch(ctx)
	facts.OutsideRoot, facts.Credentials = errors.Is(p.problem, worktree.ErrOutside), errors.Is(p.problem, worktree.ErrCredential)
	facts.Unusable = p.problem != nil
	for _, target := range p.targets {
		facts.Paths = append(facts.Paths, target.Path)
	}
	p.describe(&facts)
	facts.CanValidate, facts.ProofNames, facts.ConsumedInput = s.canValidate(f), s.proofNames(s.proofCommands(f)), s.consumedInput
	return facts
}

func (p *proposal) describe(facts *rules.GateFacts) {
	if p.patch == "" {
		facts.Fix, facts.Command = "command", p.command
		facts.Downloads, facts.Undeclared, facts.OutsideEnvironment = p.judged.Downloads, p.judged.Undeclared, p.judged.OutsideEnvironment
		return
	}
	facts.Fix, facts.WeakensTests, facts.AddsCalls = "patch", len(p.weakenings) > 0, addedCalls(p.plan)
	facts.TouchesTests, facts.TouchesCI = slices.ContainsFunc(facts.Paths, integrity.IsTest), slices.ContainsFunc(facts.Paths, isCI)
	facts.TouchesManifests = slices.ContainsFunc(facts.Paths, isManifest)
	for _, edit := range p.plan {
		facts.Lines += edit.Blocks().Size()
		facts.DeletesFile = facts.DeletesFile || !edit.After.Exists()
	}
}

func byModel(f *pipeline.Failure) bool { return f.Diagnosis.Author != pipeline.ByPattern }

// decide gives the strictest verdict of the path, command and gate rules.
func (s *Session) decide(p *proposal, facts rules.GateFacts) rules.Decision {
	decision := s.Editor.Rules.Decide(rules.GateKind, facts)
	others := []rules.Decision{p.judged.Decision}
	for _, target := range p.targets {
		others = append(others, target.Decision)
	}
	for _, other := range others {
		matched := slices.Concat(decision.Matched, other.Matched)
		// What the fix itself would do is the better reason for a denial.
		if other.Verdict.Stricter(decision.Verdict) || other.Verdict == rules.Deny {
			decision = other
		}
		decision.Matched = matched
	}
	return decision
}
