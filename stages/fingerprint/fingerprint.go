// Package fingerprint tells whether two failures are the same bug.
package fingerprint

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
)

// Assign sets the fingerprints. Equal errors on different lines of one log, or in namesake files of any logs,
// are numbered, not merged, and a fingerprint survives an edit that only moves its line.
func Assign(failures []*pipeline.Failure) {
	files, places := map[string][]string{}, map[string][]string{}
	for _, f := range failures {
		identity := identityOf(f)
		file := strings.ReplaceAll(f.FilePath, `\`, "/")
		identity += fmt.Sprint("\n", number(files, identity, file, mayBeOneFile))
		place := number(places, strings.Join(f.Logs, "\n")+identity, f.Place(), func(a, b string) bool { return a == b })
		sum := sha256.Sum256(fmt.Append(nil, identity, "\n", place))
		f.Fingerprint = fmt.Sprintf("%x", sum[:8])
	}
}

// number gives a value's position among those seen under a key.
func number(seen map[string][]string, key, value string, same func(a, b string) bool) int {
	if at := slices.IndexFunc(seen[key], func(other string) bool { return same(other, value) }); at >= 0 {
		return at
	}
	seen[key] = append(seen[key], value)
	return len(seen[key]) - 1
}

// mayBeOneFile allows for jobs that have their checkouts in different places, or start in different folders.
func mayBeOneFile(a, b string) bool {
	rooted := func(name string) bool {
		return path.IsAbs(name) || strings.Contains(name, ":") || strings.HasPrefix(name, "..")
	}
	a, b = path.Clean(a), path.Clean(b)
	return rooted(a) || rooted(b) || strings.HasSuffix("/"+a, "/"+b) || strings.HasSuffix("/"+b, "/"+a)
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
		parts = append(parts, withoutClass(f.Test))
	}
	for _, line := range f.Block {
		text := strings.ToLower(strings.TrimSpace(line.Text))
		compares := slices.ContainsFunc(comparisonStarts, func(start string) bool { return strings.HasPrefix(text, start) })
		// A message that ends in a colon has its values on the lines below.
		compares = compares || strings.HasSuffix(f.Cause, ":") && line.Number > f.LogLine
		if compares && f.Pattern != nil && f.Pattern.Category == rules.TestFailure {
			parts = append(parts, line.Text)
		}
	}
	return Normalize(strings.Join(append(parts, cause), " | "))
}

// withoutClass gives "adds" for "adds(shop.CartTest)": a runner's console names the class, and its XML report does not.
func withoutClass(test string) string {
	if name, class, _ := strings.Cut(test, "("); strings.HasSuffix(class, "Test)") && !strings.Contains(class, " ") {
		return name
	}
	return test
}

func baseName(name string) string { return path.Base(strings.ReplaceAll(name, `\`, "/")) }
