package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/hooks"
	"exitzero/stages/policy/config"
	"exitzero/stages/render"
)

func (a *app) hooksCommand() *cobra.Command {
	cmd := parentCommand("hooks", "Run the policy gate from git's and coding agents' hooks",
		"  exitzero hooks install --adapter pre-commit\n  exitzero hooks install --adapter claude",
		a.hookEditCommand("install", "Install a hook, keeping any that is there", a.installHook),
		a.hookEditCommand("uninstall", "Remove a hook, and put back what was there", a.uninstallHook),
		a.hookRunCommand())
	cmd.SetFlagErrorFunc(func(child *cobra.Command, err error) error {
		for _, flag := range []string{"--trust-base", "--use-installed-authority"} {
			if strings.HasSuffix(err.Error(), flag) {
				return fmt.Errorf("%s is not supported: this exitzero has no permission zones", flag)
			}
		}
		return cmd.Root().FlagErrorFunc()(child, err)
	})
	return cmd
}

func adapterFlag(cmd *cobra.Command, fallback string) *string {
	name := cmd.Flags().String("adapter", fallback, "the `host`: "+strings.Join(hooks.Names(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("adapter", cobra.FixedCompletions(hooks.Names(), cobra.ShellCompDirectiveNoFileComp))
	return name
}

type hookEdit func(context.Context, hooks.Adapter, hooks.Target) (said []string, err error)

func (a *app) hookEditCommand(verb, short string, edit hookEdit) *cobra.Command {
	cmd := &cobra.Command{Use: verb, Short: short, Args: cobra.NoArgs, Example: "  exitzero hooks " + verb + " --adapter pre-commit"}
	name := adapterFlag(cmd, "cursor")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		adapter, err := hooks.Find(*name)
		if err != nil {
			return err
		}
		root, err := a.realRoot()
		if err != nil {
			return err
		}
		said, err := edit(cmd.Context(), adapter, hooks.Target{Root: root, Policy: filepath.ToSlash(filepath.Clean(a.policy))})
		for _, line := range said {
			err = errors.Join(err, a.print(render.OneLine(line)+"\n"))
		}
		return err
	}
	return cmd
}

func (a *app) installHook(ctx context.Context, adapter hooks.Adapter, target hooks.Target) ([]string, error) {
	policy, err := config.Load(target.Root, target.Policy)
	if err != nil {
		return nil, err
	}
	target.Longest = longestRun(policy)
	change, err := adapter.Install(ctx, target)
	if err != nil {
		return change.Notes, err
	}
	said := append([]string{"Installed " + change.File + "."}, change.Notes...)
	if _, err := exec.LookPath("exitzero"); err != nil {
		said = append(said, "The hook looks for exitzero on the PATH, where it is not; put it there.")
	}
	return said, nil
}

// longestRun adds up the timeouts that the policy sets, as far as a week.
func longestRun(policy *config.Policy) time.Duration {
	seconds := 0.0
	for _, check := range policy.Checks {
		if check.Kind == "command" {
			seconds += check.Options.Number("timeout", 30)
		}
	}
	return time.Duration(min(seconds, 7*24*3600)) * time.Second
}

func (a *app) uninstallHook(ctx context.Context, adapter hooks.Adapter, target hooks.Target) ([]string, error) {
	change, err := adapter.Uninstall(ctx, target)
	switch {
	case err != nil:
		return nil, err
	case change.File == "":
		return append([]string{"There is no " + adapter.Name + " hook to remove."}, change.Notes...), nil
	}
	return append([]string{"Removed the hook from " + change.File + "."}, change.Notes...), nil
}

func (a *app) hookRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run", Short: "Run the gate as a hook does", Args: cobra.NoArgs,
		Example: "  exitzero hooks run --slot pre-commit\n  echo '{}' | exitzero hooks run --adapter claude --event stop",
	}
	name := adapterFlag(cmd, hooks.Generic)
	slot := cmd.Flags().String("slot", string(pipeline.CISlot), "for the generic adapter: PreToolUse, PostToolUse, pre-commit, pre-push or CI")
	event := cmd.Flags().String("event", hooks.StopEvent, "for an agent: the host's event")
	format := cmd.Flags().String("format", humanFormat, "for the generic adapter: "+strings.Join(formatNames(), ", "))
	ifSetUp := cmd.Flags().Bool("if-set-up", false, "do nothing in a checkout that has never had the policy")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		adapter, err := hooks.Find(*name)
		if err := errors.Join(err, rules.OneOf("slot", pipeline.Slot(*slot), pipeline.Slots()), validateGateFormat(*format)); err != nil {
			return err
		}
		if adapter.IsAgent() {
			return a.answerAgent(ctx, adapter, *event)
		}
		root := a.gateRoot()
		if *ifSetUp && !hooks.IsSetUp(ctx, root, a.policy) {
			_, _ = fmt.Fprintf(a.Stderr, "exitzero: skipped, as this checkout has no %s.\n", render.OneLine(filepath.Join(root, a.policy)))
			return nil
		}
		chosen := cmp.Or(adapter.GitSlot, pipeline.Slot(*slot))
		var inputErr error
		if chosen == pipeline.PrePush {
			inputErr = hooks.CheckPush(ctx, root, a.hookInput(ctx))
		}
		return a.printGate(*format, runGate(ctx, gateRequest{Root: root, Policy: a.policy, Slot: chosen, HookInputError: inputErr}))
	}
	return cmd
}

func (a *app) answerAgent(ctx context.Context, adapter hooks.Adapter, event string) error {
	call, err := adapter.ReadCall(event, a.hookInput(ctx))
	if err != nil {
		return err
	}
	root := a.root
	if root == "" {
		dir, _ := os.Getwd() // if it is gone, the gate tells the agent
		root = adapter.FindRoot(dir, a.policy)
	}
	report := runGate(ctx, gateRequest{Root: root, Policy: a.policy, Slot: call.Slot, HookInputError: call.InputError}).report()
	reply := call.Answer(root, report.Receipt, render.Feedback(report))
	if reply.Remark != "" {
		_, _ = fmt.Fprintln(a.Stderr, reply.Remark)
	}
	return cmp.Or(render.Encode(a.Stdout, reply.Fields, ""), statusError(reply.Status))
}

// hookInput is stdin, which a signal interrupts. At a terminal no host will write to it.
func (a *app) hookInput(ctx context.Context) io.Reader {
	if file, ok := a.Stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return strings.NewReader("")
	}
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(writer, a.Stdin)
		writer.CloseWithError(err)
	}()
	return reader
}
