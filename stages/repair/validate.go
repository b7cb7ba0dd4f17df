package repair

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/diff"
	"exitzero/stages/worktree"
)

// Validate reruns the proof on the pending change, and keeps the change for now if that bears it out.
func (s *Session) Validate(ctx context.Context, st *pipeline.State) (pipeline.Result, error) {
	c := s.pending
	if c == nil {
		return pipeline.Skipped("nothing was changed"), nil
	}
	st.Status("proving the fix")
	s.revocable = &checkpoint{change: c, logs: s.run.Logs, exitCode: s.run.ExitCode, progress: s.run.Progress}
	refusal, err := s.prove(ctx, c)
	switch {
	case err != nil:
		return pipeline.Result{}, err
	case refusal != nil:
		return s.reject(c.proposal, refusal.Why, refusal.Output), nil
	case c.result == nil:
		return pipeline.Skipped("nothing can prove the fix"), nil
	case c.result.passed():
		return pipeline.Done("the rerun passes"), nil
	}
	s.run.Progress = true
	return pipeline.Done("this failure is gone, and others remain"), nil
}

// prove judges the pending change. Unless it gives a refusal, the change is then one of those in force.
func (s *Session) prove(ctx context.Context, c *change) (refusal *pipeline.Rejection, err error) {
	// The gate's rule can be disabled, but such a change is never a fix. Only the strict reading can
	// compare a file that did not parse with its repair.
	if weak := weakenings(c.edits, false); len(weak) > 0 && len(weakenings(c.edits, true)) > 0 {
		return &pipeline.Rejection{Why: "it weakens the tests: " + strings.Join(weak, "; ")}, nil
	}
	provable := s.proof != nil && !s.unproving[c.failure]
	if !provable && s.run.Proof == nil {
		s.keep(c, pipeline.Applied)
		return nil, nil
	}
	seen, err := s.rerun(ctx, s.proof)
	if err != nil {
		return nil, err
	}
	fresh := s.inherit(s.newest, seen, c.edits)
	if why := s.objection(c, seen, fresh); why != "" {
		return &pipeline.Rejection{Why: why, Output: seen.worthReading(fresh...)}, nil
	}
	if !provable {
		s.keep(c, pipeline.Applied)
		return nil, nil
	}
	for _, f := range fresh {
		f.origin.introduced = true
	}
	c.result, c.tentative, s.newest, s.run.Logs = seen, len(fresh) > 0, seen, seen.logs
	if !seen.passed() {
		s.keep(c, pipeline.Improved)
		return nil, nil
	}
	s.keep(c, pipeline.Fixed)
	if s.run.Progress = false; len(s.unreproduced) == 0 && s.leftOut == nil {
		s.run.ExitCode = 0
	}
	return nil, nil
}

func (s *Session) keep(c *change, outcome pipeline.Outcome) {
	s.pending, s.changes, c.failure.Outcome = nil, append(s.changes, c), outcome
}

// objection says why a rerun does not bear a change out, or gives "". fresh are the faults that are new in it.
func (s *Session) objection(c *change, seen *observation, fresh []*fault) string {
	if late := seen.timedOut(); late != nil {
		return "the rerun " + ranOutOfTime(late)
	}
	if byModel(c.failure) {
		if why := shortcut(c.edits, c.failure, seen); why != "" {
			return why + ", so the rerun proves nothing"
		}
	}
	if len(fresh) == 0 && (!seen.tally.Covers(s.first.tally) || !seen.tally.Covers(s.newest.tally)) {
		return "the rerun ran fewer tests than before"
	}
	target := s.newest.find(c.target)
	switch {
	case seen.passed():
		return ""
	case target == nil || len(seen.faults) == 0:
		return "the rerun still fails"
	case seen.shows(c.target):
		return "the failure is still there"
	case len(fresh) == 0:
		return ""
	case !s.blocks(target.Failure):
		return "the rerun fails in a new way: " + cmp.Or(fresh[0].Cause, "it printed nothing that says why")
	}
	for _, f := range fresh {
		if target.LineNumber > 0 && samePlace(target, f, c.edits) && !s.uncovered(c, target, f) || c.command == "" && wrote(c.edits, f) {
			return "that line fails in a new way: " + f.Cause
		}
	}
	return ""
}

// uncovered reports whether a fault on the target's line is a compile, import or name error in what stood
// there all along, as when one line needs two imports.
func (s *Session) uncovered(c *change, target, f *fault) bool {
	if !s.blocks(f.Failure) {
		return false
	}
	edit := editOf(c.edits, f.FilePath)
	if edit == nil || !edit.Blocks().Changes(target.LineNumber) {
		return true
	}
	before, now := words(lineOf(edit.Before.Content, target.LineNumber)), words(lineOf(edit.After.Content, f.LineNumber))
	if slices.Equal(before, now) { // the patch wrote only punctuation
		return f.Pattern != nil && f.Pattern.Category != rules.SyntaxError
	}
	cured, found := words(message(target)), false
	for _, word := range words(message(f)) {
		switch {
		case slices.Contains(cured, word) || !slices.Contains(now, word):
		case slices.Contains(before, word):
			found = true
		default:
			return false // the patch wrote it
		}
	}
	return found
}

// message is a fault's cause with the name that it is about, which javac gives on a later line.
func message(f *fault) string { return f.Cause + " " + f.Captures["name"] }

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func lineOf(content []byte, number int) string {
	if lines := strings.Split(string(content), "\n"); 0 < number && number <= len(lines) {
		return lines[number-1]
	}
	return ""
}

func editOf(edits worktree.Plan, file string) *worktree.Edit {
	if i := slices.IndexFunc(edits, func(edit worktree.Edit) bool { return edit.Path == file }); i >= 0 {
		return &edits[i]
	}
	return nil
}

// wrote reports whether a fault stands on a line that edits added.
func wrote(edits worktree.Plan, f *fault) bool {
	edit := editOf(edits, f.FilePath)
	return edit != nil && slices.ContainsFunc(edit.Blocks(), func(block diff.Block) bool {
		return len(block.Removed) == 0 && block.NewLine <= f.LineNumber && f.LineNumber < block.NewLine+len(block.Added)
	})
}

func ranOutOfTime(e *pipeline.Execution) string {
	return fmt.Sprintf("timed out after %s (EXITZERO_REMEDIATION_TIMEOUT sets the limit)", e.Duration.Round(100*time.Millisecond))
}
