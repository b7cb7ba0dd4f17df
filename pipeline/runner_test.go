package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

const repairFlow = `steps:
  - read
  - slice
  - each: failure
    steps:
      - {attempts: 3, steps: [gate, patch, validate], undo: revert}
finally: [report]`

func TestAttempts(t *testing.T) {
	second := func(_ context.Context, st *State) (Result, error) {
		if st.Attempt < 2 {
			return Failed("no"), nil
		}
		return Done(""), nil
	}
	for name, c := range map[string]struct {
		stage string
		act   Action
		want  string
		code  int
	}{
		"a success is not undone":       {"validate", nil, "gate patch validate", 0},
		"a failure is undone, retried":  {"validate", second, "gate patch validate revert gate patch validate", 0},
		"the bound holds":               {"validate", always(Failed("no"), nil), strings.Repeat("gate patch validate revert ", 3), 0},
		"a halt is not retried":         {"gate", always(Halted("deny"), nil), "gate revert", 0},
		"an error is undone, not tried": {"patch", always(Result{}, errors.New("disk")), "gate patch revert", 2},
		"a panic is undone":             {"validate", func(context.Context, *State) (Result, error) { panic("boom") }, "gate patch validate revert", 2},
	} {
		t.Run(name, func(t *testing.T) {
			b := &bench{act: map[string]Action{"slice": giveFailures(1), c.stage: c.act}}
			run := b.run(t.Context(), t, repairFlow)
			b.want(t, "read slice "+c.want+" report")
			if run.FinalCode() != c.code {
				t.Errorf("status %d, want %d", run.FinalCode(), c.code)
			}
		})
	}
}

func TestCancellationStillUndoesSettlesAndReports(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	alive := func(ctx context.Context, _ *State) (Result, error) { return Done(""), ctx.Err() }
	b := &bench{}
	b.act = map[string]Action{"slice": giveFailures(2), "revert": alive, "report": alive, "patch": func(_ context.Context, st *State) (Result, error) {
		st.OnSettle(func(ctx context.Context) error { b.record("settle"); return ctx.Err() })
		cancel()
		return Done(""), nil
	}}
	run := b.run(ctx, t, repairFlow)
	b.want(t, "read slice gate patch revert settle report")
	if errs := run.Errors(); len(errs) != 1 || !errors.Is(errs[0], context.Canceled) {
		t.Errorf("errors %v, want the cancellation alone", errs)
	}
}

func TestEachRunsConcurrentlyAndSparesSiblings(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(3)
	b := &bench{act: map[string]Action{"slice": giveFailures(3), "look": func(_ context.Context, st *State) (Result, error) {
		arrived.Done()
		arrived.Wait()
		if st.Failure.LogLine == 2 {
			panic("boom")
		}
		return Done(""), nil
	}, "gate": func(_ context.Context, st *State) (Result, error) { st.Failure.Settled = true; return Done(""), nil }}}
	run := b.run(t.Context(), t, "steps: [read, slice, {each: failure, parallel: 3, steps: [look]}, {each: failure, steps: [gate]}]")
	var settled []bool
	for _, f := range run.Failures {
		settled = append(settled, f.Settled)
	}
	if !slices.Equal(settled, []bool{true, false, true}) || run.FinalCode() != 2 {
		t.Errorf("settled %v with status %d", settled, run.FinalCode())
	}
}

func TestRepeatNeedsProgress(t *testing.T) {
	for progressUntil, want := range map[int]string{0: "read", 2: "read read read", 9: "read read read read"} {
		b := &bench{act: map[string]Action{"read": func(_ context.Context, st *State) (Result, error) {
			st.Progress = st.Progress || st.Round <= progressUntil
			return Done(""), nil
		}}}
		b.run(t.Context(), t, "steps: [{repeat: 4, steps: [read]}]")
		b.want(t, want)
	}
}

func TestTimeoutEndsEvenAStageThatIgnoresIt(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	b := &bench{act: map[string]Action{"read": func(context.Context, *State) (Result, error) { <-release; return Done(""), nil }}}
	run := b.run(t.Context(), t, "steps: [{stage: read, timeout: 10ms}, slice]\nfinally: [report]")
	b.want(t, "read report")
	if got := errors.Join(run.Errors()...); !errors.Is(got, ErrTimeout) || got.Error() != "read: timed out after 10ms" {
		t.Errorf("got %v", got)
	}
}

func TestTraceHasEveryStep(t *testing.T) {
	b := &bench{}
	b.run(t.Context(), t, repairFlow)
	var got []string
	for _, e := range b.events {
		if e.Phase == Finished && e.Stage {
			got = append(got, fmt.Sprint(e.Step, ":", e.Status))
		}
	}
	want := "read:done slice:done gate:skipped patch:skipped validate:skipped revert:skipped report:done"
	if strings.Join(got, " ") != want {
		t.Errorf("got %v", got)
	}
}

func TestAFailedStepOfTheUsersFailsTheRun(t *testing.T) {
	flaky := func(_ context.Context, st *State) (Result, error) {
		if st.Attempt < 3 {
			return Failed("exit 1"), nil
		}
		return Done(""), nil
	}
	for text, want := range map[string]int{"[exec]": 1, "[{attempts: 2, steps: [exec]}]": 1, "[{attempts: 3, steps: [exec]}]": 0} {
		b := &bench{act: map[string]Action{"exec": flaky}}
		if got := b.run(t.Context(), t, "steps: "+text).FinalCode(); got != want {
			t.Errorf("%s: status %d, want %d", text, got, want)
		}
	}
}

func TestSettingsAndConditions(t *testing.T) {
	b := &bench{}
	b.run(t.Context(), t, `steps: [{stage: note, with: {text: a, times: 2}}, note, {stage: read, when: failures > 0}]`)
	b.want(t, "aa default")
}
