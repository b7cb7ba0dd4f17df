// Package mcpserver offers the policy gate and the diagnosis of logs to coding agents, over MCP.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"exitzero/cmd/exitzero/wire"
	"exitzero/pipeline"
	"exitzero/stages/render"
	"exitzero/stages/worktree"
)

// Server is the tools of one project. Neither changes its source.
type Server struct {
	Tree     *worktree.Tree
	Version  string
	Check    func(context.Context) render.Report
	Diagnose func(context.Context, pipeline.Log) ([]*pipeline.Failure, error)

	// busy makes calls take turns, as a policy's commands share the work tree.
	busy sync.Mutex
}

// Serve answers requests until the input ends.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "exitzero-mcp-gate", Title: "exitzero", Version: s.Version}, &mcp.ServerOptions{
		Instructions: "Call check_completion before you say that work is done. Call diagnose_log on a failed command's output instead of reading it all.",
	})
	mcp.AddTool(server, &mcp.Tool{
		Name:        "check_completion",
		Description: "Run the repository's policy gate and leave a receipt. The work is done only if the verdict is \"passed\"; otherwise the result gives each cause, its place and advice.",
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false)},
	}, s.checkCompletion)
	mcp.AddTool(server, &mcp.Tool{
		Name:        "diagnose_log",
		Description: "Find the root causes in a failed command's output, most likely first, with place, advice and any proposed fix. Nothing is applied. Give either log or path.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, s.diagnoseLog)
	return server.Run(ctx, &connection{in: in, out: wire.NewWriter(out)})
}

type completion struct {
	Verdict  pipeline.CheckStatus `json:"verdict" jsonschema:"passed, failed, or error if the gate could not run"`
	ExitCode int                  `json:"exit_code"`
	Receipt  *string              `json:"receipt" jsonschema:"the receipt's path from the root"`
	Checks   []checkResult        `json:"checks"`
	Feedback string               `json:"feedback" jsonschema:"what failed, where, and what to do"`
}

type checkResult struct {
	ID     string               `json:"id"`
	Status pipeline.CheckStatus `json:"status"`
}

func (s *Server) checkCompletion(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, completion, error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	report := s.Check(ctx)
	receipt := report.Receipt
	result := completion{Verdict: receipt.Status, ExitCode: receipt.ExitCode, Checks: []checkResult{}, Feedback: render.Feedback(report)}
	if receipt.Path.Value != "" {
		result.Receipt = &receipt.Path.Value
	}
	for _, check := range receipt.Checks {
		result.Checks = append(result.Checks, checkResult{check.ID, check.Status})
	}
	return &mcp.CallToolResult{Content: text(result.Feedback), StructuredContent: result, IsError: receipt.Status == pipeline.CheckError}, result, nil
}

type logRequest struct {
	Log  string `json:"log,omitempty" jsonschema:"the command's output, both stdout and stderr"`
	Path string `json:"path,omitempty" jsonschema:"a log file within the project, for output of any size"`
}

type diagnoses struct {
	Failures []any `json:"failures" jsonschema:"the same records as exitzero --json prints"`
}

func (s *Server) diagnoseLog(ctx context.Context, _ *mcp.CallToolRequest, request logRequest) (*mcp.CallToolResult, diagnoses, error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	result := diagnoses{Failures: []any{}}
	log, err := s.openLog(request)
	if err != nil {
		return nil, result, err
	}
	failures, err := s.Diagnose(ctx, log)
	if err != nil {
		return nil, result, errors.New(render.Safe(err.Error()))
	}
	for _, record := range render.Public(failures) {
		result.Failures = append(result.Failures, record)
	}
	return &mcp.CallToolResult{Content: text(render.Feedback(render.Report{Failures: failures}))}, result, nil
}

// openLog keeps a path within the project and away from credentials, as an agent chose it.
func (s *Server) openLog(request logRequest) (pipeline.Log, error) {
	if (request.Log == "") == (request.Path == "") {
		return pipeline.Log{}, errors.New("give either log, with the command's stdout and stderr, or path")
	}
	if request.Log != "" {
		return pipeline.Log{Name: "-", Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(request.Log)), nil }}, nil
	}
	file := request.Path
	if !filepath.IsAbs(file) {
		file = s.Tree.Abs(file)
	}
	name, err := s.Tree.Rel(file)
	if err == nil && (worktree.IsCredential(name) || worktree.IsCredential(filepath.Base(file))) {
		err = worktree.ErrCredential
	}
	if err == nil {
		if info, statErr := s.Tree.Stat(name); statErr != nil || !info.Mode().IsRegular() {
			err = errors.New("it is not a regular file")
		}
	}
	if err != nil {
		return pipeline.Log{}, fmt.Errorf("cannot read %s: %w", render.OneLine(request.Path), err)
	}
	return pipeline.Log{Name: name, Open: func() (io.ReadCloser, error) { return os.Open(s.Tree.Abs(name)) }}, nil
}

func text(content string) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: content}} }
