package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockPoll = 20 * time.Millisecond
	lockWait = 30 * time.Minute
)

// Turn is one run's sole right to change the tree, with the journal of what it has changed.
type Turn struct {
	editor  *Editor
	lock    *flock.Flock
	journal *journal
	// Waited says that another run had its turn first.
	Waited bool

	numbered int
	failed   bool // a restore could not work, so the journal stays open
}

// treeLock locks the root folder itself, which leaves no file there and holds across users.
func (e *Editor) treeLock() *flock.Flock {
	if runtime.GOOS == "windows" {
		_ = os.MkdirAll(e.shelf(), 0o700)
		return flock.New(filepath.Join(e.shelf(), "lock"))
	}
	return flock.New(e.root, flock.SetFlag(os.O_RDONLY))
}

// Begin takes the turn, and calls waiting if another run has it.
func (e *Editor) Begin(ctx context.Context, waiting func()) (*Turn, error) {
	if e.ReadOnly {
		return nil, errors.New("a dry run changes nothing")
	}
	t := &Turn{editor: e, lock: e.treeLock()}
	locked, err := t.lock.TryLock()
	if err == nil && !locked {
		t.Waited = true
		waiting()
		limited, cancel := context.WithTimeout(ctx, lockWait)
		defer cancel()
		if _, err = t.lock.TryLockContext(limited, lockPoll); ctx.Err() == nil && limited.Err() != nil {
			err = fmt.Errorf("another exitzero has held it for %s", lockWait)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", e.root, err)
	}
	e.expireJournals()
	e.stamps = map[sizedFile]int64{}
	t.journal = &journal{Version: journalVersion, Root: e.root, dir: e.newFolder(), index: openIndex}
	return t, nil
}

// End keeps what has not been rolled back, for undo, and lets the next run in.
func (t *Turn) End() error {
	defer t.lock.Close()
	if t.failed {
		return nil
	}
	return t.journal.keep()
}

// Steps counts the changes in force.
func (t *Turn) Steps() int { return len(t.journal.Steps) }

func (e *Editor) changeMarker() string { return filepath.Join(e.shelf(), "changed") }

func (e *Editor) noteChange() {
	if writePrivate(e.changeMarker(), nil, false) == nil {
		_ = os.Chtimes(e.changeMarker(), time.Time{}, time.Now())
	}
}

// ChangedSince reports whether any run has changed the tree after a moment.
func (e *Editor) ChangedSince(moment time.Time) bool {
	info, err := os.Stat(e.changeMarker())
	return err == nil && info.ModTime().After(moment) && !info.ModTime().After(time.Now())
}

func (t *Turn) newStep() *step {
	t.numbered++
	return &step{Number: t.numbered}
}

// record adds a step, whose backups are written, to the journal. Nothing may change before it succeeds.
func (t *Turn) record(s *step, backupErr error) error {
	err := backupErr
	if err == nil {
		t.journal.Steps = append(t.journal.Steps, s)
		if err = t.journal.save(); err != nil {
			t.journal.Steps = t.journal.Steps[:t.Steps()-1]
		}
	}
	if err != nil {
		_ = os.RemoveAll(t.journal.backupPath(s, ""))
		return fmt.Errorf("cannot back the files up, so nothing was changed: %w", err)
	}
	t.editor.noteChange()
	return nil
}

// ErrStale means that a file is no longer as it was when the patch was planned.
var ErrStale = errors.New("has changed since the patch was checked")

// Apply writes all of a plan or none of it.
func (t *Turn) Apply(plan Plan) error {
	if err := plan.refusal(); err != nil {
		return err
	}
	s := t.newStep()
	for _, edit := range plan {
		if now, err := t.editor.read(edit.Path); err != nil || now.mark() != edit.Before.mark() {
			return fmt.Errorf("%s %w", edit.Path, ErrStale)
		}
		s.Files = append(s.Files, entry{Path: edit.Path, Before: edit.Before.mark(), After: edit.After.mark()})
		s.Folders = append(s.Folders, t.editor.missingFolders(edit.Path)...)
	}
	var err error
	for _, edit := range plan {
		if err == nil && edit.Before.Exists() {
			err = writePrivate(t.journal.backupPath(s, edit.Path), edit.Before.Content, true)
		}
	}
	if err := t.record(s, err); err != nil {
		return err
	}
	defer t.editor.noteChange()
	for _, edit := range plan {
		if err := t.editor.write(edit.Path, edit.After); err != nil {
			_, undoErr := t.RollBack(t.Steps() - 1)
			return errors.Join(fmt.Errorf("cannot write %s: %w", edit.Path, err), undoErr)
		}
	}
	return nil
}

func (e *Editor) missingFolders(name string) []string {
	var missing []string
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, err := os.Lstat(e.Abs(dir)); err == nil {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}
