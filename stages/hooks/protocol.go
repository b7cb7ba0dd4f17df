package hooks

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/policy/fileset"
)

const (
	// StopEvent is the end of an agent's turn, and the only event of most agents.
	StopEvent = "stop"
	// maxInput leaves room for the prompt and the reply, which some hosts send along.
	maxInput = 16 << 20
	// maxBlocks ends a loop under a host that does not say that it is in one.
	maxBlocks = 5
)

func cursorEvents() map[string]pipeline.Slot {
	return map[string]pipeline.Slot{
		StopEvent: pipeline.PostToolUse, "postToolUse": pipeline.PostToolUse, "afterFileEdit": pipeline.PostToolUse,
		"preToolUse": pipeline.PreToolUse, "beforeShellExecution": pipeline.PreToolUse, "beforeMCPExecution": pipeline.PreToolUse,
	}
}

// Call is one run of an agent's hook.
type Call struct {
	Slot pipeline.Slot
	// InputError says why the host's message was unusable. The gate runs all the same.
	InputError error

	adapter Adapter
	event   string
	input   hostInput
}

// hostInput takes any value where an odd one can do no harm, as hosts change what they send.
type hostInput struct {
	LoopCount      uint `json:"loop_count"`
	Status         any  `json:"status"`
	StopHookActive any  `json:"stop_hook_active"`
	SessionID      any  `json:"session_id"`
}

// ReadCall reads the host's message. It fails only for an event that the adapter lacks.
func (a Adapter) ReadCall(event string, stdin io.Reader) (*Call, error) {
	events := map[string]pipeline.Slot{StopEvent: pipeline.PostToolUse}
	if a.Name == cursor {
		events = cursorEvents()
	}
	if err := rules.OneOf(a.Name+" event", event, slices.Sorted(maps.Keys(events))); err != nil {
		return nil, err
	}
	call := &Call{Slot: events[event], adapter: a, event: event}
	call.InputError = call.input.read(stdin)
	return call, nil
}

// read gives errors that quote nothing, as they go into the receipt.
func (in *hostInput) read(stdin io.Reader) error {
	content, err := readBounded(stdin, maxInput)
	if err != nil {
		return err
	}
	err = json.Unmarshal(content, in)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("the hook's input has an invalid %s", wrong.Field)
	}
	if err != nil || !bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
		return errors.New("the hook's input must be one JSON object")
	}
	return nil
}

func readBounded(r io.Reader, limit int) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the hook's input: %w", err)
	}
	if len(content) > limit {
		return nil, fmt.Errorf("the hook's input is over the limit of %d MiB", limit>>20)
	}
	return withoutBOM(content), nil
}

func withoutBOM(content []byte) []byte { return bytes.TrimPrefix(content, []byte("\uFEFF")) }

// Reply is the hook's answer to the host.
type Reply struct {
	// Fields go to stdout as one JSON object, and Remark to stderr.
	Fields map[string]any
	Remark string
	Status int
}

// Answer turns the gate's result into the host's terms. Hosts read stdout only after exit 0, so a
// failed or broken policy is exit 0 too, with the feedback in the reply.
func (c *Call) Answer(root string, receipt *pipeline.Receipt, feedback string) Reply {
	passed := receipt.ExitCode == 0
	switch {
	case c.InputError != nil:
		reply := Reply{Fields: map[string]any{"error": c.InputError.Error(), "receipt": receipt.Path}, Remark: feedback, Status: 2}
		if c.adapter.Name != cursor && !c.countBlock(root, true) {
			reply.Status = 1 // these hosts take 2 as a block, and 1 as a warning
		}
		return reply
	case c.Slot == pipeline.PreToolUse:
		permission, message := "deny", feedback
		if passed {
			permission, message = "allow", ""
		}
		return Reply{Fields: map[string]any{"permission": permission, "user_message": "exitzero: " + string(receipt.Status), "agent_message": message}}
	case c.event == StopEvent:
		return c.answerStop(root, passed, feedback)
	case passed:
		return Reply{Fields: map[string]any{}}
	case c.event == "postToolUse":
		return Reply{Fields: map[string]any{"additional_context": feedback}}
	}
	// afterFileEdit has no field that reaches the agent.
	reply := Reply{Fields: map[string]any{}, Remark: feedback}
	if receipt.Status == pipeline.CheckError {
		reply.Status = 2
	}
	return reply
}

// answerStop gives the agent one turn to repair what failed, and then lets it stop.
func (c *Call) answerStop(root string, passed bool, feedback string) Reply {
	if c.adapter.Name == cursor {
		if !passed && c.input.LoopCount == 0 && c.input.Status != "aborted" {
			return Reply{Fields: map[string]any{"followup_message": feedback}}
		}
	} else if c.countBlock(root, !passed && c.input.StopHookActive != true) {
		return Reply{Fields: map[string]any{"decision": "block", "reason": feedback}}
	}
	if passed {
		return Reply{Fields: map[string]any{}}
	}
	return Reply{Fields: map[string]any{}, Remark: feedback}
}

// countBlock reports whether a wanted block is allowed, and keeps the session's count of blocks in a row.
func (c *Call) countBlock(root string, wanted bool) bool {
	name := fmt.Sprintf(".exitzero/hook-blocks/v1-%.8x", sha256.Sum256(fmt.Append(nil, c.adapter.Name, c.input.SessionID)))
	file, err := fileset.Safe(root, name)
	if err != nil {
		return wanted
	}
	content, _ := os.ReadFile(file) // no file is no blocks
	blocks, _ := strconv.Atoi(string(content))
	if !wanted || blocks >= maxBlocks {
		_ = os.Remove(file)
		return false
	}
	_ = fileset.Write(root, name, []byte(strconv.Itoa(blocks+1)), 0o600) // stop_hook_active still bounds the loop
	return true
}
