package repair

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/logscan"
	"exitzero/stages/worktree"
)

// MaxFollowed is how many failures of a run Config.Scan gives.
const MaxFollowed = 200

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
	err := eachLine(logs, func(line []byte) {
		for _, tool := range tools {
			tool.Count(line, &o.tally)
		}
	})
	if err != nil || o.passed() {
		return o, err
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
	return earlier.withoutPrinted(fresh)
}

// withoutPrinted drops the faults whose message, place included, the run printed though the scan left it
// out, as it does a repeat or the end of a long list.
func (o *observation) withoutPrinted(faults []*fault) []*fault {
	printed := map[string]bool{}
	for _, f := range faults {
		if f.LineNumber > 0 && strings.Contains(f.Cause, fmt.Sprintf("%s:%d", path.Base(f.FilePath), f.LineNumber)) {
			printed[strings.TrimSpace(f.Cause)] = false
		}
	}
	if len(printed) > 0 {
		_ = eachLine(o.logs, func(line []byte) { // it has been read once already
			if _, sought := printed[string(bytes.TrimSpace(line))]; sought {
				printed[string(bytes.TrimSpace(line))] = true
			}
		})
	}
	return slices.DeleteFunc(faults, func(f *fault) bool {
		wasPrinted := printed[strings.TrimSpace(f.Cause)]
		f.origin.introduced = wasPrinted && !o.clean() // it may have come with the others
		return wasPrinted
	})
}

func eachLine(logs []pipeline.Log, visit func(cleaned []byte)) error {
	for _, log := range logs {
		output, err := log.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(logscan.Lines(output, func(_ int, line []byte) { visit(line) }), output.Close()); err != nil {
			return err
		}
	}
	return nil
}

// samePlace reports whether a later fault stands where the edits moved an earlier one.
func samePlace(was, is *fault, edits worktree.Plan) bool {
	first, last := was.LineNumber, was.LineNumber
	if edit := editOf(edits, was.FilePath); edit != nil && was.LineNumber > 0 {
		first, last = edit.Blocks().Follow(was.LineNumber)
	}
	return was.FilePath == is.FilePath && first <= is.LineNumber && is.LineNumber <= last
}

// locate finds the fault that a diagnosed failure stands for. A piped log may come from other line numbers.
func (o *observation) locate(f *pipeline.Failure) *origin {
	for _, same := range []func(*fault) bool{
		func(is *fault) bool { return is.Fingerprint == f.Fingerprint && is.Place() == f.Place() },
		func(is *fault) bool { return is.Cause == f.Cause && is.Place() == f.Place() },
		func(is *fault) bool { return is.Fingerprint == f.Fingerprint && is.FilePath == f.FilePath },
		func(is *fault) bool { return is.Fingerprint == f.Fingerprint },
		func(is *fault) bool { return f.Test != "" && is.Test == f.Test },
		func(is *fault) bool { return f.LineNumber > 0 && is.Place() == f.Place() },
		func(is *fault) bool {
			return f.LineNumber == 0 && f.FilePath != "" && is.FilePath == f.FilePath && is.Tool == f.Tool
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

var assertionOrTimeout = rules.LazyRegexp(`(?i)assert|expect|time[sd]? ?out`)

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
	_ = eachLine(logs, func(line []byte) {
		kept = append(append(kept, line...), '\n')
		kept = kept[max(0, len(kept)-maxQuoted):]
	})
	return strings.ToValidUTF8(string(kept), "")
}
