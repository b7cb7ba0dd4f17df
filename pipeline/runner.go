package pipeline

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/iter"
	"github.com/sourcegraph/conc/panics"
)

const (
	// cleanupTimeout bounds undo, the safeguards and finally once a run has been cancelled.
	cleanupTimeout = time.Minute
	// readGrace is how long a cancelled stage that only reads may take to notice.
	readGrace = 200 * time.Millisecond
)

// ErrTimeout is the error of a step that outlasted its timeout.
var ErrTimeout = errors.New("timed out")

// Runner runs flows.
type Runner struct {
	// Observe receives every event, one at a time.
	Observe         func(Event)
	Offline, DryRun bool

	observing sync.Mutex
}

// RunMatrix runs each cell of the flow, or the flow once if it has no matrix. Results keep the cells' order.
func (r *Runner) RunMatrix(ctx context.Context, flow *Flow) []*Run {
	cells := flow.Cells
	if cells == nil {
		cells = []Cell{nil}
	}
	runs := make([]*Run, len(cells))
	each := iter.Iterator[Cell]{MaxGoroutines: max(2*runtime.NumCPU(), 8)}
	if flow.Uses(func(s Stage) bool { return s.Effect == ChangesTree }) {
		each.MaxGoroutines = 1
	}
	each.ForEachIdx(cells, func(i int, cell *Cell) {
		runs[i] = &Run{Cell: *cell}
		r.run(ctx, flow, runs[i], []int{i})
	})
	return runs
}

// Run runs the flow's steps, its safeguards and its finally on a prepared state. It returns the errors
// of stages that could not work, which the run also keeps.
func (r *Runner) Run(ctx context.Context, flow *Flow, run *Run) error {
	r.run(ctx, flow, run, nil)
	return errors.Join(run.Errors()...)
}

func (r *Runner) run(ctx context.Context, flow *Flow, run *Run, order []int) {
	at := cursor{State: State{Run: run, Round: 1, Attempt: 1}, order: order}
	r.steps(ctx, flow.Steps, at.within(0))
	if ctx.Err() != nil {
		run.fail(context.Cause(ctx))
	}
	ctx, release := detach(ctx)
	defer release()
	for _, settle := range slices.Backward(run.settles) {
		run.fail(catch(func() error { return settle(ctx) }))
	}
	r.cleanUp(ctx, flow.Finally, at.within(1), "finally")
}

// detach returns a context that outlives a cancellation of its parent by cleanupTimeout.
func detach(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(cleanupTimeout, cancel) })
	return ctx, func() { stop(); cancel() }
}

func catch(work func() error) (err error) {
	if recovered := panics.Try(func() { err = work() }); recovered != nil {
		return fmt.Errorf("internal error: %v", recovered.Value)
	}
	return err
}

// cursor is a stage's state, with the place in the flow that events report.
type cursor struct {
	State
	order      []int
	depth      int
	part, item string
	inAttempt  bool
}

func (c cursor) within(index int) cursor {
	c.order = append(slices.Clip(c.order), index)
	return c
}

func (r *Runner) emit(phase Phase, step *Step, at cursor, result Result, took time.Duration) {
	if r.Observe == nil {
		return
	}
	r.observing.Lock()
	defer r.observing.Unlock()
	r.Observe(Event{
		Phase: phase, Order: at.order, Depth: at.depth, Step: step.Label(), Stage: step.Form == StageForm, Part: at.part,
		Effect: step.Stage.Effect, Cell: at.Cell.String(), Item: at.item, Round: at.Round, Attempt: at.Attempt,
		Result: result, Duration: took,
	})
}

// steps runs a list until something ends it, and returns the result that did, or else the worst.
func (r *Runner) steps(ctx context.Context, steps []*Step, at cursor) Result {
	worst := Result{Status: StatusDone}
	for i, step := range steps {
		if ctx.Err() != nil {
			r.skip(steps, i, at, context.Cause(ctx).Error())
			return Result{Status: StatusError, Note: context.Cause(ctx).Error()}
		}
		result := r.step(ctx, step, at.within(i))
		if result.Status == StatusError || result.Status == StatusHalted || result.Status == StatusFailed && at.inAttempt {
			r.skip(steps, i+1, at, fmt.Sprintf("%s: %s", step.Label(), result.Status))
			return result
		}
		if result.Status == StatusFailed {
			worst = result
		}
	}
	return worst
}

