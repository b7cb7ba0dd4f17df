package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"exitzero/cmd/exitzero/mcpserver"
	"exitzero/pipeline"
	"exitzero/stages"
	"exitzero/stages/render"
	"exitzero/stages/worktree"
)

func (a *app) agentCommands() []*cobra.Command {
	return []*cobra.Command{a.hooksCommand(), a.mcpCommand("mcp"), a.pluginCommand()}
}

// realRoot is the policy gate's root, absolute and with links resolved.
func (a *app) realRoot() (string, error) {
	root, err := filepath.Abs(a.gateRoot())
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return "", fmt.Errorf("cannot open the root: %w", err)
	}
	return root, nil
}

func (a *app) mcpCommand(name string) *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use: name, Short: "Serve check_completion and diagnose_log to a coding agent, over MCP on stdio", Args: cobra.NoArgs,
		Example: "  claude mcp add exitzero -- exitzero mcp",
		RunE: func(cmd *cobra.Command, _ []string) error {
			tree, err := worktree.Open(a.gateRoot())
			if err != nil {
				return err
			}
			server := mcpserver.Server{
				Tree: tree, Version: version,
				Check: func(ctx context.Context) render.Report {
					return runGate(ctx, gateRequest{Root: tree.Root(), Policy: a.policy}).report()
				},
				Diagnose: func(ctx context.Context, log pipeline.Log) ([]*pipeline.Failure, error) {
					options := stages.Options{Root: tree.Root(), Logs: []pipeline.Log{log}, NoApply: true, Machine: true, Offline: offline}
					env, err := stages.NewEnv(options, stages.Streams{Stdout: io.Discard, Stderr: io.Discard})
					if err != nil {
						return nil, err
					}
					defer env.Close()
					return diagnoseLogs(ctx, env)
				},
			}
			return server.Serve(cmd.Context(), a.Stdin, a.Stdout)
		},
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "let diagnose_log use no model")
	return cmd
}
