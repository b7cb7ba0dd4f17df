package repair

import (
	"context"
	"errors"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
)

// checkpoint is the run as it was before a change was judged.
type checkpoint struct {
	change   *change
	logs     []pipeline.Log
	exitCode int
	progress bool
}

// Revert takes back the change of the attempt that has just failed, even one that was validated.
func (s *Session) Revert(_ context.Context, st *pipeline.State) (pipeline.Result, error) {
	c, keep, before := s.pending, len(s.changes), s.revocable
	if s.revocable = nil; c == nil && before != nil && before.change.failure == st.Failure {
		c, keep = before.change, keep-1
		s.run.Logs, s.run.ExitCode, s.run.Progress = before.logs, before.exitCode, before.progress
		s.reject(c.proposal, "a later step of the flow failed", "")
	}
	if c == nil {
		return pipeline.Skipped("nothing was changed"), nil
	}
	return pipeline.Done("restored %s", listPaths(c.edits)), s.rollBack(keep)
}

// rollBack keeps the first few changes, and takes back the others and any that is pending.
func (s *Session) rollBack(keep int) error {
	dropped := slices.Clone(s.changes[keep:])
	if s.pending != nil {
		dropped = append(dropped, s.pending)
	}
	s.changes, s.pending, s.newest = s.changes[:keep], nil, s.first
	for _, c := range s.changes {
		if c.result != nil {
			s.newest = c.result
		}
	}
	s.round.changes = min(s.round.changes, keep)
	restored, err := s.turn.RollBack(keep)
	for _, c := range dropped {
		c.failure.Outcome = pipeline.Reverted
		if err != nil {
			c.failure.Outcome = pipeline.Applied // some of it is still there
		}
		if s.interruptible.Err() != nil {
			s.reject(c.proposal, "the run was interrupted", "")
		}
		if c.judged.Installs && len(restored.Lasting) > 0 {
			note(c.failure, "%s", lasting(c.command))
		}
	}
	s.stuck = s.stuck || err != nil
	return err
}

// settle ends the session. Unless the proof passes, it keeps only the changes that cured a failure and
// brought in none, and after an interruption or an error it keeps nothing.
func (s *Session) settle(ctx context.Context) error {
	if s.turn == nil {
		return nil
	}
	var err error
	fixed := len(s.changes) > 0 && s.pending == nil && s.newest != s.first && s.newest.passed()
	switch {
	case fixed:
		s.markFixed()
	case s.stuck && len(s.changes) == 0: // trying again would only repeat the error
	case len(s.run.Errors()) > 0:
		err = s.rollBack(0)
	default:
		err = s.keepImprovements(ctx)
	}
	s.settleOthers(fixed)
	return errors.Join(err, s.turn.End())
}

func (s *Session) markFixed() {
	proved := pipeline.Evidence{Source: "rerun", Fact: "exited 0 after the fix", Observed: true}
	for _, c := range s.changes {
		if f := c.failure; c.result != nil {
			f.Outcome, f.Diagnosis.Verification = pipeline.Fixed, pipeline.Verified
			f.Diagnosis.Evidence = append(f.Diagnosis.Evidence, proved)
			if s.run.Proof == nil {
				note(f, "The rerun was `%s`.", strings.Join(s.proof.Commands[0], " "))
			}
			if s.leftOut != nil && len(s.unreproduced) == 0 {
				note(f, "It does not cover the failure on line %d of the log: %s", s.leftOut.LogLine, s.leftOut.Cause)
			}
		}
	}
}

// keepImprovements keeps the longest run of changes after which nothing new fails. A later change that
// cured an original failure on its own is then tried again, as it has only been seen beside the others.
func (s *Session) keepImprovements(ctx context.Context) error {
	keep, clean := 0, true
	for i, c := range s.changes {
		if c.result != nil {
			clean = c.result.clean()
		}
		if clean {
			keep = i + 1
		}
	}
	dropped := slices.Clone(s.changes[keep:])
	if err := s.rollBack(keep); err != nil {
		return err
	}
	if s.interruptible.Err() == nil {
		ctx = s.interruptible
	}
	why := "it led on to a failure that was not fixed"
	if s.run.Progress {
		why = "the flow's rounds ran out with more to fix"
	}
	for _, c := range dropped {
		if c.result != nil && !c.tentative && s.newest.shows(c.target) {
			if err := s.retry(ctx, c); err != nil {
				return err
			}
		}
		if c.failure.Outcome == pipeline.Reverted {
			s.reject(c.proposal, why, "")
		}
	}
	return nil
}

func (s *Session) retry(ctx context.Context, c *change) (err error) {
	if c.patch != "" {
		if c.plan, _ = s.Editor.Plan(c.patch); c.plan == nil {
			return nil // it rests on a change that is gone
		}
	}
	kept := len(s.changes)
	refusal, err := s.write(ctx, c)
	if err == nil && refusal == nil {
		refusal, err = s.prove(ctx, c)
	}
	if err != nil || refusal != nil || c.tentative {
		return errors.Join(err, s.rollBack(kept))
	}
	return nil
}

// settleOthers gives their final outcome to the failures that had no change of their own.
func (s *Session) settleOthers(fixed bool) {
	changed := func(f *pipeline.Failure) bool {
		return slices.ContainsFunc(s.changes, func(c *change) bool { return c.failure == f })
	}
	for _, other := range s.followers {
		adopt(other.failure, other.leader)
	}
	for _, f := range s.unreproduced {
		if !slices.Contains(s.run.AllFailures(), f) {
			s.run.Earlier = append(s.run.Earlier, f) // later rounds read the proof's output, which lacks it
		}
	}
	for _, f := range s.run.Failures {
		origin := s.round.origins[f]
		switch {
		case fixed && !changed(f) && f.Diagnosis.Category != rules.FlakyTest && !slices.Contains(s.unreproduced, f):
			adopt(f, s.changes[len(s.changes)-1])
		case !fixed && origin != nil && origin.introduced && !s.newest.shows(origin) && !f.Kept():
			note(f, "This failure shows only once the fix before it is in place, and that fix was put back.")
		}
	}
}

// adopt reports a failure with the fix that really dealt with it.
func adopt(f *pipeline.Failure, leader *change) {
	own, theirs := &f.Diagnosis, &leader.failure.Diagnosis
	if !leader.failure.Kept() && fixOf(own) != leader.fix {
		f.Outcome = pipeline.Explained
		return
	}
	if fixOf(own) != leader.fix {
		note(f, "The fix for another failure dealt with this one too.")
		// The gate must know who wrote the fix, should it come back from the cache.
		own.FixExplanation, own.Author, own.Confidence = theirs.FixExplanation, theirs.Author, theirs.Confidence
	}
	own.PatchDiff, own.ShellFix, own.FixDir, own.Verification = theirs.PatchDiff, theirs.ShellFix, theirs.FixDir, theirs.Verification
	f.Outcome, f.Gate = leader.failure.Outcome, leader.failure.Gate
}
