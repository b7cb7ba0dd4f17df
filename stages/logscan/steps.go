package logscan

import "slices"

// status is what the CI service said of a step.
type status int

const (
	untold status = iota
	succeeded
	failed
)

// step is the output of one command of a CI job: lines[start:end]. A plain log is one step.
type step struct {
	start, end int
	status     status
	cleanup    bool
	// scripted marks a step whose failure the service would have announced.
	scripted bool
	// framed marks a step that a CI service opened.
	framed bool
	// deferred marks a step that the job outlives even if it fails.
	deferred bool
	// afterFailure marks a step of a GitHub Actions job that had already failed.
	afterFailure bool
	// echoEnd is the line after the script or the settings that the service echoed, or 0.
	echoEnd int
	// container marks a Docker action, whose failure the runner does not announce.
	container bool
	job       string // the name of its job, if the log gives it
}

// job is what is known of a CI job, beyond its steps.
type job struct {
	name       string
	first      int   // its first step
	nested     []int // the first step of each composite action's part that is still open
	verdictDue bool  // a log that stops now is that of a job that died
	whole      bool  // the log holds the start of a GitHub Actions job
	wound      bool  // and its clean-up
	stamped    bool
	posts      int // the post steps that ran
	cacheSaved bool
	uncounted  bool // an action may have run, or left a post step, without a heading
}

// actionsTool marks the signals of GitHub Actions.
const actionsTool = "github-actions"

// splitter cuts a document into steps.
type splitter struct {
	*document
	steps []*step
	job   job
}

func (d *document) steps() []*step {
	s := splitter{document: d, steps: []*step{{}}}
	for i := range d.lines {
		l := &d.lines[i]
		switch mark := d.signalOn(l, stepTable); {
		case mark != nil && (!l.muted || mark.is(script)) && !s.isQuoted(mark, l):
			s.apply(mark, i)
		case l.opensStep:
			s.open(i)
		}
	}
	if s.job.verdictDue {
		s.blameLastStep(len(d.lines) - 1)
	}
	s.closeJob(len(d.lines))
	return s.steps
}

// isQuoted reports whether a GitHub Actions job only printed something that looks like a mark.
func (s *splitter) isQuoted(mark *signal, l *line) bool {
	switch {
	case !s.job.whole || mark.is(jobStart):
		return false
	case s.job.stamped && !l.stamped: // a later line of one message
		return true
	}
	return mark.Tool != actionsTool || mark.is(stepFailed, stepAborted) && l.stamped && !l.annotated
}

func (s *splitter) current() *step { return s.steps[len(s.steps)-1] }

// open starts a step at line i. Once clean-up has begun, all that follows in the job is clean-up.
func (s *splitter) open(i int) {
	if current := s.current(); current.start < i {
		current.end = i
		s.steps = append(s.steps, &step{start: i, cleanup: current.cleanup})
	}
}

func (s *splitter) apply(mark *signal, i int) {
	switch mark.Role {
	case jobStart, judgedJobStart:
		if mark.Tool == actionsTool && len(s.steps) == 1 && s.lines[0].stamped && s.current().status == untold {
			s.current().status = succeeded // the search for a runner
		}
		s.closeJob(i)
		s.job.verdictDue, s.job.whole = mark.Role == judgedJobStart, mark.Tool == actionsTool
		s.job.stamped = s.lines[i].stamped
	case stepStart:
		s.openStep(mark, i)
	case deferring:
		if s.lines[i].opensStep {
			s.open(i)
			s.current().deferred = true
		}
	case script:
		s.current().scripted = true
	case jobName:
		s.job.name = mark.captures(s.lines[i].text)["name"]
		s.job.whole, s.job.stamped = true, s.lines[i].stamped // no step comes before it
	case container:
		s.current().container, s.lines[i].muted = true, true
	case cleanup, postStep:
		s.open(i)
		s.current().cleanup, s.lines[i].muted = true, true
		s.job.wound = s.job.wound || mark.Tool == actionsTool && (s.lines[i].stamped || s.job.whole)
		if mark.Role == postStep {
			s.job.posts++
		}
	case cacheSaved:
		s.job.cacheSaved = s.job.cacheSaved || s.current().cleanup
	case partStart:
		s.open(i)
		s.job.nested, s.lines[i].muted = append(s.job.nested, len(s.steps)-1), true
	case partPassed, partFailed:
		s.closePart(mark, i)
	case stepAborted:
		// A step that cannot start has no heading, so its error follows another step's output.
		if st := s.current(); st.echoEnd != i && st.status != failed && st.framed {
			s.open(i)
		}
		s.current().status, s.job.uncounted = failed, true
	case stepPassed:
		s.current().status = succeeded
		s.open(i + 1)
	case stepFailed:
		s.current().status = failed
		s.muteQuotedScript(mark, i)
		s.open(i + 1)
	case jobPassed:
		for _, st := range s.steps[s.job.first:] {
			if !st.cleanup || st.status != failed {
				st.status = succeeded
			}
		}
		s.closeJob(i + 1)
	case jobFailed:
		s.blameLastStep(i)
		s.closeJob(i + 1)
	}
}