// cleanUp runs every step of an undo or finally, whatever became of the one before.
func (r *Runner) cleanUp(ctx context.Context, steps []*Step, at cursor, part string) (ok bool) {
	at.part, at.inAttempt, ok = part, false, true
	for i, step := range steps {
		ok = r.step(ctx, step, at.within(i)).Status != StatusError && ok
	}
	return ok
}

// skip reports the steps from an index on, and all that they hold, as skipped.
func (r *Runner) skip(steps []*Step, from int, at cursor, why string) {
	for i := from; i < len(steps); i++ {
		step, inner := steps[i], at.within(i)
		r.emit(Finished, step, inner, Skipped("%s", why), 0)
		inner.depth++
		r.skip(step.Steps, 0, inner.within(0), why)
		inner.part = "undo"
		r.skip(step.Undo, 0, inner.within(1), why)
	}
}

func (r *Runner) step(ctx context.Context, step *Step, at cursor) Result {
	if step.When != nil {
		holds, err := step.When.Holds(r.facts(&at.State))
		if err != nil {
			result := r.failure(step, at, fmt.Errorf("when: %w", err))
			r.emit(Finished, step, at, result, 0)
			return result
		}
		if !holds {
			why := "false: " + step.When.Source
			r.skip([]*Step{step}, 0, at, why)
			return Skipped("%s", why)
		}
	}
	limited := ctx
	if step.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, step.Timeout, fmt.Errorf("%w after %s", ErrTimeout, step.Timeout))
		defer cancel()
	}
	start := time.Now()
	r.emit(Started, step, at, Result{}, 0)
	inner := at
	inner.depth++
	var result Result
	switch step.Form {
	case StageForm:
		result = r.stage(limited, step, at)
	case EachForm:
		result = r.each(limited, step, inner)
	case AttemptsForm:
		result = r.attempts(limited, step, inner)
	case RepeatForm:
		result = r.repeat(limited, step, inner)
	}
	if result.Status == StatusError && limited.Err() != nil && ctx.Err() == nil {
		result = r.failure(step, at, context.Cause(limited))
	}
	if result.Status == StatusFailed && !at.inAttempt && ownFailure(step, at) {
		at.miss(result.Note)
	}
	r.emit(Finished, step, at, result, time.Since(start))
	return result
}

// ownFailure reports whether a failed step stands for itself, rather than for a failure or a check
// whose outcome already decides the exit status.
func ownFailure(step *Step, at cursor) bool {
	return step.Stage.NeedsTrust || step.Form == AttemptsForm && at.Failure == nil && at.Check == nil
}

func (r *Runner) failure(step *Step, at cursor, err error) Result {
	at.fail(&StepError{Step: step.Label(), Err: err})
	return Result{Status: StatusError, Note: err.Error()}
}

// StepError is the error of a step that could not work.
type StepError struct {
	Step string
	Err  error
}

func (e *StepError) Error() string { return e.Step + ": " + e.Err.Error() }
func (e *StepError) Unwrap() error { return e.Err }

func (r *Runner) stage(ctx context.Context, step *Step, at cursor) Result {
	type answer struct {
		result Result
		err    error
	}
	state := at.State
	state.Status = func(text string) { r.emit(Working, step, at, Result{Note: text}, 0) }
	answers := make(chan answer, 1)
	go func() {
		var a answer
		a.err = catch(func() (err error) { a.result, err = step.action(ctx, &state); return err })
		answers <- a
	}()
	// A read from a silent pipe cannot be interrupted, and abandoning it loses nothing.
	var abandon <-chan time.Time
	cancelled := ctx.Done()
	for {
		select {
		case <-cancelled:
			if cancelled = nil; step.Stage.Effect == Reads {
				abandon = time.After(readGrace)
			}
		case <-abandon:
			return Result{Status: StatusError, Note: context.Cause(ctx).Error()}
		case a := <-answers:
			switch {
			case a.err == nil:
				if slices.Contains(step.Stage.Gives, FailuresValue) && len(at.Logs) > 0 {
					at.scanned.Store(true)
				}
				return a.result
			case ctx.Err() != nil && (step.Stage.Effect == Reads || errors.Is(a.err, ctx.Err()) || errors.Is(a.err, context.Cause(ctx))):
				// Whoever set the deadline or was cancelled reports it, once. Ctrl-C also cuts a piped log short.
				return Result{Status: StatusError, Note: context.Cause(ctx).Error()}
			}
			return r.failure(step, at, a.err)
		}
	}
}
