package logscan

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
)

// maxCompared bounds the blocks that are read in full in the search for distinct causes.
const maxCompared = 200

// failures turns the winner and its peers into one failure for each root cause.
func (d *document) failures(ranked []*block) []*pipeline.Failure {
	if len(ranked) == 0 {
		if d.Failed {
			return []*pipeline.Failure{{Language: "generic", Captures: rules.Captures{}}}
		}
		return nil
	}
	winner := ranked[0]
	peers := slices.DeleteFunc(slices.Clone(ranked[1:]), func(b *block) bool { return !d.isPeer(winner, b) })
	slices.SortStableFunc(peers, func(a, b *block) int { return a.start - b.start })
	// One step's long list must not crowd out another step's failure.
	var leaders, others []*block
	for i, b := range peers {
		if b.step != winner.step && (i == 0 || peers[i-1].step != b.step) {
			leaders = append(leaders, b)
		} else {
			others = append(others, b)
		}
	}
	peers = append(leaders, others...)
	found := []*finding{d.describe(winner)}
	for _, b := range peers[:min(len(peers), maxCompared)] {
		owner := found[len(found)-1]
		if len(found) < d.MaxFailures {
			next := d.describe(b)
			i := slices.IndexFunc(found, func(f *finding) bool { return sameCause(f.Failure, next.Failure) })
			if i < 0 {
				found = append(found, next)
				continue
			}
			owner = found[i]
		}
		owner.related = append(owner.related, b)
	}
	d.quote(found, ranked)
	failures := make([]*pipeline.Failure, len(found))
	for i, f := range found {
		failures[i] = f.Failure
	}
	return failures
}

// finding is a failure with the blocks behind it.
type finding struct {
	*pipeline.Failure
	block   *block
	heading int // the line above that names its file or suite, or -1
	// related are its repeats and, for the last finding, the failures beyond the limit.
	related []*block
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
	return b.pattern != nil && b.pattern.Role == rules.Cause && !winner.listed() && b.strength >= winner.strength && b.score > winner.score-margin
}

// sameCause reports whether b repeats or sums up a.
func sameCause(a, b *pipeline.Failure) bool {
	one, other := strings.TrimSpace(a.Cause), strings.TrimSpace(b.Cause)
	sameText := strings.Contains(one, other) || strings.Contains(other, one)
	sameKind := a.Pattern != nil && a.Pattern == b.Pattern
	sameStory := sameKind && a.Captures.Expand(a.Pattern.PlainEnglish) == b.Captures.Expand(a.Pattern.PlainEnglish)
	if sameKind && !inCode(a.Pattern.Category) && (sameStory || sameText) {
		return true // a missing package or a closed port, met in two places
	}
	const unmistakable = 80 // bytes of a message
	if sameKind && one == other && len(one) >= unmistakable && a.Pattern.Category != rules.TestFailure {
		return true
	}
	if a.FilePath == "" || b.FilePath == "" {
		return a.Test == b.Test && a.Test != "" || (a.Test == "" || b.Test == "") && (sameText || sameStory)
	}
	sameFile := strings.HasSuffix(a.FilePath, b.FilePath) || strings.HasSuffix(b.FilePath, a.FilePath)
	return sameFile && a.LineNumber == b.LineNumber && (sameText || sameStory || a.Test != "" && a.Test == b.Test)
}

// inCode reports whether each place with this kind of failure needs a change of its own.
func inCode(c rules.Category) bool {
	return slices.Contains([]rules.Category{rules.RealBug, rules.SyntaxError, rules.TypeError, rules.TestFailure, rules.LintError, rules.Unknown}, c)
}

func (d *document) describe(b *block) *finding {
	cause := &d.lines[b.cause]
	f := &pipeline.Failure{
		LogLine: cause.number, Cause: strings.Clone(cause.text), Score: b.score, Features: b.features,
		Pattern: b.pattern, Captures: rules.Captures{}, Tool: b.signal.Tool, Language: b.signal.Language,
	}
	if p := b.pattern; p != nil {
		f.Captures, _ = p.MatchLine(d.lines[b.patternLine].text)
		p.MatchBlock(b.context, f.Captures)
		f.Tool = cmp.Or(f.Tool, p.Tool)
		if p.Language != "generic" {
			f.Language = p.Language
		}
	}
	if f.Pattern == nil || f.Pattern.Category == rules.Unknown {
		f.Pattern = cmp.Or(d.guess(b), f.Pattern)
	}
	heading := d.headingOf(b)
	own := b.signal.captures(d.lines[b.head].text)
	if heading >= 0 {
		b.signal.Heading.Capture(d.lines[heading].text, own)
	}
	maps.Copy(f.Captures, own)
	f.Test = f.Captures["test"]
	var language string
	f.Frames, language = d.frames(b, f.Captures)
	f.Language = cmp.Or(f.Language, language, "generic")
	if i := slices.IndexFunc(f.Frames, func(frame pipeline.Frame) bool { return !frame.Library }); i >= 0 {
		f.FilePath, f.LineNumber, f.Column = f.Frames[i].Path, f.Frames[i].Line, f.Frames[i].Column
	}
	known := rules.Captures{"message": strings.TrimSpace(f.Cause), "file": f.FilePath}
	if f.LineNumber > 0 {
		known["line"] = strconv.Itoa(f.LineNumber)
	}
	for name, text := range known {
		if f.Captures[name] == "" && text != "" {
			f.Captures[name] = text
		}
	}
	return &finding{Failure: f, block: b, heading: heading}
}

// headingOf finds the line above a block that names its file or suite, or returns -1.
func (d *document) headingOf(b *block) int {
	const reach = 300
	for i := b.start - 1; b.signal.Heading != nil && i >= max(b.step.start, b.start-reach); i-- {
		if b.signal.Heading.Matches(d.lines[i].text) {
			return i
		}
	}
	return -1
}
