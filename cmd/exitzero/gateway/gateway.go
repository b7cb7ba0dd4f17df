// Package gateway is a proxy before one MCP server. It denies every tool call that the rules do not allow.
package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"exitzero/cmd/exitzero/wire"
	"exitzero/rules"
	"exitzero/stages/mask"
	"exitzero/stages/policy/receipt"
	"exitzero/stages/proc"
	"exitzero/stages/render"
)

const (
	codeRefused     = -32000
	maxOpenRequests = 1024
	// closingGrace is how long the server may go on answering after the client has left.
	closingGrace = 5 * time.Second
	nameLimit    = 256
)

// Gateway stands between a client and the server that its config starts.
type Gateway struct {
	Root   string
	Config *Config
	Rules  *rules.Set

	client, upstream *wire.Writer
	audit            audit

	mu   sync.Mutex
	open map[string]string // the method of each request that awaits the server's answer, by id
}

// Serve runs one session, until the client's input ends.
func (g *Gateway) Serve(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (err error) {
	runID := receipt.NewID()
	if g.audit, err = openAudit(g.Root, runID); err != nil {
		return err
	}
	defer g.audit.file.Close()
	err = g.audit.record("session_start", details{
		"schema_version": auditVersion, "run_id": runID, "argv": maskedArgv(g.Config.argv), "cwd": g.Config.cwd, "config_sha256": g.Config.digest,
	})
	if err != nil {
		return err
	}
	end := details{"upstream_exit": nil, "premature_exit": false, "worker_error": false}
	child, err := proc.Start(ctx, proc.Command{Argv: g.Config.argv, Dir: g.Config.dir, Env: g.Config.env, Stderr: stderr})
	if err == nil {
		g.client, g.upstream, g.open = wire.NewWriter(stdout), wire.NewWriter(child.Stdin), map[string]string{}
		err = g.relay(stdin, child, end)
	}
	if err != nil {
		end["worker_error"], end["error"] = end["premature_exit"] == false, mask.Text(err.Error())
	}
	return errors.Join(err, g.audit.record("session_end", end))
}

// maskedArgv masks the words together, as a flag may say that the next one is a secret.
func maskedArgv(argv []string) []string {
	masked := strings.Split(mask.Text(strings.Join(argv, " ")), " ")
	words := make([]string, len(argv))
	for i, word := range argv {
		count := min(1+strings.Count(word, " "), len(masked))
		words[i], masked = strings.Join(masked[:count], " "), masked[count:]
	}
	return words
}

// relay passes messages both ways until one side is done, and notes in end how the server finished.
func (g *Gateway) relay(stdin io.Reader, child *proc.Child, end details) error {
	clientDone, upstreamDone := make(chan error, 1), make(chan error, 1)
	go func() { clientDone <- wire.Frames(stdin, g.fromClient) }()
	go func() { upstreamDone <- wire.Frames(child.Stdout, g.fromUpstream) }()

	var err error
	premature, finished := false, false
	select {
	case err = <-upstreamDone:
		premature = true
	case err = <-clientDone:
		child.Stdin.Close()
		select {
		case upstreamErr := <-upstreamDone:
			err, finished = errors.Join(err, upstreamErr), true
		case <-time.After(closingGrace):
		}
	}
	status := child.Close().ExitCode
	g.refuseOpen()
	premature = premature || finished && status != 0
	end["upstream_exit"], end["premature_exit"] = status, premature
	if err == nil && premature {
		err = fmt.Errorf("the MCP server ended with status %d before the session was over", status)
	}
	return err
}

func (g *Gateway) refuseOpen() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for id := range g.open {
		_ = g.client.Refuse(json.RawMessage(id), codeRefused, "the MCP server is gone") // the client may be too
	}
}

func (g *Gateway) fromClient(frame []byte) error {
	message, params, err := parseStrict(frame)
	if err != nil {
		return g.malformed(nil, jsonrpc.CodeParseError, err.Error())
	}
	method, named := stringValue(message["method"])
	id, hasID := message["id"]
	key, validID := requestKey(id)
	switch {
	case message["method"] != nil && !named, named && hasID && !validID, method == "tools/call" && !hasID:
		return g.malformed(nil, jsonrpc.CodeInvalidRequest, "a request needs a method, and an id that is a string or an integer")
	case method == "tools/call":
		if allowed, err := g.judge(id, params); !allowed || err != nil {
			return err
		}
	case method == "notifications/cancelled":
		g.settle(params["requestId"])
	}
	if named && hasID {
		if code, why := g.track(key, method); why != "" {
			return g.client.Refuse(id, code, why)
		}
	}
	_ = g.upstream.Send(frame) // if the server is gone, the other direction ends the session
	return nil
}

