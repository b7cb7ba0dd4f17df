package stages

import (
	"context"

	"exitzero/pipeline"
	"exitzero/stages/logscan"
)

type sliceState struct{}

type sliceSettings struct {
	MaxFailures int `yaml:"max_failures" doc:"the most failures to take from one log"`
}

func (e *Env) sliceStage() pipeline.Stage {
	spec := pipeline.Spec{
		Name: "slice", Doc: "finds and ranks the failures in the newest output",
		Needs: []pipeline.Value{pipeline.LogValue}, Gives: []pipeline.Value{pipeline.FailuresValue}, Effect: pipeline.Reads,
	}
	return pipeline.Define(spec, sliceSettings{MaxFailures: 5}, func(ctx context.Context, st *pipeline.State, with sliceSettings) (pipeline.Result, error) {
		set, err := e.Rules()
		if err != nil {
			return pipeline.Result{}, err
		}
		st.Failures = nil
		for _, log := range st.Logs {
			r, err := log.Open()
			if err != nil {
				return pipeline.Result{}, err
			}
			found, err := logscan.Scan(ctx, r, logscan.Options{Patterns: logscan.NewLibrary(set.Patterns()), MaxFailures: with.MaxFailures})
			if err != nil {
				return pipeline.Result{}, err
			}
			for _, f := range found.Failures {
				f.Logs = []string{log.Name}
				st.Failures, st.ExitCode = append(st.Failures, f), max(st.ExitCode, 1)
			}
		}
		return pipeline.Done(""), nil
	})
}
