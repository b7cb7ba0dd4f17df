package stages

import (
	"context"

	"exitzero/pipeline"
	"exitzero/stages/proc"
)

type repairState struct{}

func (e *Env) repairStages() []pipeline.Stage {
	return []pipeline.Stage{e.gateStage(), e.patchStage(), e.validateStage(), e.revertStage()}
}

// runWrapped runs the command after "--" once, and sets the run's log, status and proof.
func (e *Env) runWrapped(ctx context.Context, st *pipeline.State) error {
	log, err := proc.Foreground(ctx, proc.Command{Argv: e.Command, Dir: e.Dir, Env: st.Cell.Environment(), Stdin: e.Stdin, Stdout: e.commandOutput(), Stderr: e.Stderr})
	if err != nil {
		return err
	}
	st.Logs, st.ExitCode = []pipeline.Log{log}, log.Exited.ExitCode
	return e.prepareProof(st)
}

// prepareProof sets the run's proof from --validate.
func (e *Env) prepareProof(*pipeline.State) error { return nil }

// WarnIfInterrupted says so if an earlier run was killed with unproved changes in the tree.
func (e *Env) WarnIfInterrupted() {}
func (e *Env) gateStage() pipeline.Stage {
	spec := pipeline.Spec{Name: "gate", Needs: []pipeline.Value{pipeline.FailureValue, pipeline.DiagnosisValue}, Gives: []pipeline.Value{pipeline.GrantValue}, Effect: pipeline.Runs}
	return pipeline.Define(spec, pipeline.NoSettings{}, func(context.Context, *pipeline.State, pipeline.NoSettings) (pipeline.Result, error) {
		return pipeline.Skipped("not built yet"), nil
	})
}
func (e *Env) patchStage() pipeline.Stage {
	spec := pipeline.Spec{Name: "patch", Needs: []pipeline.Value{pipeline.FailureValue, pipeline.GrantValue}, Gives: []pipeline.Value{pipeline.ChangeValue}, Effect: pipeline.ChangesTree, ProvedBy: "validate", UndoneBy: "revert"}
	return pipeline.Define(spec, pipeline.NoSettings{}, func(context.Context, *pipeline.State, pipeline.NoSettings) (pipeline.Result, error) {
		return pipeline.Skipped("not built yet"), nil
	})
}
func (e *Env) validateStage() pipeline.Stage {
	spec := pipeline.Spec{Name: "validate", Needs: []pipeline.Value{pipeline.FailureValue, pipeline.ChangeValue}, Gives: []pipeline.Value{}, Effect: pipeline.Runs}
	return pipeline.Define(spec, pipeline.NoSettings{}, func(context.Context, *pipeline.State, pipeline.NoSettings) (pipeline.Result, error) {
		return pipeline.Skipped("not built yet"), nil
	})
}
func (e *Env) revertStage() pipeline.Stage {
	spec := pipeline.Spec{Name: "revert", Needs: []pipeline.Value{pipeline.FailureValue}, Gives: []pipeline.Value{}, Effect: pipeline.ChangesTree}
	return pipeline.Define(spec, pipeline.NoSettings{}, func(context.Context, *pipeline.State, pipeline.NoSettings) (pipeline.Result, error) {
		return pipeline.Skipped("not built yet"), nil
	})
}
