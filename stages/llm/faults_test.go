package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"exitzero/stages/llm/llmtest"
)

const testKey = "plain-words-for-a-key"

var (
	raw = llmtest.Raw
	say = llmtest.Say
)

func testClient(t *testing.T, backend Backend, script ...http.HandlerFunc) (*Client, *llmtest.Server) {
	server := llmtest.Start(t.Cleanup, script...)
	client := New(Config{
		Backend: backend, BaseURL: server.URL + "/v1", OllamaHost: server.URL, OpenRouterKey: testKey,
		Primary: "first", Backup: "second", Timeout: 30 * time.Second,
	})
	client.firstWait = time.Millisecond
	return client, server
}

func question(text string) Request {
	return Request{Schema: json.RawMessage(`{"type":"object"}`), Messages: func(float64) []Message { return []Message{{Role: User, Content: text}} }}
}

func ask(t *testing.T, client *Client, request Request) (Reply, *Session, error) {
	t.Helper()
	session, err := client.Open(t.Context(), "")
	if err != nil {
		return Reply{}, nil, err
	}
	reply, err := session.Ask(t.Context(), request)
	return reply, session, err
}

// modelsAsked gives the first letter of each request's model.
func modelsAsked(server *llmtest.Server) string {
	var letters strings.Builder
	for _, request := range server.Requests() {
		if model, ok := request.JSON["model"].(string); ok {
			letters.WriteByte(model[0])
		}
	}
	return letters.String()
}

func failure(status int, fields string, headers ...string) http.HandlerFunc {
	return raw(status, fmt.Sprintf(`{"error": {"code": %d, %s}}`, status, fields), headers...)
}

func unavailable(code string) http.HandlerFunc {
	return failure(404, `"message": "gone", "availability": {"code": "`+code+`", "retryable": false, "fallback_models": ["paid/model"]}`)
}

