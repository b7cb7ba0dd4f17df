package llm

import (
	"fmt"
	"strings"
	"time"
)

// Fault is a kind of failure to get an answer.
type Fault int

// The faults.
const (
	BadRequest Fault = iota
	Unconfigured
	Unreachable
	NothingInstalled
	BadKey
	NoCredit
	DailyCap
	Forbidden
	UnknownModel
	PrivacyPolicy
	Overflow
	RateLimited
	ServerTimeout
	ServerFault
	BrokeOff
	Empty
	NotTheAPI
	Filtered
	OutputSpent
	Oversized
	TimedOut
	Unusable
)

// recovery is what is worth trying after a fault.
type recovery int

const (
	changeModel recovery = iota
	retry                // and then change model
	stop                 // for the rest of the run: no model of this account or server can answer
)

const otherModel = "set EXITZERO_PRIMARY_MODEL or EXITZERO_BACKUP_MODEL to another model"

// faults gives each fault's wording, in which {model}, {address} and {key} are filled in.
var faults = map[Fault]struct {
	next            recovery
	problem, remedy string
}{
	BadRequest:       {changeModel, "the server refused the request for {model}", otherModel},
	Unconfigured:     {stop, "the model back end lacks a setting", "set it, or set EXITZERO_LLM_BACKEND=none"},
	Unreachable:      {stop, "cannot connect to the model server at {address}", "start it, or correct the address; `exitzero doctor` checks it"},
	NothingInstalled: {stop, "Ollama has no model that can diagnose", "run `ollama pull " + SuggestedModel + "`"},
	BadKey:           {stop, "the model server rejected the API key", "check {key}"},
	NoCredit:         {stop, "the account has no credit, or the key has reached its spending limit", "add credit, raise the limit, or use a local model with EXITZERO_LLM_BACKEND=ollama"},
	DailyCap:         {stop, "the daily limit of free requests is used up", "wait until midnight UTC, buy credit for a higher limit, or use a local model with EXITZERO_LLM_BACKEND=ollama"},
	Forbidden:        {changeModel, "the request to {model} was forbidden by moderation, a guardrail, the region or the key's permissions", "check the key's permissions, or " + otherModel},
	UnknownModel:     {changeModel, "the model {model} is not available at {address}", "check the address, and set EXITZERO_PRIMARY_MODEL to a model that the server lists"},
	PrivacyPolicy:    {changeModel, "the account's privacy settings leave no provider for {model}", "review them on OpenRouter, or " + otherModel},
	Overflow:         {changeModel, "the prompt does not fit the context window of {model}, even when shortened", "give the server a context of 8192 tokens or more, or " + otherModel},
	RateLimited:      {retry, "{model} is rate limited", "try again later, or " + otherModel},
	ServerTimeout:    {retry, "the server timed out waiting for {model}", "try again later, or " + otherModel},
	ServerFault:      {retry, "the server for {model} failed or is unavailable", "try again later, or " + otherModel},
	BrokeOff:         {retry, "the reply of {model} broke off", "try again, or " + otherModel},
	Empty:            {retry, "{model} returned an empty reply", "it may be starting up, so try again, or " + otherModel},
	NotTheAPI:        {retry, "the reply from {address} is not that of a chat API", "check the address: EXITZERO_LLM_BASE_URL ends in /v1, and OLLAMA_HOST does not"},
	Filtered:         {changeModel, "{model} refused to answer, or a content filter blocked its reply", otherModel},
	OutputSpent:      {changeModel, "{model} reached the output limit before it gave an answer", "choose a model that thinks less: " + otherModel},
	Oversized:        {changeModel, "the reply of {model} is too large", "check that {address} is a model server"},
	TimedOut:         {changeModel, "{model} timed out", "raise EXITZERO_LLM_TIMEOUT, or choose a faster model"},
	Unusable:         {changeModel, "{model} gave no usable diagnosis", otherModel},
}

// Error says why a model did not answer, and what to do about it.
type Error struct {
	Fault Fault
	// Status is the HTTP status, or the code of an error inside a 200.
	Status int
	// Detail is the server's own words, or ours.
	Detail string

	model      string
	config     Config
	retryAfter time.Duration
	// retryable is the server's own opinion, which outranks the status.
	retryable *bool
	// fits is the share of the prompt that the context window holds, if the server said.
	fits float64
	// subject is all the error's text in lower case, in which to look for the name of a refused feature.
	subject string
}

func (e *Error) next() recovery {
	switch next := faults[e.Fault].next; {
	case next == stop || e.retryable == nil:
		return next
	case *e.retryable:
		return retry
	}
	return changeModel
}

func (e *Error) Error() string {
	const longestDetail = 200
	problem, remedy := faults[e.Fault].problem, faults[e.Fault].remedy
	if e.Fault == UnknownModel && e.config.Chosen() == Ollama {
		remedy = "run `ollama pull {model}`"
	}
	var details []string
	if e.Status != 0 {
		details = append(details, fmt.Sprint("status ", e.Status))
	}
	// Servers quote the key, the prompt and their upstream's JSON.
	detail, _, _ := strings.Cut(e.config.Mask(e.Detail), "{")
	if detail = strings.Join(strings.Fields(detail), " "); detail != "" {
		details = append(details, fmt.Sprintf("%.*s", longestDetail, detail))
	}
	if e.retryAfter > 0 && e.next() == retry {
		details = append(details, fmt.Sprint("retry after ", e.retryAfter.Round(time.Second)))
	}
	_, keySetting := e.config.key()
	model := e.model
	if model == loadedModel && e.Fault != UnknownModel {
		model = "the model"
	}
	fill := strings.NewReplacer("{model}", model, "{address}", e.config.Address(), "{key}", keySetting).Replace
	if len(details) == 0 {
		return fill(problem + "; " + remedy)
	}
	return fmt.Sprintf("%s (%s); %s", fill(problem), strings.Join(details, ": "), fill(remedy))
}
