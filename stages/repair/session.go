// Package repair decides whether a fix may be tried, tries it, and keeps it only if a rerun bears it out.
package repair

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"exitzero/pipeline"
	"exitzero/stages/guard"
	"exitzero/stages/worktree"
)

// Config is what a session needs from the rest of the program.
type Config struct {
	// Editor is read-only in a dry run, which also reruns nothing.
	Editor *worktree.Editor
	// NoJournal says why the editor has nowhere to keep originals, in which case no fix is tried.
	NoJournal string
	// Dir is the current folder, relative to the root.
	Dir string
	// ExplainOnly stops at the gate's verdict.
	ExplainOnly, Offline bool
	// SeparateProof says that the run's proof is not the command that printed its logs.
	SeparateProof bool
	// Timeout bounds a fix command and a derived validation.
	Timeout time.Duration
	// Started is a moment before the failing output was made.
	Started time.Time
	// Piped is what was kept of a piped log.
	Piped *LogCopy

	// Confirm asks the user whether to try a failure's fix.
	Confirm func(context.Context, *pipeline.Failure) bool
	// Scan finds all the failures in logs, with their fingerprints and places.
	Scan func(context.Context, []pipeline.Log) ([]*pipeline.Failure, error)
}

// Stage is one of a session's stages: Gate, Patch, Validate or Revert.
type Stage func(*Session, context.Context, *pipeline.State) (pipeline.Result, error)

// Session is the repair work of one run of a flow.
type Session struct {
	Config
	busy  sync.Mutex
	run   *pipeline.Run
	guard guard.Guard
	// interruptible ends when the user interrupts the run.
	interruptible context.Context
	consumedInput bool
	// started is what the wrapped command's output shows it to have started.
	started func() [][]string

	turn *worktree.Turn
	// stuck says that a restore has failed, after which nothing more is tried.
	stuck bool
	// proof is the run's own, or one derived for a piped log.
	proof *pipeline.Proof
	// unproving holds the failures that no command has reproduced.
	unproving map[*pipeline.Failure]bool
	// unreproduced are the failures of a piped log that the derived proof does not show, and so cannot clear.
	unreproduced []*pipeline.Failure
	// leftOut is another such failure, from beyond those that the flow took.
	leftOut *pipeline.Failure
	// logged are all the failures of a piped log, of which the flow takes only the first few.
	logged func() []*pipeline.Failure
	// erratic says that the proof has both failed and passed on one tree.
	erratic bool
	// first is the proof's result before any change, and newest its result on the tree as it is.
	first, newest *observation

	round   round
	granted *proposal
	// pending is written and not yet judged; changes are those that were judged worth keeping for now.
	pending *change
	changes []*change
	// revocable lets a step that fails after validate, in the same attempt, still take the change back.
	revocable *checkpoint
	// followers are the failures that went away with another's fix.
	followers []follower
	// refused remembers what became of fixes, so that none is tried or asked about twice.
	refused map[attemptKey]*pipeline.Failure
}

// round is the failures of one output, whose diagnoses go stale as the tree changes.
type round struct {
	failures []*pipeline.Failure
	origins  map[*pipeline.Failure]*origin
	// plans has the patches as they applied when the round began.
	plans map[string]worktree.Plan
	// changes counts the session's changes when the round began.
	changes int
	// abandoned says that another run has changed the tree since the output was made.
	abandoned bool
}

type attemptKey struct {
	fix
	fingerprint string
}

func (p *proposal) key() attemptKey { return attemptKey{p.fix, p.failure.Fingerprint} }

// NewSession starts the repair work of a run, and registers its final safeguard there.
func NewSession(ctx context.Context, run *pipeline.Run, config Config) *Session {
	s := &Session{
		Config: config, run: run, interruptible: ctx, proof: run.Proof, guard: guard.Guard{Rules: config.Editor.Rules, Tree: config.Editor.Tree},
		unproving: map[*pipeline.Failure]bool{}, refused: map[attemptKey]*pipeline.Failure{},
	}
	wrapped := slices.DeleteFunc(slices.Clone(run.Logs), func(log pipeline.Log) bool { return config.SeparateProof || log.Exited == nil })
	s.consumedInput = slices.ContainsFunc(wrapped, func(log pipeline.Log) bool { return log.Exited.ConsumedStdin })
	s.started = sync.OnceValue(func() [][]string { return startedByProof(wrapped) })
	s.logged = sync.OnceValue(func() (failures []*pipeline.Failure) {
		if log, whole := config.Piped.whole(); whole {
			failures, _ = config.Scan(ctx, []pipeline.Log{log}) // it has been scanned once already
		}
		return failures
	})
	run.OnSettle(s.settle)
	return s
}

// Do runs one of the session's stages. They take turns, as a flow may judge failures in parallel.
func (s *Session) Do(ctx context.Context, st *pipeline.State, stage Stage) (pipeline.Result, error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	return stage(s, ctx, st)
}

// enterRound notices a new list of failures, and marks those whose patches touch the same lines.
func (s *Session) enterRound() {
	if slices.Equal(s.round.failures, s.run.Failures) {
		return
	}
	s.round = round{failures: slices.Clone(s.run.Failures), changes: len(s.changes)}
	s.bindRound()
	patched := slices.DeleteFunc(slices.Clone(s.run.Failures), func(f *pipeline.Failure) bool { return f.Diagnosis.PatchDiff == "" })
	if len(patched) < 2 {
		return
	}
	s.round.plans = map[string]worktree.Plan{}
	for i, f := range patched {
		plan, _ := s.Editor.Plan(f.Diagnosis.PatchDiff) // one that does not apply touches nothing
		s.round.plans[f.Diagnosis.PatchDiff] = plan
		for _, other := range patched[:i] {
			if plan.Overlaps(s.round.plans[other.Diagnosis.PatchDiff]) {
				f.Conflict, other.Conflict = true, true
			}
		}
	}
}

func (s *Session) bindRound() {
	s.round.origins = map[*pipeline.Failure]*origin{}
	for _, f := range s.round.failures {
		if s.newest != nil {
			s.round.origins[f] = s.newest.locate(f)
		}
	}
}

func note(f *pipeline.Failure, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(f.Notes, text) {
		f.Notes = append(f.Notes, text)
	}
}
