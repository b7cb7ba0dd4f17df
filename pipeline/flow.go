package pipeline

import (
	"fmt"
	"iter"
	"time"

	"exitzero/rules"
)

// Flow is a loaded and checked flow.
type Flow struct {
	Name           string
	Steps, Finally []*Step
	// Cells is the expanded matrix, or nil.
	Cells []Cell
}

// Form is one of the four forms of a step.
type Form string

// The forms, named by the key that introduces each.
const (
	StageForm    Form = "stage"
	EachForm     Form = "each"
	AttemptsForm Form = "attempts"
	RepeatForm   Form = "repeat"
)

// Step is a stage, or a group of steps.
type Step struct {
	Form    Form
	Stage   Stage
	Item    Value // what an each goes through
	Count   int   // the bound of attempts or repeat, or an each's parallel
	When    *rules.Condition
	Timeout time.Duration

	Steps, Undo []*Step

	action       Action
	line, column int
}

// Label names the step for people.
func (s *Step) Label() string {
	switch s.Form {
	case StageForm:
		return s.Stage.Name
	case EachForm:
		return fmt.Sprintf("each %s", s.Item)
	default:
		return fmt.Sprintf("%s %d", s.Form, s.Count)
	}
}

// Stages yields every stage of the flow, in the order written.
func (f *Flow) Stages() iter.Seq[Stage] {
	return func(yield func(Stage) bool) { _ = walkStages(f.Steps, yield) && walkStages(f.Finally, yield) }
}

// Uses reports whether any stage of the flow satisfies the test.
func (f *Flow) Uses(test func(Stage) bool) bool {
	for stage := range f.Stages() {
		if test(stage) {
			return true
		}
	}
	return false
}

func walkStages(steps []*Step, yield func(Stage) bool) bool {
	for _, step := range steps {
		if step.Form == StageForm && !yield(step.Stage) || !walkStages(step.Steps, yield) || !walkStages(step.Undo, yield) {
			return false
		}
	}
	return true
}
