package stages

import (
	"context"

	"exitzero/pipeline"
)

type modelState struct{}
type investigateSettings struct {
	MaxTurns     int `yaml:"max_turns"`
	MaxToolCalls int `yaml:"max_tool_calls"`
}

func (e *Env) modelIdentity(*pipeline.Failure) string { return "none" }
func (e *Env) investigateStage() pipeline.Stage {
	spec := pipeline.Spec{Name: "investigate", Needs: []pipeline.Value{pipeline.FailureValue}, Gives: []pipeline.Value{pipeline.DiagnosisValue}, Effect: pipeline.CallsModel}
	return pipeline.Define(spec, investigateSettings{}, func(context.Context, *pipeline.State, investigateSettings) (pipeline.Result, error) {
		return pipeline.Skipped("not built yet"), nil
	})
}
