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
}

// splitter cuts a document into steps.
type splitter struct {
	*document
	steps      []*step
	verdictDue bool // a log that stops now is that of a job that died
	pardon     bool // the job shows signs of having passed
	jobStart   int  // the current job's first step
}

func (d *document) steps() []*step {
	s := splitter{document: d, steps: []*step{{}}}
	for i := range d.lines {
		l := &d.lines[i]
		switch mark := d.signalOn(l, stepTable); {
		case mark != nil && (!l.muted || mark.is(script)):
			s.apply(mark, i)
		case l.opensStep:
			s.open(i)
		}
	}
	if s.verdictDue {
		s.blameLastStep(len(d.lines) - 1)
	}
	s.closeJob(len(d.lines))
	return s.steps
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
		s.closeJob(i)
		s.verdictDue = mark.Role == judgedJobStart
	case stepStart:
		s.openStep(mark, i)
	case script:
		s.current().scripted = true
	case cleanup:
		s.open(i)
		s.current().cleanup, s.lines[i].muted = true, true
	case cacheSaved:
		s.pardon = s.pardon || s.current().cleanup
	case stepPassed:
		s.current().status = succeeded
		s.open(i + 1)
	case stepFailed:
		s.current().status = failed
		s.muteQuotedScript(mark, i)
		s.open(i + 1)
	case jobPassed:
		for _, st := range s.steps[s.jobStart:] {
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
	echo := s.lines[i:s.echoEnd(mark, i)]
	if len(echo) > 0 && !slices.ContainsFunc(echo, func(l line) bool { return mark.Confirm.Matches(l.text) }) {
		return
	}
	s.open(i)
	s.current().framed = true
	for j := range echo {
		echo[j].muted = true
	}
}

// echoEnd returns i if the service does not mark where the echo ends.
func (s *splitter) echoEnd(mark *signal, i int) int {
	for end := i + 1; mark.Through != nil && end < len(s.lines); end++ {
		l := &s.lines[end]
		if l.afterGap || l.annotated || mark.Until.Matches(l.text) {
			break
		}
		if mark.Through.Matches(l.text) {
			return end + 1
		}
	}
	return i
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
	if s.jobHasFailed() {
		return
	}
	job := s.steps[s.jobStart:]
	s.current().end = i + 1
	for _, st := range slices.Backward(job) {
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
	s.steps = append(s.steps[:s.jobStart], &step{start: job[0].start, status: failed})
}

func (s *splitter) jobHasFailed() bool {
	return slices.ContainsFunc(s.steps[s.jobStart:], func(st *step) bool { return st.status == failed })
}

// closeJob ends the job before line i, and settles the steps of which the service said nothing. Those still
// untold are judged by their output.
func (s *splitter) closeJob(i int) {
	s.current().end = i
	followers, last, blamed := 0, true, s.jobHasFailed()
	for _, st := range slices.Backward(s.steps[s.jobStart:]) {
		lines := s.lines[st.start:max(st.start, st.end)]
		switch {
		case s.pardon && followers > 0:
			st.status = succeeded
		case st.status != untold:
		case st.scripted && !last:
			st.status = succeeded
		case endsAnnotated(lines, followers):
			st.status = failed
		case st.cleanup || followers > 0 || blamed:
			st.status = succeeded
		}
		if last = false; !st.cleanup && slices.ContainsFunc(lines, func(l line) bool { return !l.blank() }) {
			followers++
		}
	}
	s.jobStart, s.verdictDue, s.pardon = len(s.steps), false, false
	s.steps = append(s.steps, &step{start: i})
}

// endsAnnotated reports whether an action ended on an error annotation, which is all that marks its failure.
// One that went on working long after it, in a job that went on too, only passed on a tool's remark.
func endsAnnotated(lines []line, followers int) bool {
	const longestTail = 40
	tail := 0
	for _, l := range slices.Backward(lines) {
		if l.annotated {
			return tail <= longestTail || followers == 0
		}
		if l.stamped {
			tail++
		}
	}
	return false
}
