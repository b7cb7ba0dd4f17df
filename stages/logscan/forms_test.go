package logscan_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"exitzero/pipeline"
	"exitzero/stages/logscan"
)

// TestForms gives each report form in data/tools its logs, testdata/forms/ID.log and ID.NAME.log. The lines
// between "[[" and "]]" tell of the failure: the form must win among them, and most of them must be shown.
func TestForms(t *testing.T) {
	form := regexp.MustCompile(`id = "(.*)"\nrole = "(?:report|sign)"`)
	for _, file := range filesMatching(t, "data/tools/*.toml") {
		for _, groups := range form.FindAllStringSubmatch(string(contentOf(t, file)), -1) {
			t.Run(groups[1], func(t *testing.T) {
				for _, name := range filesMatching(t, "testdata/forms/"+groups[1]+".*") {
					checkForm(t, groups[1], string(contentOf(t, name)))
				}
			})
		}
	}
}

func checkForm(t *testing.T, id, marked string) {
	log, wanted := unmark(marked)
	failures := scanWith(t, strings.NewReader(log), logscan.Options{Failed: true}).Failures
	if first := failures[0]; first.Features[0].Name != id || !slices.Contains(wanted, first.LogLine) {
		t.Fatalf("line %d won by %v, want one of %v", first.LogLine, first.Features, wanted)
	}
	missed := slices.Clone(wanted)
	for _, f := range failures {
		missed = slices.DeleteFunc(missed, func(number int) bool {
			return slices.ContainsFunc(f.Excerpt, func(l pipeline.Line) bool { return l.Number == number })
		})
	}
	if 4*len(missed) > len(wanted) {
		t.Errorf("lines %v of %v are not shown", missed, wanted)
	}
}

// unmark removes the marks, and numbers the lines between them that hold a word.
func unmark(marked string) (log string, wanted []int) {
	var lines []string
	word, inside := regexp.MustCompile(`\w`), false
	for text := range strings.Lines(marked) {
		if text == "[[\n" || text == "]]\n" {
			inside = !inside
		} else if lines = append(lines, text); inside && word.MatchString(text) {
			wanted = append(wanted, len(lines))
		}
	}
	return strings.Join(lines, ""), wanted
}
