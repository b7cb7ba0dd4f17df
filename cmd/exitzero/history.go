package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"exitzero/stages"
	"exitzero/stages/render"
	"exitzero/stages/store"
)

func (a *app) historyCommand() *cobra.Command {
	var limit int
	var asJSON bool
	cmd := &cobra.Command{
		Use: "history", Short: "List past runs, newest first", Args: cobra.NoArgs,
		Example: "  exitzero history --limit 5\n  exitzero history --json",
		RunE: func(*cobra.Command, []string) error {
			if limit < 1 {
				return errors.New("--limit must be 1 or more")
			}
			env, err := a.open(stages.Options{})
			if err != nil {
				return err
			}
			defer env.Close()
			settings, err := env.Settings()
			if err != nil {
				return err
			}
			if settings.HistoryPath == "" {
				return errors.New("there is no home folder, and so no history; set HOME or EXITZERO_HISTORY_PATH")
			}
			records, err := store.History(settings.HistoryPath).Newest(limit)
			switch {
			case err != nil:
				return fmt.Errorf("cannot read the history: %w", err)
			case asJSON:
				return render.Encode(a.Stdout, records, "  ")
			case len(records) == 0:
				return a.print("No runs yet.\n")
			}
			return a.print(render.ScreenOf(a.Stdout).Table([]string{"When", "Project", "Input", "Exit", "Failures"}, historyRows(records)))
		},
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "the most runs to list")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the records as JSON")
	return cmd
}

func historyRows(records []store.Record) (rows [][]string) {
	for _, record := range records {
		var failures []string
		for _, f := range record.Failures {
			failures = append(failures, render.OneLine(fmt.Sprintf("%s %s (%s)", f.Category, f.Place, f.Outcome)))
		}
		rows = append(rows, []string{
			record.Time.Local().Format(time.DateTime), record.Root, cmp.Or(record.Input, record.Flow),
			strconv.Itoa(record.ExitCode), strings.Join(failures, "\n"),
		})
	}
	return rows
}
