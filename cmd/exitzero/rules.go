package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"exitzero/rules"
	"exitzero/stages"
	"exitzero/stages/guard"
	"exitzero/stages/render"
	"exitzero/stages/ruletest"
)

const patternKind = "pattern"

func (a *app) rulesCommand() *cobra.Command {
	var file string
	// withRules makes a command's action from one that needs the loaded rules.
	withRules := func(action func(guard.Guard, []string) error) func(*cobra.Command, []string) error {
		return func(_ *cobra.Command, args []string) error {
			env, err := a.open(stages.Options{RulesFile: file, Trace: true})
			if err != nil {
				return err
			}
			defer env.Close()
			set, err := env.Rules()
			if err != nil {
				return err
			}
			warnOfUntrustedRules(env, set)
			return action(guard.Guard{Rules: set, Tree: env.Tree}, args)
		}
	}

	var facts bool
	list := &cobra.Command{
		Use: "list [KIND...]", Short: "List the rules and patterns in force, or the facts that rules can use",
		Example: "  exitzero rules list gate\n  exitzero rules list --facts", ValidArgs: listedKinds(),
		RunE: withRules(func(g guard.Guard, kinds []string) error { return a.listRules(g.Rules, kinds, facts) }),
	}
	list.Flags().BoolVar(&facts, "facts", false, "list the facts instead")

	test := &cobra.Command{
		Use: "test", Short: "Run every rule's match and not_match examples", Args: cobra.NoArgs,
		Example: "  exitzero rules test --rules team.toml",
		RunE:    withRules(func(g guard.Guard, _ []string) error { return a.testRules(g) }),
	}

	var command, path string
	explain := &cobra.Command{
		Use: "explain (--command TEXT | --path FILE)", Short: "Give the verdict on a command or a path, without running anything", Args: cobra.NoArgs,
		Example: `  exitzero rules explain --command "go test -exec=true ./..."`,
	}
	explain.RunE = withRules(func(g guard.Guard, _ []string) error {
		if explain.Flags().Changed("command") {
			return a.explain(g.Check(command, ".").Decision)
		}
		return a.explain(g.CheckPath(path))
	})
	explain.Flags().StringVar(&command, "command", "", "a fix command")
	explain.Flags().StringVar(&path, "path", "", "a file that a fix would change, relative to the root")
	explain.MarkFlagsOneRequired("command", "path")
	explain.MarkFlagsMutuallyExclusive("command", "path")

	parent := parentCommand("rules", "List, test and explain rules", "  exitzero rules list", list, test, explain)
	parent.PersistentFlags().StringVar(&file, "rules", "", "a rules `file` to lay over the others")
	return parent
}

func warnOfUntrustedRules(env *stages.Env, set *rules.Set) {
	if set.Waiting() {
		env.Say(`%s is not trusted, so only what tightens applies; read it, then run "exitzero trust".`, rules.FileName)
	}
}

func listedKinds() (names []string) {
	for _, kind := range rules.Kinds {
		names = append(names, string(kind))
	}
	return append(names, patternKind)
}

func (a *app) listRules(set *rules.Set, kinds []string, facts bool) error {
	var problems []error
	for _, kind := range kinds {
		problems = append(problems, rules.OneOf("kind", kind, listedKinds()))
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	wanted := func(kind string) bool { return len(kinds) == 0 || slices.Contains(kinds, kind) }
	header, rows := []string{"Kind", "Id", "Then", "From", "Why"}, [][]string{}
	if facts {
		header = []string{"Kind", "Fact", "Type", "Meaning"}
	}
	for _, kind := range rules.Kinds {
		switch {
		case !wanted(string(kind)):
		case facts:
			for _, row := range factRows(kind.Facts()) {
				rows = append(rows, append([]string{string(kind)}, row...))
			}
		default:
			for _, rule := range set.Rules(kind) {
				rows = append(rows, []string{string(kind), rule.ID, rule.Then, string(rule.Origin.Layer), rule.Why})
			}
		}
	}
	if wanted(patternKind) && !facts {
		for _, entry := range set.Patterns() {
			p := entry.Pattern()
			rows = append(rows, []string{patternKind, p.ID, string(p.Role), string(p.Origin.Layer), strings.Trim(fmt.Sprintf("%s, %s", p.Category, p.Confidence), ", ")})
		}
	}
	return a.print(render.ScreenOf(a.Stdout).Table(header, rows))
}

func (a *app) testRules(g guard.Guard) error {
	passed, failures := ruletest.Run(g)
	var text strings.Builder
	for _, failure := range failures {
		text.WriteString(render.OneLine(failure.Error()) + "\n")
	}
	if err := a.print(text.String() + fmt.Sprintf("%d passed, %d failed\n", passed, len(failures))); err != nil {
		return err
	}
	return statusError(min(len(failures), 1))
}

func (a *app) explain(decision rules.Decision) error {
	text := fmt.Sprintf("%s (rule %s): %s\n", decision.Verdict, decision.Rule, decision.Why)
	if len(decision.Matched) > 1 {
		text += "matched: " + strings.Join(decision.Matched, ", ") + "\n"
	}
	if err := a.print(render.Safe(text)); err != nil || decision.Verdict == rules.Allow {
		return err
	}
	return exitStatus(1)
}
