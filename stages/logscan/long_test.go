package logscan_test

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"exitzero/rules"
	"exitzero/stages/logscan"
)

const chatter = "2026-01-02T03:04:05.1234567Z tests/test_errors.py::test_timeout_error PASSED\n" +
	"2026-01-02T03:04:05.1234567Z WARNING: could not reach the cache, 0 errors so far\n" +
	"2026-01-02T03:04:05.1234567Z Compiling module 4711 of the warehouse service\n"

func chatterOf(megabytes int) (log io.Reader, lines int) {
	copies := megabytes << 20 / len(chatter)
	return repeated(chatter, int64(copies*len(chatter))), 3 * copies
}

func TestACauseDeepInALongLogIsFound(t *testing.T) {
	for _, among := range []int{1, 200} {
		before, lines := chatterOf(9)
		after, _ := chatterOf(9)
		got := scanWith(t, io.MultiReader(before, strings.NewReader(traceback), after), logscan.Options{Among: among})
		if len(got.Failures) != 1 || got.Failures[0].LogLine != lines+6 || got.Failures[0].LineNumber != 4 || got.Lines != 2*lines+6 {
			t.Errorf("among %d logs, in %d lines:%s", among, got.Lines, summarize(got.Failures))
		}
	}
}

func TestALongGreenLogIsQuiet(t *testing.T) {
	log, _ := chatterOf(9)
	if got := scanWith(t, log, logscan.Options{}).Failures; len(got) > 0 {
		t.Errorf("got%s", summarize(got))
	}
}

func TestStepsSurviveInALongLog(t *testing.T) {
	const step = "##[group]Run ./next.sh\nshell: /usr/bin/bash -e {0}\n##[endgroup]\n"
	first, lines := chatterOf(5)
	second, _ := chatterOf(5)
	log := io.MultiReader(strings.NewReader(step+traceback), first, strings.NewReader(step), second,
		strings.NewReader("the index is short\n##[error]Process completed with exit code 1.\n"))
	if got := scanWith(t, log, logscan.Options{}).Failures; len(got) != 1 || got[0].LogLine != 2*lines+13 {
		t.Errorf("got%s", summarize(got))
	}
}

func TestVeryLongLines(t *testing.T) {
	const cause = "Error: listen EADDRINUSE: address already in use :::4300"
	for _, size := range []int{2 << 10, 100 << 10, 6 << 20} {
		filler := strings.Repeat("é.", size/3)
		for log, line := range map[string]int{filler + "\n" + cause: 2, cause + " " + filler: 1, filler + " " + cause + " " + filler: 1} {
			result := scanWith(t, strings.NewReader(log), logscan.Options{})
			checkInvariants(t, result, false)
			if got := result.Failures; len(got) != 1 || got[0].LogLine != line || !strings.Contains(got[0].Cause, cause) || len(got[0].Cause) > 1010 {
				t.Errorf("with %d bytes around it:%.300s", size, summarize(got))
			}
		}
	}
}

func TestMemoryDoesNotGrowWithTheLog(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes sync.Pool drop buffers")
	}
	for name, text := range map[string]string{"errors": "error: x\n", "blank lines": "\n", "one line": "error ", "steps": "##[group]Run x\n"} {
		for _, size := range []int64{4 << 20, 32 << 20} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			scanWith(t, repeated(text, size), logscan.Options{})
			runtime.ReadMemStats(&after)
			if total := (after.TotalAlloc - before.TotalAlloc) >> 20; total > 48 {
				t.Errorf("%d MB of %s allocated %d MB in all", size>>20, name, total)
			}
		}
	}
}

func BenchmarkLong(b *testing.B) {
	var distinct strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&distinct, "--- FAIL: TestCase%d (0.00s)\n    case%d_test.go:7: got %d, want 0\n", i, i, i)
	}
	const size = 100 << 20
	for _, log := range []struct {
		name, text string
		size       int
	}{
		{"chatter", chatter, size},
		{"all errors", "src/cart.c:12:5: error: use of undeclared identifier 'total'\n", size},
		{"one line", "x error: abc def failed ", size},
		{"distinct failures", distinct.String(), distinct.Len()},
	} {
		b.Run(log.name, func(b *testing.B) {
			b.SetBytes(int64(log.size))
			for b.Loop() {
				scanWith(b, repeated(log.text, int64(log.size)), logscan.Options{})
			}
		})
	}
}

// BenchmarkSmall includes indexing the library, which every run pays for, but not the first compiling of regexps.
func BenchmarkSmall(b *testing.B) {
	for b.Loop() {
		options := logscan.Options{Patterns: logscan.NewLibrary(rules.Builtin().Patterns())}
		if _, err := logscan.Scan(b.Context(), strings.NewReader(traceback), options); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAVerdictStandsOutFromTestsNamedAfterErrors(t *testing.T) {
	var log strings.Builder
	troubles := []string{"fail on a bad header", "report a segmentation fault", "survive permission denied", "fail if connection refused"}
	for i := range 60_000 {
		name := []byte{'a' + byte(i%26), 'a' + byte(i/26%26), 'a' + byte(i/676%26), 'a' + byte(i/17576)}
		if fmt.Fprintf(&log, "PASS reader %s must %s\n", name, troubles[i%len(troubles)]); i == 29_999 {
			log.WriteString("FAIL writer keeps the order of its rows\n")
		}
	}
	if got := scanWith(t, strings.NewReader(log.String()), logscan.Options{Failed: true}).Failures; got[0].LogLine != 30_001 {
		t.Errorf("got%s", summarize(got))
	}
}
