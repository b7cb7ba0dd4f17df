package main

import (
	"github.com/spf13/cobra"

	"exitzero/pipeline"
	"exitzero/stages/render"
)

func (a *app) policyCommands() []*cobra.Command { return nil }

// receiptOf gives the run's receipt, or nil if its flow checked no policy.
func receiptOf(*pipeline.Run) *pipeline.Receipt { return nil }

// showReceipt prints a report that has a receipt, in any format.
func (a *app) showReceipt(format string, report render.Report) error {
	return render.Write(a.Stdout, render.Format(format), report)
}
