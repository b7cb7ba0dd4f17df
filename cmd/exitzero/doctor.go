package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"exitzero/flows"
	"exitzero/stages"
	"exitzero/stages/guard"
	"exitzero/stages/llm"
	"exitzero/stages/proc"
	"exitzero/stages/render"
	"exitzero/stages/ruletest"
	"exitzero/stages/settings"
)

func (a *app) doctorCommand() *cobra.Command {
	var options stages.Options
	cmd := &cobra.Command{
		Use: "doctor [FLOW...]", Short: "Check the settings, back end, model, git, rules and flows",
		Long: "Check the settings, back end, model, git, rules, built-in flows and any flow files named.\n" +
			"It makes no model call. It exits 1 if it finds a problem; having no model is not one.",
		Example: "  exitzero doctor\n  exitzero doctor --offline ci/flow.yaml", ValidArgsFunction: completeFlows,
		RunE: func(cmd *cobra.Command, flowNames []string) error {
			env, err := a.open(options)
			if err != nil {
				return err
			}
			defer env.Close()
			d := &doctor{env: env}
			if d.checkSettings() {
				d.checkModel(cmd.Context())
			}
			d.checkGit(cmd.Context())
			d.checkRules()
			d.checkFlows(flowNames)
			return cmp.Or(a.print(d.report.String()), statusError(min(d.problems, 1)))
		},
	}
	cmd.Flags().BoolVar(&options.Offline, "offline", false, "do not contact the model server")
	cmd.Flags().StringVar(&options.RulesFile, "rules", "", "a rules `file` to lay over the others")
	return cmd
}

// The grades of a line of the doctor's report.
const (
	gradeOK      = "ok"
	gradeNote    = "note"
	gradeProblem = "problem"
)

type doctor struct {
	env      *stages.Env
	report   strings.Builder
	problems int
}

func (d *doctor) say(grade, subject, format string, args ...any) {
	if grade == gradeProblem {
		d.problems++
	}
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		fmt.Fprintf(&d.report, "%-8s %-9s %s\n", grade, subject, render.OneLine(line))
	}
}

// passes reports an error as a problem.
func (d *doctor) passes(subject string, err error) bool {
	if err != nil {
		d.say(gradeProblem, subject, "%v", err)
	}
	return err == nil
}

// checkSettings names the variables that are set, and never their values.
func (d *doctor) checkSettings() bool {
	loaded, err := d.env.Settings()
	if !d.passes("settings", err) {
		return false
	}
	if len(loaded.Origins) == 0 {
		d.say(gradeOK, "settings", "all are at their defaults")
	}
	for _, name := range settings.Names {
		if origin := loaded.Origins[name]; origin != "" {
			d.say(gradeOK, "settings", "%s is set by %s", name, d.env.Shown(origin))
		}
	}
	for _, why := range loaded.Ignored {
		d.say(gradeNote, "settings", "%s", why)
	}
	if loaded.BaseURL != "" && loaded.Backend == "" && loaded.OpenRouterKey == "" {
		d.say(gradeProblem, "settings", "%s is not used; also set %s=openai", settings.BaseURL, settings.Backend)
	}
	return true
}

func (d *doctor) checkModel(ctx context.Context) {
	config, _ := d.env.ModelConfig() // checkSettings has passed
	switch {
	case config.Backend == llm.None:
		d.say(gradeOK, "backend", "none: no model is used")
		return
	case d.env.Offline:
		d.say(gradeNote, "backend", "%s at %s was not contacted, because of --offline", config.Chosen(), config.Address())
		return
	}
	health, err := llm.New(config).Examine(ctx)
	if errors.Is(err, llm.ErrNoModel) {
		d.say(gradeNote, "backend", "no model: Ollama does not answer at %s, and %s is not set", config.Address(), settings.OpenRouterKey)
		d.say(gradeNote, "model", "known errors are still diagnosed; for the rest, set that key, or start Ollama and run `ollama pull %s`", llm.SuggestedModel)
		return
	}
	if !d.passes("backend", err) {
		return
	}
	d.say(gradeOK, "backend", "%s answers at %s", config.Chosen(), config.Address())
	for i, model := range health.Models {
		if d.passes("model", model.Problem) {
			d.say(gradeOK, "model", "%s is the %s", model.Name, []string{"primary", "backup"}[i])
		}
	}
	if health.Advice != "" {
		d.say(gradeNote, "model", "%s", health.Advice)
	}
}

func (d *doctor) checkGit(ctx context.Context) {
	version, err := proc.Git(ctx, d.env.Root, "--version")
	switch {
	case err != nil:
		d.say(gradeNote, "git", "%v; a model will not see your recent changes", err)
	case !d.env.Tree.InGit():
		d.say(gradeNote, "git", "%s is not in a repository; a model will not see your recent changes", d.env.Root)
	default:
		if _, err := proc.Git(ctx, d.env.Root, "rev-parse", "--git-dir"); d.passes("git", err) {
			d.say(gradeOK, "git", "%s; the root is %s", strings.TrimSpace(string(version)), d.env.Root)
		}
	}
}

func (d *doctor) checkRules() {
	set, err := d.env.Rules()
	if !d.passes("rules", err) {
		return
	}
	passed, failures := ruletest.Run(guard.Guard{Rules: set, Tree: d.env.Tree})
	if d.passes("rules", errors.Join(failures...)) {
		d.say(gradeOK, "rules", "they load, and %d examples pass", passed)
	}
	if set.Waiting() {
		d.say(gradeNote, "rules", `the repository's file is not trusted, so only what tightens applies; read it, then run "exitzero trust"`)
	}
}

func (d *doctor) checkFlows(named []string) {
	var sound []string
	for _, name := range slices.Concat(flows.Names(), named) {
		if _, _, err := loadFlow(name); d.passes("flows", err) {
			sound = append(sound, name)
		}
	}
	d.say(gradeOK, "flows", "%s load", strings.Join(sound, ", "))
}