func TestFaults(t *testing.T) {
	const stops, changes, retries = "f", "fs", "fffsss"
	inAnHour := time.Now().Add(time.Hour)
	for _, tc := range []struct {
		name    string
		backend Backend
		reply   http.HandlerFunc
		fault   Fault
		asked   string
		says    string
	}{
		{"error inside a 200", OpenRouter, raw(200, `{"error": {"code": 502, "message": "upstream"}}`), ServerFault, retries, "status 502: upstream"},
		{"bad key inside a 200", OpenRouter, raw(200, `{"error": {"code": "401"}}`), BadKey, stops, "OPENROUTER_API_KEY"},
		{"error in a choice", OpenRouter, raw(200, `{"choices": [{"message": {"content": "part"}, "error": {"code": 502}}]}`), BrokeOff, retries, "broke off"},
		{"finish reason error", OpenRouter, raw(200, `{"choices": [{"message": {"content": "part"}, "finish_reason": "error"}]}`), BrokeOff, retries, "broke off"},
		{"no choices", OpenRouter, raw(200, `{"choices": []}`), Empty, retries, "empty"},
		{"null content", OpenRouter, raw(200, `{"choices": [{"message": {"content": null}}], "error": null}`), Empty, retries, "empty"},
		{"all output spent on thinking", OpenRouter, llmtest.Cut(""), OutputSpent, changes, "output limit"},
		{"content filter", OpenRouter, raw(200, `{"choices": [{"message": {"content": "x"}, "finish_reason": "content_filter"}]}`), Filtered, changes, "content filter"},
		{"400", OpenRouter, failure(400, `"message": "bad"`), BadRequest, changes, "refused the request"},
		{"400 overflow", OpenRouter, failure(400, `"metadata": {"error_type": "context_length_exceeded"}`), Overflow, changes, "context window"},
		{"400 refusal", OpenRouter, failure(400, `"metadata": {"error_type": "refusal"}`), Filtered, changes, "refused to answer"},
		{"400 unknown model", OpenRouter, failure(400, `"availability": {"code": "model_not_found"}`), UnknownModel, changes, "EXITZERO_PRIMARY_MODEL"},
		{"401", OpenRouter, failure(401, `"message": "no such key `+testKey+`"`), BadKey, stops, "no such key [MASKED]"},
		{"402", OpenRouter, failure(402, `"message": "x"`), NoCredit, stops, "add credit"},
		{"403", OpenRouter, failure(403, `"message": "flagged", "metadata": {"flagged_input": "the prompt"}`), Forbidden, changes, "moderation"},
		{"404 no endpoints", OpenRouter, unavailable("no_endpoints"), UnknownModel, changes, "not available"},
		{"404 deprecated", OpenRouter, unavailable("model_deprecated"), UnknownModel, changes, "not available"},
		{"404 upstream", OpenRouter, unavailable("model_unavailable_upstream"), UnknownModel, changes, "not available"},
		{"404 free variant ended", OpenRouter, unavailable("free_variant_ended"), UnknownModel, changes, "not available"},
		{"404 privacy", OpenRouter, unavailable("privacy_restricted"), PrivacyPolicy, changes, "privacy"},
		{"404 constraints, relaxed twice", OpenRouter, unavailable("constraint_filtered"), UnknownModel, retries, "not available"},
		{"404 but retryable", OpenRouter, failure(404, `"availability": {"retryable": true}`), UnknownModel, retries, "not available"},
		{"408", OpenRouter, failure(408, `"message": "x"`), ServerTimeout, retries, "timed out"},
		{"504", OpenRouter, failure(504, `"message": "x"`), ServerTimeout, retries, "timed out"},
		{"413", OpenRouter, raw(413, ""), Overflow, changes, "context window"},
		{"429", OpenRouter, failure(429, `"message": "busy"`), RateLimited, retries, "rate limited"},
		{"429 past the deadline", OpenRouter, failure(429, `"message": "x"`, "Retry-After", "3600"), RateLimited, changes, "retry after 1h"},
		{"429 until a date", OpenAI, failure(429, `"message": "x"`, "Retry-After", inAnHour.UTC().Format(http.TimeFormat)), RateLimited, changes, "retry after"},
		{"429 in milliseconds", OpenAI, failure(429, `"message": "x"`, "Retry-After-Ms", "90000"), RateLimited, changes, "retry after 1m30s"},
		{"429 with retry_after", OpenRouter, failure(429, `"availability": {"retryable": true, "retry_after": 40}`), RateLimited, changes, "retry after 40s"},
		{"429 with a reset", OpenRouter, failure(429, fmt.Sprintf(`"metadata": {"headers": {"X-RateLimit-Reset": "%d"}}`, inAnHour.UnixMilli())), RateLimited, changes, "retry after"},
		{"daily cap by message", OpenRouter, failure(429, `"message": "Rate limit exceeded: free-models-per-day"`), DailyCap, stops, "midnight UTC"},
		{"daily cap by source", OpenRouter, failure(429, `"metadata": {"limit_source": "openrouter_free_tier_daily"}`), DailyCap, stops, "daily limit"},
		{"500", OpenRouter, failure(500, `"message": "upstream said {\"a\": 1}"`), ServerFault, retries, "upstream said"},
		{"502 as a web page", OpenAI, raw(502, "<html>Bad gateway</html>"), ServerFault, retries, "(status 502)"},
		{"503 not retryable", OpenRouter, failure(503, `"availability": {"retryable": false}`), ServerFault, changes, "unavailable"},
		{"409", OpenAI, raw(409, `{"error": {"code": null, "message": "x"}}`), ServerFault, retries, "status 409"},
		{"told not to retry", OpenAI, raw(500, `{"error": "x"}`, "X-Should-Retry", "false"), ServerFault, changes, "status 500: x"},
		{"quota", OpenAI, raw(429, `{"error": {"code": "insufficient_quota"}}`), NoCredit, stops, "credit"},
		{"200 as a web page", OpenAI, raw(200, "<html>Welcome</html>"), NotTheAPI, retries, "/v1"},
		{"redirect", OpenAI, raw(307, "", "Location", "/elsewhere"), Unreachable, stops, "redirects"},
		{"dropped connection", OpenAI, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, BrokeOff, retries, "broke off"},
		{"llama-server loading", OpenAI, failure(503, `"message": "Loading model", "type": "unavailable_error"`), ServerFault, retries, "Loading model"},
		{"llama-server overflow", OpenAI, failure(400, `"type": "exceed_context_size_error"`), Overflow, changes, "context window"},
		{"llama-server 501, relaxed twice", OpenAI, failure(501, `"type": "not_supported_error"`), BadRequest, retries, "status 501"},
		{"Ollama lacks the model", Ollama, raw(404, `{"error": "model 'first' not found"}`), UnknownModel, changes, "ollama pull first"},
		{"Ollama overflow", Ollama, raw(400, `{"error": "the input length exceeds the context length"}`), Overflow, changes, "context window"},
		{"Ollama error inside a 200", Ollama, raw(200, `{"error": "runner stopped"}`), ServerFault, retries, "runner stopped"},
		{"Ollama empty", Ollama, say(" "), Empty, retries, "empty"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			client, server := testClient(t, tc.backend, tc.reply)
			_, _, err := ask(t, client, question("why"))
			fault, ok := errors.AsType[*Error](err)
			if !ok || fault.Fault != tc.fault || !strings.Contains(err.Error(), tc.says) || strings.ContainsAny(err.Error(), "{<") {
				t.Fatalf("got %#v: %v", fault, err)
			}
			if got := modelsAsked(server); got != tc.asked {
				t.Errorf("asked %q, want %q", got, tc.asked)
			}
			if _, _, again := ask(t, client, question("why")); tc.asked == stops && (again == nil || modelsAsked(server) != stops) {
				t.Errorf("asked again after a final fault: %v", again)
			}
		})
	}
}

