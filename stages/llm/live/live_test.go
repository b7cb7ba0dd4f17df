//go:build live

// Package live tests both paths of an investigation through real servers and a real model.
package live

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/llm"
	"exitzero/stages/llm/inquiry"
	"exitzero/stages/proc"
	"exitzero/stages/testkit"
	"exitzero/stages/worktree"
)

const (
	model = "live-test"
	// patience allows for one busy CPU core.
	patience = 30 * time.Minute
)

func TestLlamaServer(t *testing.T) {
	port := freePort(t)
	argv := []string{"llama-server", "--model", weights(t), "--alias", model, "--host", "127.0.0.1", "--port", port, "--ctx-size", "4096", "--parallel", "1", "--jinja"}
	if threads := os.Getenv("EXITZERO_LIVE_THREADS"); threads != "" {
		argv = append(argv, "--threads", threads)
	}
	address := "http://127.0.0.1:" + port
	serve(t, proc.Command{Argv: argv}, address+"/health")
	exercise(t, llm.Config{Backend: llm.OpenAI, BaseURL: address + "/v1", Timeout: patience})
}

func TestOllama(t *testing.T) {
	recipe, host, home := "FROM "+weights(t)+"\n", "127.0.0.1:"+freePort(t), t.TempDir()
	if threads := os.Getenv("EXITZERO_LIVE_THREADS"); threads != "" {
		recipe += "PARAMETER num_thread " + threads + "\n"
	}
	env := []string{"OLLAMA_HOST=" + host, "HOME=" + home, "OLLAMA_MODELS=" + filepath.Join(home, "models"), "OLLAMA_NO_CLOUD=1"}
	serve(t, proc.Command{Argv: []string{"ollama", "serve"}, Env: env}, "http://"+host)
	config := llm.Config{Backend: llm.Ollama, OllamaHost: host, Timeout: patience}

	_, err := llm.New(config).Open(t.Context(), "")
	expectFault(t, err, llm.NothingInstalled)
	missing := config
	missing.Primary = "absent"
	expectFault(t, ask(t, missing, "Hello"), llm.UnknownModel)

	create := exec.Command("ollama", "create", model)
	create.Dir, create.Env = testkit.Project(t, map[string]string{"Modelfile": recipe}), append(os.Environ(), env...)
	if out, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	exercise(t, config)
}

func exercise(t *testing.T, config llm.Config) {
	t.Run("doctor", func(t *testing.T) {
		health, err := llm.New(config).Examine(t.Context())
		if err != nil || !strings.HasPrefix(health.Models[0].Name, model) || health.Models[0].Problem != nil {
			t.Fatalf("%+v, %v", health, err)
		}
	})
	t.Run("overflow", func(t *testing.T) {
		expectFault(t, ask(t, config, strings.Repeat("1 2 3 4 5 6 7 8 9 ", 4000)), llm.Overflow)
	})
	t.Run("fast path", func(t *testing.T) {
		investigate(t, config, &pipeline.Failure{
			LogLine: 1, Cause: "E       assert -1 == 5", FilePath: "test_calc.py", LineNumber: 4, Sources: []pipeline.Source{{Path: "test_calc.py", Line: 4}},
		})
	})
	t.Run("slow path", func(t *testing.T) {
		investigate(t, config, &pipeline.Failure{LogLine: 1, Cause: "self-check failed: add(2, 3) gave -1, expected 5"})
	})
}

// investigate requires a well-formed diagnosis. Whether it is right is the benchmark's question.
func investigate(t *testing.T, config llm.Config, failure *pipeline.Failure) {
	tree, err := worktree.Open(testkit.Project(t, map[string]string{
		"calc.py":      "def add(a: int, b: int) -> int:\n    return a - b\n",
		"test_calc.py": "from calc import add\n\ndef test_add() -> None:\n    assert add(2, 3) == 5\n",
	}))
	if err != nil {
		t.Fatal(err)
	}
	session, err := llm.New(config).Open(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	q := inquiry.New(t.Context(), tree, failure, inquiry.Limits{Turns: 8, ToolCalls: 6})
	finding, err := q.Run(t.Context(), session)
	t.Logf("%+v, tools %v\n%+v", session.Usage, q.ToolsUsed, finding)
	if d := finding.Diagnosis; err != nil || d.PlainEnglish == "" || !slices.Contains(rules.Categories, d.Category) || session.PromptTokens == 0 || session.ReplyTokens == 0 {
		t.Fatalf("no diagnosis: %v", err)
	}
}

func ask(t *testing.T, config llm.Config, text string) error {
	session, err := llm.New(config).Open(t.Context(), "")
	if err == nil {
		messages := func(float64) []llm.Message { return []llm.Message{{Role: llm.User, Content: text}} }
		_, err = session.Ask(t.Context(), llm.Request{Messages: messages, Schema: []byte(`{"type": "object"}`)})
	}
	return err
}

func expectFault(t *testing.T, err error, want llm.Fault) {
	t.Helper()
	if fault, ok := errors.AsType[*llm.Error](err); !ok || fault.Fault != want {
		t.Fatalf("got %v, want fault %d", err, want)
	}
	t.Log(err)
}

func weights(t *testing.T) string {
	name := os.Getenv("EXITZERO_LIVE_GGUF")
	if !filepath.IsAbs(name) {
		t.Fatal("set EXITZERO_LIVE_GGUF to the absolute path of an instruction model's GGUF file")
	}
	return name
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// serve runs a server until the test ends, and waits until it is ready.
func serve(t *testing.T, command proc.Command, readyURL string) {
	ctx, stop := context.WithCancel(t.Context())
	var output strings.Builder
	command.Stderr = &output
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if _, err := proc.Run(ctx, command); err != nil {
			output.WriteString(err.Error())
		}
	}()
	t.Cleanup(func() { stop(); <-ended })
	for deadline := time.After(patience); ; {
		if response, err := http.Get(readyURL); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return
		}
		select {
		case <-ended:
			t.Fatalf("%s ended:\n%s", command.Argv[0], &output)
		case <-deadline:
			t.Fatalf("%s did not get ready", command.Argv[0])
		case <-time.After(200 * time.Millisecond):
		}
	}
}
