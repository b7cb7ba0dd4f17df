package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"exitzero/pipeline"
	"exitzero/stages/policy"
	"exitzero/stages/policy/receipt"
	"exitzero/stages/render"
)

func (a *app) reportCommand() *cobra.Command {
	var format, runID string
	var merge, asJSON bool
	cmd := &cobra.Command{
		Use: "report [--merge RECEIPT...]", Short: "Show the newest receipt, or merge those of a sharded run",
		Example: "  exitzero report\n  exitzero report --format sarif\n  exitzero report --merge receipts/*.json",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if asJSON {
				format = string(render.FormatJSON)
			}
			switch err := validateGateFormat(format); {
			case err != nil:
				return err
			case merge != (len(paths) > 0) || merge && runID != "":
				return errors.New("give --merge with the receipts of all shards, or --run-id, or neither")
			case merge:
				return a.merge(format, paths)
			}
			return a.report(cmd.Context(), format, runID)
		},
	}
	cmd.Flags().StringVar(&format, "format", humanFormat, "human, json, github, sarif, junit, markdown, html or gnu")
	cmd.Flags().BoolVar(&asJSON, "json", false, "the same as --format json")
	cmd.Flags().StringVar(&runID, "run-id", "", "show the receipt of the run with this `id`")
	cmd.Flags().BoolVar(&merge, "merge", false, "give one verdict on the shards' receipts, named as files or folders")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formatNames(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

// report exits 0 whatever the receipt says: it judges nothing.
func (a *app) report(ctx context.Context, format, runID string) (err error) {
	var stored *pipeline.Receipt
	if runID == "" {
		stored, err = receipt.Latest(a.gateRoot())
	} else {
		stored, err = receipt.Find(a.gateRoot(), runID)
	}
	if err != nil {
		return err
	}
	var notes []string
	if changed := policy.Staleness(ctx, a.gateRoot(), filepath.ToSlash(a.policy), stored); changed != "" {
		notes = append(notes, "This receipt is stale: "+changed+" changed since; run `exitzero check` again")
	}
	if format == humanFormat {
		return receipt.WriteHuman(a.Stdout, stored, notes...)
	}
	for _, note := range notes {
		_, _ = fmt.Fprintln(a.Stderr, render.OneLine(note))
	}
	return a.showReceipt(format, gateResult{Root: a.gateRoot(), Receipt: stored}.report())
}

func (a *app) merge(format string, paths []string) error {
	shards, err := receipt.ReadAll(paths)
	if err != nil {
		return err
	}
	merged := receipt.Merge(shards, version)
	receipt.Save(a.gateRoot(), merged)
	return a.printGate(format, gateResult{Root: a.gateRoot(), Receipt: merged})
}
