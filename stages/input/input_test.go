package input

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"exitzero/stages/testkit"
)

func writeZip(t *testing.T, fill func(*zip.Writer)) string {
	t.Helper()
	t.Chdir(t.TempDir())
	file, err := os.Create("logs.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	archive := zip.NewWriter(file)
	if fill(archive); archive.Close() != nil {
		t.Fatal("cannot write the archive")
	}
	return "logs.zip"
}

func namesOf(t *testing.T, given ...string) []string {
	t.Helper()
	logs, err := Logs(given, nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, log := range logs {
		names = append(names, filepath.ToSlash(log.Name))
	}
	return names
}

func TestAGitHubArchiveGivesEachJobOnce(t *testing.T) {
	name := writeZip(t, func(archive *zip.Writer) {
		for _, entry := range []string{"0_test (linux).txt", "test (linux)/1_Set up job.txt", "lint/2_Run.txt", "../escape.txt"} {
			w, _ := archive.Create(entry)
			_, _ = w.Write([]byte("text\n"))
		}
	})
	if got := namesOf(t, name); !slices.Equal(got, []string{"logs.zip:0_test (linux).txt", "logs.zip:lint/2_Run.txt", "logs.zip:../escape.txt"}) {
		t.Errorf("got %q", got)
	}
}

func TestAZipBombIsRefusedUnread(t *testing.T) {
	name := writeZip(t, func(archive *zip.Writer) {
		_, _ = archive.CreateRaw(&zip.FileHeader{Name: "a.txt", Method: zip.Deflate, UncompressedSize64: 1 << 40})
	})
	if _, err := Logs([]string{name}, nil); err == nil || !strings.Contains(err.Error(), "unpacks to more than") {
		t.Errorf("got %v", err)
	}
}

func TestFoldersAndGlobs(t *testing.T) {
	t.Chdir(testkit.Project(t, map[string]string{"l/a.log": "a", "l/deep/b": "b", "l/empty.log": "\n", "l/shot.png": "p", "l/.git/x": "x", "[x].log": "x"}))
	if got := namesOf(t, "[x].log", "l", "**/a.log"); !slices.Equal(got, []string{"[x].log", "l/a.log", "l/deep/b"}) {
		t.Errorf("got %q", got)
	}
}

func TestACutOffReportIsAnError(t *testing.T) {
	t.Chdir(testkit.Project(t, map[string]string{"r.xml": `<testsuite><testcase name="a"/>`}))
	if _, err := Logs([]string{"r.xml"}, nil); err == nil || !strings.Contains(err.Error(), "not a whole JUnit report") {
		t.Errorf("got %v", err)
	}
}

func TestTheTextOfAFailedCase(t *testing.T) {
	for failure, want := range map[string]string{
		"<failure>\x1b[31mboom\x1b[0m\x08</failure>":                "\x1b[31mboom\x1b[0m \n",
		"<failure>#x1B[1mE   boom</failure>":                        "\x1b[1mE   boom\n",
		`<error type="Timeout" message="too slow"/>`:                "Timeout: too slow\n",
		`<failure message="refused">   at T.Db() in T.cs</failure>`: "refused\n   at T.Db() in T.cs\n",
	} {
		t.Chdir(testkit.Project(t, map[string]string{"r.xml": `<testsuite><testcase name="a">` + failure + "</testcase></testsuite>"}))
		logs, err := Logs([]string{"r.xml"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := startOf(logs[0]); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPackedLogIsNoPass(t *testing.T) {
	t.Chdir(testkit.Project(t, map[string]string{"l/a.log": "a", "l/cache.tar.xz": "\xfd7zXZ", "b.log.zst": "\x28\xb5\x2f\xfd"}))
	if got := namesOf(t, "l"); !slices.Equal(got, []string{"l/a.log"}) {
		t.Errorf("got %q", got)
	}
	if _, err := Logs([]string{"b.*"}, nil); err == nil || !strings.Contains(err.Error(), "packed with zstd") {
		t.Errorf("got %v", err)
	}
	if _, err := streamLogs(Stdin, strings.NewReader("PK\x03\x04")); err == nil {
		t.Error("a piped zip was taken for a log")
	}
}

func TestAReportIsKnownHoweverItIsSaved(t *testing.T) {
	const report = `<testsuite><testcase name="total"><failure>1 is not 2</failure></testcase></testsuite>`
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(report))
	_ = w.Close()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(report)
	for name, saved := range map[string]string{"gzip": zipped.String(), "UTF-16": wide, "BOM": "\ufeff\r\n" + report} {
		if logs, err := streamLogs(Stdin, strings.NewReader(saved)); err != nil || len(logs) != 1 || logs[0].Case != "total" {
			t.Errorf("%s: got %v, %v", name, logs, err)
		}
	}
}
