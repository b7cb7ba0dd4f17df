package stages

import (
	"cmp"
	"context"

	"exitzero/pipeline"
	"exitzero/stages/policy"
)

// Version is this program's, as receipts record it.
var Version string

type policyState struct{ request *policy.Request }

// RequestPolicy says how the policy stage runs the gate. The root and the policy's path are the Env's.
func (e *Env) RequestPolicy(request policy.Request) { e.policy.request = &request }

// policyStep is the work of a policy stage. None has settings, and what goes wrong goes into the receipt.
type policyStep func(context.Context, *pipeline.State) pipeline.Result

func (e *Env) policyStages() []pipeline.Stage {
	type values = []pipeline.Value
	define := func(name string, effect pipeline.Effect, needs, gives values, doc string, step policyStep) pipeline.Stage {
		spec := pipeline.Spec{Name: name, Doc: doc, Needs: needs, Gives: gives, Effect: effect}
		return pipeline.Define(spec, pipeline.NoSettings{}, func(ctx context.Context, st *pipeline.State, _ pipeline.NoSettings) (pipeline.Result, error) {
			if len(needs) > 0 && !st.Policy.Has(needs[0]) {
				return pipeline.Halted("the step that gives the %s did not run", needs[0]), nil
			}
			return step(ctx, st), nil
		})
	}
	loaded, hashed, sealed := values{pipeline.PolicyValue}, values{pipeline.ChecksValue}, values{pipeline.ReceiptValue}
	return []pipeline.Stage{
		define("policy", pipeline.Runs, nil, loaded, "reads the policy and its plugins; from here on, a receipt is written whatever happens", e.loadPolicy),
		define("hash", pipeline.Runs, loaded, hashed, "selects and hashes the files of each check", hashInputs),
		define("lint", pipeline.Reads, loaded, nil, "checks AGENTS.md, the agents' rules, hooks and MCP servers", lintHarness),
		define("reuse", pipeline.Runs, hashed, nil, "with --reuse, carries over the passes whose inputs have not changed", reusePasses),
		define("check", pipeline.Runs, values{pipeline.CheckValue}, nil, "runs one check of the policy", runCheck),
		define("rehash", pipeline.Runs, hashed, nil, "fails the run if its inputs changed while it ran", rehashInputs),
		define("receipt", pipeline.Runs, loaded, sealed, "settles the requirements and the verdict, and writes the receipt", writeReceipt),
		define("failed-output", pipeline.Reads, sealed, values{pipeline.LogValue}, "takes the output of the failed command checks as the logs", failedOutput),
		define("blockers", pipeline.Reads, sealed, values{pipeline.LogValue}, "takes all that fails the policy as the logs, and the policy as the proof of a fix", e.blockers),
	}
}

func (e *Env) newGate() *policy.Gate {
	request := *cmp.Or(e.policy.request, &policy.Request{DryRun: e.NoReceipt})
	request.Root, request.Policy = e.Root, e.Policy
	return policy.New(request, Version)
}

func (e *Env) loadPolicy(ctx context.Context, st *pipeline.State) pipeline.Result {
	run := &pipeline.PolicyRun{Gate: e.newGate(), Proving: st.Policy != nil && st.Policy.Proving}
	st.Policy = run
	st.OnSettle(func(context.Context) error {
		if run.Receipt == nil {
			run.Receipt = run.Gate.Seal(st.Errors()...)
		}
		st.ExitCode = run.Receipt.ExitCode
		return nil
	})
	result := run.Gate.Load(ctx)
	run.Loaded = result.Status == pipeline.StatusDone
	return result
}

func hashInputs(ctx context.Context, st *pipeline.State) (result pipeline.Result) {
	st.Policy.Checks, result = st.Policy.Gate.Hash(ctx)
	return result
}

func lintHarness(_ context.Context, st *pipeline.State) pipeline.Result { return st.Policy.Gate.Lint() }

func reusePasses(ctx context.Context, st *pipeline.State) pipeline.Result {
	return st.Policy.Gate.Reuse(ctx)
}

func runCheck(ctx context.Context, st *pipeline.State) pipeline.Result {
	st.Status(st.Check.ID)
	return st.Policy.Gate.Check(ctx, st.Check)
}

func rehashInputs(ctx context.Context, st *pipeline.State) pipeline.Result {
	return st.Policy.Gate.Rehash(ctx)
}

func writeReceipt(_ context.Context, st *pipeline.State) pipeline.Result {
	receipt := st.Policy.Gate.Seal(st.Errors()...)
	st.Policy.Receipt, st.ExitCode = receipt, receipt.ExitCode
	return pipeline.Done("%s: %s", receipt.Status, receipt.Path.Value)
}

func failedOutput(_ context.Context, st *pipeline.State) pipeline.Result {
	if st.Policy.Proving {
		return pipeline.Halted("only the verdict is wanted")
	}
	if st.Logs = st.Policy.Gate.Output(); len(st.Logs) == 0 {
		return pipeline.Halted("no command failed")
	}
	return pipeline.Done("failed commands: %d", len(st.Logs))
}
