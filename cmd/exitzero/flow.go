package main

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"exitzero/flows"
	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages"
	"exitzero/stages/render"
)

func (a *app) flowCommand() *cobra.Command {
	return parentCommand("flow", "List, show and check flows", "  exitzero flow show diagnose > my-flow.yaml",
		a.flowListCommand(), a.flowShowCommand(), a.flowLintCommand())
}

// unboundStages declares the stages, for commands that load a flow and do not run it.
func unboundStages() []pipeline.Stage { return new(stages.Env).Stages() }

func oneFlow(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one flow: a file, or one of %s", cmd.Name(), strings.Join(flows.Names(), ", "))
	}
	return nil
}

func loadFlow(name string) (flowSource, *pipeline.Flow, error) {
	source, err := findFlow(name)
	if err != nil {
		return source, nil, err
	}
	flow, err := pipeline.Load(source.name, source.text, unboundStages())
	return source, flow, err
}

func (a *app) flowListCommand() *cobra.Command {
	var listStages, listFacts bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the built-in flows, or the stages and facts that flows can use", Args: cobra.NoArgs,
		Example: "  exitzero flow list\n  exitzero flow list --stages",
		RunE: func(*cobra.Command, []string) error {
			screen := render.ScreenOf(a.Stdout)
			switch {
			case listStages:
				return a.print(screen.Table([]string{"Stage", "Does", "Effect", "Needs", "Gives"}, stageRows()))
			case listFacts:
				return a.print(screen.Table([]string{"Fact", "Type", "Meaning"}, factRows(pipeline.Facts{})))
			}
			var rows [][]string
			for _, name := range flows.Names() {
				summary, _, _ := strings.Cut(builtinFlow(name).text, "\n")
				rows = append(rows, []string{name, strings.TrimPrefix(summary, "# ")})
			}
			return a.print(screen.Table([]string{"Flow", "Does"}, rows))
		},
	}
	cmd.Flags().BoolVar(&listStages, "stages", false, "list the stages and their settings")
	cmd.Flags().BoolVar(&listFacts, "facts", false, `list what a step's "when" can use`)
	return cmd
}

func stageRows() (rows [][]string) {
	names := func(values []pipeline.Value) string { return strings.Trim(fmt.Sprint(values), "[]") }
	for _, stage := range unboundStages() {
		does := []string{stage.Doc}
		for _, setting := range stage.Settings() {
			if !reflect.ValueOf(setting.Default).IsZero() {
				setting.Doc = fmt.Sprintf("%s (default %v)", setting.Doc, setting.Default)
			}
			does = append(does, fmt.Sprintf("- %s: %s", setting.Name, setting.Doc))
		}
		rows = append(rows, []string{stage.Name, strings.Join(does, "\n"), string(stage.Effect), names(stage.Needs), names(stage.Gives)})
	}
	return rows
}

func factRows(facts any) (rows [][]string) {
	for _, fact := range rules.Describe(facts) {
		if fact.Values != nil {
			fact.Doc += ": " + strings.Join(fact.Values, ", ")
		}
		rows = append(rows, []string{fact.Name, fact.Type, fact.Doc})
	}
	return rows
}

func (a *app) flowShowCommand() *cobra.Command {
	var format string
	var tree, mermaid bool
	cmd := &cobra.Command{
		Use: "show FLOW", Short: "Print a flow to copy and edit, or draw it", Args: oneFlow, ValidArgsFunction: completeFlows,
		Example: "  exitzero flow show diagnose > my-flow.yaml\n  exitzero flow show check --format mermaid",
		RunE: func(_ *cobra.Command, args []string) error {
			source, flow, err := loadFlow(args[0])
			switch {
			case err != nil:
				return err
			case tree || format == "tree":
				return a.print(render.FlowTree(flow))
			case mermaid || format == "mermaid":
				return a.print(render.FlowMermaid(flow))
			case format == "yaml":
				return a.print(render.Plain(source.text))
			}
			return rules.OneOf("format", format, []string{"yaml", "tree", "mermaid"})
		},
	}
	cmd.Flags().StringVar(&format, "format", "yaml", "yaml, tree or mermaid")
	cmd.Flags().BoolVar(&tree, "tree", false, "the same as --format tree")
	cmd.Flags().BoolVar(&mermaid, "mermaid", false, "the same as --format mermaid")
	return cmd
}

func (a *app) flowLintCommand() *cobra.Command {
	return &cobra.Command{
		Use: "lint [FLOW...]", Short: "Report every problem in flows, without running them", ValidArgsFunction: completeFlows,
		Example: "  exitzero flow lint my-flow.yaml",
		RunE: func(_ *cobra.Command, names []string) error {
			if len(names) == 0 {
				names = flows.Names()
			}
			var problems []error
			for _, name := range names {
				_, _, err := loadFlow(name)
				if err == nil {
					err = a.print(render.OneLine(name) + ": ok\n")
				}
				problems = append(problems, err)
			}
			return errors.Join(problems...)
		},
	}
}
