package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxSnapshotFiles = 50_000
	maxSnapshotBytes = 1 << 30
	// durableFiles is how many backups of a snapshot are flushed; more would cost seconds.
	durableFiles = 8
	heartbeat    = 20 * time.Millisecond
)

// Snapshot says which files to journal around a fix command.
type Snapshot struct {
	Command string
	// Lasting says what the command does that restoring files cannot take back.
	Lasting string
	// Files lists the files that it may change. It is asked before the command and, for new files, after.
	Files func() []string
}

// CurrentFiles lists the project's files afresh, as a Snapshot needs. The journals are none of them,
// even where the root holds the home folder.
func (e *Editor) CurrentFiles(ctx context.Context) []string {
	state, outside := e.Rel(e.StateDir)
	return slices.DeleteFunc(e.list(ctx), func(name string) bool { return outside == nil && strings.HasPrefix(name, state+"/journals/") })
}

// Around journals files, calls run, and returns the edits that it made. They form one step, even if run fails.
func (t *Turn) Around(snapshot Snapshot, run func() error) (Plan, error) {
	names := snapshot.Files()
	s := t.newStep()
	s.Command, s.Lasting, s.Running = snapshot.Command, snapshot.Lasting, true
	if err := t.record(s, t.backUp(s, names)); err != nil {
		return nil, err
	}
	folders := t.editor.foldersAround(names)
	stop := t.beat()
	runErr := run()
	stop()
	t.editor.noteChange()

	for _, name := range without(snapshot.Files(), names) {
		s.Files = append(s.Files, entry{Path: name})
		s.Folders = append(s.Folders, folders.madeFor(name)...)
	}
	edits, err := t.closeSnapshot(s)
	return edits, errors.Join(runErr, err)
}

// folderSet holds folders that exist. One is true if all the folders directly in it are in the set too.
type folderSet map[string]bool

func (e *Editor) foldersAround(names []string) folderSet {
	folders := folderSet{}
	for _, name := range names {
		for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
			entries, _ := os.ReadDir(e.Abs(dir))
			for _, entry := range entries {
				if inner := path.Join(dir, entry.Name()); entry.IsDir() && !folders[inner] {
					folders[inner] = false
				}
			}
		}
	}
	return folders
}

// madeFor lists the folders of a new file that certainly were not there before.
func (folders folderSet) madeFor(name string) (made []string) {
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		switch listed, existed := folders[dir]; {
		case listed:
			return made
		case existed || dir == ".":
			return nil
		}
		made = append(made, dir)
	}
}

func without(names, others []string) []string {
	known := make(map[string]bool, len(others))
	for _, name := range others {
		known[name] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return known[name] })
}

func (t *Turn) backUp(s *step, names []string) error {
	if len(names) > maxSnapshotFiles {
		return fmt.Errorf("the command may change any of %d files, and the limit is %d", len(names), maxSnapshotFiles)
	}
	copied, total := 0, 0
	for _, name := range names {
		version, err := t.editor.read(name)
		if errors.Is(err, errNotAFile) || errors.Is(err, errTooLarge) {
			continue
		} else if err != nil {
			return err
		}
		s.Files = append(s.Files, entry{Path: name, Before: version.mark()})
		if !version.Exists() {
			continue
		}
		t.editor.noteStamp(name)
		if copied, total = copied+1, total+len(version.Content); total > maxSnapshotBytes {
			return fmt.Errorf("the files that the command may change exceed %d MiB", maxSnapshotBytes>>20)
		}
		if err := writePrivate(t.journal.backupPath(s, name), version.Content, copied <= durableFiles); err != nil {
			return err
		}
	}
	return nil
}

// beat keeps the index's time current, so that after a crash the command's edits can be told from the
// user's later ones.
func (t *Turn) beat() (stop func()) {
	done := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for ticks := time.Tick(heartbeat); ; {
			select {
			case <-done:
				return
			case <-ticks:
				_ = os.Chtimes(t.journal.indexPath(), time.Time{}, time.Now())
			}
		}
	})
	return func() { close(done); beating.Wait() }
}

// closeSnapshot records what the command left, and forgets the files that it did not touch.
func (t *Turn) closeSnapshot(s *step) (Plan, error) {
	var edits Plan
	var changed []entry
	for _, file := range s.Files {
		after, err := t.editor.read(file.Path)
		if err != nil && file.Before == (mark{}) {
			continue
		}
		if file.After = after.mark(); file.After == file.Before {
			_ = os.Remove(t.journal.backupPath(s, file.Path))
			continue
		}
		before, _ := t.journal.original(s, file) // a restore reports a damaged backup
		changed = append(changed, file)
		_ = t.editor.dir.Chtimes(file.Path, time.Time{}, t.editor.nextStamp(file.Path, after))
		edits = append(edits, Edit{Target: Target{Path: file.Path}, Before: before, After: after})
	}
	s.Files, s.Running = changed, false
	return edits, t.journal.save()
}
