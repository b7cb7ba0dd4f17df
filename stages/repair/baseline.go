package repair

import (
	"context"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
)

// proofCommands lists what proving a fix for a failure may run.
func (s *Session) proofCommands(f *pipeline.Failure) [][]string {
	if s.proof != nil {
		return s.proof.Commands
	}
	var commands [][]string
	for _, command := range s.derive(f) {
		commands = append(commands, command.Argv)
	}
	return commands
}

func (s *Session) proofNames(commands [][]string) []string {
	return proofNames(slices.Concat(commands, s.started()), s.Editor.Rules.Tools())
}

func (s *Session) canValidate(f *pipeline.Failure) bool {
	return !s.unproving[f] && (s.proof != nil || len(s.derive(f)) > 0)
}

// takeTurn locks the tree. If another run has changed it meanwhile, our output is stale: the proof runs
// again, and the next round starts from what it prints. permitted says that the gate has let it run.
func (s *Session) takeTurn(ctx context.Context, st *pipeline.State, permitted bool) (err error) {
	if s.turn != nil {
		return nil
	}
	s.turn, err = s.Editor.Begin(ctx, func() { st.Status("waiting for another exitzero to finish with this project") })
	if err != nil || !s.turn.Waited && !s.Editor.ChangedSince(s.Started) || s.proof == nil {
		return err
	}
	s.round.abandoned = true
	if !permitted && !s.rerunIsHarmless() {
		s.noteAll("Another exitzero changed the project meanwhile; run the command again.")
		return nil
	}
	st.Status("rerunning, as another exitzero has changed the project")
	if s.newest, err = s.rerun(ctx, s.proof); err != nil {
		return err
	}
	s.first, s.run.Logs = s.newest, s.newest.logs
	if s.run.Progress = !s.newest.passed(); s.newest.passed() {
		s.run.ExitCode = 0
		s.noteAll("Another exitzero changed the project meanwhile, and the command now passes.")
	}
	return nil
}

// rerunIsHarmless asks the gate rules whether the proof alone would let the best of fixes through.
func (s *Session) rerunIsHarmless() bool {
	return s.Editor.Rules.Decide(rules.GateKind, rules.GateFacts{
		Fix: "patch", Confidence: string(rules.High), Evidence: string(pipeline.Supported), CanValidate: true,
		ProofNames: s.proofNames(s.proof.Commands), ConsumedInput: s.consumedInput,
	}).Verdict == rules.Allow
}

func (s *Session) noteAll(text string) {
	for _, f := range s.run.Failures {
		note(f, "%s", text)
	}
}

// reproduce makes sure that the proof fails before a patch, and reports whether the failure is a flaky test.
func (s *Session) reproduce(ctx context.Context, st *pipeline.State, f *pipeline.Failure) (flaky bool, err error) {
	switch {
	case s.newest == nil && s.proof == nil:
		return s.deriveProof(ctx, st, f)
	case s.newest == nil && s.SeparateProof:
		st.Status("running the validation before the fix")
		s.newest, err = s.rerun(ctx, s.proof)
	case s.newest == nil:
		s.newest, err = s.observe(ctx, s.run.Logs)
	}
	if err != nil {
		return false, err
	}
	if s.first == nil {
		s.first = s.newest
		s.bindRound()
	}
	origin := s.round.origins[f]
	switch derived := s.run.Proof == nil; {
	case s.erratic:
		return true, nil
	case derived && origin == nil:
		s.cannotProve(f, "The validation does not reproduce this failure.")
		return false, nil
	case s.newest.passed():
		s.cannotProve(f, "The validation passes without the fix, so it cannot prove it.")
		return s.newest.tally != rules.Tally{} && s.mayBeFlaky(f), nil
	case derived || s.SeparateProof || origin != nil && origin.repeated || !s.mayBeFlaky(f):
		return false, nil
	}
	st.Status("rerunning unchanged, in case the test is flaky")
	again, err := s.rerun(ctx, s.proof)
	if err != nil {
		return false, err
	}
	s.inherit(s.newest, again, nil)
	s.erratic = again.passed()
	return s.erratic || origin != nil && f.Test != "" && again.timedOut() == nil && !again.shows(origin), nil
}

// deriveProof adopts the first command from the tool records that reproduces a failure.
func (s *Session) deriveProof(ctx context.Context, st *pipeline.State, f *pipeline.Failure) (flaky bool, err error) {
	var tried []string
	for _, command := range s.derive(f) {
		text := strings.Join(command.Argv, " ")
		st.Status("reproducing the failure with " + text)
		proof := ProofOf(command, nil)
		seen, err := s.rerun(ctx, proof)
		switch {
		case err != nil:
			return false, err
		case seen.passed() && seen.tally != rules.Tally{} && s.mayBeFlaky(f):
			return true, nil
		case seen.locate(f) != nil && seen.timedOut() == nil:
			s.proof, s.first, s.newest = proof, seen, seen
			s.bindRound()
			s.unreproduced = slices.DeleteFunc(slices.Clone(s.run.Failures), func(f *pipeline.Failure) bool { return s.round.origins[f] != nil })
			s.leftOut = s.firstLeftOut(seen)
			return false, nil
		}
		if tried = append(tried, "`"+text+"`"); seen.tally != (rules.Tally{}) || seen.timedOut() != nil {
			break // the tests ran, and another way to start them would show the same
		}
	}
	if len(tried) > 0 {
		s.cannotProve(f, "The failure did not happen again with "+strings.Join(tried, " or ")+".")
	}
	return false, nil
}

// firstLeftOut finds a sure failure of a piped log from a tool that a run of the proof says nothing of.
func (s *Session) firstLeftOut(seen *observation) *pipeline.Failure {
	for _, f := range s.logged() {
		sameTool := func(other *fault) bool { return other.Tool == f.Tool }
		if f.Pattern != nil && f.Pattern.Confidence == rules.High && seen.locate(f) == nil && !slices.ContainsFunc(seen.faults, sameTool) {
			return f
		}
	}
	return nil
}

func (s *Session) cannotProve(f *pipeline.Failure, why string) {
	s.unproving[f] = true
	note(f, "%s", why)
}
