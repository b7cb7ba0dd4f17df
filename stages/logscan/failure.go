package logscan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
)

// maxCompared bounds the blocks that are read in full in the search for distinct causes.
const maxCompared = 200

// maxPassedOver bounds the failures beyond the limit that are read in the search for a new kind.
const maxPassedOver = 30

// failures turns the winner and its peers into one failure for each root cause.
func (d *document) failures(ranked []*block) []*pipeline.Failure {
	if len(ranked) == 0 {
		if d.Failed {
			return []*pipeline.Failure{{Language: "generic", Test: d.Case, Captures: rules.Captures{}}}
		}
		return nil
	}
	if d.Case != "" {
		d.widen(ranked[0])
	}
	found, leftOut := d.distinctCauses(ranked)
	if last := found[len(found)-1]; leftOut > 0 && d.Case == "" {
		last.Notes = append(last.Notes, fmt.Sprintf("The log has more failures than these, from line %d on.", leftOut))
	}
	d.quote(found, ranked)
	failures := make([]*pipeline.Failure, len(found))
	for i, f := range found {
		failures[i] = f.Failure
	}
	return failures
}

// distinctCauses gives at most MaxFailures findings, and the first line of the log with one that did not fit, or 0.
// When they do not all fit, a variation on one that is listed gives way to something new.
func (d *document) distinctCauses(ranked []*block) (found []*finding, leftOut int) {
	found = []*finding{d.describe(ranked[0])}
	var beyond []*block
	peers := d.peers(ranked)
	for _, b := range peers[:min(len(peers), maxCompared)] {
		spare := lastVariation(found)
		if leftOut > 0 && spare < 0 || len(beyond) >= maxPassedOver || d.MaxFailures == 1 {
			beyond = append(beyond, b)
			continue
		}
		next := d.describe(b)
		if i := slices.IndexFunc(found, func(f *finding) bool { return sameCause(f.Failure, next.Failure) }); i >= 0 {
			if owner := found[i]; owner.FilePath == "" { // a summary may add the place
				owner.Frames, owner.FilePath, owner.LineNumber, owner.Column = next.Frames, next.FilePath, next.LineNumber, next.Column
			}
			found[i].related = append(found[i].related, b)
			continue
		}
		if found = append(found, next); len(found) <= d.MaxFailures {
			continue
		}
		if spare < 0 || next.FilePath == "" || lastVariation(found) == len(found)-1 {
			spare = len(found) - 1
		}
		dropped := found[spare]
		found, beyond = slices.Delete(found, spare, spare+1), slices.Concat(beyond, []*block{dropped.block}, dropped.related)
		leftOut = min(cmp.Or(leftOut, dropped.LogLine), dropped.LogLine)
	}
	slices.SortStableFunc(beyond, func(a, b *block) int { return a.start - b.start })
	last := found[len(found)-1]
	last.related = append(last.related, beyond...)
	return found, leftOut
}

// lastVariation finds the last finding that is an earlier one's assertion with other values, or its
// message on another line of the same file. It gives -1 if there is none.
func lastVariation(found []*finding) int {
	for i, f := range slices.Backward(found) {
		if f.Pattern != nil && f.LineNumber > 0 && slices.ContainsFunc(found[:i], func(other *finding) bool {
			return other.FilePath == f.FilePath && other.Pattern == f.Pattern && (other.LineNumber == f.LineNumber || sameStory(other.Failure, f.Failure))
		}) {
			return i
		}
	}
	return -1
}

func sameStory(a, b *pipeline.Failure) bool {
	return a.Pattern != nil && a.Pattern == b.Pattern && a.Captures.Expand(a.Pattern.PlainEnglish) == b.Captures.Expand(a.Pattern.PlainEnglish)
}

// widen makes a block of all its step, which is one test's report without the heading that its runner prints.
func (d *document) widen(b *block) {
	test := *b.signal
	test.Explanation = "test"
	b.start, b.end, b.signal = b.step.start, b.step.end, &test
	for b.start < b.head && d.lines[b.start].blank() {
		b.start++
	}
	if b.pattern == nil {
		d.findCause(b)
	}
}

