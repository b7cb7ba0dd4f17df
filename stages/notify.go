package stages

import (
	"context"

	"exitzero/pipeline"
)

func (e *Env) notifyStage() pipeline.Stage {
	spec := pipeline.Spec{Name: "notify", Needs: []pipeline.Value{}, Gives: []pipeline.Value{}, Effect: pipeline.Runs, NeedsTrust: true}
	return pipeline.Define(spec, pipeline.NoSettings{}, func(context.Context, *pipeline.State, pipeline.NoSettings) (pipeline.Result, error) {
		return pipeline.Skipped("not built yet"), nil
	})
}
