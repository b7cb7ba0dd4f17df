package stages

import (
	"context"
	"errors"

	"exitzero/flows"
	"exitzero/pipeline"
)

func (e *Env) blockers(ctx context.Context, st *pipeline.State) pipeline.Result {
	first := st.Policy
	if first.Receipt.Status != pipeline.CheckFailed {
		return pipeline.Halted("nothing to fix: the verdict is %s", first.Receipt.Status)
	}
	st.Logs = first.Gate.Evidence()
	st.Proof = &pipeline.Proof{Commands: first.Gate.Commands(), Rerun: func(ctx context.Context) ([]pipeline.Log, error) {
		again, err := e.checkAgain(ctx, first)
		if err != nil {
			return nil, err
		}
		return again.Gate.Evidence(), nil
	}}
	// Unlike a revert, the last check should stop when the user interrupts, so it keeps this context.
	st.OnSettle(func(context.Context) error { return e.recheck(ctx, st) })
	return pipeline.Done("findings: %d", len(first.Receipt.Findings))
}

// checkAgain runs the check flow on the tree as it is now.
func (e *Env) checkAgain(ctx context.Context, first *pipeline.PolicyRun) (*pipeline.PolicyRun, error) {
	text, _ := flows.Text("check")
	flow, err := pipeline.Load("check", text, e.Stages())
	if err != nil {
		return nil, err
	}
	run := &pipeline.Run{Policy: &pipeline.PolicyRun{Proving: true}}
	if err := (&pipeline.Runner{}).Run(ctx, flow, run); err != nil {
		return nil, err
	}
	if run.Policy.Receipt.PolicySHA256 != first.Receipt.PolicySHA256 {
		return nil, errors.New("the policy changed during the fix, so it proves nothing")
	}
	first.Reruns = append(first.Reruns, run.Policy.Receipt)
	return run.Policy, nil
}

// recheck gives the verdict on the tree as it is left, once unproved fixes have been put back. It needs
// no new run when no fix was tried, or when the last proof passed and its fix was kept.
func (e *Env) recheck(ctx context.Context, st *pipeline.State) error {
	run := st.Policy
	if len(run.Reruns) == 0 {
		return nil
	}
	if st.ExitCode != 0 || run.Reruns[len(run.Reruns)-1].ExitCode != 0 {
		if _, err := e.checkAgain(ctx, run); err != nil {
			return err
		}
	}
	run.Receipt = run.Reruns[len(run.Reruns)-1]
	return nil
}
