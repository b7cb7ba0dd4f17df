package repair

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/proc"
	"exitzero/stages/worktree"
)

// change is a fix that has been written. Each is one step of the journal.
type change struct {
	*proposal
	target *origin
	edits  worktree.Plan
	// result is what the proof showed afterwards, or nil if there is no proof.
	result *observation
	// tentative says that the change let another failure through.
	tentative bool
}

// Patch carries out the fix that the gate granted.
func (s *Session) Patch(ctx context.Context, st *pipeline.State) (pipeline.Result, error) {
	p := s.granted
	s.granted = nil
	switch {
	case p == nil || p.failure != st.Failure || p.fix != fixOf(&st.Failure.Diagnosis):
		return pipeline.Halted("the gate has not granted this fix"), nil
	case s.Editor.ReadOnly:
		note(p.failure, "Dry run: the fix would apply. Nothing was changed.")
		return pipeline.Halted("dry run: the fix would apply"), nil
	case s.pending != nil:
		return pipeline.Result{}, errors.New("the last fix has been neither validated nor reverted")
	}
	if p.command != "" {
		st.Status("running " + p.command)
	}
	refusal, err := s.write(ctx, &change{proposal: p, target: s.round.origins[p.failure]})
	switch {
	case err != nil:
		return pipeline.Result{}, err
	case refusal != nil:
		return s.reject(p, refusal.Why, refusal.Output), nil
	}
	return pipeline.Done("changed %s", listPaths(s.pending.edits)), nil
}

// write makes a change, and leaves it pending if it reached the journal.
func (s *Session) write(ctx context.Context, c *change) (refusal *pipeline.Rejection, err error) {
	defer func() {
		if s.turn.Steps() > len(s.changes) {
			s.pending = c
		}
	}()
	if c.command != "" {
		return s.runCommand(ctx, c)
	}
	c.edits = c.plan
	if err = s.turn.Apply(c.plan); errors.Is(err, worktree.ErrStale) {
		return &pipeline.Rejection{Why: err.Error()}, nil
	}
	return nil, err
}

func (s *Session) runCommand(ctx context.Context, c *change) (refusal *pipeline.Rejection, err error) {
	snapshot := worktree.Snapshot{Command: c.command, Files: func() []string { return s.reach(ctx, c.proposal) }}
	if c.judged.Installs {
		snapshot.Lasting = lasting(c.command)
	}
	var log pipeline.Log
	c.edits, err = s.turn.Around(snapshot, func() (err error) {
		log, err = proc.OrComplaint(proc.Capture(ctx, proc.Command{Argv: c.judged.Argv, Dir: s.Editor.Abs(c.dir), Timeout: s.Timeout}))
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case log.Exited.TimedOut:
		return &pipeline.Rejection{Why: "the fix " + ranOutOfTime(log.Exited), Output: tail(log)}, nil
	case log.Exited.ExitCode == 0:
		return nil, nil
	case len(c.edits) > 0 && !c.judged.Downloads && s.canValidate(c.failure):
		return nil, nil // a linter that fixes what it can exits 1 for the rest
	}
	return &pipeline.Rejection{Why: fmt.Sprintf("the fix exited %d", log.Exited.ExitCode), Output: tail(log)}, nil
}

func lasting(command string) string {
	return fmt.Sprintf("Restoring files cannot undo an install: whatever %q installed is still there.", command)
}

func listPaths(edits worktree.Plan) string {
	if len(edits) == 0 {
		return "no file of the project"
	}
	names := make([]string, len(edits))
	for i, edit := range edits {
		names[i] = edit.Path
	}
	return strings.Join(names, ", ")
}

// reject records a fix that did not work, for the user and for the next attempt.
func (s *Session) reject(p *proposal, why, output string) pipeline.Result {
	f := p.failure
	f.Rejected = append(f.Rejected, pipeline.Rejection{PatchDiff: p.patch, ShellFix: p.command, Why: why, Output: output})
	s.refused[p.key()] = f
	return pipeline.Failed("%s", why)
}
