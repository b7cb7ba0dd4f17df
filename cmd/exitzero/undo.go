package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"exitzero/stages"
	"exitzero/stages/worktree"
)

func (a *app) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo",
		Short: "Take back the last fix, or recover after a run was killed",
		Long: "Put back the files that the last fixing run changed in this project. Run it again for the run before.\n" +
			"A file that has been edited since is left alone, and the place of its original is shown.",
		Example: "  exitzero undo",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.undo(cmd.Context()) },
	}
	cmd.Flags().BoolP("yes", "y", false, "accepted for scripts; undo asks no question")
	return cmd
}

func (a *app) undo(ctx context.Context) error {
	env, err := a.open(stages.Options{})
	if err != nil {
		return err
	}
	defer env.Close()
	editor, err := env.Editor()
	if err != nil {
		return err
	}
	restored, err := editor.Undo(ctx, func() { env.Say("waiting for another exitzero to finish with this project") })
	switch {
	case errors.Is(err, worktree.ErrNothingToUndo):
		env.Say("There is nothing to undo in this project.")
		return nil
	case restored.Interrupted:
		env.Say("Recovering from a run that was interrupted.")
	}
	for _, name := range restored.Files {
		if env.Tree.Exists(name) {
			env.Say("restored %s", name)
		} else {
			env.Say("removed %s, which the fix made", name)
		}
	}
	for _, lasting := range restored.Lasting {
		env.Say("%s", lasting)
	}
	if err == nil && len(restored.Files) == 0 {
		env.Say("No file needed restoring.")
	}
	return err
}
