package stages

import (
	"context"

	"exitzero/pipeline"
	"exitzero/stages/render"
)

func (e *Env) reportStage() pipeline.Stage {
	spec := pipeline.Spec{Name: "report", Doc: "shows the results in the chosen format, and adds the run to the history", Effect: pipeline.Reads}
	return pipeline.Define(spec, pipeline.NoSettings{}, report)
}

// report only asks for the output, which is written once for all the cells of a matrix.
func report(_ context.Context, st *pipeline.State, _ pipeline.NoSettings) (pipeline.Result, error) {
	st.Reported = true
	return pipeline.Done("%s", render.Count(len(st.AllFailures()), "failure")), nil
}
