package stages

import (
	"context"
	"errors"

	"exitzero/pipeline"
	"exitzero/stages/fingerprint"
	"exitzero/stages/render"
)

type normalizeSettings struct {
	MaxFailures int `yaml:"max_failures" doc:"the most distinct failures to keep over all logs"`
}

func (s *normalizeSettings) Validate() error {
	if s.MaxFailures < 1 {
		return errors.New("max_failures must be 1 or more")
	}
	return nil
}

func (e *Env) normalizeStage() pipeline.Stage {
	spec := pipeline.Spec{
		Name: "normalize", Doc: "fingerprints the failures and merges repeats, within a log and across logs",
		Needs: []pipeline.Value{pipeline.FailuresValue}, Gives: []pipeline.Value{pipeline.FingerprintValue}, Effect: pipeline.Reads,
	}
	return pipeline.Define(spec, normalizeSettings{MaxFailures: 50}, normalize)
}

func normalize(_ context.Context, st *pipeline.State, with normalizeSettings) (pipeline.Result, error) {
	found := len(st.Failures)
	fingerprint.Assign(st.Failures)
	names := make([]string, len(st.Logs))
	for i, log := range st.Logs {
		names[i] = log.Name
	}
	merged := fingerprint.Merge(st.Failures, names)
	st.Failures = merged[:min(len(merged), with.MaxFailures)]
	return pipeline.Done("%s from %d", render.Count(len(st.Failures), "failure"), found), nil
}
