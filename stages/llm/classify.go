package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// wireError is the "error" of any server: a string, or an object with some of these fields.
type wireError struct {
	Code, Message, Type, Param looseText
	ErrorType                  looseText `json:"error_type"`
	HTTPStatus                 int       `json:"http_status"`
	PromptTokens               float64   `json:"n_prompt_tokens"`
	Window                     float64   `json:"n_ctx"`
	Metadata                   struct {
		Raw         looseText
		ErrorType   looseText `json:"error_type"`
		LimitSource looseText `json:"limit_source"`
		Headers     map[string]looseText
	}
	Availability struct {
		Code       looseText
		Retryable  *bool
		RetryAfter float64 `json:"retry_after"`
	}
}

func (w *wireError) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return w.Message.UnmarshalJSON(data)
	}
	type fields wireError
	_ = json.Unmarshal(data, (*fields)(w)) // a field of an unexpected type spares the others
	return nil
}

// errorIn returns the failure that a response reports, which one with status 200 can do too.
func errorIn(status int, header http.Header, body []byte) *Error {
	var envelope struct {
		Error           *wireError
		Message, Detail looseText
	}
	isJSON := json.Unmarshal(body, &envelope) == nil
	succeeded := status/100 == 2
	switch {
	case envelope.Error != nil && succeeded:
		return envelope.Error.classify(0, header)
	case envelope.Error != nil:
		return envelope.Error.classify(status, header)
	case succeeded:
		return nil
	}
	bare := wireError{Message: cmp.Or(envelope.Message, envelope.Detail)}
	if !isJSON && !strings.Contains(string(body), "<") { // plain text is worth showing; an HTML page is not
		bare.Message = looseText(body)
	}
	return bare.classify(status, header)
}

func (w *wireError) classify(status int, header http.Header) *Error {
	code, _ := strconv.Atoi(string(w.Code))
	const longestMessage = 4096
	err := &Error{Status: cmp.Or(status, code, w.HTTPStatus), Detail: string(w.Message[:min(len(w.Message), longestMessage)]), retryable: w.Availability.Retryable}
	for _, text := range []looseText{w.Code, w.Type, w.Param, w.ErrorType, w.Metadata.ErrorType, w.Metadata.LimitSource, w.Availability.Code, w.Message, w.Metadata.Raw} {
		err.subject += strings.ToLower(string(text)) + " "
	}
	err.Fault = faultOf(err.Status, err.subject)
	if should, parseErr := strconv.ParseBool(header.Get("X-Should-Retry")); parseErr == nil {
		err.retryable = &should
	}
	if w.PromptTokens > 0 {
		err.fits = w.Window / w.PromptTokens
	}
	err.retryAfter = max(0, w.wait(err.Fault, header))
	return err
}

// wait is how long the server asks us to stay away, in any of the ways it can say so.
func (w *wireError) wait(fault Fault, header http.Header) time.Duration {
	const longestWait = 365 * 24 * time.Hour
	scaled := func(count float64, unit time.Duration) time.Duration {
		return time.Duration(min(count*float64(unit), float64(longestWait)))
	}
	if millis, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return scaled(millis, time.Millisecond)
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		return scaled(seconds, time.Second)
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(date)
	}
	const resetHeader = "X-RateLimit-Reset"
	reset, err := strconv.ParseInt(cmp.Or(header.Get(resetHeader), string(w.Metadata.Headers[resetHeader])), 10, 64)
	if err == nil && fault == RateLimited && w.Availability.RetryAfter == 0 {
		return time.Until(time.UnixMilli(reset))
	}
	return scaled(w.Availability.RetryAfter, time.Second)
}

func faultOf(status int, subject string) Fault {
	says := func(phrases ...string) bool { return containsAny(subject, phrases...) }
	switch {
	case status == http.StatusUnauthorized, says("invalid_api_key"):
		return BadKey
	case status == http.StatusPaymentRequired, says("insufficient_quota"):
		return NoCredit
	case status == http.StatusForbidden:
		return Forbidden
	case says("free-models-per-day", "free_tier_daily"):
		return DailyCap
	case status == http.StatusTooManyRequests, says("rate_limit_exceeded"):
		return RateLimited
	case status == http.StatusRequestEntityTooLarge,
		says("context_length", "context length", "context_size", "context size", "context window", "prompt is too long", "prompt too long"):
		return Overflow
	case says("privacy_restricted", "data policy"):
		return PrivacyPolicy
	case status == http.StatusNotFound, says("model_not_found", "not a valid model"):
		return UnknownModel
	case status == http.StatusRequestTimeout, status == http.StatusGatewayTimeout:
		return ServerTimeout
	case says("refusal", "content_policy"):
		return Filtered
	case status == http.StatusNotImplemented:
		return BadRequest
	case status == 0, status == http.StatusConflict, status >= http.StatusInternalServerError:
		return ServerFault
	}
	return BadRequest
}

// feature is a set of the optional parts of a request.
type feature uint

const (
	nativeTools feature = 1 << iota
	jsonSchema
	jsonMode
	maxTokens
	sampling
	thinkingControl
)

func (f feature) has(other feature) bool { return f&other != 0 }

// refusedFeature returns the part of the call that the error blames, or none.
func (e *Error) refusedFeature(c call) feature {
	if e.Fault != BadRequest && e.Fault != UnknownModel && e.Fault != ServerFault {
		return 0
	}
	// A missing model's name is no complaint, even if it is "toolformer" or "think-7b".
	subject := strings.ReplaceAll(e.subject, strings.ToLower(c.model)+" ", " ")
	says := func(phrases ...string) bool { return containsAny(subject, phrases...) }
	someParameter := e.Status == http.StatusNotImplemented || says("constraint_filtered", "requested parameters")
	switch {
	case says("model_not_found", " not found"):
		return 0
	case says("max_completion_tokens", "max_tokens") && !c.lacks.has(maxTokens):
		return maxTokens
	case says("temperature") && !c.lacks.has(sampling):
		return sampling
	case says("think", "reasoning") && !c.lacks.has(thinkingControl):
		return thinkingControl
	case len(c.tools) > 0:
		if someParameter || says("tool", "function call", "jinja") {
			return nativeTools
		}
	case someParameter || says("response_format", "response format", "schema", "json_object", "json mode", "structured output", "grammar", "invalid format", ".format"):
		if !c.lacks.has(jsonSchema) {
			return jsonSchema
		}
		return jsonMode &^ c.lacks
	}
	return 0
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
