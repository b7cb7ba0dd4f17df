package kinds

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"exitzero/pipeline"
	"exitzero/stages/mask"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/proc"
)

const (
	pluginProtocol  = 1
	describeTimeout = 10 * time.Second
	maxReplySize    = 16 << 20
)

// pluginRequest is what a plugin reads on stdin.
type pluginRequest struct {
	Protocol int          `json:"protocol"`
	Request  string       `json:"request"`
	Check    *pluginCheck `json:"check,omitempty"`
}

type pluginCheck struct {
	ID      string         `json:"id"`
	Kind    string         `json:"kind"`
	Files   []string       `json:"files"`
	Options map[string]any `json:"options"`
}

// pluginReply is what a plugin writes on stdout.
type pluginReply struct {
	Protocol int             `json:"protocol"`
	Kinds    []string        `json:"kinds"`
	Findings []pluginFinding `json:"findings"`
	Error    string          `json:"error"`
}

type pluginFinding struct {
	Message  string            `json:"message"`
	Path     string            `json:"path"`
	Line     int               `json:"line"`
	Severity pipeline.Severity `json:"severity"`
}

// plugin is the path of an executable that supplies kinds.
type plugin string

// addPlugin asks the executable exitzero-NAME for its kinds.
func addPlugin(ctx context.Context, root, name string, known map[string]constructor) error {
	path, err := exec.LookPath("exitzero-" + name)
	if err != nil {
		return fmt.Errorf("there is no program exitzero-%s on PATH; install it or remove the name (Python modules cannot be plugins here)", name)
	}
	reply, err := plugin(path).ask(ctx, root, describeTimeout, pluginRequest{Request: "describe"})
	if err != nil {
		return err
	}
	for _, kind := range reply.Kinds {
		if known[kind] != nil {
			return fmt.Errorf("its kind %q is already taken; remove one of the two plugins", kind)
		}
		known[kind] = plugin(path).construct
	}
	return nil
}

func (p plugin) construct(t *Task) {
	timeout := readTimeout(t.Options)
	for key := range t.Options.Values {
		t.Options.Accept(key) // the plugin judges its own options
	}
	t.External = true
	t.Circumstances = func(context.Context, *Project) string {
		info, err := os.Stat(string(p))
		if err != nil {
			return ""
		}
		return fmt.Sprint(p, info.ModTime().UnixNano())
	}
	t.Run = func(ctx context.Context, project *Project) (Outcome, error) {
		check := &pluginCheck{ID: t.ID, Kind: t.Kind, Files: t.Files, Options: t.Options.Values}
		reply, err := p.ask(ctx, project.Root(), timeout, pluginRequest{Request: "check", Check: check})
		var outcome Outcome
		if err == nil {
			outcome.Findings, err = t.pluginFindings(reply)
		}
		if err != nil {
			return Outcome{}, t.Errorf("kind", "%q could not be checked: %v", t.Kind, err)
		}
		return outcome, nil
	}
}

func (t *Task) pluginFindings(reply pluginReply) ([]pipeline.Finding, error) {
	if reply.Findings == nil { // silence is not a pass
		return nil, errors.New("the plugin's reply has no findings array")
	}
	var findings []pipeline.Finding
	for _, found := range reply.Findings {
		finding := t.violation(found.Path, found.Line, "%s", mask.Text(found.Message))
		finding.Severity = cmp.Or(found.Severity, pipeline.SeverityError)
		knownSeverity := finding.Severity == pipeline.SeverityError || finding.Severity == pipeline.SeverityWarning
		if !knownSeverity || found.Message == "" || found.Line < 0 || found.Path != "" && fileset.Validate(found.Path) != nil {
			return nil, errors.New("the plugin gave a finding without a message, or with a bad path, line or severity")
		}
		findings = append(findings, finding)
	}
	return findings, nil
}

// ask runs the plugin once, in the root. Its errors quote no output, as they go into the receipt.
func (p plugin) ask(ctx context.Context, root string, timeout time.Duration, request pluginRequest) (reply pluginReply, err error) {
	request.Protocol = pluginProtocol
	input, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	var output boundedBuffer
	execution, err := proc.Run(ctx, proc.Command{
		Argv: []string{string(p)}, Dir: root, Timeout: timeout, Stdin: bytes.NewReader(input), Stdout: &output, Unset: hookVariables,
	})
	switch {
	case err != nil:
		return reply, cmp.Or(ctx.Err(), errors.New("the plugin could not start"))
	case execution.TimedOut:
		return reply, fmt.Errorf("the plugin timed out after %s", timeout)
	case execution.ExitCode != 0:
		return reply, fmt.Errorf("the plugin exited with status %d", execution.ExitCode)
	case len(output) > maxReplySize || json.Unmarshal(output, &reply) != nil || reply.Protocol != pluginProtocol:
		return reply, fmt.Errorf("the plugin's reply is not a JSON object of protocol %d and at most %d MiB", pluginProtocol, maxReplySize>>20)
	case reply.Error != "":
		return reply, fmt.Errorf("the plugin says: %s", mask.Text(reply.Error))
	}
	return reply, nil
}

// boundedBuffer stops growing once it is past maxReplySize.
type boundedBuffer []byte

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(*b) <= maxReplySize {
		*b = append(*b, p...)
	}
	return len(p), nil
}
