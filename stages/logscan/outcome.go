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
	Recovered       *rules.Regexp
	Remark          *rules.Regexp
}

var loadActions = sync.OnceValue(func() *knownActions { return decodeData[knownActions](readData("actions")) })

// longestTail is how many lines an action may print after the error that ends it.
const longestTail = 40

// settler goes through a job's steps from the last to the first, and remembers what followed the one at hand.
type settler struct {
	*document
	job
	evidence    postEvidence
	blamed      bool // the service marked one of the job's steps as failed
	followers   int  // the later steps, clean-up aside
	laterFailed bool
	resumed     bool // a later step set up a tool or published, as no job does after a failure
}

// settle decides the steps of which the service said nothing, and clears those that were allowed to fail. The steps
// that stay untold are judged by their output.
func (d *document) settle(steps []*step, j job) {
	s := settler{document: d, job: j, evidence: d.readPosts(steps, j), blamed: anyFailed(steps)}
	for i, st := range slices.Backward(steps) {
		if s.wasAllowed(st, steps[i+1:]) {
			st.status = succeeded
		} else if st.status == untold {
			st.status = s.judge(st, i == len(steps)-1)
		}
		s.pass(st)
	}
	if s.evidence.outcome == failed && !s.laterFailed {
		d.blameSilentAction(steps)
	}
}

// wasAllowed reports whether the job went on as if the step had passed.
func (s *settler) wasAllowed(st *step, later []*step) bool {
	switch e := s.evidence; {
	case st.cleanup:
		return false
	case e.outcome == succeeded, e.cached && (s.followers > 0 || !st.scripted), s.resumed && (e.complete || s.laterFailed):
		return true
	}
	return st.status == failed && s.evidence.outcome != failed && s.passedOnRetry(st, later)
}

func (s *settler) judge(st *step, last bool) status {
	annotation, tail := lastAnnotation(s.linesOf(st))
	switch {
	case st.scripted && !last:
		// The runner would have given an exit status, unless the error is the runner's own.
		final := annotation != nil && tail == 0 && !s.blamed && !st.cleanup
		return verdictOf(final && (s.evidence.outcome == failed || s.followers == 0 && !isRemark(annotation)))
	case annotation != nil:
		return verdictOf(!s.outlived(st, annotation, tail))
	case s.gaveUp(st):
		return failed
	case st.container && (s.followers == 0 || s.followers == 1 && s.laterFailed):
		return s.judgeContainer(st)
	case st.cleanup || s.followers > 0 || s.blamed || s.wound:
		return succeeded
	}
	return untold
}

// pass moves on to the step before st.
func (s *settler) pass(st *step) {
	if !st.cleanup && (st.framed || slices.ContainsFunc(s.linesOf(st), func(l line) bool { return !l.blank() && !l.muted })) {
		s.followers++
	}
	s.laterFailed = s.laterFailed || st.status == failed
	if name, _ := s.actionOf(st); name != "" && s.wound {
		known := loadActions()
		s.resumed = s.resumed || slices.Contains(known.PostOnSuccess, name) || slices.Contains(known.Onward, name)
	}
}

func verdictOf(hasFailed bool) status {
	if hasFailed {
		return failed
	}
	return succeeded
}

func (d *document) linesOf(st *step) []line { return d.lines[st.start:max(st.start, st.end)] }

// lastAnnotation finds the last error annotation, if any, and counts the lines that follow its message.
func lastAnnotation(lines []line) (annotation *line, tail int) {
	stamped := 0
	for i, l := range slices.Backward(lines) {
		switch {
		case l.muted:
		case l.annotated && l.stamped:
			return &lines[i], stamped
		case l.annotated:
			return &lines[i], tail
		case l.stamped:
			stamped++
		case !l.blank():
			tail++
		}
	}
	return nil, 0
}

// isRemark reports whether an annotation looks like a tool's message that a problem matcher picked up.
func isRemark(annotation *line) bool { return loadActions().Remark.Matches(annotation.text) }

// outlived reports whether an action went on after its last annotation, which was then only a tool's remark. A
// JavaScript action that fails adds an annotation of its own at the end; a container need not.
func (s *settler) outlived(st *step, annotation *line, tail int) bool {
	long := tail > longestTail && s.followers > 0
	switch {
	case st.container && s.evidence.outcome != failed && loadActions().Lenient.Matches(s.join(st.start, st.echoEnd)):
		return true
	case long && s.blamed, loadActions().Recovered.Matches(s.output(st, 1)):
		return true
	case s.evidence.outcome == failed || tail == 0 || !isRemark(annotation):
		return false
	}
	return long || !st.container && (s.followers > 0 || s.wound)
}

// judgeContainer reads the last words of a Docker action that made no annotation.
func (s *settler) judgeContainer(st *step) status {
	const lastWords = 4
	known, ending := loadActions(), lowerASCII(s.output(st, lastWords))
	switch {
	case known.Lenient.Matches(s.join(st.start, st.echoEnd)) || known.ContainerPassed.Matches(ending):
		return succeeded
	case known.ContainerFailed.Matches(ending):
		return failed
	case !s.blamed && known.Checker.Matches(s.lines[st.start].text):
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
