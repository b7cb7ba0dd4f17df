// Package fingerprint tells whether two failures are the same bug.
package fingerprint

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"exitzero/pipeline"
	"exitzero/rules"
)

// noise is text that differs between runs of one bug. Its regexp runs only on text that has one of its hints.
type noise struct {
	hints       string
	regexp      func() *regexp.Regexp
	replacement string
}

func newNoise(hints, source, replacement string) noise {
	return noise{hints, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) }), replacement}
}

const (
	digits = "0123456789"
	clock  = `\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?`
	units  = `(?:\d+[hm])*\d+(?:\.\d+)? ?(?:[mnuµ]?s|secs?|(?:milli)?seconds?|minutes?)\b`
)

// noises differ between runs wherever they stand.
var noises = []noise{
	newNoise("/", `(?i)(?:/tmp|/var/folders|/_?temp)/(?:[^\s'"/:]+/)*(?:([a-z_-]+\.[a-z]{1,5})\b|[^\s'":,)]+)`, "<tmp>/$1"),
	newNoise("/", `(^|[\s'"(=])(?:file://)?(?:[A-Za-z]:)?/(?:[^\s'"/:]+/)+([^\s'"/:]+/[^\s'"/:]+)`, "$1<dir>/$2"),
	newNoise("_", `\btmp_?[a-z0-9_]{8}\b`, "<tmp>"),
	newNoise(digits, `\btmp\.?[A-Za-z0-9_]{6,10}\b|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|\bat 0x[0-9a-fA-F]{7,}\b|\b0x[0-9a-fA-F]{9,}\b|@[0-9a-f]{6,8}\b`, "<id>"),
	newNoise(":", `\d{4}[-/]\d\d[-/]\d\d[T _]`+clock+`|\b[A-Z][a-z]{2},? (?:[A-Z][a-z]{2} +\d+|\d+ [A-Z][a-z]{2}) (?:\d{4} )?`+clock+`(?: \d{4})?`, "<time>"),
	newNoise(":", `(?:^|\| |\[)`+clock, "<time>"),
	newNoise(digits, `(?i)(?:\b(?:after|in|took|within|elapsed|time|duration|waited)[ :=]+)`+units, "<duration>"),
	newNoise(digits, `(?i)(\b(?:pid|process|goroutine|thread|line|seed)[ =:#-]*|(?:^|\| )==|\(node:|' \()\d+|(\.[a-z]{1,5})(?::\d+:\d+|\(\d+,\d+\)|:\[\d+,\d+\])|(\d\.\d+):\d{5}(->)`, "$1$2$3$4"),
}

// noisesUnlessCompared may also be the values that an assertion compares.
var noisesUnlessCompared = []noise{
	newNoise(":", `\d{4}[-/]\d\d[-/]\d\d[T _][\d:.,]+Z?|\b`+clock, "<time>"),
	newNoise(digits, `(?i)\b`+units, "<duration>"),
	newNoise(digits, `\b0x[0-9a-fA-F]{7,}\b|\b[0-9a-f]*(?:[a-f]\d|\d[a-f])[0-9a-f]{10,}\b|\b1[6-9]\d{8}(?:\d{3}|\.\d+)?\b`, "<id>"),
}

var comparisonWords = []string{"assert", "expected", "received", "want", " != ", " == ", "left:", "right:"}

// Normalize removes times, durations, addresses and temporary names, but not the values of a comparison.
func Normalize(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, `\\`, "/"), `\`, "/")
	lower, list := strings.ReplaceAll(strings.ToLower(text), "unexpected", ""), noises
	if !slices.ContainsFunc(comparisonWords, func(word string) bool { return strings.Contains(lower, word) }) {
		list = slices.Concat(noises, noisesUnlessCompared)
	}
	for _, n := range list {
		if strings.ContainsAny(text, n.hints) {
			text = n.regexp().ReplaceAllString(text, n.replacement)
		}
	}
	return strings.Join(strings.Fields(text), " ")
}

// Assign sets the fingerprints. Equal errors on different lines of one log are numbered, not merged,
// and a fingerprint survives an edit that only moves its line.
func Assign(failures []*pipeline.Failure) {
	places := map[string][]string{}
	for _, f := range failures {
		identity := identityOf(f)
		key := strings.Join(f.Logs, "\n") + identity
		if !slices.Contains(places[key], f.Place()) {
			places[key] = append(places[key], f.Place())
		}
		sum := sha256.Sum256(fmt.Append(nil, identity, slices.Index(places[key], f.Place())))
		f.Fingerprint = fmt.Sprintf("%x", sum[:8])
	}
}

var comparisonStarts = []string{"e ", "- ", "+ ", "expected", "received", "actual", "left", "right", "want", "got", "but was"}

func identityOf(f *pipeline.Failure) string {
	cause, parts := f.Cause, []string{baseName(f.FilePath)}
	for _, frame := range f.Frames {
		if frame.Path != "" {
			cause = strings.ReplaceAll(cause, fmt.Sprint(frame.Path, ":", frame.Line), frame.Path+":0")
			cause = strings.ReplaceAll(cause, frame.Path, baseName(frame.Path))
		}
	}
	if i := slices.IndexFunc(f.Frames, func(frame pipeline.Frame) bool { return !frame.Library }); i >= 0 {
		parts = append(parts, f.Frames[i].Function)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Captures)) {
		if !slices.Contains([]string{"file", "line", "column", "test"}, name) && !strings.Contains(f.Cause, f.Captures[name]) {
			parts = append(parts, f.Captures[name])
		}
	}
	if f.Pattern == nil || f.Pattern.Category == rules.TestFailure {
		parts = append(parts, f.Test)
	}
	for _, line := range f.Block {
		text := strings.ToLower(strings.TrimSpace(line.Text))
		compares := slices.ContainsFunc(comparisonStarts, func(start string) bool { return strings.HasPrefix(text, start) })
		if compares && f.Pattern != nil && f.Pattern.Category == rules.TestFailure {
			parts = append(parts, line.Text)
		}
	}
	return Normalize(strings.Join(append(parts, cause), " | "))
}

func baseName(name string) string { return path.Base(strings.ReplaceAll(name, `\`, "/")) }
