package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages"
	"exitzero/stages/render"
)

func (a *app) runCommand() *cobra.Command {
	flags := &runFlags{}
	cmd := &cobra.Command{
		Use:               "run FLOW [flags] [-- CMD ARGS]",
		Short:             "Run a flow: a file, or a built-in name",
		Example:           "  exitzero run flows/diagnose.yaml --file build.log\n  exitzero run ci.yaml --matrix os=linux",
		ValidArgsFunction: completeFlows,
		RunE: func(cmd *cobra.Command, args []string) error {
			own, command := splitAtDash(cmd, args)
			if len(own) == 0 || len(own) > 1 && !flags.addFiles(own[1:]) {
				return errors.New(`run takes one flow, and any command after --; "exitzero flow list" names the built-in flows`)
			}
			source, err := findFlow(own[0])
			if err != nil {
				return err
			}
			return a.runFlow(cmd, flags, source, command)
		},
	}
	flags.register(cmd)
	flags.registerInput(cmd)
	cmd.Flags().StringSliceVar(&flags.matrix, "matrix", nil, "run only the cells with this `name=value`; may be repeated")
	return cmd
}

// runFlow loads and checks everything, and only then runs the flow and shows its results.
func (a *app) runFlow(cmd *cobra.Command, flags *runFlags, source flowSource, command []string) error {
	go rules.Preload()
	options, err := flags.resolve()
	switch options.Command = command; {
	case err != nil:
		return err
	case cmd.ArgsLenAtDash() >= 0 && len(command) == 0:
		return errors.New("there is no command after --")
	case len(command) > 0 && len(options.Files) > 0:
		return errors.New("give --file or a command, not both; --validate names the command that proves a fix")
	}
	if options.Root == "" && source.checksPolicy() {
		options.Root = a.gateRoot()
	}
	env, err := a.open(options)
	if err != nil {
		return err
	}
	defer env.Close()
	if flags.cacheStats || flags.cacheClear {
		return a.manageCache(env, flags)
	}
	flow, err := source.load(env)
	if err != nil {
		return err
	}
	if len(options.Files)+len(command) > 0 && !usesStage(flow, "read") {
		return fmt.Errorf(`%s has no "read" step, so it takes neither --file nor a command`, flow.Name)
	}
	if err := errors.Join(flow.Pick(flags.matrix), a.checkSetUp(env)); err != nil {
		return err
	}
	if err := source.approve(cmd.Context(), env, flow); err != nil {
		return err
	}
	runner, trace := a.newRunner(env, flags.trace)
	runs := runner.RunMatrix(cmd.Context(), flow)
	if code, answeredSignal := env.WrappedStatus(); answeredSignal {
		return firmStatus{exitStatus(code)}
	}
	return a.finish(cmd.Context(), env, flags, flow, runs, trace)
}

// checkSetUp loads the settings and rules, and says what in them has no effect.
func (a *app) checkSetUp(env *stages.Env) error {
	settings, settingsErr := env.Settings()
	set, rulesErr := env.Rules()
	if err := errors.Join(settingsErr, rulesErr); err != nil {
		return err
	}
	for _, ignored := range settings.Ignored {
		env.Say("%s.", ignored)
	}
	warnOfUntrustedRules(env, set)
	env.WarnIfInterrupted()
	return nil
}

// newRunner connects the runner's events to the progress display and the trace.
func (a *app) newRunner(env *stages.Env, traceForm string) (*pipeline.Runner, *render.Trace) {
	trace := &render.Trace{}
	return &pipeline.Runner{Offline: env.Offline, DryRun: env.DryRun, Observe: func(event pipeline.Event) {
		if env.Trace {
			trace.Observe(event)
		}
		if traceForm == jsonlTrace {
			_ = render.TraceLine(env.Stderr, event) // a closed stderr must not stop a fix halfway
		} else {
			env.Progress.Observe(event)
		}
	}}, trace
}

// diagnoseLogs runs the built-in diagnosis on logs that the caller holds. It changes and prints nothing.
func diagnoseLogs(ctx context.Context, env *stages.Env) ([]*pipeline.Failure, error) {
	flow, err := builtinFlow("diagnose").load(env)
	if err != nil {
		return nil, fmt.Errorf("the built-in flow: %w", err)
	}
	run := &pipeline.Run{}
	err = (&pipeline.Runner{Offline: env.Offline}).Run(ctx, flow, run)
	return run.AllFailures(), err
}
