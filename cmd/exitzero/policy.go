package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages"
	"exitzero/stages/policy"
	"exitzero/stages/policy/receipt"
	"exitzero/stages/render"
)

func (a *app) policyCommands() []*cobra.Command {
	stages.Version = version
	return []*cobra.Command{a.checkCommand(), a.fixCommand(), a.lintConfigCommand(), a.initCommand(), a.reportCommand(), policyPackCommand()}
}

// gateRoot is the policy gate's root, which is never looked for upwards.
func (a *app) gateRoot() string { return cmp.Or(a.root, ".") }

// gateRequest says what to check, and from which hook.
type gateRequest = policy.Request

// gateResult is a verdict, and the diagnoses of its failed commands, whose Logs are check ids.
type gateResult struct {
	Root     string
	Receipt  *pipeline.Receipt
	Failures []*pipeline.Failure
}

// runGate runs the check flow and prints nothing. There is always a receipt.
func runGate(ctx context.Context, request gateRequest) gateResult {
	streams := stages.Streams{Stdout: io.Discard, Stderr: io.Discard}
	env, err := stages.NewEnv(stages.Options{Root: cmp.Or(request.Root, "."), Policy: request.Policy, Offline: true, NoApply: true}, streams)
	if err != nil {
		return unstarted(request, err)
	}
	defer env.Close()
	return checkPolicy(ctx, env, &pipeline.Runner{Offline: true}, request)
}

// checkPolicy leaves the verdict to the receipt: a diagnosis that cannot be made changes nothing.
func checkPolicy(ctx context.Context, env *stages.Env, runner *pipeline.Runner, request gateRequest) gateResult {
	env.RequestPolicy(request)
	run := &pipeline.Run{}
	flow, err := builtinFlow("check").load(env)
	if err == nil {
		err = runner.Run(ctx, flow, run)
	}
	result := gateResult{Root: env.Root, Receipt: receiptOf(run), Failures: run.AllFailures()}
	if result.Receipt == nil {
		return unstarted(request, err)
	}
	if err != nil && result.Receipt.Status != pipeline.CheckError {
		env.Say("The failure could not be diagnosed: %v", err)
	}
	return result
}

// unstarted is the result of a run that could not begin.
func unstarted(request gateRequest, err error) gateResult {
	return gateResult{Root: request.Root, Receipt: policy.New(request, version).Seal(err)}
}

// receiptOf gives the run's receipt, or nil if its flow checked no policy.
func receiptOf(run *pipeline.Run) *pipeline.Receipt {
	if run.Policy == nil {
		return nil
	}
	return run.Policy.Receipt
}

// printGate shows a result as check does. The error carries the exit status.
func (a *app) printGate(format string, result gateResult) error {
	return cmp.Or(a.showReceipt(format, result.report()), statusError(result.Receipt.ExitCode))
}

func (r gateResult) report() render.Report {
	root, _ := filepath.Abs(r.Root) // without it, annotations lack only the root's folder
	return render.Report{Root: root, Receipt: r.Receipt, Failures: r.Failures, Version: version, SummaryPath: os.Getenv("GITHUB_STEP_SUMMARY")}
}

// showReceipt prints a report that has a receipt. The human and json forms put diagnoses on stderr.
func (a *app) showReceipt(format string, report render.Report) error {
	if format != humanFormat && format != string(render.FormatJSON) {
		return render.Write(a.Stdout, render.Format(format), report)
	}
	if len(report.Failures) > 0 {
		_, _ = io.WriteString(a.Stderr, render.ScreenOf(a.Stderr).Cards(report.Failures)) // with stderr closed, the receipt still tells
	}
	if format == humanFormat {
		return receipt.WriteHuman(a.Stdout, report.Receipt)
	}
	return receipt.WriteJSON(a.Stdout, report.Receipt)
}

// validateGateFormat refuses the Python tool's intoto by name.
func validateGateFormat(format string) error {
	if format == "intoto" {
		return errors.New("--format intoto is not supported: this exitzero makes no in-toto statements; attest the receipt file itself")
	}
	return rules.OneOf("format", format, formatNames())
}

func policyPackCommand() *cobra.Command {
	return &cobra.Command{
		Use: "policy-pack", Short: "Not supported", Example: "  exitzero init --sync && exitzero hooks install", Hidden: true, DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error {
			return errors.New(`policy-pack is not supported; use "exitzero init --sync" and "exitzero hooks install"`)
		},
	}
}