func (g *Gateway) malformed(id json.RawMessage, code int, why string) error {
	return errors.Join(g.audit.record("parse_error", details{"code": code}), g.client.Refuse(id, code, why))
}

// judge decides a call, and answers it unless it may go on. No call goes on before it is in the audit log.
func (g *Gateway) judge(id json.RawMessage, params fields) (allowed bool, err error) {
	tool, _ := stringValue(params["name"])
	var arguments fields
	if raw := params["arguments"]; tool == "" || raw != nil && json.Unmarshal(raw, &arguments) != nil {
		return false, g.malformed(id, jsonrpc.CodeInvalidParams, "a tool call needs a name, and its arguments must be an object")
	}
	decision := g.Rules.Decide(rules.CallKind, g.Config.callFacts(tool, arguments))
	// There is nobody to ask, so "ask" is a denial.
	allowed = decision.Verdict == rules.Allow
	entry := details{"tool": shownName(tool), "request_id": id, "decision": rules.Deny, "reason": decision.Rule}
	if allowed {
		entry["decision"] = rules.Allow
	}
	if err := g.audit.record("tool_call", entry); err != nil || allowed {
		return err == nil, err
	}
	return false, g.client.Refuse(id, codeRefused, fmt.Sprintf("exitzero denied the tool %s (%s): %s", shownName(tool), decision.Rule, decision.Why))
}

func shownName(tool string) string { return render.Clip(render.OneLine(tool), nameLimit) }

// track notes an open request, or says why it cannot be one.
func (g *Gateway) track(key, method string) (code int, why string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, inUse := g.open[key]; inUse {
		return jsonrpc.CodeInvalidRequest, "the id belongs to a request that is still open"
	}
	if len(g.open) >= maxOpenRequests {
		return codeRefused, fmt.Sprintf("%d requests are open already", maxOpenRequests)
	}
	g.open[key] = method
	return 0, ""
}

// settle closes a request and returns its method, or "" if it was not open.
func (g *Gateway) settle(id json.RawMessage) string {
	key, valid := requestKey(id)
	if !valid {
		return ""
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	defer delete(g.open, key)
	return g.open[key]
}

func (g *Gateway) fromUpstream(frame []byte) error {
	var message fields
	if json.Unmarshal(frame, &message) != nil || message == nil {
		return g.audit.record("upstream_nonjson", details{"bytes": len(frame)})
	}
	if message["method"] == nil {
		// The late answer to a cancelled request may be a list as well.
		if method := g.settle(message["id"]); method == "tools/list" || method == "" {
			return g.sendListing(frame, message)
		}
	}
	return g.client.Send(frame)
}

// sendListing passes an answer on without the tools that no call could use.
func (g *Gateway) sendListing(frame []byte, message fields) error {
	var result fields
	var tools []json.RawMessage
	if json.Unmarshal(message["result"], &result) != nil || json.Unmarshal(result["tools"], &tools) != nil {
		return g.client.Send(frame)
	}
	var dropped []string
	tools = slices.DeleteFunc(tools, func(raw json.RawMessage) bool {
		var tool fields
		_ = json.Unmarshal(raw, &tool) // a malformed tool has no name
		name, _ := stringValue(tool["name"])
		hidden := name == "" || g.Rules.Decide(rules.CallKind, g.Config.listingFacts(name)).Verdict != rules.Allow
		if hidden {
			dropped = append(dropped, shownName(name))
		}
		return hidden
	})
	if len(dropped) > 0 {
		if err := g.audit.record("tools_filtered", details{"dropped": dropped}); err != nil {
			return err
		}
		// Each part was valid JSON a moment ago.
		result["tools"], _ = json.Marshal(tools)
		message["result"], _ = json.Marshal(result)
		frame, _ = json.Marshal(message)
	}
	return g.client.Send(frame)
}
