package stages

import (
	"cmp"
	"sync"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/llm"
)

// modelState is the one client of an invocation, so that what one failure learns of the server spares the others a call.
type modelState struct {
	once   sync.Once
	client *llm.Client
}

// ModelConfig gives the settings that concern models.
func (e *Env) ModelConfig() (llm.Config, error) {
	s, err := e.Settings()
	return llm.Config{
		Backend: llm.Backend(s.Backend), OpenRouterKey: s.OpenRouterKey, OllamaHost: s.OllamaHost, BaseURL: s.BaseURL, APIKey: s.APIKey,
		Primary: s.PrimaryModel, Backup: s.BackupModel, Timeout: s.LLMTimeout,
	}, err
}

// ModelClient gives the client, which has made no connection yet.
func (e *Env) ModelClient() (*llm.Client, error) {
	config, err := e.ModelConfig()
	e.model.once.Do(func() { e.model.client = llm.New(config) })
	return e.model.client, err
}

// modelIdentity is the models' part of a cache key. The rules, which may choose another model, have their own.
func (e *Env) modelIdentity(*pipeline.Failure) string {
	config, _ := e.ModelConfig() // the cache has already reported bad settings
	if e.Offline {
		config.Backend = llm.None
	}
	return config.Identity()
}

// modelRule returns the rule that chooses this failure's model, or an empty one.
func (e *Env) modelRule(st *pipeline.State) (*rules.Rule, error) {
	config, err := e.ModelConfig()
	if err != nil {
		return nil, err
	}
	set, err := e.Rules()
	if err != nil {
		return nil, err
	}
	d := st.Failure.Diagnosis
	rule, err := set.Choose(rules.ModelKind, rules.ModelFacts{
		Category: string(d.Category), Language: d.Language, Tool: st.Failure.Tool, Attempt: max(st.Attempt, 1), Backend: string(config.Chosen()),
	})
	return cmp.Or(rule, &rules.Rule{}), err
}
