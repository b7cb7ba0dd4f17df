package main

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"exitzero/stages/llm/llmtest"
)

// modelServers has each script's *llmtest.Server.
var modelServers sync.Map

// modelVerb is "model replies FILE...", which starts a scripted server and points exitzero at it, or
// "model received N", which requires that many requests and prints them. A file holds the text of one
// reply, or a status, a space and a whole body.
func modelVerb(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "received" {
		server, _ := modelServers.Load(ts)
		requests := server.(*llmtest.Server).Requests()
		for _, request := range requests {
			_, _ = fmt.Fprintf(ts.Stdout(), "to %v:\n%s", request.JSON["model"], request.Text())
		}
		if strconv.Itoa(len(requests)) != args[1] {
			ts.Fatalf("the model server received %d requests, want %s", len(requests), args[1])
		}
		return
	}
	var script []http.HandlerFunc
	for _, name := range args[1:] {
		text := ts.ReadFile(name)
		first, body, _ := strings.Cut(text, " ")
		if status, err := strconv.Atoi(first); err == nil {
			script = append(script, llmtest.Raw(status, body))
		} else {
			script = append(script, llmtest.Say(text))
		}
	}
	server := llmtest.Start(ts.Defer, script...)
	modelServers.Store(ts, server)
	ts.Setenv("EXITZERO_LLM_BACKEND", "openai")
	ts.Setenv("EXITZERO_LLM_BASE_URL", server.URL+"/v1")
	ts.Setenv("OLLAMA_HOST", server.URL)
}
