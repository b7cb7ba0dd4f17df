package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"exitzero/stages/mask"
)

// probeTimeout is how long an Ollama that nobody asked for has to answer.
const probeTimeout = 500 * time.Millisecond

// ErrNoModel means that no model is set up, which is not a fault.
var ErrNoModel = errors.New("no model is set up")

// Client talks to one server, and remembers what it learns for the rest of the run. It is safe for
// concurrent use, and makes no connection until a session is opened.
type Client struct {
	config  Config
	dialect dialect
	// firstWait is the pause before the first retry.
	firstWait time.Duration

	discover sync.Once
	primary  string
	advice   string
	absent   error

	mu      sync.Mutex
	lacks   map[string]feature // by model
	stopped *Error
}

// New returns a client for the settings.
func New(config Config) *Client {
	c := &Client{config: config, firstWait: 500 * time.Millisecond, lacks: map[string]feature{}}
	c.dialect = openAIDialect{openRouter: config.Chosen() == OpenRouter}
	if config.Chosen() == Ollama {
		c.dialect = ollamaDialect{}
	}
	return c
}

// Open starts a session with the given model, or else the primary one, followed by the backup.
func (c *Client) Open(ctx context.Context, model string) (*Session, error) {
	c.discover.Do(func() { c.absent = c.findPrimary(ctx) })
	if c.absent != nil {
		return nil, c.absent
	}
	session := &Session{client: c, models: []string{cmp.Or(model, c.primary)}, room: 1, Calling: func(string) {}}
	if model == "" {
		session.Advice = c.advice
	}
	if backup := c.config.Backup; backup != "" && backup != session.models[0] {
		session.models = append(session.models, backup)
	}
	return session, nil
}

func (c *Client) findPrimary(ctx context.Context) error {
	missing := func(setting string) error {
		return c.describe(&Error{Fault: Unconfigured, Detail: fmt.Sprintf("%s needs %s", c.config.Chosen(), setting)}, "")
	}
	if address := strings.ToLower(c.config.baseURL()); c.config.Backend != None && address != "" && !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
		return missing("an address that starts with http:// or https://")
	}
	switch c.config.Chosen() {
	case OpenRouter:
		if c.config.OpenRouterKey == "" {
			return missing("OPENROUTER_API_KEY")
		}
		c.primary = cmp.Or(c.config.Primary, openRouterModel)
	case OpenAI:
		if c.config.BaseURL == "" {
			return missing("EXITZERO_LLM_BASE_URL")
		}
		c.primary = cmp.Or(c.config.Primary, loadedModel)
	case Ollama:
		return c.findInstalled(ctx)
	default:
		return ErrNoModel
	}
	return nil
}

func (c *Client) findInstalled(ctx context.Context) error {
	c.primary = c.config.Primary
	automatic, timeout := c.config.Backend == Automatic, c.config.Timeout
	if automatic {
		timeout = min(timeout, probeTimeout)
	} else if c.primary != "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	installed, err := c.installedModels(ctx)
	switch {
	case err != nil && automatic:
		return ErrNoModel
	case err != nil:
		return c.describeProbe(err)
	case c.primary != "":
		return nil
	}
	best, ok := bestInstalled(installed)
	if !ok {
		return c.describe(&Error{Fault: NothingInstalled}, "")
	}
	c.primary = best.Name
	if best.rank() == len(codingFamilies) {
		c.advice = fmt.Sprintf("Ollama has no coding model, so %s is used. For better fixes, run `ollama pull %s`.", best.Name, SuggestedModel)
	}
	return nil
}

// describe gives an error what its message needs.
func (c *Client) describe(err *Error, model string) *Error {
	err.model, err.config = model, c.config
	return err
}

// describeProbe is describe for a request that names no model.
func (c *Client) describeProbe(err *Error) *Error {
	switch err.Fault {
	case UnknownModel:
		err.Fault = NotTheAPI
	case TimedOut:
		err.Fault, err.Detail = Unreachable, "it timed out"
	}
	return c.describe(err, "the model")
}

// prepare makes the call that a model can take, with every message masked.
func (c *Client) prepare(model string, request Request, room float64) (call, *Error) {
	c.mu.Lock()
	prepared, stopped := call{model: model, room: room, schema: request.Schema, lacks: c.lacks[model]}, c.stopped
	c.mu.Unlock()
	if request.Grammar != nil && c.config.Chosen() == Ollama && c.config.Mask(string(request.Grammar)) == string(request.Grammar) {
		prepared.schema = request.Grammar
	}
	prepared.messages = c.config.masked(request.Messages(room))
	if !prepared.lacks.has(nativeTools) {
		prepared.tools = request.Tools
	}
	if len(prepared.tools) == 0 {
		prepared.messages = withoutNativeCalls(prepared.messages)
	}
	return prepared, stopped
}

// learn remembers what an error says about later calls. It reports whether a changed call is worth sending.
func (c *Client) learn(failed call, err *Error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err.next() == stop {
		c.stopped = err
	}
	refused := err.refusedFeature(failed)
	c.lacks[failed.model] |= refused
	return refused != 0
}

// Mask hides secrets in text, and our own keys whatever they look like.
func (c Config) Mask(text string) string {
	const shortestKey = 8 // local servers take placeholders such as "x" or "none"
	for _, key := range []string{c.OpenRouterKey, c.APIKey} {
		if len(key) >= shortestKey {
			text = strings.ReplaceAll(text, key, mask.Marker)
		}
	}
	return mask.Text(text)
}

func (c Config) masked(messages []Message) []Message {
	messages = slices.Clone(messages)
	for i := range messages {
		m := &messages[i]
		m.Content, m.Calls = c.Mask(m.Content), slices.Clone(m.Calls)
		for j := range m.Calls {
			m.Calls[j].Arguments = c.Mask(m.Calls[j].Arguments)
		}
	}
	return messages
}

// Preview returns the text of the messages that a request would send, and sends nothing.
func (c *Client) Preview(request Request) string {
	prepared, _ := c.prepare("", request, 1)
	var text strings.Builder
	for _, m := range prepared.messages {
		fmt.Fprintf(&text, "--- %s ---\n%s\n", m.Role, m.Content)
	}
	return text.String()
}
