package llm

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"exitzero/stages/llm/llmtest"
)

func withTools(request Request) Request {
	request.Tools = []Tool{{Name: "look", Parameters: json.RawMessage(`{}`)}}
	return request
}

func expectBody(t *testing.T, request llmtest.Request, has, lacks []string) {
	t.Helper()
	for _, text := range has {
		if !strings.Contains(request.Body, text) {
			t.Errorf("no %s in %s", text, request.Body)
		}
	}
	for _, text := range lacks {
		if strings.Contains(request.Body, text) {
			t.Errorf("%s in %s", text, request.Body)
		}
	}
}

func TestRequests(t *testing.T) {
	type texts = []string
	for _, tc := range []struct {
		backend    Backend
		request    Request
		path, key  string
		has, lacks texts
	}{
		{OpenRouter, question("why"), "/v1/chat/completions", "Bearer " + testKey, texts{`"strict":true`, `{"enabled":false,"id":"context-compression"}`}, texts{`"tools"`}},
		{OpenAI, question("why"), "/v1/chat/completions", "", texts{`"json_schema"`, `"stream":false`}, texts{"plugins", "reasoning"}},
		{OpenAI, withTools(question("why")), "/v1/chat/completions", "", texts{`"name":"look"`}, texts{"response_format"}},
		{Ollama, question("why"), "/api/chat", "", texts{`"format":{"type"`, `"num_ctx":8192`, `"stream":false`, `"truncate":false`, `"shift":false`, `"think":false`}, nil},
		{Ollama, withTools(question(strings.Repeat("why ", 6000))), "/api/chat", "", texts{`"name":"look"`, `"num_ctx":16384`}, texts{`"format"`}},
	} {
		client, server := testClient(t, tc.backend, say("yes"))
		if reply, _, err := ask(t, client, tc.request); err != nil || reply.Content != "yes" {
			t.Fatalf("%s: got %v, %v", tc.backend, reply, err)
		}
		sent := server.Requests()[0]
		if sent.Path != tc.path || sent.Header.Get("Authorization") != tc.key {
			t.Errorf("%s: sent to %s with %v", tc.backend, sent.Path, sent.Header)
		}
		expectBody(t, sent, tc.has, tc.lacks)
	}
}

func TestRefusedFeaturesAreDroppedAndRemembered(t *testing.T) {
	refuse := func(status int, message string) http.HandlerFunc { return raw(status, `{"error": "`+message+`"}`) }
	for _, tc := range []struct {
		backend    Backend
		request    Request
		refusal    http.HandlerFunc
		has, lacks string
	}{
		{OpenAI, question("why"), refuse(400, "response_format json_schema is not supported"), `"json_object"`, "json_schema"},
		{OpenAI, question("why"), refuse(400, "use max_completion_tokens instead"), "max_completion_tokens", `"max_tokens"`},
		{OpenAI, question("why"), refuse(400, "temperature does not support 0.1"), "json_schema", "temperature"},
		{OpenAI, withTools(question("why")), refuse(500, "tools param requires --jinja flag"), "json_schema", `"tools"`},
		{OpenRouter, withTools(question("why")), refuse(404, "No endpoints found that support tool use"), "json_schema", `"tools"`},
		{OpenRouter, question("why"), refuse(400, "Reasoning is mandatory"), "json_schema", "effort"},
		{Ollama, withTools(question("why")), refuse(400, "first does not support tools"), `"format"`, `"tools"`},
		{Ollama, question("why"), refuse(400, "first does not support thinking"), `"format"`, `"think"`},
	} {
		client, server := testClient(t, tc.backend, tc.refusal, say("yes"))
		for range 2 {
			if _, _, err := ask(t, client, tc.request); err != nil {
				t.Fatal(err)
			}
		}
		if got := modelsAsked(server); got != "fff" {
			t.Fatalf("without %s: asked %q", tc.lacks, got)
		}
		expectBody(t, server.Requests()[2], []string{tc.has}, []string{tc.lacks})
	}
}

func TestOverflowShortensThePrompt(t *testing.T) {
	request := question("")
	request.Messages = func(room float64) []Message {
		return []Message{{Role: User, Content: strings.Repeat("word ", int(4000*room))}}
	}
	for name, tc := range map[string]struct {
		backend Backend
		reply   http.HandlerFunc
		words   int
	}{
		"by half":         {OpenAI, failure(413, `"message": "x"`), 2000},
		"as far as told":  {OpenAI, failure(400, `"type": "exceed_context_size_error", "n_prompt_tokens": 4096, "n_ctx": 2048`), 1000},
		"a silent cut up": {Ollama, raw(200, `{"message": {"content": "from the tail"}, "prompt_eval_count": 1026}`), 2000},
	} {
		client, server := testClient(t, tc.backend, tc.reply, say("yes"))
		reply, _, err := ask(t, client, request)
		if err != nil || reply.Content != "yes" || strings.Count(server.Requests()[1].Body, "word") != tc.words {
			t.Errorf("%s: got %v, %v", name, reply, err)
		}
		expectBody(t, server.Requests()[1], nil, []string{`"max_tokens":4096`})
	}
}

