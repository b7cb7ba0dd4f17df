package logscan

import (
	"slices"
	"strings"
	"sync"

	"exitzero/rules"
)

// knownActions is data/actions.toml.
type knownActions struct {
	PostOnSuccess   []string      `toml:"post_on_success"`
	PostAlways      []string      `toml:"post_always"`
	NoPost          []string      `toml:"no_post"`
	PostSince       *rules.Regexp `toml:"post_since"`
	PostAnyway      *rules.Regexp `toml:"post_anyway"`
	GaveUp          *rules.Regexp `toml:"gave_up"`
	Onward          []string
	ContainerFailed *rules.Regexp `toml:"container_failed"`
	ContainerPassed *rules.Regexp `toml:"container_passed"`
	Lenient         *rules.Regexp
	Remark          *rules.Regexp
}

var loadActions = sync.OnceValue(func() *knownActions { return decodeData[knownActions](readData("actions")) })

// longestTail is how many lines an action may print after the error that ends it.
const longestTail = 40

// settle decides the steps of which the service said nothing, and clears those that were allowed to fail. The steps
// that stay untold are judged by their output.
func (d *document) settle(steps []*step, j job) {
	posts := d.readPosts(steps, j)
	followers, blamed := 0, anyFailed(steps)
	resumed := false // a later step set up a tool or published, as no job does after a failure
	for i, st := range slices.Backward(steps) {
		lines := d.linesOf(st)
		annotation, tail := lastAnnotation(lines)
		switch {
		case !st.cleanup && (posts.outcome == succeeded || posts.complete && j.cacheSaved && followers > 0):
			st.status = succeeded
		case resumed && (posts.complete || anyFailed(steps[i+1:])):
			st.status = succeeded
		case st.status == failed && posts.outcome != failed && d.passedOnRetry(st, steps[i+1:]):
			st.status = succeeded
		case st.status != untold:
		case st.scripted && i < len(steps)-1:
			// The runner would have given an exit status, unless the error is the runner's own.
			final := annotation != nil && tail == 0 && !blamed && !st.cleanup
			st.status = verdictOf(final && (posts.outcome == failed || followers == 0 && !isRemark(annotation)))
		case annotation != nil:
			anotherFailed := blamed && tail > longestTail && followers > 0
			st.status = verdictOf(!anotherFailed && (posts.outcome == failed || !d.outlived(st, annotation, tail, followers)))
		case d.gaveUp(st):
			st.status = failed
		case st.container && (followers == 0 || anyFailed(steps[i+1:]) && followers == 1):
			st.status = d.judgeContainer(st, blamed)
		case st.cleanup || followers > 0 || blamed || j.wound:
			st.status = succeeded
		}
		if !st.cleanup && (st.framed || slices.ContainsFunc(lines, func(l line) bool { return !l.blank() && !l.muted })) {
			followers++
		}
		name, _ := d.actionOf(st)
		resumed = resumed || j.whole && j.wound && name != "" &&
			(slices.Contains(loadActions().PostOnSuccess, name) || slices.Contains(loadActions().Onward, name))
	}
	if posts.outcome == failed && !anyFailed(steps) {
		d.blameSilentAction(steps)
	}
}

func verdictOf(hasFailed bool) status {
	if hasFailed {
		return failed
	}
	return succeeded
}

func (d *document) linesOf(st *step) []line { return d.lines[st.start:max(st.start, st.end)] }

// lastAnnotation finds the last error annotation, if any, and counts the lines that follow it.
func lastAnnotation(lines []line) (annotation *line, tail int) {
	for i, l := range slices.Backward(lines) {
		if l.annotated {
			return &lines[i], tail
		}
		if l.stamped && !l.muted {
			tail++
		}
	}
	return nil, 0
}

// isRemark reports whether an annotation looks like a tool's message that a problem matcher picked up.
func isRemark(annotation *line) bool { return loadActions().Remark.Matches(annotation.text) }

// outlived reports whether an action went on after its last annotation, which was then only a tool's remark. A
// JavaScript action that fails adds an annotation of its own at the end; a container need not.
func (d *document) outlived(st *step, annotation *line, tail, followers int) bool {
	switch {
	case tail == 0 || !isRemark(annotation):
		return false
	case st.container:
		return tail > longestTail && followers > 0
	}
	finishedWell := func(l line) bool { return l.number > annotation.number && d.signalOn(&l, lineTable).is(passed) }
	return followers > 0 || tail > longestTail || slices.ContainsFunc(d.linesOf(st), finishedWell)
}

