package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"exitzero/rules"
	"exitzero/stages/diff"
	"exitzero/stages/testkit"
)

func must[T any](value T, err error) T {
	succeed(err)
	return value
}

func succeed(err error) {
	if err != nil {
		panic(err)
	}
}

func newEditor(t *testing.T, files map[string]string) *Editor {
	e := &Editor{Tree: must(Open(t.TempDir())), StateDir: t.TempDir(), Rules: rules.Builtin()}
	for name, content := range files {
		succeed(writePrivate(e.Abs(name), []byte(content), false))
	}
	return e
}

// picture records every name, mode and byte under the root.
func picture(e *Editor) map[string]string {
	all := map[string]string{}
	succeed(fs.WalkDir(e.dir.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		content, _ := e.dir.ReadFile(name)
		all[name] = fmt.Sprintf("%v %s", must(entry.Info()).Mode(), content)
		return err
	}))
	return all
}

func begin(t *testing.T, e *Editor) *Turn { return must(e.Begin(t.Context(), func() {})) }

func replacing(name, before string) string {
	return diff.Make(name, []byte(before), []byte("2\n"))
}

func TestLocateConfinesAndProtects(t *testing.T) {
	e := newEditor(t, map[string]string{"src/a.py": "", ".git/config": "", ".env": ""})
	for link, to := range map[string]string{"out": t.TempDir(), "dangling": "../nowhere", "meta": ".git", "notes": ".env", "lib": "src"} {
		if os.Symlink(to, e.Abs(link)) != nil {
			t.Skip("this system makes no symbolic links")
		}
	}
	for name, want := range map[string]string{
		"../x": "outside", "src/../../x": "outside", e.Abs("src/a.py"): "outside", `..\x`: "outside", "out/new/x": "outside", "dangling": "outside",
		".env": "credential", "notes": "credential", "a\u200b.py": "invisible",
		".GIT/config": "deny", "meta/hooks/x": "deny", "Vendor/a.go": "deny", "./exitzero.toml": "deny",
		"src/rebuild/a.py": "allow src/rebuild/a.py", "app/[...slug].tsx": "allow app/[...slug].tsx", "lib/a.py": "allow src/a.py",
	} {
		target, err := e.Locate(name)
		if got := fmt.Sprint(target.Decision.Verdict, " ", target.Path, " ", err); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestAPlanIsAllOrNothing(t *testing.T) {
	e := newEditor(t, map[string]string{"a": "1\n", "b": "1\n"})
	turn, before := begin(t, e), picture(e)
	if _, err := e.Plan(replacing("a", "1\n") + replacing("b", "9\n")); err == nil {
		t.Error("a hunk that does not match was planned")
	}
	for name, patch := range map[string]string{
		"a protected file":         diff.Make("vendor/x", nil, []byte("1\n")),
		"a file in a folder's way": diff.Make("new/x", nil, []byte("1\n")) + diff.Make("new", nil, []byte("1\n")),
	} {
		if err := turn.Apply(must(e.Plan(replacing("a", "1\n") + patch))); err == nil || !maps.Equal(before, picture(e)) {
			t.Errorf("%s: got %v and %q", name, err, picture(e))
		}
	}
}

func TestNothingChangesWithoutABackup(t *testing.T) {
	e := newEditor(t, map[string]string{"a": "1\n"})
	e.StateDir = e.Abs("a")
	before := picture(e)
	err := begin(t, e).Apply(must(e.Plan(replacing("a", "1\n"))))
	if err == nil || !strings.Contains(err.Error(), "nothing was changed") || !maps.Equal(before, picture(e)) {
		t.Errorf("got %v and %q", err, picture(e))
	}
}

func TestVersionsOfOneSizeNeverShareASecond(t *testing.T) {
	e := newEditor(t, map[string]string{"a": "1\n"})
	turn, seconds := begin(t, e), map[int64]bool{must(e.Stat("a")).ModTime().Unix(): true}
	patch := func(before, after []byte) { succeed(turn.Apply(must(e.Plan(diff.Make("a", before, after))))) }
	format := func() error { return e.dir.WriteFile("a", []byte("3\n"), 0o600) }
	for i, change := range []func(){
		func() { patch([]byte("1\n"), []byte("2\n")) },
		func() { must(turn.Around(Snapshot{Files: func() []string { return []string{"a"} }}, format)) },
		func() { patch([]byte("3\n"), nil); patch(nil, []byte("4\n")) },
		func() { must(turn.RollBack(0)) },
	} {
		change()
		if seconds[must(e.Stat("a")).ModTime().Unix()] = true; len(seconds) != i+2 {
			t.Fatalf("change %d reused one of the seconds %v", i+1, seconds)
		}
	}
}

func TestAnEditMadeMeanwhileSurvives(t *testing.T) {
	e := newEditor(t, map[string]string{"a": "1\n", "b": "1\n"})
	turn := begin(t, e)
	succeed(turn.Apply(must(e.Plan(replacing("a", "1\n") + replacing("b", "1\n")))))
	succeed(os.WriteFile(e.Abs("a"), []byte("mine\n"), 0o600))
	_, err := turn.RollBack(0)
	if !errors.Is(err, errEditedMeanwhile) || string(must(e.ReadFile("a"))) != "mine\n" || string(must(e.ReadFile("b"))) != "1\n" {
		t.Fatalf("got %v and %q", err, picture(e))
	}
	_, backup, _ := strings.Cut(err.Error(), "its original is ")
	if string(must(os.ReadFile(backup))) != "1\n" || must(os.Stat(backup)).Mode()&0o077 != 0 {
		t.Errorf("%s is not a private copy of the original", backup)
	}
}

func TestOldJournalsExpire(t *testing.T) {
	e := newEditor(t, map[string]string{"a": "1\n"})
	turn := begin(t, e)
	succeed(turn.Apply(must(e.Plan(replacing("a", "1\n")))))
	succeed(turn.End())
	succeed(os.Chtimes(filepath.Dir(e.indexes(keptIndex)[0]), time.Time{}, time.Now().Add(-journalLifetime-time.Hour)))
	if _, err := e.Undo(t.Context(), func() {}); !errors.Is(err, ErrNothingToUndo) {
		t.Errorf("got %v", err)
	}
}

// history drives an editor through random changes, and remembers the tree before each step in force.
type history struct {
	t      *testing.T
	editor *Editor
	turn   *Turn
	before []map[string]string
}

var historyFiles = []string{"a.txt", "with space/é.txt", "new/deep/c.txt"}

func (h *history) draw(t *rapid.T) (name string, before, after []byte) {
	name = rapid.SampledFrom(historyFiles).Draw(t, "file")
	after = rapid.SampledFrom([][]byte{nil, {}, []byte("1\n"), []byte("2\r\n"), []byte("\ufeff3\n4")}).Draw(t, "content")
	return name, must(h.editor.read(name)).Content, after
}

func (h *history) patch(t *rapid.T) {
	plan, err := h.editor.Plan(diff.Make(h.draw(t)) + diff.Make(h.draw(t)))
	if err != nil {
		return // the draw changed nothing, or one file twice
	}
	h.before = append(h.before, picture(h.editor))
	succeed(h.turn.Apply(plan))
	// A crash may come before any file is written, and may leave a partial one.
	if edit := plan[len(plan)-1]; edit.Before.Exists() && rapid.Bool().Draw(t, "cut short") {
		succeed(h.editor.write(edit.Path, edit.Before))
		succeed(h.editor.dir.WriteFile(partialName(edit.Path), []byte("half"), 0o600))
		h.crash(t)
	}
}

func (h *history) command(t *rapid.T) {
	h.before = append(h.before, picture(h.editor))
	_, _, content := h.draw(t)
	must(h.turn.Around(Snapshot{Command: "format", Files: func() []string { return historyFiles }}, func() error {
		return errors.Join(h.editor.dir.WriteFile(historyFiles[0], content, 0o600), h.editor.dir.Chmod(historyFiles[0], 0o755))
	}))
}

func (h *history) revert(t *rapid.T) {
	if len(h.before) > 0 {
		keep := rapid.IntRange(0, len(h.before)-1).Draw(t, "keep")
		must(h.turn.RollBack(keep))
		h.expect(t, keep)
	}
}

func (h *history) crash(t *rapid.T) {
	succeed(h.turn.lock.Close())
	if h.editor.Interrupted() != (len(h.before) > 0) {
		t.Fatalf("Interrupted is wrong after %d steps", len(h.before))
	}
	h.undo(t)
}

func (h *history) finish(t *rapid.T) {
	if succeed(h.turn.End()); h.editor.Interrupted() {
		t.Fatal("a run that ended counts as interrupted")
	}
	h.undo(t)
}

func (h *history) undo(t *rapid.T) {
	if len(h.before) > 0 {
		must(h.editor.Undo(h.t.Context(), func() {}))
		h.expect(t, 0)
	}
	h.turn = begin(h.t, h.editor)
}

func (h *history) expect(t *rapid.T, step int) {
	if got := picture(h.editor); !maps.Equal(got, h.before[step]) {
		t.Fatalf("got %q, want %q", got, h.before[step])
	}
	h.before = h.before[:step]
}

func TestAnySequenceRestoresTheTree(t *testing.T) {
	testkit.Property(t, func(rt *rapid.T) {
		h := &history{t: t, editor: newEditor(t, map[string]string{historyFiles[0]: "uncommitted\r\n", historyFiles[1]: "x"})}
		h.turn = begin(t, h.editor)
		actions := []func(*rapid.T){h.patch, h.patch, h.patch, h.command, h.revert, h.crash, h.finish}
		for _, action := range rapid.SliceOfN(rapid.IntRange(0, len(actions)-1), 1, 10).Draw(rt, "actions") {
			actions[action](rt)
		}
		h.crash(rt)
		succeed(h.turn.End())
	})
}

func TestAnEditedFileHoldsUndoUpOnlyOnce(t *testing.T) {
	e := newEditor(t, map[string]string{"first": "1\n", "second": "2\n"})
	for _, name := range []string{"first", "second"} {
		turn := begin(t, e)
		succeed(turn.Apply(must(e.Plan(diff.Make(name, must(e.ReadFile(name)), []byte("fixed\n"))))))
		succeed(turn.End())
	}
	succeed(os.WriteFile(e.Abs("second"), []byte("mine\n"), 0o600))
	_, err := e.Undo(t.Context(), nil)
	if !errors.Is(err, errEditedMeanwhile) {
		t.Fatalf("got %v", err)
	}
	_, backup, _ := strings.Cut(err.Error(), "its original is ")
	must(e.Undo(t.Context(), nil))
	if _, err := e.Undo(t.Context(), nil); !errors.Is(err, ErrNothingToUndo) {
		t.Errorf("at the end: %v", err)
	}
	if got := fmt.Sprintf("%s%s%s", must(os.ReadFile(e.Abs("first"))), must(os.ReadFile(e.Abs("second"))), must(os.ReadFile(backup))); got != "1\nmine\n2\n" {
		t.Errorf("the files and the backup hold %q", got)
	}
}

func TestRevertingACommandRemovesOnlyTheFoldersThatItMade(t *testing.T) {
	e := newEditor(t, map[string]string{"src/a": "a\n"})
	succeed(os.MkdirAll(e.Abs("empty/inner"), 0o700))
	before, turn := picture(e), begin(t, e)
	must(turn.Around(Snapshot{Command: "generate", Files: func() []string { return e.CurrentFiles(t.Context()) }}, func() (err error) {
		for _, name := range []string{"new/deep/b", "src/made/c", "empty/inner/d"} {
			err = errors.Join(err, writePrivate(e.Abs(name), []byte("x"), false))
		}
		return err
	}))
	must(turn.RollBack(0))
	if got := picture(e); !maps.Equal(got, before) {
		t.Errorf("got %q, want %q", got, before)
	}
}
