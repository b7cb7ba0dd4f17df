package pipeline

import (
	"context"
	"fmt"

	"github.com/sourcegraph/conc/iter"
)

// each runs the steps for every item. An item whose step could not work is left out of later groups,
// and spares its siblings.
func (r *Runner) each(ctx context.Context, step *Step, at cursor) Result {
	lanes, count := lanesOf(step.Item, at)
	if count == 0 {
		why := fmt.Sprintf("no %s", collections[step.Item])
		r.skip(step.Steps, 0, at, why)
		return Skipped("%s", why)
	}
	if step.Count == 1 {
		lanes = inOrder(lanes, count)
	}
	mapper := iter.Mapper[[]cursor, bool]{MaxGoroutines: step.Count}
	failed := mapper.Map(lanes, func(lane *[]cursor) (failed bool) {
		for _, item := range *lane {
			failed = r.item(ctx, step.Steps, item) || failed
		}
		return failed
	})
	if ctx.Err() != nil {
		return Result{Status: StatusError, Note: context.Cause(ctx).Error()}
	}
	for _, laneFailed := range failed {
		if laneFailed && at.inAttempt {
			return Failed("an item failed")
		}
	}
	return Done("%d in all", count)
}

func (r *Runner) item(ctx context.Context, steps []*Step, at cursor) (failed bool) {
	key := itemKey{at.Failure, at.Check}
	if _, broken := at.broken.Load(key); broken {
		r.skip(steps, 0, at, "an earlier step could not work")
		return true
	}
	status := r.steps(ctx, steps, at).Status
	if status == StatusError {
		at.broken.Store(key, true)
	}
	return status == StatusError || status == StatusFailed
}

type itemKey struct {
	failure *Failure
	check   *CheckRun
}

// lanesOf gives each item a lane of its own, except that exclusive checks share the first.
func lanesOf(item Value, at cursor) (lanes [][]cursor, count int) {
	if item == FailureValue {
		for i, failure := range at.Failures {
			next := at.within(i)
			next.Failure, next.item = failure, fmt.Sprintf("failure %d", len(at.Earlier)+i+1)
			lanes = append(lanes, []cursor{next})
		}
		return lanes, len(lanes)
	}
	if at.Policy == nil {
		return nil, 0
	}
	lanes = [][]cursor{nil}
	for i, check := range at.Policy.Checks {
		next := at.within(i)
		next.Check, next.item = check, check.ID
		if check.Exclusive {
			lanes[0] = append(lanes[0], next)
		} else {
			lanes = append(lanes, []cursor{next})
		}
	}
	return lanes, len(at.Policy.Checks)
}

// inOrder joins lanes into one that has the items in input order.
func inOrder(lanes [][]cursor, count int) [][]cursor {
	joined := make([]cursor, count)
	for _, lane := range lanes {
		for _, item := range lane {
			joined[item.order[len(item.order)-1]] = item
		}
	}
	return [][]cursor{joined}
}

// attempts tries the steps until they succeed, and undoes every try that does not.
func (r *Runner) attempts(ctx context.Context, step *Step, at cursor) Result {
	at.inAttempt = true
	logs, proof := at.Logs, at.Proof
	for at.Attempt = 1; ; at.Attempt++ {
		if at.Attempt > 1 && at.Failure == nil && at.Check == nil {
			at.Logs, at.Proof = logs, proof // the output of a try that was undone is not the run's
		}
		try := at.within(at.Attempt)
		result := r.steps(ctx, step.Steps, try.within(0))
		undo := try.within(1)
		if result.Status == StatusDone {
			undo.part = "undo"
			r.skip(step.Undo, 0, undo, "nothing failed")
			return Done("attempt %d", at.Attempt)
		}
		detached, release := detach(ctx)
		undone := r.cleanUp(detached, step.Undo, undo, "undo")
		release()
		switch {
		case !undone:
			return Result{Status: StatusError, Note: "the undo could not work"}
		case result.Status == StatusHalted:
			return Done("stopped at attempt %d", at.Attempt)
		case result.Status == StatusError:
			return result
		case at.Attempt == step.Count:
			return Failed("no attempt worked: %s", result.Note)
		}
	}
}

// repeat runs the steps again while they make progress.
func (r *Runner) repeat(ctx context.Context, step *Step, at cursor) Result {
	for at.Round = 1; ; at.Round++ {
		at.Progress = false
		result := r.steps(ctx, step.Steps, at.within(at.Round))
		switch {
		case result.Status == StatusError, result.Status == StatusFailed && at.inAttempt:
			return result
		case !at.Progress || result.Status == StatusHalted:
			return Done("ended in round %d", at.Round)
		case at.Round == step.Count:
			return Done("reached its bound")
		}
	}
}
