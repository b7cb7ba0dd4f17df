package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"exitzero/stages/policy/scaffold"
	"exitzero/stages/render"
)

func (a *app) initCommand() *cobra.Command {
	var options scaffold.Options
	var sync bool
	cmd := &cobra.Command{
		Use: "init", Short: "Write a policy and its section in AGENTS.md", Args: cobra.NoArgs,
		Example: "  exitzero init --profile auto\n" +
			"  exitzero init --profile python --source-root src --test-command '{python} -m pytest'\n  exitzero init --sync",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if sync {
				return a.sync(cmd)
			}
			written, err := scaffold.Init(cmd.Context(), a.gateRoot(), filepath.ToSlash(a.policy), options)
			if err != nil {
				return err
			}
			return a.print(render.OneLine("Wrote "+strings.Join(written, ", ")+". Next, run `exitzero check`.") + "\n")
		},
	}
	flags := cmd.Flags()
	optional := func(name, usage string, target **string) {
		flags.Func(name, usage, func(value string) error { *target = &value; return nil })
	}
	flags.BoolVar(&sync, "sync", false, "only bring the section in AGENTS.md up to date")
	flags.StringVar(&options.Profile, "profile", "default", "the kind of project: "+strings.Join(scaffold.Profiles(), ", "))
	flags.StringArrayVar(&options.SourceRoots, "source-root", nil, "a `folder` of source; may be repeated")
	flags.StringArrayVar(&options.AllowModules, "allow-module", nil, "a Python `module` that may be imported though nothing declares it; may be repeated")
	flags.StringArrayVar(&options.ReviewCommands, "review-command", nil, "a further `command` that must exit 0; may be repeated")
	flags.StringArrayVar(&options.InputPaths, "input-path", nil, "a `pattern` of further files that the commands read; may be repeated")
	optional("test-command", "the `command` that runs the tests", &options.TestCommand)
	optional("lint-command", "the `command` that lints", &options.LintCommand)
	optional("typecheck-command", "the `command` that checks types", &options.TypecheckCommand)
	optional("test-integrity-base", "fail when tests are weaker than at this `commit`", &options.IntegrityBase)
	_ = cmd.RegisterFlagCompletionFunc("profile", cobra.FixedCompletions(scaffold.Profiles(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (a *app) sync(cmd *cobra.Command) (err error) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Name != "sync" && (flag.Name != "profile" || flag.Value.String() != flag.DefValue) {
			err = cmp.Or(err, fmt.Errorf("--sync leaves the policy as it is, so it takes no --%s; edit the policy instead", flag.Name))
		}
	})
	if err != nil {
		return err
	}
	written, err := scaffold.Sync(a.gateRoot(), filepath.ToSlash(a.policy))
	if err != nil {
		return err
	}
	if len(written) == 0 {
		return a.print("AGENTS.md is up to date.\n")
	}
	return a.print("Updated the policy section in AGENTS.md.\n")
}