func TestToolCallsGoBackInEachDialect(t *testing.T) {
	for backend, want := range map[Backend][]string{
		OpenRouter: {`"arguments":"{\"a\": 1}"`, `"tool_call_id":"call00100"`, `"reasoning_details":["opaque"]`, `"content":""`},
		Ollama:     {`"arguments":{"a":1}`, `"tool_name":"look"`},
	} {
		client, server := testClient(t, backend, llmtest.Call("look", `{"a": 1}`), say("yes"))
		request := withTools(question("why"))
		reply, session, _ := ask(t, client, request)
		request.Messages = func(float64) []Message {
			return []Message{{Role: User, Content: "why"}, reply.Message, {Role: ToolResult, Content: "seen", Calls: reply.Calls}}
		}
		_, _ = session.Ask(t.Context(), request)
		expectBody(t, server.Requests()[1], want, nil)
		request.Tools = nil
		_, _ = session.Ask(t.Context(), request)
		expectBody(t, server.Requests()[2], []string{`{"role":"user","content":"seen"}`}, []string{"tool_calls"})
	}
}

func TestContentInParts(t *testing.T) {
	client, _ := testClient(t, OpenAI, raw(200, `{"choices": [{"message": {"content": [{"type": "thinking", "text": "hm"}, {"type": "text", "text": "yes"}]}}]}`))
	if reply, _, err := ask(t, client, question("why")); err != nil || reply.Content != "yes" {
		t.Fatalf("got %v, %v", reply, err)
	}
}

func TestEverythingSentIsMaskedAndPreviewed(t *testing.T) {
	client, server := testClient(t, OpenRouter, say("yes"))
	request := question("DB_PASSWORD=hunter2hunter2 and " + testKey)
	preview := client.Preview(request)
	if len(server.Requests()) != 0 {
		t.Fatal("a preview made a request")
	}
	_, _, _ = ask(t, client, request)
	if sent := server.Requests()[0].Text(); sent != "DB_PASSWORD=[MASKED] and [MASKED]\n" || preview != "--- user ---\n"+sent {
		t.Errorf("sent %q after showing %q", sent, preview)
	}
}

func TestOllamaHost(t *testing.T) {
	for setting, want := range map[string]string{
		"": "http://127.0.0.1:11434", "box": "http://box:11434", "box:9000": "http://box:9000", "http://box": "http://box:80",
		"https://box": "https://box:443", "ollama.com": "https://ollama.com:443", "::1": "http://[::1]:11434", "[::1]": "http://[::1]:11434",
		"https://box/llm/": "https://box:443/llm", "0.0.0.0": "http://127.0.0.1:11434", "::": "http://[::1]:11434", ":9000": "http://127.0.0.1:9000",
		"box:99999": "http://box:11434", "https://u:p@box": "https://u:p@box:443",
	} {
		if got := ollamaURL(setting); got != want {
			t.Errorf("%q gives %s, want %s", setting, got, want)
		}
	}
}

func TestChoiceAmongInstalledModels(t *testing.T) {
	for _, tc := range []struct{ installed, model, says string }{
		{`{"name": "llama3:8b"}, {"name": "qwen2.5-coder:0.5b", "size": 400000000}, {"name": "qwen2.5-coder:7b", "size": 4700000000}`, "qwen2.5-coder:7b", ""},
		{`{"name": "nomic-embed-text"}, {"name": "qwen3-coder:480b-cloud"}, {"name": "llama3:8b"}`, "llama3:8b", "ollama pull " + SuggestedModel},
		{`{"name": "nomic-embed-text"}`, "", "ollama pull " + SuggestedModel},
	} {
		server := llmtest.Start(t.Cleanup, raw(200, `{"models": [`+tc.installed+`]}`))
		session, err := New(Config{Backend: Ollama, OllamaHost: server.URL, Timeout: examineTimeout}).Open(t.Context(), "")
		if err != nil {
			session = &Session{models: []string{""}, Advice: err.Error()}
		}
		if session.models[0] != tc.model || !strings.Contains(session.Advice, tc.says) || tc.says == "" && session.Advice != "" {
			t.Errorf("%s: got %+v", tc.installed, session)
		}
	}
}

func TestABaseURLMayHoldTheWholePath(t *testing.T) {
	if got := (Config{Backend: OpenAI, BaseURL: "http://box/v1/chat/completions"}).Address(); got != "http://box/v1" {
		t.Error(got)
	}
}

func TestDefaults(t *testing.T) {
	silent := llmtest.Start(t.Cleanup, llmtest.Hang)
	for _, config := range []Config{{Backend: None}, {OllamaHost: silent.URL, Timeout: examineTimeout}} {
		if _, err := New(config).Open(t.Context(), ""); !errors.Is(err, ErrNoModel) {
			t.Errorf("%+v: got %v", config, err)
		}
	}
	if session, err := New(Config{OpenRouterKey: testKey}).Open(t.Context(), ""); err != nil || len(session.models) != 1 || session.models[0] != "openrouter/free" {
		t.Errorf("with a key: got %+v, %v", session, err)
	}
	if _, err := New(Config{Backend: OpenAI, BaseURL: "localhost:8080/v1"}).Open(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "http://") {
		t.Errorf("with no scheme: got %v", err)
	}
	for backend, setting := range map[Backend]string{OpenRouter: "OPENROUTER_API_KEY", OpenAI: "EXITZERO_LLM_BASE_URL"} {
		if _, err := New(Config{Backend: backend}).Open(t.Context(), ""); err == nil || !strings.Contains(err.Error(), setting) {
			t.Errorf("%s: got %v", backend, err)
		}
	}
}
