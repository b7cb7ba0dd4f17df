package repair

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/logscan"
	"exitzero/stages/worktree"
)

// observation is what one run of the proof showed.
type observation struct {
	logs   []pipeline.Log
	faults []*fault
	tally  rules.Tally
}

// fault is one failure, followed from run to run while patches move its line.
type fault struct {
	*pipeline.Failure
	// origin stands for the fault in every run that shows it.
	origin *origin
}

type origin struct {
	// introduced says that the fault came with one of our changes.
	introduced bool
	// repeated says that two runs have shown it, so it is not flaky.
	repeated bool
}

func (o *observation) passed() bool {
	return len(o.logs) > 0 && !slices.ContainsFunc(o.logs, func(log pipeline.Log) bool { return log.Exited == nil || log.Exited.ExitCode != 0 })
}

func (o *observation) timedOut() *pipeline.Execution {
	for _, log := range o.logs {
		if log.Exited != nil && log.Exited.TimedOut {
			return log.Exited
		}
	}
	return nil
}

func (o *observation) shows(wanted *origin) bool { return o.find(wanted) != nil }

func (o *observation) find(wanted *origin) *fault {
	if i := slices.IndexFunc(o.faults, func(f *fault) bool { return f.origin == wanted }); i >= 0 {
		return o.faults[i]
	}
	return nil
}

// clean reports whether all that fails also failed before our changes.
func (o *observation) clean() bool {
	return !slices.ContainsFunc(o.faults, func(f *fault) bool { return f.origin.introduced })
}

// observe reads the failures and the count of tests from a run's logs.
func (s *Session) observe(ctx context.Context, logs []pipeline.Log) (*observation, error) {
	o := &observation{logs: logs}
	tools := slices.DeleteFunc(slices.Clone(s.Editor.Rules.Tools()), func(tool *rules.Tool) bool { return len(tool.Counts) == 0 })
	for _, log := range logs {
		output, err := log.Open()
		if err != nil {
			return nil, err
		}
		err = logscan.Lines(output, func(_ int, line []byte) {
			for _, tool := range tools {
				tool.Count(line, &o.tally)
			}
		})
		if err = errors.Join(err, output.Close()); err != nil {
			return nil, err
		}
	}
	if o.passed() {
		return o, nil
	}
	failures, err := s.Scan(ctx, logs)
	for _, failure := range failures {
		o.faults = append(o.faults, &fault{Failure: failure, origin: &origin{}})
	}
	return o, err
}

func (s *Session) rerun(ctx context.Context, proof *pipeline.Proof) (*observation, error) {
	logs, err := proof.Rerun(ctx)
	if err != nil {
		return nil, err
	}
	return s.observe(ctx, logs)
}

// inherit finds which faults an earlier run showed too, given the edits made since, and returns the others.
func (s *Session) inherit(earlier, later *observation, edits worktree.Plan) (fresh []*fault) {
	unmatched := slices.Clone(earlier.faults)
	fresh = slices.Clone(later.faults)
	for _, same := range []func(was, is *fault) bool{
		func(was, is *fault) bool { return was.Fingerprint == is.Fingerprint && samePlace(was, is, edits) },
		func(was, is *fault) bool { return was.Test != "" && was.Test == is.Test && !s.blocks(was.Failure) },
	} {
		fresh = slices.DeleteFunc(fresh, func(is *fault) bool {
			i := slices.IndexFunc(unmatched, func(was *fault) bool { return same(was, is) })
			if i >= 0 {
				is.origin, unmatched[i].origin.repeated = unmatched[i].origin, true
				unmatched = slices.Delete(unmatched, i, i+1)
			}
			return i >= 0
		})
	}
	return fresh
}

// samePlace reports whether a later fault stands where the edits moved an earlier one.
func samePlace(was, is *fault, edits worktree.Plan) bool {
	first, last := was.LineNumber, was.LineNumber
	if i := slices.IndexFunc(edits, func(edit worktree.Edit) bool { return edit.Path == was.FilePath }); i >= 0 && was.LineNumber > 0 {
		first, last = edits[i].Blocks().Follow(was.LineNumber)
	}
	return was.FilePath == is.FilePath && first <= is.LineNumber && is.LineNumber <= last
}

// locate finds the fault that a diagnosed failure stands for. A piped log may come from other line numbers.
func (o *observation) locate(f *pipeline.Failure) *origin {
	for _, same := range []func(*fault) bool{
		func(is *fault) bool { return is.Fingerprint == f.Fingerprint && is.LineNumber == f.LineNumber },
		func(is *fault) bool {
			return is.Cause == f.Cause && is.FilePath == f.FilePath && is.LineNumber == f.LineNumber
		},
		func(is *fault) bool { return is.Fingerprint == f.Fingerprint },
		func(is *fault) bool { return f.Test != "" && is.Test == f.Test },
		func(is *fault) bool {
			return f.LineNumber > 0 && is.FilePath == f.FilePath && is.LineNumber == f.LineNumber
		},
	} {
		if i := slices.IndexFunc(o.faults, same); i >= 0 {
			return o.faults[i].origin
		}
	}
	return nil
}

// blocks reports whether a failure is a compile, import or name error, the only kinds that may give way
// to another failure. A model's category has no say in it.
func (s *Session) blocks(f *pipeline.Failure) bool {
	if f.Pattern != nil && (f.Pattern.Category == rules.SyntaxError || f.Pattern.Category == rules.DependencyError) {
		return true
	}
	return slices.ContainsFunc(s.Editor.Rules.Tools(), func(tool *rules.Tool) bool { return tool.Blocks(f.Cause) })
}

var assertionOrTimeout = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)assert|expect|time[sd]? ?out`) })

// mayBeFlaky reports whether a failure is a recognised test runner's failed assertion or timeout.
func (s *Session) mayBeFlaky(f *pipeline.Failure) bool {
	fromRunner := f.Test != "" || slices.ContainsFunc(s.reporters(f), func(tool *rules.Tool) bool { return tool.TestRunner })
	return fromRunner && !s.blocks(f) && (f.Pattern == nil || f.Pattern.Category == rules.TestFailure ||
		f.Pattern.Category == rules.FlakyTest || assertionOrTimeout().MatchString(f.Cause))
}

// maxQuoted bounds the output that is kept with a rejected fix.
const maxQuoted = 4000

// worthReading gives the lines of the first few faults, or else the end of the output.
func (o *observation) worthReading(first ...*fault) string {
	var text strings.Builder
	for i, f := range slices.Concat(first, o.faults) {
		if lines := excerpt(f.Failure); i < 3 && !strings.Contains(text.String(), lines) {
			text.WriteString(lines)
		}
	}
	if text.Len() > 0 {
		return fmt.Sprintf("%.*s", maxQuoted, text.String())
	}
	return tail(o.logs...)
}

func tail(logs ...pipeline.Log) string {
	var kept []byte
	for _, log := range logs {
		if output, err := log.Open(); err == nil {
			_ = logscan.Lines(output, func(_ int, line []byte) {
				kept = append(append(kept, line...), '\n')
				kept = kept[max(0, len(kept)-maxQuoted):]
			})
			output.Close()
		}
	}
	return strings.ToValidUTF8(string(kept), "")
}
