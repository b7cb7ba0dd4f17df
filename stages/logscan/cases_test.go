package logscan_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"exitzero/stages/logscan"
)

// TestCases runs testdata/cases. A line that must be a failure's cause ends in "  <<< N", where N is its rank,
// followed by any of at=FILE:LINE, tool=, test= and category=. A log with no such line must be quiet.
func TestCases(t *testing.T) {
	for _, name := range filesMatching(t, "testdata/cases/*.log") {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".log"), func(t *testing.T) {
			lines := strings.Split(string(contentOf(t, name)), "\n")
			wanted := map[int][]string{}
			for i, line := range lines {
				if text, marks, ok := strings.Cut(line, "  <<< "); ok && marks[0] <= '9' {
					lines[i], wanted[i+1] = text, strings.Fields(marks)
				}
			}
			failures := scan(t, strings.Join(lines, "\n"))
			if len(failures) != len(wanted) {
				t.Fatalf("got %d failures, want %d:%s", len(failures), len(wanted), summarize(failures))
			}
			for i, f := range failures {
				facts := []string{fmt.Sprint(i + 1), fmt.Sprintf("at=%s:%d", f.FilePath, f.LineNumber), "tool=" + f.Tool, "test=" + f.Test, "category=Unknown"}
				if f.Pattern != nil {
					facts[len(facts)-1] = "category=" + strings.ReplaceAll(string(f.Pattern.Category), " ", "")
				}
				marks := wanted[f.LogLine]
				if marks == nil || slices.ContainsFunc(marks, func(mark string) bool { return !slices.Contains(facts, mark) }) {
					t.Errorf("line %d is %v, want %v:%s", f.LogLine, facts, marks, summarize(failures))
				}
			}
		})
	}
}

func TestShuffledLinesKeepTheInvariants(t *testing.T) {
	var lines []string
	for _, name := range filesMatching(t, "testdata/cases/*.log") {
		lines = append(lines, strings.SplitAfter(string(contentOf(t, name)), "\n")...)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var log strings.Builder
		for range random.IntN(8) {
			from := random.IntN(len(lines))
			log.WriteString(strings.Join(lines[from:min(len(lines), from+random.IntN(6))], ""))
		}
		failed := random.IntN(2) == 0
		if checkInvariants(t, scanWith(t, strings.NewReader(log.String()), logscan.Options{Failed: failed}), failed); t.Failed() {
			t.Fatalf("in %q", log.String())
		}
	}
}
