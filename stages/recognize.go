package stages

import (
	"context"

	"exitzero/pipeline"
	"exitzero/rules"
)

func (e *Env) recognizeStage() pipeline.Stage {
	spec := pipeline.Spec{
		Name: "recognize", Doc: "explains the failure from the pattern library, and proposes its fix",
		Needs: []pipeline.Value{pipeline.FailureValue}, Gives: []pipeline.Value{pipeline.DiagnosisValue}, Effect: pipeline.Reads,
	}
	return pipeline.Define(spec, pipeline.NoSettings{}, e.recognize)
}

func (e *Env) recognize(_ context.Context, st *pipeline.State, _ pipeline.NoSettings) (pipeline.Result, error) {
	f, p := st.Failure, st.Failure.Pattern
	if p == nil {
		f.Diagnosis = pipeline.Diagnosis{Category: rules.Unknown, Confidence: rules.Low, PlainEnglish: f.Cause}
		return pipeline.Done("no pattern matched"), nil
	}
	f.Diagnosis = pipeline.Diagnosis{
		Category: p.Category, Confidence: p.Confidence, Language: p.Language, Author: pipeline.ByPattern, Verification: pipeline.Observed,
		PlainEnglish: f.Captures.Expand(p.PlainEnglish), FixExplanation: f.Captures.Expand(p.FixExplanation),
	}
	return pipeline.Done("%s", p.Category).Matching(p.ID), nil
}
