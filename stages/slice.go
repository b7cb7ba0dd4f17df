package stages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc/iter"

	"exitzero/pipeline"
	"exitzero/stages/logscan"
	"exitzero/stages/render"
)

// concurrentScans bounds the memory of a run over many logs.
const concurrentScans = 8

// sliceState is what all the scans of an invocation share.
type sliceState struct {
	once    sync.Once
	options logscan.Options
	err     error
}

type sliceSettings struct {
	MaxFailures int `yaml:"max_failures" doc:"the most failures to take from one log"`
}

func (s *sliceSettings) Validate() error {
	if s.MaxFailures < 1 {
		return errors.New("max_failures must be 1 or more")
	}
	return nil
}

func (e *Env) sliceStage() pipeline.Stage {
	spec := pipeline.Spec{
		Name: "slice", Doc: "finds and ranks the failures in the newest output",
		Needs: []pipeline.Value{pipeline.LogValue}, Gives: []pipeline.Value{pipeline.FailuresValue}, Effect: pipeline.Reads,
	}
	return pipeline.Define(spec, sliceSettings{MaxFailures: logscan.DefaultMaxFailures}, e.sliceLogs)
}

func (e *Env) sliceLogs(ctx context.Context, st *pipeline.State, with sliceSettings) (pipeline.Result, error) {
	for _, f := range st.Failures {
		if f.Kept() {
			st.Earlier = append(st.Earlier, f)
		}
	}
	st.Failures = nil
	logs := slices.DeleteFunc(slices.Clone(st.Logs), func(log pipeline.Log) bool { return log.Exited != nil && log.Exited.ExitCode == 0 })
	if len(logs) == 0 {
		return pipeline.Done("nothing failed"), nil
	}
	options, err := e.scanOptions()
	if err != nil {
		return pipeline.Result{}, err
	}
	options.MaxFailures, options.Among = with.MaxFailures, len(logs)
	scanner := iter.Mapper[pipeline.Log, logscan.Result]{MaxGoroutines: min(runtime.GOMAXPROCS(0), concurrentScans)}
	results, err := scanner.MapErr(logs, func(log *pipeline.Log) (logscan.Result, error) { return scanLog(ctx, *log, options) })
	if err != nil {
		return pipeline.Result{}, err
	}
	// Each log's failures stay in their order, and the log with the surest one comes first.
	slices.SortStableFunc(results, func(a, b logscan.Result) int { return cmp.Compare(topScore(b), topScore(a)) })
	lines, empty := 0, true
	for _, result := range results {
		st.Failures = append(st.Failures, result.Failures...)
		lines, empty = lines+result.Lines, empty && result.Empty
	}
	if len(st.Failures) > 0 && st.ExitCode == 0 {
		st.ExitCode = 1
	}
	if empty && len(st.Failures) == 0 {
		return pipeline.Result{}, errors.New(`the log is empty; most tools write their errors to stderr, so capture it too: "CMD 2>&1 | exitzero"`)
	}
	return sliceResult(st.Failures, lines), nil
}

func topScore(result logscan.Result) float64 {
	if len(result.Failures) == 0 {
		return 0
	}
	return result.Failures[0].Score
}

func (e *Env) scanOptions() (logscan.Options, error) {
	e.slice.once.Do(func() {
		set, err := e.Rules()
		if err == nil {
			e.slice.options.Patterns = logscan.NewLibrary(set.Patterns())
			e.slice.options.Baseline, err = readBaseline(e.Baseline)
		}
		e.slice.err = err
	})
	return e.slice.options, e.slice.err
}

func readBaseline(path string) (baseline *logscan.Baseline, err error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		baseline, err = logscan.ReadBaseline(file)
	}
	if err != nil {
		return nil, fmt.Errorf("--baseline needs the log of a passing run: %w", err)
	}
	return baseline, nil
}

func scanLog(ctx context.Context, log pipeline.Log, options logscan.Options) (result logscan.Result, err error) {
	options.Failed = log.Exited != nil || log.Case != ""
	if log.Case != "" {
		options.MaxFailures, options.Case = 1, log.Case
	}
	content, err := log.Open()
	if err == nil {
		defer content.Close()
		result, err = logscan.Scan(ctx, content, options)
	}
	if err != nil {
		return result, fmt.Errorf("cannot read %s: %w", log.Name, err)
	}
	for _, f := range result.Failures {
		f.Logs = []string{log.Name}
	}
	return result, nil
}

// sliceResult tells the trace why the winner won.
func sliceResult(failures []*pipeline.Failure, lines int) pipeline.Result {
	note := fmt.Sprintf("%s in %s", render.Count(len(failures), "failure"), render.Count(lines, "line"))
	var matched []string
	for _, f := range failures {
		if f.Pattern != nil && !slices.Contains(matched, f.Pattern.ID) {
			matched = append(matched, f.Pattern.ID)
		}
	}
	if len(failures) > 0 && len(failures[0].Features) > 0 {
		winner := failures[0]
		terms := make([]string, len(winner.Features))
		for i, feature := range winner.Features {
			terms[i] = fmt.Sprintf("%s %+.1f", feature.Name, feature.Points)
		}
		note += fmt.Sprintf("; line %d scores %.1f: %s", winner.LogLine, winner.Score, strings.Join(terms, ", "))
	}
	return pipeline.Done("%s", note).Matching(matched...)
}
