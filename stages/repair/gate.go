package repair

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/diff"
	"exitzero/stages/worktree"
)

// Gate judges a failure's fix and, if it may be tried, grants exactly that fix to Patch.
func (s *Session) Gate(ctx context.Context, st *pipeline.State) (pipeline.Result, error) {
	f := st.Failure
	s.granted, s.revocable, f.Outcome = nil, nil, cmp.Or(f.Outcome, pipeline.Explained)
	s.enterRound()
	p := s.examine(f)
	facts := s.facts(ctx, p, st.Attempt)
	f.Gate = s.decide(p, facts)
	result, err := s.admit(ctx, st, p, facts)
	return result.Matching(f.Gate.Matched...), err
}

func (s *Session) admit(ctx context.Context, st *pipeline.State, p *proposal, facts rules.GateFacts) (pipeline.Result, error) {
	f := p.failure
	if s.follow(p) {
		return pipeline.Halted("another fix has dealt with it"), nil
	}
	if s.mayWrite() && s.turn == nil && s.Editor.ChangedSince(s.Started) {
		if err := s.takeTurn(ctx, st, false); err != nil {
			return pipeline.Result{}, err
		}
	}
	switch earlier := s.refused[p.key()]; {
	case s.stuck:
		return pipeline.Halted("an earlier fix could not be put back"), nil
	case s.round.abandoned:
		return pipeline.Halted("another run has changed the tree"), nil
	case earlier != nil:
		f.Outcome, f.Gate, f.Rejected, f.Notes = earlier.Outcome, earlier.Gate, earlier.Rejected, earlier.Notes
		return pipeline.Halted("this fix has had its try"), nil
	case st.Attempt == 1 && s.stale(p):
		note(f, "The patch was made before another fix changed the same lines.")
		return pipeline.Halted("the patch is stale"), nil
	case f.Gate.Verdict == rules.Deny || facts.Unusable:
		return s.deny(p, facts), nil
	case s.ExplainOnly:
		return pipeline.Halted("%s, but only explaining", f.Gate.Verdict), nil
	case s.Editor.ReadOnly:
		s.granted = p
		return pipeline.Done("%s", f.Gate.Verdict), nil
	case s.NoJournal != "":
		note(f, "The fix was not tried, as it could not be put back: %s.", s.NoJournal)
		return pipeline.Halted("there is nowhere to keep a journal"), nil
	case !s.agreed(ctx, p):
		return pipeline.Halted("not confirmed"), ctx.Err()
	}
	return s.prepare(ctx, st, p, facts)
}

func (s *Session) mayWrite() bool { return !s.ExplainOnly && !s.Editor.ReadOnly && s.NoJournal == "" }

// stale reports whether this round's changes have overtaken a patch. The next round diagnoses afresh.
func (s *Session) stale(p *proposal) bool {
	paths := diff.Paths(p.patch)
	return (p.problem != nil || p.failure.Conflict) && slices.ContainsFunc(s.changes[s.round.changes:], func(c *change) bool {
		return slices.ContainsFunc(c.edits, func(edit worktree.Edit) bool { return slices.Contains(paths, edit.Path) })
	})
}

func (s *Session) deny(p *proposal, facts rules.GateFacts) pipeline.Result {
	f := p.failure
	unfounded := facts.Fix == "none" || facts.Confidence == string(rules.Low) || facts.Category == string(rules.Unknown) ||
		facts.Evidence != string(pipeline.Supported) && facts.Evidence != string(pipeline.Verified)
	unusable := p.problem != nil && !facts.OutsideRoot && !facts.Credentials
	switch {
	case unusable && !unfounded && s.mayWrite():
		return s.reject(p, "the patch does not apply: "+p.problem.Error(), "")
	case p.problem != nil:
		note(f, "The fix was refused: %v.", p.problem)
	case len(p.weakenings) > 0:
		note(f, "The patch weakens the tests: %s.", strings.Join(p.weakenings, "; "))
	}
	if !unfounded && s.mayWrite() {
		f.Outcome = pipeline.Declined
	}
	return pipeline.Halted("deny: %s", f.Gate.Why)
}

// agreed asks the user when the verdict is ask.
func (s *Session) agreed(ctx context.Context, p *proposal) bool {
	f := p.failure
	if f.Gate.Verdict == rules.Allow || f.Gate.Verdict == rules.Ask && s.Confirm(ctx, f) {
		return true
	}
	f.Outcome, s.refused[p.key()] = pipeline.Declined, f
	return false
}

// prepare does what must come between a yes and the patch: it takes the turn and sees the failure happen.
func (s *Session) prepare(ctx context.Context, st *pipeline.State, p *proposal, facts rules.GateFacts) (pipeline.Result, error) {
	f := p.failure
	if err := s.takeTurn(ctx, st, true); err != nil || s.round.abandoned {
		return pipeline.Halted("another run has changed the tree"), err
	}
	flaky, err := s.reproduce(ctx, st, f)
	if err != nil {
		return pipeline.Result{}, err
	}
	if flaky {
		markFlaky(f)
		p = s.examine(f)
		f.Gate = s.decide(p, s.facts(ctx, p, st.Attempt))
		return pipeline.Halted("the test passed when rerun unchanged"), nil
	}
	if facts.CanValidate && !s.canValidate(f) {
		facts.CanValidate = false
		if f.Gate = s.decide(p, facts); !s.agreed(ctx, p) {
			return pipeline.Halted("nothing reproduces the failure"), ctx.Err()
		}
	}
	s.granted = p
	return pipeline.Done("%s: %s", f.Gate.Verdict, f.Gate.Why), nil
}

func markFlaky(f *pipeline.Failure) {
	d := &f.Diagnosis
	d.Category, d.Confidence, d.Verification = rules.FlakyTest, rules.High, pipeline.Observed
	d.PatchDiff, d.ShellFix, d.FixDir = "", "", ""
	d.PlainEnglish = cmp.Or(f.Test, "The test") + " failed, and then passed when it was run again with nothing changed."
	d.FixExplanation = "Look for what differs between runs: timing, test order, random values, shared state or the network."
	d.Evidence = append(d.Evidence, pipeline.Evidence{Source: "rerun", Fact: "passed with nothing changed", Observed: true})
	f.Outcome, f.Conflict = pipeline.Explained, false
}

// follower is a failure that went away with a change made for another.
type follower struct {
	failure *pipeline.Failure
	leader  *change
}

// follow reports whether this round's changes have already dealt with a failure.
func (s *Session) follow(p *proposal) bool {
	f, made := p.failure, s.changes[s.round.changes:]
	origin := s.round.origins[f]
	i := slices.IndexFunc(made, func(c *change) bool {
		if c.result == nil {
			return c.fix == p.fix
		}
		return c.result.passed() && !slices.Contains(s.unreproduced, f) || origin != nil && !c.result.shows(origin)
	})
	if i < 0 {
		return false
	}
	s.followers = append(s.followers, follower{f, made[i]})
	f.Outcome = made[i].failure.Outcome
	return true
}
