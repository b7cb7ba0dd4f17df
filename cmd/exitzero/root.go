package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"exitzero/rules"
	"exitzero/stages"
)

// app holds the streams and the global flags.
type app struct {
	stages.Streams
	root, policy string
}

// The groups of the help page.
const (
	diagnoseGroup  = "diagnose"
	policyGroup    = "policy"
	customiseGroup = "customise"
)

func (a *app) rootCommand() *cobra.Command {
	flags := &runFlags{}
	root := &cobra.Command{
		Use:   "exitzero [flags] [-- CMD ARGS]",
		Short: "Get a failing command to exit 0 honestly",
		Long: "exitzero finds the root cause in a build, test or CI log and explains it. Where its rules allow,\n" +
			"it tries a fix, proves it by running the command again, and reverts it otherwise.\n" +
			"It is also a repository's offline policy gate.",
		Example: "  pytest 2>&1 | exitzero\n  exitzero --file build.log --json\n  exitzero -- go test ./...",
		Version: version, SilenceErrors: true, SilenceUsage: true,
		Args: func(cmd *cobra.Command, args []string) error {
			if own, _ := splitAtDash(cmd, args); len(own) > 0 && !flags.addFiles(own) {
				return unknownCommand(cmd, own[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			_, command := splitAtDash(cmd, args)
			return a.runFlow(cmd, flags, builtinFlow("diagnose"), command)
		},
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVar(&a.root, "root", "", "the project's `folder` (default: git's top level; for the policy gate, the current folder)")
	root.PersistentFlags().StringVar(&a.policy, "policy", "exitzero.toml", "the policy `file`, relative to the root")
	flags.register(root)
	flags.registerInput(root)
	root.AddGroup(
		&cobra.Group{ID: diagnoseGroup, Title: "Diagnose and fix:"},
		&cobra.Group{ID: policyGroup, Title: "Policy gate and agents:"},
		&cobra.Group{ID: customiseGroup, Title: "Inspect and customise:"},
	)
	addTo(root, diagnoseGroup, a.runCommand(), a.undoCommand(), a.historyCommand(), a.doctorCommand())
	addTo(root, policyGroup, append(a.policyCommands(), a.agentCommands()...)...)
	addTo(root, customiseGroup, a.flowCommand(), a.rulesCommand(), a.trustCommand(), a.matrixCommand())
	return root
}

func addTo(root *cobra.Command, group string, commands ...*cobra.Command) {
	for _, command := range commands {
		command.GroupID = group
		root.AddCommand(command)
	}
}

// parentCommand groups subcommands, and refuses a name that is not one of them.
func parentCommand(use, short, example string, children ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: use, Short: short, Example: example, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return unknownCommand(cmd, args[0])
		}
		return cmd.Help()
	}}
	parent.AddCommand(children...)
	return parent
}

func unknownCommand(parent *cobra.Command, word string) error {
	var names []string
	for _, child := range parent.Commands() {
		names = append(names, child.Name())
	}
	if closest, ok := rules.Closest(word, names); ok {
		return fmt.Errorf("unknown command %q; did you mean %q?", word, closest)
	}
	if parent.HasParent() {
		return rules.OneOf("command", word, names)
	}
	return fmt.Errorf("unknown command %q; put -- before a command to run, or --file before a log", word)
}

// splitAtDash separates our own arguments from the command after "--".
func splitAtDash(cmd *cobra.Command, args []string) (own, command []string) {
	if at := cmd.ArgsLenAtDash(); at >= 0 {
		return args[:at], args[at:]
	}
	return args, nil
}

// open opens the project with the global flags. The caller closes it.
func (a *app) open(options stages.Options) (*stages.Env, error) {
	if options.Root == "" {
		options.Root = a.root
	}
	options.Policy = a.policy
	return stages.NewEnv(options, a.Streams)
}

// print writes a command's result to stdout.
func (a *app) print(text string) error {
	_, err := io.WriteString(a.Stdout, text)
	return err
}
