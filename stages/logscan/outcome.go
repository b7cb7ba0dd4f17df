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
	Checker         *rules.Regexp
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
		case !st.cleanup && (posts.outcome == succeeded || posts.cached && (followers > 0 || !st.scripted && j.whole)):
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
			st.status = verdictOf(!anotherFailed && (posts.outcome == failed || !outlived(st, annotation, tail, followers > 0, j.wound)))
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
		if l.annotated && !l.muted {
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
func outlived(st *step, annotation *line, tail int, followed, wound bool) bool {
	if st.container {
		return tail > longestTail && followed && isRemark(annotation)
	}
	return tail > 0 && (followed || wound) && isRemark(annotation)
}

// judgeContainer reads the last words of a Docker action that made no annotation.
func (d *document) judgeContainer(st *step, blamed bool) status {
	const lastWords = 4
	known, ending := loadActions(), lowerASCII(d.output(st, lastWords))
	switch {
	case known.Lenient.Matches(d.join(st.start, st.echoEnd)) || known.ContainerPassed.Matches(ending):
		return succeeded
	case known.ContainerFailed.Matches(ending):
		return failed
	case !blamed && known.Checker.Matches(d.lines[st.start].text):
		return untold
	}
	return succeeded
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
	cached   bool // and one saved a cache, as few actions do after a failure
}

func (d *document) readPosts(steps []*step, j job) postEvidence {
	if !j.whole || !j.wound || mayHaveLostMarks(d.lines[steps[0].start:steps[len(steps)-1].end]) {
		return postEvidence{complete: true, cached: j.cacheSaved}
	}
	known := loadActions()
	afterFailure, likely, certain, caching := 0, 0, map[string]bool{}, false
	for _, st := range steps {
		name, version := d.actionOf(st)
		if name == "" || st.container || slices.Contains(known.NoPost, name) {
			continue
		}
		onSuccess := slices.Contains(known.PostOnSuccess, name)
		if inputs := d.join(st.start, st.echoEnd); onSuccess && !known.PostAnyway.Matches(inputs) {
			caching = true
		} else {
			afterFailure++
			caching = caching || name == "actions/setup-java" && strings.Contains(inputs, " cache: ")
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
	complete := j.posts >= likely
	return postEvidence{complete: complete, cached: complete && caching && j.cacheSaved}
}

// mayHaveLostMarks reports whether a long log came near to having more step marks than its survey keeps.
func mayHaveLostMarks(lines []line) bool {
	gaps := 0
	for i := range lines {
		if lines[i].afterGap {
			gaps++
		}
	}
	return gaps > maxMarks/2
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
