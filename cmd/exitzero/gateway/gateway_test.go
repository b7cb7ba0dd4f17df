package gateway

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"exitzero/rules"
	"exitzero/stages/testkit"
)

const catConfig = `schema_version = 1
upstream.command = "cat"
allow.tools = ["get*", "[!x]_one"]

[[argument_rules]]
tool = "get"
keys = ["path", "url", "mode", "limit"]
paths.path = ["docs"]
origins.url = ["https://docs.example"]
enums.mode = ["read"]
`

func load(t *testing.T) (string, *Config) {
	t.Helper()
	root := testkit.Project(t, map[string]string{"gateway.toml": "\uFEFF" + strings.ReplaceAll(catConfig, "\n", "\r\n"), "docs/a.md": ""})
	config, err := LoadConfig(root, "gateway.toml")
	if err != nil {
		t.Fatal(err)
	}
	return root, config
}

func TestToolPatterns(t *testing.T) {
	_, config := load(t)
	for tool, want := range map[string]bool{"get": true, "get/deep": true, "a_one": true, "x_one": false, "Get": false, "forget": false, "x\nget": false} {
		if config.allow.match(tool) != want {
			t.Errorf("%q: want %v", tool, want)
		}
	}
}

func TestArgumentRules(t *testing.T) {
	root, config := load(t)
	if err := os.Symlink(root, filepath.Join(root, "docs", "link")); err != nil {
		t.Skip(err)
	}
	good := fields{"path": []byte(`"docs/a.md"`), "url": []byte(`"https://docs.example/a?b"`), "mode": []byte(`"read"`)}
	for want, changes := range map[bool][]string{
		true: {`{}`, `{"limit": 3}`, `{"path": "./docs/new.md"}`, `{"url": "https://DOCS.example:443"}`},
		false: {
			`{"extra": 1}`, `{"mode": "write"}`, `{"mode": null}`, `{"path": ["docs/a.md"]}`, `{"path": ""}`,
			`{"path": "docs/../gateway.toml"}`, `{"path": "docs2/a"}`, `{"path": "/docs/a.md"}`, `{"path": "docs/link/gateway.toml"}`,
			`{"path": "docs/.env"}`, `{"path": "docs/$HOME"}`, `{"path": "docs/%2e%2e/a"}`, `{"path": "docs\\..\\a"}`,
			`{"url": "http://docs.example"}`, `{"url": "https://docs.example:8443"}`, `{"url": "https://docs.example.other.example"}`,
			`{"url": "https://docs.example@other.example"}`, `{"url": "https://user@docs.example"}`,
		},
	} {
		for _, change := range changes {
			var changed fields
			if err := json.Unmarshal([]byte(change), &changed); err != nil {
				t.Fatal(err)
			}
			arguments := maps.Clone(good)
			maps.Copy(arguments, changed)
			if decision := rules.Builtin().Decide(rules.CallKind, config.callFacts("get", arguments)); (decision.Verdict == rules.Allow) != want {
				t.Errorf("%s: %+v", change, decision)
			}
		}
	}
}

func TestFramesStayWhole(t *testing.T) {
	testkit.Need(t, "cat")
	root, config := load(t)
	serve := func(input string) (string, error) {
		var out strings.Builder
		err := (&Gateway{Root: root, Config: config, Rules: rules.Builtin()}).Serve(t.Context(), strings.NewReader(input), &out, io.Discard)
		return out.String(), err
	}
	if echoed, err := serve("{\"method\":\"note\",\"params\":\r{}\r}\r\n"); err != nil || echoed != "{\"method\":\"note\",\"params\": {} }\n" {
		t.Errorf("%q, %v", echoed, err)
	}
	if _, err := serve(strings.Repeat("x", 5<<20)); err == nil || !strings.Contains(err.Error(), "4 MiB") {
		t.Errorf("an oversized message gave %v", err)
	}
}

func TestTheAuditMasksTheServersArguments(t *testing.T) {
	got := maskedArgv([]string{"server", "two words", "--token", "a1B2c3D4e5F6g7H8", ""})
	if want := []string{"server", "two words", "--token", "[MASKED]", ""}; !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

// FuzzParseStrict holds that a decoder which ignores case and keeps the last key sees the call that we judged.
func FuzzParseStrict(f *testing.F) {
	f.Add(`{"id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":[{"c":1e999}]}}}`)
	f.Add(`{"method":"ping","\u006dethod":"tools/call","paramſ":{"name":"a"}}`)
	f.Fuzz(func(t *testing.T, frame string) {
		message, params, err := parseStrict([]byte(frame))
		var loose struct {
			Method string
			Params struct{ Name string }
		}
		if err != nil || json.Unmarshal([]byte(frame), &loose) != nil {
			return
		}
		method, _ := stringValue(message["method"])
		name, _ := stringValue(params["name"])
		if method != loose.Method || name != loose.Params.Name {
			t.Fatalf("we read %q %q, and a server %+v", method, name, loose)
		}
	})
}