// judgeContainer reads the last words of a Docker action that made no annotation.
func (d *document) judgeContainer(st *step, blamed bool) status {
	const lastWords = 3
	known, ending := loadActions(), lowerASCII(d.output(st, lastWords))
	switch {
	case known.Lenient.Matches(d.join(st.start, st.echoEnd)) || known.ContainerPassed.Matches(ending):
		return succeeded
	case known.ContainerFailed.Matches(ending):
		return failed
	case blamed:
		return succeeded
	}
	return untold
}

// output returns the last lines that a step printed, leaving out blank ones.
func (d *document) output(st *step, count int) string {
	var last []string
	for i := st.end - 1; i >= st.start && len(last) < count; i-- {
		if l := &d.lines[i]; !l.muted && !l.blank() && !l.opensStep {
			last = append(last, l.text)
		}
	}
	slices.Reverse(last)
	return strings.Join(last, "\n")
}

// actionOf names the action that a step uses, in lower case, or returns "".
func (d *document) actionOf(st *step) (name, version string) {
	if !st.framed || st.scripted {
		return "", ""
	}
	uses, ok := strings.CutPrefix(d.lines[st.start].text, runHeading)
	if !ok || strings.Contains(uses, " ") {
		return "", ""
	}
	name, version, _ = strings.Cut(lowerASCII(uses), "@")
	return name, version
}

const runHeading = "##[group]Run "

// postEvidence is what the post steps say of how a GitHub Actions job ended, which its log never states.
type postEvidence struct {
	// outcome is succeeded if they outnumber those that could run after a failure, and failed if one is missing.
	outcome  status
	complete bool // none seems to be missing
}

func (d *document) readPosts(steps []*step, j job) postEvidence {
	if !j.whole || !j.wound || slices.ContainsFunc(d.lines[steps[0].start:steps[len(steps)-1].end], func(l line) bool { return l.afterGap }) {
		return postEvidence{complete: true}
	}
	known := loadActions()
	afterFailure, likely, certain := 0, 0, map[string]bool{}
	for _, st := range steps {
		name, version := d.actionOf(st)
		if name == "" || st.container || slices.Contains(known.NoPost, name) {
			continue
		}
		onSuccess := slices.Contains(known.PostOnSuccess, name)
		if !onSuccess || known.PostAnyway.Matches(d.join(st.start, st.echoEnd)) {
			afterFailure++
		}
		if onSuccess || slices.Contains(known.PostAlways, name) {
			if likely++; known.PostSince.Matches(version) {
				certain[name] = true
			}
		}
	}
	switch {
	case j.posts < len(certain):
		return postEvidence{outcome: failed}
	case j.aborted: // an action that never started has no heading, but may have a post step
		return postEvidence{}
	case j.posts > afterFailure && likely > 0:
		return postEvidence{outcome: succeeded, complete: true}
	}
	return postEvidence{complete: j.posts >= likely}
}

// passedOnRetry reports whether one of the next steps did the very same again, and passed.
func (d *document) passedOnRetry(st *step, later []*step) bool {
	const reach = 4
	return st.echoEnd > st.start && slices.ContainsFunc(later[:min(len(later), reach)], func(next *step) bool {
		return next.status == succeeded && d.join(next.start, next.echoEnd) == d.join(st.start, st.echoEnd)
	})
}

// gaveUp reports whether an action's output ends as that of one which failed with no annotation.
func (d *document) gaveUp(st *step) bool {
	name, _ := d.actionOf(st)
	return name != "" && loadActions().GaveUp.Matches(d.output(st, longestTail))
}

// blameSilentAction serves a job that failed with no mark on any step. Only an action can fail so, and the
// well-known ones do not.
func (d *document) blameSilentAction(steps []*step) {
	known := loadActions()
	annotating := slices.Concat(known.NoPost, known.PostAlways, known.PostOnSuccess)
	for _, st := range slices.Backward(steps) {
		if name, _ := d.actionOf(st); name != "" && st.end > st.echoEnd && !slices.Contains(annotating, name) {
			st.status = failed
			return
		}
	}
}
