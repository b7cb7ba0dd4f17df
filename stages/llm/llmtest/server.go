// Package llmtest is a scripted model server on loopback, for tests of faults and exact replies.
package llmtest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Request is what the server received.
type Request struct {
	Path   string
	Header http.Header
	Body   string
	JSON   map[string]any
}

// Text joins the content of the request's messages.
func (r Request) Text() string {
	var text strings.Builder
	messages, _ := r.JSON["messages"].([]any)
	for _, message := range messages {
		content, _ := message.(map[string]any)["content"].(string)
		text.WriteString(content + "\n")
	}
	return text.String()
}

// Server answers each request with the next step of its script, and repeats the last step.
type Server struct {
	*httptest.Server

	mu       sync.Mutex
	requests []Request
}

// Start starts a server that runs until cleanup's function is called, as by testing.T.Cleanup.
func Start(cleanup func(func()), script ...http.HandlerFunc) *Server {
	s := &Server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := Request{Path: r.URL.Path, Header: r.Header, Body: string(body)}
		_ = json.Unmarshal(body, &request.JSON) // a GET has none
		s.mu.Lock()
		step := script[min(len(s.requests), len(script)-1)]
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		step(w, r)
	}))
	cleanup(s.Close)
	return s
}

// Requests lists what the server has received.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Raw answers with an exact status and body. Headers are pairs of a name and a value.
func Raw(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

type object = map[string]any

// Say answers with a text, in the dialect of the request.
func Say(content string) http.HandlerFunc { return message(object{"content": content}, "stop") }

// Cut answers with a text that the output limit ended.
func Cut(content string) http.HandlerFunc { return message(object{"content": content}, "length") }

// Call answers with native tool calls, given as pairs of a name and its arguments.
func Call(pairs ...string) http.HandlerFunc {
	var calls []object
	for pair := range slices.Chunk(pairs, 2) {
		calls = append(calls, object{"type": "function", "function": object{"name": pair[0], "arguments": pair[1]}})
	}
	return message(object{"content": nil, "tool_calls": calls, "reasoning_details": []string{"opaque"}}, "tool_calls")
}

func message(body object, reason string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply := object{
			"model": "scripted", "choices": []object{{"message": body, "finish_reason": reason}},
			"usage": object{"prompt_tokens": 100, "completion_tokens": 10},
		}
		if strings.HasSuffix(r.URL.Path, "/api/chat") {
			reply = object{"model": "scripted", "message": body, "done": true, "done_reason": reason, "prompt_eval_count": 100, "eval_count": 10}
		}
		_ = json.NewEncoder(w).Encode(reply)
	}
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
