package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages"
	"exitzero/stages/render"
)

func (a *app) trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust [FILE...]",
		Short: "Approve the repository's rules, or flow files, as they now read",
		Long: "Approve the repository's " + rules.FileName + ", so that it may loosen the rules, or flow files, so that\n" +
			"their exec and notify steps may run. The approval is kept outside the repository, and any edit ends it.",
		Example: "  exitzero trust\n  exitzero trust ci/flow.yaml\n  exitzero trust --revoke",
		RunE: func(_ *cobra.Command, names []string) error {
			if len(names) == 0 {
				env, err := a.open(stages.Options{})
				if err != nil {
					return err
				}
				defer env.Close()
				names = []string{env.Shown(env.Tree.Abs(rules.FileName))}
			}
			var problems []error
			for _, name := range names {
				problems = append(problems, a.trust(name, revoke))
			}
			return errors.Join(problems...)
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "withdraw the approval")
	cmd.Flags().BoolP("yes", "y", false, "accepted for scripts; trust asks no question")
	return cmd
}

func (a *app) trust(name string, revoke bool) error {
	trust, err := stages.TrustStore()
	if err != nil {
		return err
	}
	path, err := realPath(name)
	if err != nil {
		return err
	}
	if revoke {
		return errors.Join(trust.Revoke(path), a.print(render.OneLine(name)+" is no longer trusted.\n"))
	}
	text, err := rules.ReadText(name)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("there is no %s to trust; to trust a flow file, name it", name)
	case err != nil:
		return err
	case filepath.Base(name) != rules.FileName:
		if _, err := pipeline.Load(name, text, unboundStages()); err != nil {
			return err
		}
	}
	if err := trust.Grant(path, text); err != nil {
		return fmt.Errorf("cannot record the approval: %w", err)
	}
	return a.print(render.OneLine(name) + " is trusted until it changes.\n")
}
