package stages

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"exitzero/pipeline"
	"exitzero/stages/fingerprint"
	"exitzero/stages/repair"
	"exitzero/stages/settings"
	"exitzero/stages/worktree"
)

// runStart is what a session needs to know of the output that its run began with.
type runStart struct {
	time time.Time
	log  *repair.LogCopy
}

type repairState struct {
	// sessions has the *repair.Session of each *pipeline.Run, and started its runStart.
	sessions, started sync.Map
	// signalled is the wrapped command's first run, if a signal came during it.
	signalled atomic.Pointer[pipeline.Execution]
}

func (e *Env) repairStages() []pipeline.Stage {
	needs := func(value pipeline.Value) []pipeline.Value { return []pipeline.Value{pipeline.FailureValue, value} }
	return []pipeline.Stage{
		e.repairStage((*repair.Session).Gate, pipeline.Spec{
			Name: "gate", Doc: "judges the fix by the rules, asks if they say so, and sees the failure happen",
			Needs: needs(pipeline.DiagnosisValue), Gives: []pipeline.Value{pipeline.GrantValue}, Effect: pipeline.Runs,
		}),
		e.repairStage((*repair.Session).Patch, pipeline.Spec{
			Name: "patch", Doc: "journals the files, then applies the diff or runs the command that the gate granted",
			Needs: needs(pipeline.GrantValue), Gives: []pipeline.Value{pipeline.ChangeValue}, Effect: pipeline.ChangesTree,
			ProvedBy: "validate", UndoneBy: "revert",
		}),
		e.repairStage((*repair.Session).Validate, pipeline.Spec{
			Name: "validate", Doc: "reruns what failed, and fails unless that bears the fix out",
			Needs: needs(pipeline.ChangeValue), Effect: pipeline.Runs,
		}),
		e.repairStage((*repair.Session).Revert, pipeline.Spec{
			Name: "revert", Doc: "puts back a change that was not proved",
			Needs: []pipeline.Value{pipeline.FailureValue}, Effect: pipeline.ChangesTree,
		}),
	}
}

func (e *Env) repairStage(work repair.Stage, spec pipeline.Spec) pipeline.Stage {
	return pipeline.Define(spec, pipeline.NoSettings{}, func(ctx context.Context, st *pipeline.State, _ pipeline.NoSettings) (pipeline.Result, error) {
		session, found := e.repair.sessions.Load(st.Run)
		if !found {
			config, err := e.repairConfig(st.Run)
			if err != nil {
				return pipeline.Result{}, err
			}
			session, _ = e.repair.sessions.LoadOrStore(st.Run, repair.NewSession(ctx, st.Run, config))
		}
		return session.(*repair.Session).Do(ctx, st, work)
	})
}

func (e *Env) repairConfig(run *pipeline.Run) (repair.Config, error) {
	set, err := e.Rules()
	if err != nil {
		return repair.Config{}, err
	}
	chosen, err := e.Settings()
	editor, homeless := e.Editor()
	editor.Rules = set
	config := repair.Config{
		Editor: editor, Dir: ".", Timeout: chosen.RemediationTimeout, Started: time.Now(), Piped: &repair.LogCopy{},
		ExplainOnly: e.NoApply && !e.DryRun, Offline: e.Offline, SeparateProof: e.Validate != "",
		Confirm: e.ConfirmFix, Scan: e.scanRerun,
	}
	if homeless != nil {
		config.NoJournal = homeless.Error()
	}
	if dir, outside := e.Tree.Rel(e.Dir); outside == nil {
		config.Dir = dir
	}
	if started, ok := e.repair.started.Load(run); ok {
		config.Started, config.Piped = started.(runStart).time, started.(runStart).log
	}
	return config, err
}

// Editor gives the write side of the tree. With an error, it has no folder for journals and must not write.
func (e *Env) Editor() (*worktree.Editor, error) {
	dir, err := settings.StateDir()
	return &worktree.Editor{Tree: e.Tree, StateDir: dir, ReadOnly: e.DryRun}, err
}

// WarnIfInterrupted says so if an earlier run was killed with unproved changes in the tree.
func (e *Env) WarnIfInterrupted() {
	if editor, err := e.Editor(); err == nil && editor.Interrupted() {
		e.Say(`An earlier run was interrupted in the middle of a fix. Run "exitzero undo" to put the files back.`)
	}
}

// scanRerun finds every failure in a rerun's logs. Each is fingerprinted alone, as the numbers that tell
// equal errors apart would shift when one of them is fixed.
func (e *Env) scanRerun(ctx context.Context, logs []pipeline.Log) ([]*pipeline.Failure, error) {
	options, err := e.scanOptions()
	if err != nil {
		return nil, err
	}
	options.MaxFailures = repair.MaxFollowed
	var failures []*pipeline.Failure
	for _, log := range logs {
		if log.Exited != nil && log.Exited.ExitCode == 0 {
			continue
		}
		found, err := scanLog(ctx, log, options)
		if err != nil {
			return nil, err
		}
		for _, f := range found.Failures {
			fingerprint.Assign([]*pipeline.Failure{f})
			_, _ = e.source(ctx, &pipeline.State{Run: &pipeline.Run{Logs: logs}, Failure: f}, sourceSettings{MaxFiles: 1})
		}
		failures = append(failures, found.Failures...)
	}
	return failures, nil
}
