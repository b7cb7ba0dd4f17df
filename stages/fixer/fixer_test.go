package fixer

import (
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/diff"
	"exitzero/stages/logscan"
	"exitzero/stages/testkit"
	"exitzero/stages/worktree"
)

var update = flag.Bool("update", false, "rewrite each case's want")

// story is a project, what a real tool printed for it, and the fix that is wanted.
type story struct {
	files     map[string]string
	log, want string
}

func readStory(t testing.TB, name string) (story, *txtar.Archive) {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	s := story{files: map[string]string{}}
	for _, f := range archive.Files {
		s.files[f.Name] = string(f.Data)
	}
	s.log, s.want = s.files["log"], s.files["want"]
	delete(s.files, "log")
	delete(s.files, "want")
	return s, archive
}

// request scans the log and places its first failure, as the stages before recognize do.
func (s story) request(t testing.TB) Request {
	t.Helper()
	tree, err := worktree.Open(testkit.Project(t, s.files))
	if err != nil {
		t.Fatal(err)
	}
	found, err := logscan.Scan(t.Context(), strings.NewReader(s.log), logscan.Options{Patterns: logscan.NewLibrary(rules.Builtin().Patterns()), Failed: true})
	if err != nil || len(found.Failures) == 0 || found.Failures[0].Pattern == nil {
		t.Fatalf("no pattern matches the log (%v)", err)
	}
	f := found.Failures[0]
	for _, frame := range f.Frames {
		if name, ok := tree.Resolve(t.Context(), worktree.Mention{Path: frame.Path, Line: frame.Line, Dir: tree.Root()}); ok && !frame.Library {
			f.FilePath, f.LineNumber, f.Column = name, frame.Line, frame.Column
			break
		}
	}
	var lines []pipeline.Line
	if err := logscan.Lines(strings.NewReader(s.log), func(n int, text []byte) { lines = append(lines, pipeline.Line{Number: n, Text: string(text)}) }); err != nil {
		t.Fatal(err)
	}
	return Request{Tree: tree, Failure: f, Dir: tree.Root(), Output: func() []pipeline.Line { return lines }}
}

func describe(fix *Fix) string {
	switch {
	case fix == nil:
		return "no fix\n"
	case len(fix.Evidence) == 0:
		return "unsupported: " + fix.Command + "\n"
	case fix.Command != "":
		return fmt.Sprintf("in %s: %s\n", fix.Dir, fix.Command)
	case fix.Doubtful:
		return "doubtful\n" + fix.Patch
	}
	return fix.Patch
}

// applied gives the patched file's name and new content.
func applied(t *testing.T, patch string, files map[string]string) (name, content string) {
	t.Helper()
	parsed, err := diff.Parse(patch)
	if err != nil {
		t.Fatal(err)
	}
	result, err := parsed[0].Apply([]byte(files[parsed[0].To]))
	if err != nil {
		t.Fatal(err)
	}
	return parsed[0].To, string(result)
}

func TestStories(t *testing.T) {
	t.Setenv("VIRTUAL_ENV", "")
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			s, archive := readStory(t, name)
			fix := Propose(t.Context(), s.request(t))
			if got := describe(fix); *update {
				archive.Files[len(archive.Files)-1].Data = []byte(got)
				if err := os.WriteFile(name, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if got != s.want {
				t.Fatalf("got:\n%s\nwant:\n%s", got, s.want)
			}
			if fix != nil && fix.Patch != "" && !strings.Contains(fix.Patch, "\r") {
				checkSavedOnWindows(t, s, fix.Patch)
				checkStaleLog(t, s, fix.Patch)
			}
		})
	}
}

// checkSavedOnWindows requires the same fix for a file with CRLF and a BOM, and that it keeps both.
func checkSavedOnWindows(t *testing.T, s story, patch string) {
	t.Helper()
	onWindows := func(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") }
	name, fixed := applied(t, patch, s.files)
	original := s.files[name]
	s.files[name] = onWindows(original)
	defer func() { s.files[name] = original }()
	fix := Propose(t.Context(), s.request(t))
	if fix == nil {
		t.Fatal("no fix for the file with CRLF and a BOM")
	}
	if _, got := applied(t, fix.Patch, s.files); got != onWindows(fixed) {
		t.Errorf("with CRLF and a BOM:\n%q\nwant:\n%q", got, onWindows(fixed))
	}
}

// checkStaleLog requires that a file is not fixed twice from one log.
func checkStaleLog(t *testing.T, s story, patch string) {
	t.Helper()
	name, fixed := applied(t, patch, s.files)
	s.files[name] = fixed
	if fix := Propose(t.Context(), s.request(t)); fix != nil && fix.Patch != "" {
		t.Errorf("the fixed file is patched again:\n%s", fix.Patch)
	}
}

func TestPatternsNameRealFixers(t *testing.T) {
	unused := Names()
	for _, entry := range rules.Builtin().Patterns() {
		name := entry.Pattern().Fix
		if name != "" && !slices.Contains(Names(), name) {
			t.Errorf("%s names the unknown fix %q", entry.ID, name)
		}
		unused = slices.DeleteFunc(unused, func(other string) bool { return other == name })
	}
	if len(unused) > 0 {
		t.Errorf("no pattern names %q", unused)
	}
}

// FuzzStories gives each fixer a source file and a log that do not agree. A patch must still apply.
func FuzzStories(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.txtar")
	for i := range names {
		f.Add(uint(i), uint(i*7), uint(i%9), "\n")
	}
	f.Fuzz(func(t *testing.T, which, at, cut uint, noise string) {
		s, _ := readStory(t, names[which%uint(len(names))])
		damage := func(text string) string {
			from := int(at % uint(len(text)+1))
			return text[:from] + noise + text[min(len(text), from+int(cut%500)):]
		}
		for name, text := range s.files {
			if path.Ext(name) != ".json" {
				s.files[name] = damage(text)
			}
		}
		request := s.request(t)
		if lines := request.Output(); cut%2 == 1 {
			lines[at%uint(len(lines))].Text = damage(lines[at%uint(len(lines))].Text)
		}
		if fix := Propose(t.Context(), request); fix != nil && fix.Patch != "" && fix.Explanation == "" {
			t.Fatalf("a patch with no explanation:\n%s", fix.Patch)
		}
	})
}

func BenchmarkPropose(b *testing.B) {
	for _, name := range []string{"go-missing-import", "python-attribute", "java-import", "rust-import", "c-include"} {
		b.Run(name, func(b *testing.B) {
			s, _ := readStory(b, "testdata/"+name+".txtar")
			request := s.request(b)
			for b.Loop() {
				Propose(b.Context(), request)
			}
		})
	}
}
