package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
)

const (
	ollamaReplyTokens = 2048
	// Ollama reloads the model whenever the context size changes, so there are few sizes.
	ollamaContext, ollamaLargestContext = 8192, 32768
	// Tokenizers give 3 to 4.5 bytes a token on logs and code.
	fewestBytesPerToken, mostBytesPerToken = 3, 7
	// smallestKeptPrompt is half of the smallest context window in use.
	smallestKeptPrompt = 1000

	// SuggestedModel is the model to pull when Ollama has no coding model.
	SuggestedModel = "qwen2.5-coder:7b"
)

// ollamaDialect is the native /api/chat, the only one that can set the context size.
type ollamaDialect struct{}

func (ollamaDialect) encode(c call) (string, any) {
	window := ollamaContext
	for window < ollamaLargestContext && window < length(c.messages)/fewestBytesPerToken+ollamaReplyTokens {
		window *= 2
	}
	body := map[string]any{
		"model": c.model, "messages": c.wireMessages(true), "stream": false, "truncate": false, "shift": false,
		// The usual penalty on repeats works against quoting a line of code.
		"options": map[string]any{"num_ctx": window, "num_predict": ollamaReplyTokens, "temperature": temperature, "repeat_penalty": 1},
	}
	if !c.lacks.has(thinkingControl) {
		body["think"] = false
	}
	switch {
	case len(c.tools) > 0:
		body["tools"] = c.wireTools()
	case !c.lacks.has(jsonSchema):
		body["format"] = c.schema
	case !c.lacks.has(jsonMode):
		body["format"] = "json"
	}
	return "/api/chat", body
}

func (ollamaDialect) decode(c call, body []byte) (completion, *Error) {
	var response struct {
		Model        string
		Message      wireMessage
		Done         *bool
		DoneReason   string `json:"done_reason"`
		PromptTokens int    `json:"prompt_eval_count"`
		ReplyTokens  int    `json:"eval_count"`
	}
	if json.Unmarshal(body, &response) != nil {
		return completion{}, &Error{Fault: NotTheAPI}
	}
	result := completion{model: response.Model, promptTokens: response.PromptTokens, replyTokens: response.ReplyTokens}
	var err *Error
	switch read := response.PromptTokens; {
	case read >= smallestKeptPrompt && read < length(c.messages)/mostBytesPerToken:
		// An older server ignores "truncate" and answers from the prompt's tail alone.
		err = &Error{Fault: Overflow, Detail: "the server read only a part of it"}
	case response.Done != nil && !*response.Done:
		// Ollama gives up like this on a model that repeats itself.
		result.Reply, err = response.Message.reply(c, "length")
	default:
		result.Reply, err = response.Message.reply(c, response.DoneReason)
	}
	return result, err
}

type installedModel struct {
	Name       string
	Size       int64
	RemoteHost string `json:"remote_host"`
	Details    struct{ Family string }
}

func (c *Client) installedModels(ctx context.Context) ([]installedModel, *Error) {
	var tags struct{ Models []installedModel }
	err := c.get(ctx, "/api/tags", &tags)
	return tags.Models, err
}

// codingFamilies are parts of the names of coding models, best first.
var codingFamilies = []string{"qwen3-coder", "qwen2.5-coder", "devstral", "deepseek-coder", "codestral", "code"}

// rank is the model's place in codingFamilies, which is past their end for a general model.
func (m installedModel) rank() int {
	for i, family := range codingFamilies {
		if strings.Contains(strings.ToLower(m.Name), family) {
			return i
		}
	}
	return len(codingFamilies)
}

// chatsLocally leaves out models that cannot follow instructions, and cloud models, which may cost money.
func (m installedModel) chatsLocally() bool {
	name := strings.ToLower(m.Name + " " + m.Details.Family)
	return m.RemoteHost == "" && !containsAny(name, "embed", "bert", "bge-", "minilm", "rerank", "-base", "guard", ":cloud", "-cloud")
}

// bestInstalled prefers a coding model, and then the size nearest to the suggested model's,
// which is large enough to help and small enough to answer in time.
func bestInstalled(models []installedModel) (installedModel, bool) {
	const suggestedBytes = 4_700_000_000
	distance := func(m installedModel) int64 { return max(m.Size-suggestedBytes, suggestedBytes-m.Size) }
	models = slices.DeleteFunc(slices.Clone(models), func(m installedModel) bool { return !m.chatsLocally() })
	if len(models) == 0 {
		return installedModel{}, false
	}
	return slices.MinFunc(models, func(a, b installedModel) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(distance(a), distance(b)), cmp.Compare(a.Name, b.Name))
	}), true
}
