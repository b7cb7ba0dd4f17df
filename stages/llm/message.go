package llm

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Role is the author of a message.
type Role string

// The roles.
const (
	System     Role = "system"
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one entry of a conversation.
type Message struct {
	Role    Role
	Content string
	// Calls are an assistant's native tool calls, or the one call that a tool result answers.
	Calls []ToolCall
	// reasoning is OpenRouter's record of the model's thinking, which must come back untouched.
	reasoning json.RawMessage
}

// ToolCall is a model's request to run a tool. Arguments is meant to be a JSON object, but may be anything.
type ToolCall struct {
	ID, Name, Arguments string
}

// Tool describes a function that the model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Request asks for the next message of a conversation.
type Request struct {
	// Messages builds the conversation. Room is 1 at first, and less after each context overflow.
	Messages func(room float64) []Message
	// Schema constrains the reply, unless Tools are sent: servers cannot take both at once.
	Schema json.RawMessage
	// Grammar is a narrower schema, if set, for Ollama. There it costs no tokens, and the model is often small.
	Grammar json.RawMessage
	// Tools are offered natively where the model supports that.
	Tools []Tool
}

// Reply is a model's message.
type Reply struct {
	Message
	// Cut reports that the output limit ended the reply.
	Cut bool
}

// Usage is what a session has cost.
type Usage struct {
	Calls, PromptTokens, ReplyTokens int
	// Model is the last model that answered, as the server names it.
	Model string
}

// withoutNativeCalls retells tool calls as text, for a request that declares no tools.
// Many chat templates demand that the roles alternate, so neighbours of one role are joined.
func withoutNativeCalls(messages []Message) []Message {
	var plain []Message
	for _, m := range messages {
		role, text := m.Role, m.Content
		if role == ToolResult {
			role = User
		} else {
			for _, call := range m.Calls {
				text += fmt.Sprintf("\n"+`{"done": false, "tool": {"name": %q, "arguments": %s}}`, call.Name, call.object())
			}
		}
		if last := len(plain) - 1; last >= 0 && plain[last].Role == role {
			plain[last].Content += "\n\n" + text
			continue
		}
		plain = append(plain, Message{Role: role, Content: strings.TrimPrefix(text, "\n")})
	}
	return plain
}

// object gives the arguments in a form that servers accept back: they refuse a history with broken JSON.
func (c ToolCall) object() json.RawMessage {
	if strings.HasPrefix(strings.TrimSpace(c.Arguments), "{") && json.Valid([]byte(c.Arguments)) {
		return json.RawMessage(c.Arguments)
	}
	return json.RawMessage("{}")
}

func length(messages []Message) int {
	total := 0
	for _, m := range messages {
		total += len(m.Content)
	}
	return total
}
