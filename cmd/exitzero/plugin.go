package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"exitzero/cmd/exitzero/evaluate"
	"exitzero/cmd/exitzero/gateway"
	"exitzero/cmd/exitzero/ledger"
	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages"
	"exitzero/stages/proc"
	"exitzero/stages/render"
)

func (a *app) pluginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "plugin NAME [ARGS]", Short: "Run a built-in plugin, or the program exitzero-NAME",
		Example: "  exitzero plugin ledger-publish --base main\n  exitzero plugin harness-eval --scenario evals",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New(`name a plugin; "exitzero plugin --help" lists the built-in ones`)
			}
			return a.runProgram(cmd, args[0], args[1:])
		},
	}
	cmd.Flags().SetInterspersed(false) // what follows the name belongs to the program
	cmd.AddCommand(a.mcpCommand("mcp-gate"), a.gatewayCommand(), a.evaluateCommand(), a.ledgerCommand())
	return cmd
}

// runProgram hands the terminal to exitzero-NAME, in the root.
func (a *app) runProgram(cmd *cobra.Command, name string, args []string) error {
	program, err := exec.LookPath("exitzero-" + name)
	if err != nil && name == "incident-kit" {
		return errors.New("the Python tool's plugin incident-kit is not supported; add the test and its check to the policy yourself")
	}
	if err != nil || strings.ContainsAny(name, `/\`) {
		var builtIn []string
		for _, child := range cmd.Commands() {
			builtIn = append(builtIn, child.Name())
		}
		return fmt.Errorf("the plugin %q is not built in, and there is no exitzero-%s on the PATH%s", name, name, rules.Suggest(name, builtIn))
	}
	root, err := a.realRoot()
	if err != nil {
		return err
	}
	defer proc.Cleanup()
	log, err := proc.Foreground(cmd.Context(), proc.Command{
		Argv: append([]string{program}, args...), Dir: root, Env: []string{"EXITZERO_ROOT=" + root, "EXITZERO_POLICY=" + a.policy},
		Stdin: a.Stdin, Stdout: a.Stdout, Stderr: a.Stderr,
	})
	if err != nil {
		return err
	}
	if status := log.Exited.ExitCode; status > 2 {
		return fmt.Errorf("exitzero-%s exited %d; a plugin exits 0, 1 or 2", name, status)
	}
	return statusError(log.Exited.ExitCode)
}

func (a *app) gatewayCommand() *cobra.Command {
	var configPath, rulesFile string
	cmd := &cobra.Command{
		Use: "mcp-gateway --config PATH", Short: "Stand before an MCP server, and deny every tool that is not allowed", Args: cobra.NoArgs,
		Example: "  exitzero plugin mcp-gateway --config gateway.toml",
		RunE: func(cmd *cobra.Command, _ []string) error {
			env, err := a.open(stages.Options{Root: a.gateRoot(), RulesFile: rulesFile})
			if err != nil {
				return err
			}
			defer env.Close()
			if filepath.IsAbs(configPath) {
				if configPath, err = env.Tree.Rel(configPath); err != nil {
					return fmt.Errorf("cannot use the config: %w", err)
				}
			}
			config, configErr := gateway.LoadConfig(env.Root, filepath.ToSlash(configPath))
			set, rulesErr := env.Rules()
			if err := errors.Join(configErr, rulesErr); err != nil {
				return err
			}
			return (&gateway.Gateway{Root: env.Root, Config: config, Rules: set}).Serve(cmd.Context(), a.Stdin, a.Stdout, a.Stderr)
		},
	}
	cmd.Flags().StringVar(&configPath, "config", "", "the gateway's TOML `file`, within the root")
	cmd.Flags().StringVar(&rulesFile, "rules", "", "a rules `file` to lay over the others")
	_ = cmd.MarkFlagRequired("config")
	return cmd
}

func (a *app) evaluateCommand() *cobra.Command {
	var scenario string
	cmd := &cobra.Command{
		Use: "harness-eval --scenario PATH", Short: "Replay scripted edits against the gate, and compare its verdicts", Args: cobra.NoArgs,
		Example: "  exitzero plugin harness-eval --scenario examples/scenarios",
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, err := a.realRoot()
			if err != nil {
				return err
			}
			if !filepath.IsAbs(scenario) {
				scenario = filepath.Join(root, scenario)
			}
			if scenario, err = filepath.EvalSymlinks(scenario); err != nil {
				return fmt.Errorf("cannot read the scenario: %w", err)
			}
			check := func(ctx context.Context, root string) *pipeline.Receipt {
				return runGate(ctx, gateRequest{Root: root, Policy: a.policy}).Receipt
			}
			report, err := evaluate.Evaluator{Root: root, Policy: a.policy, Check: check}.Run(cmd.Context(), scenario)
			if err != nil {
				return err
			}
			return cmp.Or(a.print(render.Safe(report.String())), statusError(report.ExitCode))
		},
	}
	cmd.Flags().StringVar(&scenario, "scenario", "", "a scenario's `folder`, or a folder of them, relative to the root")
	_ = cmd.MarkFlagRequired("scenario")
	return cmd
}

func (a *app) ledgerCommand() *cobra.Command {
	var filters ledger.Filters
	var pullRequest int
	cmd := &cobra.Command{
		Use: "ledger-publish", Short: "Sum up the receipts, with hints on what to roll back", Args: cobra.NoArgs,
		Example: "  exitzero plugin ledger-publish --since 2026-09-01 --base main --pr 12",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("pr") && pullRequest < 1 {
				return errors.New("--pr takes a pull request's number")
			}
			root, err := a.realRoot()
			if err != nil {
				return err
			}
			record, err := ledger.Summarize(cmd.Context(), root, filters)
			if err != nil {
				return err
			}
			jsonPath, markdownPath, err := record.Save(root)
			if err != nil {
				return err
			}
			if err := a.print("Record: " + jsonPath + "\nSummary: " + markdownPath + "\n"); err != nil || pullRequest == 0 {
				return err
			}
			return record.Comment(cmd.Context(), root, pullRequest)
		},
	}
	cmd.Flags().StringVar(&filters.Since.Value, "since", "", "count only runs that started at or after this ISO 8601 `time`")
	cmd.Flags().StringVar(&filters.Base.Value, "base", "", "suspect only the commits after this `ref`")
	cmd.Flags().IntVar(&pullRequest, "pr", 0, "post the summary on this pull request, through gh")
	return cmd
}