// openStep starts a step at line i, and mutes the script and the settings that the service echoes there.
// A group that a script opened may look the same, but echoes nothing.
func (s *splitter) openStep(mark *signal, i int) {
	end, interrupted := s.echoEnd(mark, i)
	echo := s.lines[i:end]
	if len(echo) > 0 && !mark.Confirm.Matches(s.join(i, end)) || interrupted && s.job.whole && s.current().scripted {
		return
	}
	s.open(i)
	s.current().framed, s.current().echoEnd = true, i+len(echo)
	for j := range echo {
		echo[j].muted = true
	}
}

// closePart ends a part of a composite action, whose result the runner states.
func (s *splitter) closePart(mark *signal, i int) {
	first := len(s.steps) - 1
	if n := len(s.job.nested) - 1; n >= 0 {
		first, s.job.nested = s.job.nested[n], s.job.nested[:n]
	} else if first > s.job.first && s.current().start == i {
		first-- // the exit status has closed it
	}
	s.lines[i].muted = true
	if st := s.steps[first]; first == len(s.steps)-1 && !st.framed && i > st.start+1 {
		s.job.uncounted = true
	}
	switch part := s.steps[first:]; {
	case mark.Role == partPassed:
		for _, st := range part {
			st.status = succeeded
		}
	case !anyFailed(part):
		s.current().status = failed
	}
	s.open(i + 1)
}

// echoEnd returns i if the service does not mark where the echo ends. Output interrupts only a script's own group.
func (s *splitter) echoEnd(mark *signal, i int) (end int, interrupted bool) {
	for end := i + 1; mark.Through != nil && end < len(s.lines); end++ {
		l := &s.lines[end]
		if s.job.stamped && !l.stamped && !l.afterGap {
			continue // a later line of an input
		}
		if l.afterGap || l.annotated || mark.Until.Matches(l.text) {
			return i, !l.afterGap
		}
		if mark.Through.Matches(l.text) {
			return end + 1, false
		}
	}
	return i, false
}

// muteQuotedScript handles a script of several lines that the service echoes first and quotes again at line i.
func (s *splitter) muteQuotedScript(mark *signal, i int) {
	const longestScript = 100
	start := s.current().start
	for from := i; mark.From != nil && from >= max(start, i-longestScript); from-- {
		if mark.From.Matches(s.lines[from].text) {
			for n := range i - from {
				s.lines[from+n].muted, s.lines[start+n+1].muted = true, true
			}
			return
		}
	}
}

// blameLastStep serves the services that only say that the job failed.
func (s *splitter) blameLastStep(i int) {
	steps := s.steps[s.job.first:]
	if anyFailed(steps) {
		return
	}
	s.current().end = i + 1
	if at := slices.IndexFunc(steps, func(st *step) bool { return st.deferred && st.status == untold }); at >= 0 {
		steps[at].status = failed
		return
	}
	for _, st := range slices.Backward(steps) {
		printed := s.lines[st.start:min(st.end, i)]
		if !st.cleanup && st.status == untold && slices.ContainsFunc(printed, func(l line) bool { return !l.blank() && !l.opensStep }) {
			st.status = failed
			return
		}
		if st.status == succeeded {
			break
		}
	}
	// No step owns up, so the whole job is read as one.
	s.steps = append(s.steps[:s.job.first], &step{start: steps[0].start, status: failed})
}

func anyFailed(steps []*step) bool {
	return slices.ContainsFunc(steps, func(st *step) bool { return st.status == failed })
}

// closeJob ends the job before line i.
func (s *splitter) closeJob(i int) {
	s.current().end = i
	s.settle(s.steps[s.job.first:], s.job)
	doomed := false
	for _, st := range s.steps[s.job.first:] {
		st.job, st.afterFailure = s.job.name, doomed
		doomed = doomed || st.status == failed && (s.job.whole || st.scripted)
	}
	s.job = job{first: len(s.steps)}
	s.steps = append(s.steps, &step{start: i})
}
