package pipeline

import "slices"

// collections gives the value that an each needs in order to go through its items.
var collections = map[Value]Value{FailureValue: FailuresValue, CheckValue: ChecksValue}

// scope is where a step stands, as far as checking needs to know.
type scope struct {
	given    map[Value]bool
	items    []Value
	parallel bool
	attempts *Step // set only for an attempts' own steps
}

// checkWiring reports unmet needs and unsafe arrangements.
func (l *loader) checkWiring(flow *Flow) {
	at := scope{given: map[Value]bool{}}
	l.checkSteps(flow.Steps, at)
	l.checkSteps(flow.Finally, at)
}

func (l *loader) checkSteps(steps []*Step, at scope) {
	for i, step := range steps {
		inner := at
		inner.attempts = nil
		switch step.Form {
		case StageForm:
			l.checkStage(step, steps[i+1:], at)
		case EachForm:
			l.checkNeed(step, collections[step.Item], at)
			if slices.Contains(at.items, step.Item) {
				l.reportAt(step.line, step.column, "this is already inside %q; remove one of the two", "each: "+step.Item)
			}
			inner.items = append(slices.Clip(at.items), step.Item)
			inner.parallel = at.parallel || step.Count > 1
		case AttemptsForm:
			inner.attempts = step
		case RepeatForm:
			if at.parallel {
				l.reportAt(step.line, step.column, `repeat cannot run under "parallel"; move it outside the each`)
			}
		}
		l.checkSteps(step.Steps, inner)
		inner.attempts = nil
		l.checkSteps(step.Undo, inner)
	}
}

func (l *loader) checkStage(step *Step, later []*Step, at scope) {
	stage := step.Stage
	for _, need := range stage.Needs {
		l.checkNeed(step, need, at)
	}
	for _, value := range stage.Gives {
		at.given[value] = true
	}
	perItem := slices.ContainsFunc(stage.Needs, func(need Value) bool { return collections[need] != "" })
	switch {
	case at.parallel && stage.Effect == ChangesTree:
		l.reportAt(step.line, step.column, `%s changes the tree, so it cannot run under "parallel"; move it to an each without parallel`, stage.Name)
	case at.parallel && !perItem && !stage.NeedsTrust && len(stage.Gives) > 0:
		l.reportAt(step.line, step.column, `%s works on the whole run, so it cannot run under "parallel"; move it outside the each`, stage.Name)
	}
	if stage.ProvedBy != "" && !hasStage(later, stage.ProvedBy) {
		l.reportAt(step.line, step.column, "%s is never proved; add %q after it, in the same steps", stage.Name, stage.ProvedBy)
	}
	if stage.UndoneBy != "" && (at.attempts == nil || !hasStage(at.attempts.Undo, stage.UndoneBy)) {
		l.reportAt(step.line, step.column, `%s cannot be undone; put it in the steps of an "attempts" that has "undo: %s"`, stage.Name, stage.UndoneBy)
	}
}

func hasStage(steps []*Step, name string) bool {
	return slices.ContainsFunc(steps, func(s *Step) bool { return s.Stage.Name == name })
}

func (l *loader) checkNeed(step *Step, need Value, at scope) {
	if collections[need] != "" {
		if !slices.Contains(at.items, need) {
			l.reportAt(step.line, step.column, "%s works on one %s; put it in the steps of %q", step.Label(), need, "each: "+need)
		}
		return
	}
	if at.given[need] {
		return
	}
	at.given[need] = true // one missing step is one problem
	giver := "a stage that gives it"
	if i := slices.IndexFunc(l.stages, func(s Stage) bool { return slices.Contains(s.Gives, need) }); i >= 0 {
		giver = `"` + l.stages[i].Name + `"`
	}
	l.reportAt(step.line, step.column, "%s needs %q, which no earlier step gives; add %s before it", step.Label(), need, giver)
}
