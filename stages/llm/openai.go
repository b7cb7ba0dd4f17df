package llm

import (
	"encoding/json"
)

const (
	// openAIReplyTokens leaves room for thinking, which counts as output.
	openAIReplyTokens = 4096
	fewestReplyTokens = 1024
	temperature       = 0.1
	chatPath          = "/chat/completions"
)

// openAIDialect is /chat/completions. OpenRouter's own fields go to OpenRouter alone.
type openAIDialect struct{ openRouter bool }

func (d openAIDialect) encode(c call) (string, any) {
	type object = map[string]any
	body := object{"model": c.model, "messages": c.wireMessages(false), "stream": false}
	// Some servers count the output limit against the context, so a shorter prompt alone might never fit.
	replyTokens := max(int(openAIReplyTokens*c.room), fewestReplyTokens)
	if c.lacks.has(maxTokens) {
		body["max_completion_tokens"] = replyTokens
	} else {
		body["max_tokens"] = replyTokens
	}
	if !c.lacks.has(sampling) {
		body["temperature"] = temperature
	}
	switch {
	case len(c.tools) > 0:
		body["tools"] = c.wireTools()
	case !c.lacks.has(jsonSchema):
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "diagnosis", "strict": true, "schema": c.schema}}
	case !c.lacks.has(jsonMode):
		body["response_format"] = object{"type": "json_object"}
	}
	if d.openRouter {
		// Otherwise a small endpoint silently drops the middle of the prompt.
		body["plugins"] = []object{{"id": "context-compression", "enabled": false}}
		if !c.lacks.has(thinkingControl) {
			body["reasoning"] = object{"effort": "low"}
		}
	}
	return chatPath, body
}

func (openAIDialect) decode(c call, body []byte) (completion, *Error) {
	var response struct {
		Model   string
		Choices []struct {
			Message      wireMessage
			FinishReason string `json:"finish_reason"`
			Error        *wireError
		}
		Usage struct {
			Prompt int `json:"prompt_tokens"`
			Reply  int `json:"completion_tokens"`
		}
	}
	if json.Unmarshal(body, &response) != nil {
		return completion{}, &Error{Fault: NotTheAPI}
	}
	result := completion{model: response.Model, promptTokens: response.Usage.Prompt, replyTokens: response.Usage.Reply}
	if len(response.Choices) == 0 {
		return result, &Error{Fault: Empty}
	}
	var err *Error
	switch choice := response.Choices[0]; {
	case choice.Error != nil:
		if err = choice.Error.classify(0, nil); err.Fault == ServerFault {
			err.Fault = BrokeOff
		}
	case choice.FinishReason == "error":
		err = &Error{Fault: BrokeOff}
	default:
		result.Reply, err = choice.Message.reply(c, choice.FinishReason)
	}
	return result, err
}
