package stages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/guard"
	"exitzero/stages/proc"
	"exitzero/stages/render"
)

type execSettings struct {
	Argv    []string `yaml:"argv" doc:"the program and its arguments; no shell is involved"`
	Command string   `yaml:"command" doc:"or one simple command, split as a shell would split it"`
	Dir     string   `yaml:"dir" doc:"the working folder, relative to the root"`
	Quiet   bool     `yaml:"quiet" doc:"do not show the command's output"`
}

func (s *execSettings) Validate() error {
	if s.Command != "" && len(s.Argv) == 0 {
		argv, err := guard.Parse(s.Command)
		if err != nil {
			return fmt.Errorf("%w; flows have no inline shell, so put it in a script", err)
		}
		s.Argv, s.Command = argv, ""
	}
	if len(s.Argv) == 0 || s.Command != "" {
		return errors.New("give one of argv and command, such as with: {argv: [go, vet, ./...]}")
	}
	if s.Dir != "" && !filepath.IsLocal(s.Dir) {
		return errors.New("dir must be a folder inside the root")
	}
	return nil
}

func (e *Env) execStage() pipeline.Stage {
	spec := pipeline.Spec{
		Name: "exec", Doc: "runs a command of yours; if it fails, so does the run, and its output is a log to diagnose",
		Gives: []pipeline.Value{pipeline.LogValue}, Effect: pipeline.Runs, NeedsTrust: true,
	}
	return pipeline.Define(spec, execSettings{}, e.exec)
}

func (e *Env) exec(ctx context.Context, st *pipeline.State, with execSettings) (pipeline.Result, error) {
	set, err := e.Rules()
	if err != nil {
		return pipeline.Result{}, err
	}
	shown := strings.Join(with.Argv, " ")
	if decision, denied := (guard.Guard{Rules: set, Tree: e.Tree}).Forbids(with.Argv, with.Dir); denied {
		return pipeline.Result{Rules: decision.Matched}, fmt.Errorf("rule %s denies %q: %s", decision.Rule, shown, decision.Why)
	}
	if e.DryRun {
		return pipeline.Skipped("a dry run; would run %s", shown), nil
	}
	command := proc.Command{Argv: with.Argv, Dir: e.Tree.Abs(with.Dir), Env: stepEnvironment(st)}
	if !with.Quiet && st.Cell == nil {
		e.Progress.Hide()
		command.Stdout, command.Stderr = e.commandOutput(), e.Stderr
	} else {
		st.Status(shown)
	}
	log, err := proc.Capture(ctx, command)
	if err != nil {
		return pipeline.Result{}, err
	}
	log.Name = shown
	if st.Cell != nil {
		log.Name = st.Cell.String()
	}
	ofWholeRun := st.Failure == nil && st.Check == nil
	if ofWholeRun {
		st.Logs = append(st.Logs, log)
	}
	if log.Exited.ExitCode == 0 {
		return pipeline.Done("%s exited 0", shown), nil
	}
	result := pipeline.Failed("%s exited %d", shown, log.Exited.ExitCode)
	if ofWholeRun {
		err = e.addToProof(st, command, log.Exited, result.Note)
	}
	return result, err
}

// addToProof makes a failed step part of what a fix must pass. Once it passes, it no longer fails the run.
func (e *Env) addToProof(st *pipeline.State, command proc.Command, first *pipeline.Execution, missed string) error {
	if st.Proof == nil {
		if err := e.prepareProof(st); err != nil {
			return err
		}
	}
	own, err := e.proofOf(command, first)
	run, earlier := st.Run, cmp.Or(st.Proof, &pipeline.Proof{})
	st.Proof = &pipeline.Proof{Commands: slices.Concat(earlier.Commands, own.Commands), Rerun: func(ctx context.Context) (logs []pipeline.Log, err error) {
		if earlier.Rerun != nil {
			if logs, err = earlier.Rerun(ctx); err != nil {
				return nil, err
			}
		}
		again, err := own.Rerun(ctx)
		if err == nil && again[0].Exited.ExitCode == 0 {
			run.Forgive(missed)
		}
		return append(logs, again...), err
	}}
	return err
}

// stepEnvironment tells a user's command where in the flow it stands.
func stepEnvironment(st *pipeline.State) []string {
	pairs := st.Cell.Environment()
	if f := st.Failure; f != nil {
		pairs = slices.Concat(pairs, []string{
			"EXITZERO_FILE=" + render.OneLine(f.FilePath), fmt.Sprint("EXITZERO_LINE=", f.LineNumber),
			"EXITZERO_CATEGORY=" + string(f.Diagnosis.Category), "EXITZERO_FINGERPRINT=" + f.Fingerprint,
			"EXITZERO_SUMMARY=" + render.OneLine(f.Diagnosis.PlainEnglish),
		})
	}
	return pairs
}
