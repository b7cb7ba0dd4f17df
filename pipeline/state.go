package pipeline

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Run is the state of one pass through a flow. Each matrix cell has its own.
type Run struct {
	Cell Cell
	// Logs is the newest output: the input at first, then that of the last rerun whose change was kept.
	Logs []Log
	// Proof is nil when the failure came from a log alone.
	Proof *Proof
	// Failures are those of the newest output, most likely root cause first.
	Failures []*Failure
	// Earlier are the failures of past rounds whose fixes were tried and kept at the time.
	Earlier []*Failure
	// Progress asks an enclosing repeat for another round. The runner clears it before each.
	Progress bool
	// ExitCode is the status so far: 0, 1, 2, or a failed command's own.
	ExitCode int
	// Policy is the state of the policy gate's stages.
	Policy *PolicyRun
	// Reported says that the flow asked for its results to be shown.
	Reported bool

	mu      sync.Mutex
	settles []func(context.Context) error
	errs    []error
	missed  []string
	broken  sync.Map // the items that a stage could not work on
	scanned atomic.Bool
}

// Checked reports whether the run scanned a log, ran a command or applied a policy. If not, its status 0 is no pass.
func (r *Run) Checked() bool {
	return r.scanned.Load() || r.Policy != nil || slices.ContainsFunc(r.Logs, func(log Log) bool { return log.Exited != nil })
}

// Errors lists what kept stages from working, a cancellation included.
func (r *Run) Errors() []error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.errs)
}

// Missed lists the user's own steps that failed.
func (r *Run) Missed() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.missed)
}

func (r *Run) miss(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.missed = append(r.missed, what)
}

// Forgive drops a missed step that has since passed. If the change that made it pass is put back, ExitCode says so.
func (r *Run) Forgive(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.missed = slices.DeleteFunc(r.missed, func(missed string) bool { return strings.HasSuffix(missed, what) })
}

// FinalCode is the run's exit status: 2 if a stage could not work, else that of what still fails.
func (r *Run) FinalCode() int {
	switch {
	case len(r.Errors()) > 0:
		return 2
	case r.ExitCode == 0 && len(r.Missed()) > 0:
		return 1
	}
	return r.ExitCode
}

func (r *Run) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.errs = append(r.errs, err)
	}
}

// AllFailures lists the failures of every round, in the order they were met.
func (r *Run) AllFailures() []*Failure {
	return slices.Concat(r.Earlier, r.Failures)
}

// OnSettle registers a safeguard that no flow can remove. It runs after the steps and before finally,
// also after an error or a cancellation, newest first.
func (r *Run) OnSettle(settle func(context.Context) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settles = append(r.settles, settle)
}

// State is what a stage sees: the run, and where in the flow it stands.
type State struct {
	*Run
	// Failure is set within "each: failure", and Check within "each: check".
	Failure *Failure
	Check   *CheckRun
	// Round and Attempt count from 1.
	Round, Attempt int
	// Status tells the progress display what the stage is doing now.
	Status func(text string)
}
