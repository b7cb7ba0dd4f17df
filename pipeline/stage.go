// Package pipeline loads, checks and runs flows, and holds the value types that stages share.
package pipeline

import (
	"context"
	"fmt"
)

// Value names something that one stage gives and a later one needs.
type Value string

// The values of the diagnosis stages. The runner gives the last two within an each.
const (
	LogValue         Value = "log"
	FailuresValue    Value = "failures"
	FingerprintValue Value = "fingerprint"
	SourceValue      Value = "source"
	DiagnosisValue   Value = "diagnosis"
	GrantValue       Value = "grant"
	ChangeValue      Value = "change"
	ChecksValue      Value = "checks"
	FailureValue     Value = "failure"
	CheckValue       Value = "check"
)

// Effect is the most that a stage does to the world.
type Effect string

// The effects.
const (
	Reads       Effect = "reads"
	CallsModel  Effect = "calls a model"
	Runs        Effect = "runs"
	ChangesTree Effect = "changes the tree"
)

// Spec declares a stage.
type Spec struct {
	Name, Doc    string
	Needs, Gives []Value
	Effect       Effect
	// NeedsTrust marks a stage through which a flow file chooses what to run or where to send.
	// It may stand anywhere, and when it fails for good, so does the run.
	NeedsTrust bool
	// ProvedBy names a stage that must follow this one, and UndoneBy one that must be in its attempts' undo.
	ProvedBy, UndoneBy string
}

// Action does a stage's work. A failing test is a Result; an error means that the stage could not work.
type Action func(context.Context, *State) (Result, error)

// Stage is a step that flows can name.
type Stage struct {
	Spec
	// bind returns a pointer to fresh default settings, and the action that reads them.
	bind func() (any, Action)
}

// NoSettings is the settings of a stage that has none.
type NoSettings struct{}

// Define makes a stage. S is a struct whose fields have yaml and doc tags; if *S has a method
// "Validate() error", the loader calls it.
func Define[S any](spec Spec, defaults S, run func(context.Context, *State, S) (Result, error)) Stage {
	return Stage{Spec: spec, bind: func() (any, Action) {
		settings := defaults
		return &settings, func(ctx context.Context, state *State) (Result, error) { return run(ctx, state, settings) }
	}}
}

// Status is how a step ended.
type Status string

// The ways a step ends.
const (
	StatusDone    Status = "done"
	StatusSkipped Status = "skipped"
	StatusFailed  Status = "failed"
	StatusHalted  Status = "halted"
	StatusError   Status = "error"
)

// Result is what a stage tells the runner and the trace.
type Result struct {
	Status Status
	Note   string
	// Rules lists the rules or patterns that matched.
	Rules []string
}

// Done reports finished work.
func Done(format string, args ...any) Result { return result(StatusDone, format, args) }

// Skipped reports that there was nothing to do. It never counts as a pass.
func Skipped(format string, args ...any) Result { return result(StatusSkipped, format, args) }

// Failed ends the enclosing attempt, which is undone and tried again. Outside attempts the flow goes on.
func Failed(format string, args ...any) Result { return result(StatusFailed, format, args) }

// Halted ends the enclosing attempts with no further try, after its undo. Outside attempts it skips the
// rest of the enclosing steps.
func Halted(format string, args ...any) Result { return result(StatusHalted, format, args) }

func result(status Status, format string, args []any) Result {
	return Result{Status: status, Note: fmt.Sprintf(format, args...)}
}

// Matching adds the rules that matched.
func (r Result) Matching(ids ...string) Result {
	r.Rules = ids
	return r
}
