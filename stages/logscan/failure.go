package logscan

import (
	"cmp"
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
		return nil
	}
	winner := ranked[0]
	peers := slices.DeleteFunc(slices.Clone(ranked[1:]), func(b *block) bool { return !d.isPeer(winner, b) })
	slices.SortStableFunc(peers, func(a, b *block) int { return a.start - b.start })
	failures := []*pipeline.Failure{d.describe(winner)}
	for _, b := range peers[:min(len(peers), maxCompared)] {
		if len(failures) == d.MaxFailures {
			break
		}
		next := d.describe(b)
		if !slices.ContainsFunc(failures, func(f *pipeline.Failure) bool { return sameCause(f, next) }) {
			failures = append(failures, next)
		}
	}
	return failures
}

// isPeer reports whether a block is a failure in its own right, beside the winner.
func (d *document) isPeer(winner, b *block) bool {
	if b.wraps() && !winner.wraps() || b.strength < winner.strength-loadWeights().Thresholds.Peer && b.signal != winner.signal || !d.provesFailure(b) {
		return false
	}
	if b.signal.is(report) {
		return true
	}
	return b.pattern != nil && b.pattern.Role == rules.Cause && !winner.signal.is(report) && b.score > winner.score-loadWeights().Thresholds.Peer
}

// sameCause reports whether b repeats or sums up a.
func sameCause(a, b *pipeline.Failure) bool {
	if a.FilePath != "" && b.FilePath != "" && (a.LineNumber != b.LineNumber || !strings.HasSuffix(a.FilePath, b.FilePath) && !strings.HasSuffix(b.FilePath, a.FilePath)) {
		return false
	}
	if a.Test != "" && b.Test != "" && a.Test != b.Test && a.FilePath == "" {
		return false
	}
	one, other := strings.TrimSpace(a.Cause), strings.TrimSpace(b.Cause)
	return strings.Contains(one, other) || strings.Contains(other, one) || a.Test != "" && a.Test == b.Test ||
		a.Pattern != nil && a.Pattern == b.Pattern && a.Captures.Expand(a.Pattern.PlainEnglish) == b.Captures.Expand(a.Pattern.PlainEnglish)
}

func (d *document) describe(b *block) *pipeline.Failure {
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
	f.Test = cmp.Or(b.signal.Regexp.captures(d.lines[b.head].text)["test"], f.Captures["test"])
	var language string
	f.Frames, language = d.frames(b, f.Captures)
	f.Language = cmp.Or(f.Language, language, "generic")
	if i := slices.IndexFunc(f.Frames, func(frame pipeline.Frame) bool { return !frame.Library }); i >= 0 {
		f.FilePath, f.LineNumber, f.Column = f.Frames[i].Path, f.Frames[i].Line, f.Frames[i].Column
	}
	known := rules.Captures{"test": f.Test, "file": f.FilePath}
	if f.LineNumber > 0 {
		known["line"] = strconv.Itoa(f.LineNumber)
	}
	for name, text := range known {
		if f.Captures[name] == "" && text != "" {
			f.Captures[name] = text
		}
	}
	d.show(f, d.worthReading(b))
	return f
}

// worthReading lists the ranges of a block's lines to show, most important first.
func (d *document) worthReading(b *block) [][2]int {
	const most, opening, beforeCause = 60, 5, 20
	start, end := b.start, b.end
	if b.signal == noSignal && b.pattern == nil {
		for start > b.step.start && b.head-start < 5 && !d.lines[start-1].muted {
			start--
		}
	}
	if end-start <= most || b.cause < start+opening+beforeCause {
		return [][2]int{{start, min(end, start+most)}}
	}
	from := min(b.cause-beforeCause, end-most+opening)
	return [][2]int{{from, from + most - opening}, {start, start + opening}}
}

// show adds lines to a failure's excerpt and spans.
func (d *document) show(f *pipeline.Failure, ranges [][2]int) {
	for _, r := range ranges {
		for _, l := range d.lines[r[0]:r[1]] {
			f.Excerpt = append(f.Excerpt, pipeline.Line{Number: l.number, Text: l.text})
			if last := len(f.LogSpans) - 1; last >= 0 && uint(l.number-f.LogSpans[last][1]) <= 1 {
				f.LogSpans[last][1] = l.number
			} else {
				f.LogSpans = append(f.LogSpans, pipeline.Span{l.number, l.number})
			}
		}
	}
}