// finding is a failure with the blocks behind it.
type finding struct {
	*pipeline.Failure
	block   *block
	heading int // the line above that names its file or suite, or -1
	// related are its repeats and, for the last finding, the failures beyond the limit.
	related []*block
}

// peers lists the other failures in the log's order, but each other step's first one before the rest: one
// step's long list must not crowd them out.
func (d *document) peers(ranked []*block) []*block {
	winner := ranked[0]
	peers := slices.DeleteFunc(slices.Clone(ranked[1:]), func(b *block) bool { return !d.isPeer(winner, b) })
	slices.SortStableFunc(peers, func(a, b *block) int { return a.start - b.start })
	var leaders, others []*block
	for i, b := range peers {
		if b.step != winner.step && (i == 0 || peers[i-1].step != b.step) {
			leaders = append(leaders, b)
		} else {
			others = append(others, b)
		}
	}
	return append(leaders, others...)
}

// isPeer reports whether a block is a failure in its own right, beside the winner.
func (d *document) isPeer(winner, b *block) bool {
	margin := loadWeights().Thresholds.Peer
	switch {
	case b.wraps() || b.bare && !winner.bare || !d.provesFailure(b):
		return false
	case b.listed():
		return b.signal == winner.signal || b.signal.is(report) && b.strength >= winner.strength-margin
	}
	if b.pattern != nil && b.pattern == winner.pattern && !winner.listed() && d.namesPlace(b) {
		return true
	}
	recognised := b.pattern != nil && b.pattern.Role == rules.Cause
	alike := b.strength >= winner.strength || b.signal == winner.signal && b.signal.Explanation != ""
	return recognised && alike && !winner.listed() && b.score > winner.score-margin
}

func (d *document) namesPlace(b *block) bool { return d.signalOn(&d.lines[b.cause], frameTable) != nil }

// sameCause reports whether b repeats or sums up a.
func sameCause(a, b *pipeline.Failure) bool {
	one, other := strings.TrimSpace(a.Cause), strings.TrimSpace(b.Cause)
	sameText := strings.Contains(one, other) || strings.Contains(other, one)
	sameKind := a.Pattern != nil && a.Pattern == b.Pattern
	sameStory := sameStory(a, b)
	if sameKind && !inCode(a.Pattern.Category) && (sameStory || sameText) {
		return true // a missing package or a closed port, met in two places
	}
	const unmistakable = 80 // bytes of a message
	if sameKind && one == other && len(one) >= unmistakable && a.Pattern.Category != rules.TestFailure && !crashesApart(a, b) {
		return true
	}
	if a.Dir != b.Dir && a.Dir != "" && b.Dir != "" && !path.IsAbs(a.FilePath) {
		return false // namesakes in two packages
	}
	if a.FilePath == "" || b.FilePath == "" {
		sameTest := a.Test != "" && (a.Test == b.Test || b.Test == "" && strings.HasPrefix(other, a.Test+":"))
		return sameTest || (a.Test == "" || b.Test == "") && (sameText || sameStory)
	}
	return sameFile(a, b) && a.LineNumber == b.LineNumber && (sameText || sameStory || a.Test != "" && a.Test == b.Test)
}

// crashesApart reports whether a known kind of bug was met in two of the user's files.
func crashesApart(a, b *pipeline.Failure) bool {
	return a.Pattern.Category == rules.RealBug && a.Pattern.Confidence == rules.High && a.FilePath != "" && b.FilePath != "" && !sameFile(a, b)
}

func sameFile(a, b *pipeline.Failure) bool {
	return endsInPath(a.FilePath, b.FilePath) || endsInPath(b.FilePath, a.FilePath)
}

func endsInPath(long, short string) bool {
	return strings.HasSuffix("/"+long, "/"+strings.TrimPrefix(short, "./"))
}

// inCode reports whether each place with this kind of failure needs a change of its own.
func inCode(c rules.Category) bool {
	return slices.Contains([]rules.Category{rules.RealBug, rules.SyntaxError, rules.TypeError, rules.TestFailure, rules.LintError, rules.Unknown}, c)
}
