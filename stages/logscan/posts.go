package logscan

import (
	"slices"
	"strings"
)

// postEvidence is what the post steps say of how a GitHub Actions job ended, which its log never states.
type postEvidence struct {
	// outcome is succeeded if they outnumber those that could run after a failure, and failed if one is missing.
	outcome  status
	complete bool // none seems to be missing
	cached   bool // and one saved a cache, as few actions do after a failure
}

func (d *document) readPosts(steps []*step, j job) postEvidence {
	if !j.wound || mayHaveLostMarks(d.lines[steps[0].start:steps[len(steps)-1].end]) {
		return postEvidence{}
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
	case j.uncounted:
		return postEvidence{}
	case j.whole && j.posts > afterFailure && likely > 0:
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
