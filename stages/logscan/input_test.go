package logscan_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"exitzero/rules"
	"exitzero/stages/logscan"
)

func zipped(text string) string {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return buffer.String()
}

func utf16(text string, order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestEveryFormOfALogGivesTheSameFailure(t *testing.T) {
	const stamp = "2026-01-02T03:04:05.1234567Z "
	crlf := strings.ReplaceAll(traceback, "\n", "\r\n")
	forms := map[string]string{
		"CRLF":           crlf,
		"no final LF":    strings.TrimSuffix(traceback, "\n"),
		"BOM":            "\ufeff" + traceback,
		"UTF-16LE":       utf16(crlf, unicode.LittleEndian),
		"UTF-16BE":       utf16(crlf, unicode.BigEndian),
		"gzip":           zipped(traceback),
		"gzipped UTF-16": zipped(utf16(crlf, unicode.LittleEndian)),
		"colours":        strings.NewReplacer("KeyError", "\x1b[1;35mKey\x1b[0mError\x1b[0m", "File", "\x1b[38;5;31mFile").Replace(traceback),
		"hyperlinks":     strings.ReplaceAll(traceback, "KeyError", "\x1b]8;;https://example.com\x1b\\KeyError\x1b]8;;\x1b\\"),
		"open OSC":       strings.Replace(traceback, "main()", "main()\x1b]0;title", 1),
		"progress bars":  prefixed("10%\r\xff 99%\r\x1b[2K", traceback),
		"Actions":        prefixed("\ufeff"+stamp, traceback),
		"gh":             prefixed("build (3.12)\tUNKNOWN STEP\t"+stamp+"^[[36;1m", traceback),
		"GitLab":         prefixed("2026-01-02T03:04:05.123456Z 01E ", traceback),
		"Jenkins":        prefixed("\x1b[8mha:////4Cx+AAAA\x1b[0m[2026-01-02T03:04:05.123Z] ", traceback),
		"Jenkins clock":  prefixed("03:04:05 ", traceback),
		"Buildkite":      prefixed("\x1b_bk;t=1767323045000\a", crlf),
		"BuildKit":       prefixed("#12 3.456 ", traceback),
		"Compose":        prefixed("\x1b[36mweb-1  | \x1b[0m2026-01-02T03:04:05.123456789Z ", traceback),
		"nested":         prefixed("job\tstep\t"+stamp+"#7 12.34 api_1 | ", traceback),
	}
	want := scan(t, traceback)
	if len(want) != 1 || want[0].LogLine != 6 || want[0].FilePath != "/home/user/project/cart.py" {
		t.Fatalf("the plain log gives%s", summarize(want))
	}
	for name, log := range forms {
		t.Run(name, func(t *testing.T) {
			got := scanWith(t, iotest.HalfReader(strings.NewReader(log)), logscan.Options{}).Failures
			if len(got) != 1 || !reflect.DeepEqual(got[0].Excerpt, want[0].Excerpt) || !reflect.DeepEqual(got[0].Frames, want[0].Frames) {
				t.Errorf("got%s", summarize(got))
			}
		})
	}
}

func TestGitLabContinuationsJoin(t *testing.T) {
	const stamp = "2026-01-02T03:04:05.123456Z 01O"
	got := scan(t, stamp+" ModuleNotFoundError: No mod\n"+stamp+"+ule named 'yaml'\n")
	if len(got) != 1 || got[0].LogLine != 1 || got[0].Cause != "ModuleNotFoundError: No module named 'yaml'" {
		t.Errorf("got%s", summarize(got))
	}
}

func TestLookalikePrefixesStay(t *testing.T) {
	for _, line := range []string{"12 | let x = 1;", "total | 98%", "#1 0x4005d4 in main a.c:3", "ok\tshop\t0.1s", "3.14 is pi", "9| return a || b", "[1] 4121 done", "main.go | 12 ++"} {
		err := logscan.Lines(strings.NewReader(line), func(_ int, cleaned []byte) {
			if string(cleaned) != line {
				t.Errorf("%q became %q", line, cleaned)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestEmptyLogs(t *testing.T) {
	for _, log := range []string{"", " \r\n\n", "\ufeff", "\x1b[0m\n", zipped("")} {
		if result := scanWith(t, strings.NewReader(log), logscan.Options{}); !result.Empty || len(result.Failures) > 0 {
			t.Errorf("%q gives %+v", log, result)
		}
		if result := scanWith(t, strings.NewReader(log), logscan.Options{Failed: true}); len(result.Failures) != 1 {
			t.Errorf("%q from a failed command gives %d failures", log, len(result.Failures))
		}
	}
}

func TestAFailedCommandAlwaysHasAFailure(t *testing.T) {
	got := scanWith(t, strings.NewReader("3 passed\nthe moon is in the wrong house\n\n"), logscan.Options{Failed: true}).Failures
	if len(got) != 1 || got[0].LogLine != 2 || got[0].Pattern != nil {
		t.Errorf("got%s", summarize(got))
	}
}

func TestReadErrorsAreReported(t *testing.T) {
	whole := zipped(strings.Repeat(traceback, 100))
	if _, err := logscan.Scan(t.Context(), strings.NewReader(whole[:len(whole)/2]), logscan.Options{Patterns: builtin()}); err == nil || !strings.Contains(err.Error(), "gzip") {
		t.Errorf("half a gzip file gives %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := logscan.Scan(ctx, repeated("more\n", 1<<40), logscan.Options{Patterns: builtin()}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled scan gives %v", err)
	}
	silent, writer := io.Pipe()
	defer writer.Close()
	if _, err := logscan.Scan(ctx, silent, logscan.Options{Patterns: builtin()}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled scan of a silent pipe gives %v", err)
	}
}

func TestBaselineDiscountsWhatAPassingRunPrinted(t *testing.T) {
	noise := func(port string) string { return "Error: connect ECONNREFUSED 127.0.0.1:" + port + "\n" }
	baseline, err := logscan.ReadBaseline(strings.NewReader("03:04:05 " + noise("4001")))
	if err != nil {
		t.Fatal(err)
	}
	log := "error: the manifest lists no pages\n\n\n\n" + noise("5002")
	if got := scan(t, log); got[0].LogLine != 5 {
		t.Fatalf("without the baseline:%s", summarize(got))
	}
	if got := scanWith(t, strings.NewReader(log), logscan.Options{Baseline: baseline}).Failures; len(got) != 1 || got[0].LogLine != 1 {
		t.Errorf("with the baseline:%s", summarize(got))
	}
	if got := scanWith(t, strings.NewReader(noise("5002")), logscan.Options{Baseline: baseline}).Failures; len(got) != 0 {
		t.Errorf("the passing run's own noise:%s", summarize(got))
	}
}

func TestRepeatsDoNotUseUpTheLimit(t *testing.T) {
	var log strings.Builder
	for i := range 500 {
		log.WriteString("--- FAIL: TestRow" + strings.Repeat("x", i%40) + " (0.00s)\n    db_test.go:9: the table is locked\n")
	}
	log.WriteString("--- FAIL: TestSum (0.00s)\n    sum_test.go:4: got 1, want 2\n")
	if got := scanWith(t, strings.NewReader(log.String()), logscan.Options{MaxFailures: 2}).Failures; len(got) != 2 || got[1].Test != "TestSum" {
		t.Errorf("got%s", summarize(got))
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte(traceback), true)
	f.Add([]byte("\x1b\xb8cut\xc2\x1b\xf1"), true)
	names, _ := filepath.Glob("testdata/cases/*.log")
	for _, name := range names {
		log, _ := os.ReadFile(name)
		f.Add(log, false)
	}
	f.Fuzz(func(t *testing.T, log []byte, failed bool) {
		result, err := logscan.Scan(t.Context(), bytes.NewReader(log), logscan.Options{Patterns: builtin(), Failed: failed})
		if err != nil {
			return
		}
		checkInvariants(t, result, failed)
	})
}

func TestAUsersPatternOutranksTheBuiltInJudgement(t *testing.T) {
	file := filepath.Join(t.TempDir(), "rules.toml")
	record := `version = 1
[[pattern]]
id = "ledger"
literals = ["ledger"]
regexp = 'ledger (?P<name>\w+) is unbalanced'
category = "Real Bug"
confidence = "High"
plain_english = "{name} does not add up."
fix_explanation = "Balance it."
`
	if err := os.WriteFile(file, []byte(record), 0o600); err != nil {
		t.Fatal(err)
	}
	set, err := rules.Load(rules.Source{Origin: rules.Origin{Layer: rules.Flag, File: file}})
	if err != nil {
		t.Fatal(err)
	}
	got := failuresIn(t, []byte("WARNING: ledger sales is unbalanced\n3 passed\n"), logscan.Options{Patterns: logscan.NewLibrary(set.Patterns())})
	if len(got) != 1 || got[0].Captures["name"] != "sales" {
		t.Errorf("got%s", summarize(got))
	}
}

func TestAReportedCaseIsOneBlock(t *testing.T) {
	log := "\n\nassert 2 == 3\n\ndef test_sum():\n>       assert total() == 3\nE       assert 2 == 3\n\ntest_cart.py:4: AssertionError\n"
	got := scanWith(t, strings.NewReader(log), logscan.Options{Failed: true, Case: "test_sum", MaxFailures: 1}).Failures
	if len(got) != 1 || got[0].Test != "test_sum" || got[0].LineNumber != 4 || got[0].Pattern.Category != rules.TestFailure {
		t.Errorf("got%s", summarize(got))
	}
}

func TestLinesBetweenGivesOnlyItsRange(t *testing.T) {
	var log strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&log, "\x1b[32mline %d\x1b[0m\n", i+1)
	}
	var got []string
	err := logscan.LinesBetween(strings.NewReader(log.String()), 10_240, 10_242, func(number int, text []byte) {
		got = append(got, fmt.Sprint(number, ":", string(text)))
	})
	if want := "10240:line 10240,10241:line 10241,10242:line 10242"; err != nil || strings.Join(got, ",") != want {
		t.Errorf("got %q, %v", got, err)
	}
}