func TestEachFaultHasItsOwnMessage(t *testing.T) {
	var seen []string
	for fault := BadRequest; fault <= Unusable; fault++ {
		text := faults[fault]
		if text.problem == "" || text.remedy == "" || slices.Contains(seen, text.problem) {
			t.Errorf("fault %d has %+v", fault, text)
		}
		seen = append(seen, text.problem)
	}
}

func TestRetryWaitsAsTold(t *testing.T) {
	client, server := testClient(t, OpenRouter, failure(429, `"message": "x"`, "Retry-After", "0.2"), say("yes"))
	start := time.Now()
	reply, session, err := ask(t, client, question("why"))
	if err != nil || reply.Content != "yes" || session.OnBackup() || modelsAsked(server) != "ff" || time.Since(start) < 200*time.Millisecond {
		t.Fatalf("got %v, %v after %v", reply, err, time.Since(start))
	}
	if want := (Usage{Calls: 2, PromptTokens: 100, ReplyTokens: 10, Model: "scripted"}); session.Usage != want {
		t.Errorf("usage is %+v", session.Usage)
	}
}

func TestServersThatNeverFinish(t *testing.T) {
	endless := func(chunk int, pause time.Duration) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			for spaces := []byte(strings.Repeat(" ", chunk)); r.Context().Err() == nil; time.Sleep(pause) {
				_, _ = w.Write(spaces)
				w.(http.Flusher).Flush()
			}
		}
	}
	for name, tc := range map[string]struct {
		reply   http.HandlerFunc
		timeout time.Duration
		fault   Fault
	}{
		"hangs":    {llmtest.Hang, 300 * time.Millisecond, TimedOut},
		"trickles": {endless(1, 5*time.Millisecond), 300 * time.Millisecond, TimedOut},
		"floods":   {endless(1<<20, 0), time.Minute, Oversized},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := testClient(t, OpenAI, tc.reply)
			client.config.Timeout = tc.timeout
			_, _, err := ask(t, client, question("why"))
			if fault, ok := errors.AsType[*Error](err); !ok || fault.Fault != tc.fault {
				t.Fatalf("got %v", err)
			}
		})
	}
}

func TestAHangingPrimaryLeavesTimeForTheBackup(t *testing.T) {
	client, server := testClient(t, OpenAI, llmtest.Hang, say("yes"))
	client.config.Timeout = 1500 * time.Millisecond
	if _, session, err := ask(t, client, question("why")); err != nil || !session.OnBackup() || modelsAsked(server) != "fs" {
		t.Fatalf("got %v after asking %q", err, modelsAsked(server))
	}
}

func TestCancellationIsNotAFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client, server := testClient(t, OpenAI, func(w http.ResponseWriter, r *http.Request) { cancel(); llmtest.Hang(w, r) })
	session, _ := client.Open(ctx, "")
	if _, err := session.Ask(ctx, question("why")); !errors.Is(err, context.Canceled) || modelsAsked(server) != "f" {
		t.Fatalf("got %v", err)
	}
}

func TestAStoppedServerIsNamed(t *testing.T) {
	client, server := testClient(t, OpenAI, say("yes"))
	server.Close()
	client.config.BaseURL = strings.Replace(client.config.BaseURL, "://", "://user:opensesame@", 1)
	_, session, err := ask(t, client, question("why"))
	if err == nil || !strings.Contains(err.Error(), "cannot connect to the model server at "+server.URL) || session.Calls != 1 {
		t.Fatalf("got %v", err)
	}
}
