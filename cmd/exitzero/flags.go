package main

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"exitzero/rules"
	"exitzero/stages"
	"exitzero/stages/render"
)

const (
	humanFormat = "human"
	tableTrace  = "table"
	jsonlTrace  = "jsonl"
)

// runFlags are the flags of the commands that run a flow.
type runFlags struct {
	options                stages.Options
	format, trace          string
	json, apply            bool
	cacheStats, cacheClear bool
	matrix                 []string
}

// register adds the flags of any flow that diagnoses and fixes.
func (f *runFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "the same as --format json")
	f.registerOutput(cmd)
	flags.BoolVar(&f.options.NoApply, "no-apply", false, "explain only")
	flags.BoolVar(&f.options.DryRun, "dry-run", false, "also gate the fix and check that it would apply, changing nothing")
	flags.BoolVar(&f.apply, "apply", false, "try fixes even with a machine format")
	flags.BoolVarP(&f.options.Yes, "yes", "y", false, "answer every question with yes; never overrides a deny")
	flags.BoolVar(&f.options.Offline, "offline", false, "use no model, webhook or fix that downloads")
	flags.BoolVar(&f.options.ShowPrompt, "show-prompt", false, "print what would be sent to a model, and send nothing")
	flags.StringVar(&f.options.RulesFile, "rules", "", "a rules `file` to lay over the others")
}

// registerOutput adds --format and --trace.
func (f *runFlags) registerOutput(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.format, "format", humanFormat, "human, json, github, sarif, junit, markdown, html or gnu")
	cmd.Flags().StringVar(&f.trace, "trace", "", "show every step on stderr, as a table or with =jsonl")
	cmd.Flags().Lookup("trace").NoOptDefVal = tableTrace
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formatNames(), cobra.ShellCompDirectiveNoFileComp))
}

// registerInput adds the flags of a flow that reads logs.
func (f *runFlags) registerInput(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.options.Files, "file", "f", nil, "a `log`, folder, glob, zip or JUnit report; may be repeated")
	flags.StringVar(&f.options.Validate, "validate", "", "the `command` that proves a fix")
	flags.StringVar(&f.options.Baseline, "baseline", "", "the `log` of a passing run, whose lines count for less")
	flags.BoolVar(&f.cacheStats, "cache-stats", false, "describe the diagnosis cache")
	flags.BoolVar(&f.cacheClear, "cache-clear", false, "empty the diagnosis cache")
}

// addFiles takes the further names that a shell makes of "--file logs/*.txt".
func (f *runFlags) addFiles(names []string) bool {
	missing := func(name string) bool { _, err := os.Stat(name); return err != nil }
	if len(f.options.Files) == 0 || slices.ContainsFunc(names, missing) {
		return false
	}
	f.options.Files = append(f.options.Files, names...)
	return true
}

func formatNames() []string {
	names := []string{humanFormat}
	for _, format := range render.Formats {
		names = append(names, string(format))
	}
	return names
}

// resolve checks the flags against each other, and gives the options that they imply.
func (f *runFlags) resolve() (stages.Options, error) {
	options := f.options
	if f.json && f.format == humanFormat {
		f.format = string(render.FormatJSON)
	}
	switch {
	case f.json && f.format != string(render.FormatJSON):
		return options, errors.New("--json and --format name different formats; keep one")
	case f.apply && (options.NoApply || options.DryRun || options.ShowPrompt):
		return options, errors.New("--apply contradicts --no-apply, --dry-run and --show-prompt; keep one")
	case f.trace != "" && f.trace != tableTrace && f.trace != jsonlTrace:
		return options, rules.OneOf("trace", f.trace, []string{tableTrace, jsonlTrace})
	}
	options.Machine = f.format != humanFormat
	options.NoReceipt = options.DryRun || options.NoApply || options.ShowPrompt
	options.NoApply = !options.DryRun && (options.NoApply || options.ShowPrompt || options.Machine && !f.apply)
	options.Trace = f.trace != "" || f.format == string(render.FormatHTML)
	return options, rules.OneOf("format", f.format, formatNames())
}
