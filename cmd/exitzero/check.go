package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"exitzero/stages/policy/receipt"
	"exitzero/stages/render"
)

func (a *app) checkCommand() *cobra.Command {
	flags, request, shard := &runFlags{}, gateRequest{}, ""
	cmd := &cobra.Command{
		Use: "check", Short: "Run the repository's policy, offline, and leave a receipt", Args: cobra.NoArgs,
		Example: "  exitzero check\n  exitzero check --reuse --diff origin/main\n  exitzero check --shard 2/4 --format github",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			switch given := cmd.Flags().Changed; {
			case given("trust-base"):
				return errors.New("--trust-base is not supported: this exitzero has no permission zones")
			case given("diff") && request.Diff == "":
				return errors.New("--diff needs a commit or a range, such as origin/main")
			case given("shard"):
				if request.Shard, err = receipt.ParseShard(shard); err != nil {
					return err
				}
			}
			return a.check(cmd.Context(), flags, request)
		},
	}
	flags.registerGate(cmd)
	cmd.Flags().BoolVar(&request.Reuse, "reuse", false, "carry over earlier passes whose inputs have not changed")
	cmd.Flags().StringVar(&request.Diff, "diff", "", "check only what differs from this `commit` or range")
	cmd.Flags().StringVar(&shard, "shard", "", "run part `I/N` of the checks; report --merge joins the parts")
	cmd.Flags().String("trust-base", "", "not supported")
	_ = cmd.Flags().MarkHidden("trust-base")
	return cmd
}

func (a *app) lintConfigCommand() *cobra.Command {
	flags := &runFlags{}
	cmd := &cobra.Command{
		Use: "lint-config", Short: "Check the policy, AGENTS.md, hooks and MCP settings, and run no check", Args: cobra.NoArgs,
		Example: "  exitzero lint-config --format json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.check(cmd.Context(), flags, gateRequest{LintOnly: true})
		},
	}
	flags.registerGate(cmd)
	return cmd
}

func (a *app) fixCommand() *cobra.Command {
	flags := &runFlags{}
	cmd := &cobra.Command{
		Use: "fix", Short: "Run the policy and repair what fails, with the whole policy as the proof", Args: cobra.NoArgs,
		Example: "  exitzero fix\n  exitzero fix --offline --dry-run",
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.root = a.gateRoot()
			return a.runFlow(cmd, flags, builtinFlow("fix"), nil)
		},
	}
	flags.register(cmd)
	return cmd
}

// registerGate adds the flags of the commands that only judge.
func (f *runFlags) registerGate(cmd *cobra.Command) {
	f.registerOutput(cmd)
	cmd.Flags().BoolVar(&f.json, "json", false, "the same as --format json")
	cmd.Flags().StringVar(&f.options.RulesFile, "rules", "", "a rules `file` whose patterns help to explain a failed command")
	cmd.Flags().BoolVar(&f.options.Offline, "offline", true, "the gate is always offline")
	_ = cmd.Flags().MarkHidden("offline")
}

func (a *app) check(ctx context.Context, flags *runFlags, request gateRequest) error {
	options, err := flags.resolve()
	if err := cmp.Or(validateGateFormat(flags.format), err); err != nil {
		return err
	}
	request.Root, request.Policy = a.gateRoot(), a.policy
	options.Root = request.Root
	env, err := a.open(options)
	if err != nil {
		return a.printGate(flags.format, unstarted(request, err))
	}
	defer env.Close()
	runner, trace := a.newRunner(env, flags.trace)
	report := checkPolicy(ctx, env, runner, request).report()
	report.Trace = trace.Rows()
	env.Progress.Hide()
	if flags.trace == tableTrace {
		_, _ = io.WriteString(a.Stderr, render.ScreenOf(a.Stderr).TraceTable(report.Trace))
	}
	return cmp.Or(a.showReceipt(flags.format, report), statusError(report.Receipt.ExitCode))
}
