package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// call is one request to one model, masked and ready for a dialect to encode.
type call struct {
	model    string
	messages []Message
	schema   json.RawMessage
	tools    []Tool
	lacks    feature
	// room is 1, or less after a context overflow.
	room float64
}

// completion is a decoded reply.
type completion struct {
	Reply
	model                     string
	promptTokens, replyTokens int
}

// dialect is one server's chat API.
type dialect interface {
	encode(call) (path string, body any)
	decode(call, []byte) (completion, *Error)
}

// wireMessage is a message in either dialect. Content is never omitted, as llama-server needs the key.
type wireMessage struct {
	Role       Role            `json:"role"`
	Content    looseText       `json:"content"`
	ToolCalls  []wireCall      `json:"tool_calls,omitempty"`
	ToolCallID string          `json:"tool_call_id,omitempty"`
	ToolName   string          `json:"tool_name,omitempty"`
	Reasoning  json.RawMessage `json:"reasoning_details,omitempty"`
	Refusal    looseText       `json:"refusal,omitempty"`
}

type wireCall struct {
	ID       string `json:"id,omitempty"`
	Type     string `json:"type,omitempty"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

type wireTool struct {
	Type     string `json:"type"`
	Function Tool   `json:"function"`
}

// wireMessages encodes the conversation. Ollama takes arguments as an object, the others inside a string.
func (c call) wireMessages(ollama bool) []wireMessage {
	encoded := make([]wireMessage, len(c.messages))
	for i, m := range c.messages {
		w := wireMessage{Role: m.Role, Content: looseText(m.Content), Reasoning: m.reasoning}
		for _, toolCall := range m.Calls {
			if m.Role == ToolResult {
				w.ToolCallID = toolCall.ID
				if ollama {
					w.ToolName = toolCall.Name
				}
				continue
			}
			wc := wireCall{ID: toolCall.ID, Type: "function"}
			wc.Function.Name, wc.Function.Arguments = toolCall.Name, toolCall.object()
			if !ollama {
				wc.Function.Arguments, _ = json.Marshal(string(wc.Function.Arguments)) // a string always encodes
			}
			w.ToolCalls = append(w.ToolCalls, wc)
		}
		encoded[i] = w
	}
	return encoded
}

func (c call) wireTools() []wireTool {
	var encoded []wireTool
	for _, tool := range c.tools {
		encoded = append(encoded, wireTool{Type: "function", Function: tool})
	}
	return encoded
}

// reply checks that the message says something, given why the model stopped.
func (w wireMessage) reply(c call, stopReason string) (Reply, *Error) {
	reply := Reply{Message: Message{Role: Assistant, Content: string(w.Content)}, Cut: stopReason == "length"}
	if string(w.Reasoning) != "null" {
		reply.reasoning = w.Reasoning
	}
	for i, wc := range w.ToolCalls {
		arguments := string(wc.Function.Arguments)
		_ = json.Unmarshal(wc.Function.Arguments, &arguments) // an object stays as it is
		id := cmp.Or(wc.ID, fmt.Sprintf("call%03d%02d", len(c.messages), i))
		reply.Calls = append(reply.Calls, ToolCall{ID: id, Name: wc.Function.Name, Arguments: arguments})
	}
	switch {
	case stopReason == "content_filter" || w.Refusal != "":
		return Reply{}, &Error{Fault: Filtered, Detail: string(w.Refusal)}
	case strings.TrimSpace(reply.Content) != "" || len(reply.Calls) > 0:
		return reply, nil
	case reply.Cut:
		return Reply{}, &Error{Fault: OutputSpent}
	}
	return Reply{}, &Error{Fault: Empty}
}

// looseText is text that servers send as a string, a number, null or a list of parts.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	*t = looseText(textOf(value))
	return nil
}

func textOf(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return fmt.Sprintf("%.0f", value)
	case map[string]any:
		if value["type"] == nil || value["type"] == "text" {
			return textOf(value["text"])
		}
	case []any:
		var text strings.Builder
		for _, part := range value {
			text.WriteString(textOf(part))
		}
		return text.String()
	}
	return ""
}
