package stages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/llm"
	"exitzero/stages/llm/inquiry"
	"exitzero/stages/render"
)

type investigateSettings struct {
	MaxTurns     int `yaml:"max_turns" doc:"the most replies to ask of the model"`
	MaxToolCalls int `yaml:"max_tool_calls" doc:"the most tool calls that it may make"`
}

func (s *investigateSettings) Validate() error {
	if s.MaxTurns < 1 || s.MaxToolCalls < 0 {
		return errors.New("max_turns must be 1 or more, and max_tool_calls 0 or more")
	}
	return nil
}

func (e *Env) investigateStage() pipeline.Stage {
	spec := pipeline.Spec{
		Name: "investigate", Doc: "asks a model for a diagnosis and a fix, telling it of fixes that failed",
		Needs: []pipeline.Value{pipeline.FailureValue}, Gives: []pipeline.Value{pipeline.DiagnosisValue}, Effect: pipeline.CallsModel,
	}
	return pipeline.Define(spec, investigateSettings{MaxTurns: 8, MaxToolCalls: 6}, e.investigate)
}

func (e *Env) investigate(ctx context.Context, st *pipeline.State, with investigateSettings) (pipeline.Result, error) {
	if st.Failure.Diagnosis.Category == "" { // a flow without recognize still has something to show
		unrecognised := *st.Failure
		unrecognised.Pattern = nil
		st.Failure.Diagnosis = explain(&unrecognised)
	}
	rule, err := e.modelRule(st)
	if err != nil {
		return pipeline.Result{}, err
	}
	result := pipeline.Skipped("the rule %s allows no model", rule.ID)
	if rule.Then != rules.NoModel {
		result, err = e.askModel(ctx, st, rule.Then, inquiry.Limits{Turns: with.MaxTurns, ToolCalls: with.MaxToolCalls})
	}
	if rule.ID != "" {
		result = result.Matching(rule.ID)
	}
	// With nothing new, another attempt would only try the rejected fix again.
	if st.Attempt > 1 && result.Status != pipeline.StatusDone {
		result.Status = pipeline.StatusHalted
	}
	return result, err
}

// askModel is done only if it has replaced the failure's diagnosis.
func (e *Env) askModel(ctx context.Context, st *pipeline.State, model string, limits inquiry.Limits) (pipeline.Result, error) {
	f := st.Failure
	client, err := e.ModelClient()
	switch {
	case err != nil:
		return pipeline.Result{}, err
	case e.ShowPrompt:
		f.Prompt = client.Preview(inquiry.New(ctx, e.Tree, f, limits).Request(limits.Turns == 1))
		return pipeline.Skipped("--show-prompt sends nothing"), nil
	case e.Offline:
		return pipeline.Skipped("--offline uses no model"), nil
	}
	session, err := client.Open(ctx, model)
	if errors.Is(err, llm.ErrNoModel) {
		return pipeline.Skipped("%v", err), nil
	} else if err != nil {
		return unanswered(f, err, "no call"), ctx.Err()
	}
	session.Calling = func(model string) { st.Status("asking " + render.OneLine(model)) }
	q := inquiry.New(ctx, e.Tree, f, limits)
	finding, err := q.Run(ctx, session)
	cost := describeCost(session.Usage, q.ToolsUsed)
	if note(f, session.Advice); err != nil {
		return unanswered(f, err, cost), ctx.Err()
	}
	for _, fault := range session.Faults {
		note(f, fmt.Sprintf("The backup model answered, because %v.", fault))
	}
	note(f, finding.Notes...)
	f.Unanswered = finding.Cut
	return adopt(f, finding, cost), nil
}

// adopt makes a model's diagnosis the failure's, unless that would lose something better.
func adopt(f *pipeline.Failure, finding inquiry.Finding, cost string) pipeline.Result {
	usable := func(d pipeline.Diagnosis) bool {
		return d.HasFix() && d.Verification == pipeline.Supported && d.Confidence != rules.Low && d.Category != rules.Unknown
	}
	switch retrying := len(f.Rejected) > 0; {
	case finding.Repeated:
		note(f, "The model proposed a fix that had already failed.")
		return pipeline.Skipped("it repeated a rejected fix; %s", cost)
	case !usable(finding.Diagnosis) && (retrying || usable(f.Diagnosis)):
		note(f, "The model had no better fix. It said: "+finding.Diagnosis.PlainEnglish)
		return pipeline.Skipped("it had no better fix; %s", cost)
	}
	f.Diagnosis, f.CacheHit, f.Settled = finding.Diagnosis, false, false
	return pipeline.Done("%s", cost)
}

// unanswered leaves the diagnosis as it was, and tells the user why.
func unanswered(f *pipeline.Failure, err error, cost string) pipeline.Result {
	if f.Unanswered = true; !errors.Is(err, context.Canceled) {
		for problem := range strings.SplitSeq(err.Error(), "\n") {
			note(f, "No answer from a model: "+problem+".")
		}
	}
	return pipeline.Skipped("no answer; %s", cost)
}

func note(f *pipeline.Failure, notes ...string) {
	for _, text := range notes {
		if text != "" && !slices.Contains(f.Notes, text) {
			f.Notes = append(f.Notes, text)
		}
	}
}

func describeCost(usage llm.Usage, tools []string) string {
	cost := fmt.Sprintf("%s: %s, %d prompt tokens, %d reply tokens",
		render.OneLine(render.Clip(cmp.Or(usage.Model, "no model"), 100)), render.Count(usage.Calls, "call"), usage.PromptTokens, usage.ReplyTokens)
	if len(tools) > 0 {
		cost += "; used " + strings.Join(tools, ", ")
	}
	return cost
}
