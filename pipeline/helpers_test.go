package pipeline

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
)

// bench is a set of small stages that record what ran.
type bench struct {
	mu     sync.Mutex
	ran    []string
	events []Event
	// act overrides what a stage does, by name.
	act map[string]Action
}

type noteSettings struct {
	Text  string `yaml:"text"`
	Times int    `yaml:"times"`
}

func (s *noteSettings) Validate() error {
	if s.Times < 1 {
		return errors.New("times must be 1 or more")
	}
	return nil
}

func (b *bench) record(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ran = append(b.ran, name)
}

func (b *bench) stages() []Stage {
	specs := []Spec{
		{Name: "read", Gives: []Value{LogValue}, Effect: Reads},
		{Name: "slice", Needs: []Value{LogValue}, Gives: []Value{FailuresValue}, Effect: Reads},
		{Name: "look", Needs: []Value{FailureValue}, Effect: Reads},
		{Name: "gate", Needs: []Value{FailureValue}, Gives: []Value{GrantValue}, Effect: Reads},
		{Name: "patch", Needs: []Value{FailureValue, GrantValue}, Effect: ChangesTree, ProvedBy: "validate", UndoneBy: "revert"},
		{Name: "validate", Effect: Runs}, {Name: "revert", Effect: ChangesTree}, {Name: "report", Effect: Reads},
		{Name: "exec", Effect: Runs, NeedsTrust: true},
	}
	list := []Stage{Define(Spec{Name: "note"}, noteSettings{Text: "default", Times: 1}, func(_ context.Context, _ *State, s noteSettings) (Result, error) {
		b.record(strings.Repeat(s.Text, s.Times))
		return Done(""), nil
	})}
	for _, spec := range specs {
		list = append(list, Define(spec, NoSettings{}, func(ctx context.Context, st *State, _ NoSettings) (Result, error) {
			b.record(spec.Name)
			if act := b.act[spec.Name]; act != nil {
				return act(ctx, st)
			}
			return Done(""), nil
		}))
	}
	return list
}

func (b *bench) load(t *testing.T, text string) *Flow {
	t.Helper()
	flow, err := Load("f.yaml", "version: 1\n"+text, b.stages())
	if err != nil {
		t.Fatal(err)
	}
	return flow
}

func (b *bench) run(ctx context.Context, t *testing.T, text string) *Run {
	t.Helper()
	runner := &Runner{Observe: func(e Event) { b.events = append(b.events, e) }}
	return runner.RunMatrix(ctx, b.load(t, text))[0]
}

func (b *bench) want(t *testing.T, names string) {
	t.Helper()
	if !slices.Equal(b.ran, strings.Fields(names)) {
		t.Errorf("ran %v, want %s", b.ran, names)
	}
}

func giveFailures(n int) Action {
	return func(_ context.Context, st *State) (Result, error) {
		st.Failures = nil
		for i := range n {
			st.Failures = append(st.Failures, &Failure{LogLine: i + 1})
		}
		return Done(""), nil
	}
}

func always(result Result, err error) Action {
	return func(context.Context, *State) (Result, error) { return result, err }
}
