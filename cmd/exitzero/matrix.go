package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"gopkg.in/yaml.v3"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/render"
)

func (a *app) matrixCommand() *cobra.Command {
	var format string
	var choices []string
	cmd := &cobra.Command{
		Use: "matrix FLOW", Short: "Print a flow's matrix as the job matrix of a CI service", Args: oneFlow,
		Example: "  exitzero matrix ci.yaml --format github\n  exitzero matrix ci.yaml --format gitlab",
		RunE: func(_ *cobra.Command, args []string) error {
			_, flow, err := loadFlow(args[0])
			if err == nil {
				err = flow.Pick(choices)
			}
			switch {
			case err != nil:
				return err
			case flow.Cells == nil:
				return fmt.Errorf("%s has no matrix; add one at its top level", flow.Name)
			case format == "github":
				return render.Encode(a.Stdout, map[string]any{"include": cellValues(flow.Cells, false)}, "")
			case format == "gitlab":
				text, err := yaml.Marshal(map[string]any{"parallel": map[string]any{"matrix": cellValues(flow.Cells, true)}})
				if err != nil {
					return err
				}
				return a.print(render.Plain(string(text)))
			}
			return rules.OneOf("format", format, []string{"github", "gitlab"})
		},
	}
	cmd.Flags().StringVar(&format, "format", "github", "github or gitlab")
	cmd.Flags().StringSliceVar(&choices, "matrix", nil, "keep only the cells with this `name=value`; may be repeated")
	return cmd
}

// cellValues lists each cell's values. GitLab makes variables of them, whose names cannot have a hyphen.
func cellValues(cells []pipeline.Cell, asVariables bool) []map[string]string {
	list := make([]map[string]string, len(cells))
	for i, cell := range cells {
		list[i] = map[string]string{}
		for _, axis := range cell {
			if asVariables {
				axis.Name = strings.ReplaceAll(axis.Name, "-", "_")
			}
			list[i][axis.Name] = axis.Value
		}
	}
	return list
}
