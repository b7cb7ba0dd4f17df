package llm

import (
	"context"
	"slices"
	"time"
)

const examineTimeout = 10 * time.Second

// Health is what a server says about itself, asked without spending a model call.
type Health struct {
	// Models holds the primary model, and then the backup if there is one.
	Models []ModelHealth
	Advice string
}

// ModelHealth is a model and, if the server does not offer it, what to do.
type ModelHealth struct {
	Name    string
	Problem error
}

// Examine checks that the server answers, takes the key and has the models.
func (c *Client) Examine(ctx context.Context) (Health, error) {
	ctx, cancel := context.WithTimeout(ctx, min(c.config.Timeout, examineTimeout))
	defer cancel()
	session, err := c.Open(ctx, "")
	if err != nil {
		return Health{}, err
	}
	offered, fault := c.offeredModels(ctx)
	if fault != nil {
		return Health{}, c.describeProbe(fault)
	}
	// A compatible server with one model answers to any name.
	anyName := c.config.Chosen() == OpenAI && len(offered) <= 1
	health := Health{Advice: session.Advice}
	for _, name := range session.models {
		model := ModelHealth{Name: name}
		if !anyName && name != openRouterModel && !slices.Contains(offered, name) && !slices.Contains(offered, name+":latest") {
			model.Problem = c.describe(&Error{Fault: UnknownModel}, name)
		}
		if anyName && name == loadedModel && len(offered) == 1 {
			model.Name = offered[0]
		}
		health.Models = append(health.Models, model)
	}
	return health, nil
}

func (c *Client) offeredModels(ctx context.Context) ([]string, *Error) {
	var names []string
	switch c.config.Chosen() {
	case Ollama:
		installed, err := c.installedModels(ctx)
		for _, model := range installed {
			names = append(names, model.Name)
		}
		return names, err
	case OpenRouter:
		// Its list of models is public, so that says nothing about the key.
		if err := c.get(ctx, "/key", &struct{}{}); err != nil && err.Fault != UnknownModel {
			return nil, err
		}
	}
	var list struct{ Data []struct{ ID string } }
	err := c.get(ctx, "/models", &list)
	for _, model := range list.Data {
		names = append(names, model.ID)
	}
	return names, err
}
