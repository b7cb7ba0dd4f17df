package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Restored is what a rollback or an undo did.
type Restored struct {
	Files []string
	// Lasting lists what could not be taken back, such as an install.
	Lasting []string
	// Interrupted says that the changes were those of a run that never ended.
	Interrupted bool
}

// ErrNothingToUndo means that the tree has no journal.
var ErrNothingToUndo = errors.New("nothing to undo")

var errEditedMeanwhile = errors.New("it was edited after exitzero changed it")

// RollBack takes back every step after the first few, newest first.
func (t *Turn) RollBack(keep int) (Restored, error) {
	if keep >= t.Steps() {
		return Restored{}, nil
	}
	r := restoration{editor: t.editor, journal: t.journal}
	err := r.rollBack(keep)
	t.failed = t.failed || r.broken
	return r.Restored, err
}

// Interrupted reports whether a run was killed with changes in the tree.
func (e *Editor) Interrupted() bool {
	if len(e.indexes(openIndex)) == 0 {
		return false
	}
	lock := e.treeLock()
	defer lock.Close()
	free, _ := lock.TryRLock()
	return free && len(e.indexes(openIndex)) > 0
}

// Undo takes back the changes of the newest run that left any. A file that the user has edited since is
// reported once; after that it no longer stands in the way of earlier runs.
func (e *Editor) Undo(ctx context.Context, waiting func()) (Restored, error) {
	turn, err := e.Begin(ctx, waiting)
	if err != nil {
		return Restored{}, err
	}
	defer turn.lock.Close()
	for _, index := range e.indexes(openIndex, keptIndex) {
		j, err := loadJournal(index)
		if err != nil {
			return Restored{}, err
		}
		r := restoration{editor: e, journal: j, Restored: Restored{Interrupted: j.index == openIndex}}
		reported := j.Reported
		if err = r.rollBack(0); r.broken {
			return r.Restored, err
		}
		j.Reported = true
		if err = errors.Join(err, j.save(), j.keep()); !reported || len(r.Files) > 0 {
			return r.Restored, err
		}
	}
	return Restored{}, ErrNothingToUndo
}

type restoration struct {
	Restored
	editor  *Editor
	journal *journal
	// problems has one error for each file that was not restored.
	problems map[string]error
	// broken says that one of them was a fault, and not the user's edit.
	broken bool
}

// rollBack can be repeated after any interruption: a file that is already back is left alone, and a step
// leaves the journal only once all its files are back.
func (r *restoration) rollBack(keep int) error {
	defer r.editor.noteChange()
	r.problems = map[string]error{}
	steps := r.journal.Steps[keep:]
	r.forgetRestored(steps)
	for _, s := range slices.Backward(steps) {
		r.restoreStep(s)
	}
	left := slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return len(s.Files) == 0 })
	r.journal.Steps = append(r.journal.Steps[:keep], left...)
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(r.problems)) {
		problems = append(problems, r.problems[name])
	}
	slices.Sort(r.Files)
	r.Files = slices.DeleteFunc(slices.Compact(r.Files), func(name string) bool { return r.problems[name] != nil })
	return errors.Join(append(problems, r.journal.save())...)
}

// forgetRestored drops the files that are as they were before all of the steps.
func (r *restoration) forgetRestored(steps []*step) {
	back := map[string]bool{}
	for _, s := range steps {
		s.Files = slices.DeleteFunc(s.Files, func(file entry) bool {
			if _, known := back[file.Path]; !known {
				_ = r.editor.dir.Remove(partialName(file.Path))
				now, err := r.editor.read(file.Path)
				back[file.Path] = err == nil && now.mark() == file.Before
			}
			return back[file.Path]
		})
	}
}

func (r *restoration) restoreStep(s *step) {
	s.Files = slices.DeleteFunc(s.Files, func(file entry) bool {
		err := r.restoreFile(s, file)
		if err == nil {
			delete(r.problems, file.Path)
			r.Files = append(r.Files, file.Path)
			return true
		}
		r.broken = r.broken || !errors.Is(err, errEditedMeanwhile)
		backup := "its original is " + r.journal.backupPath(s, file.Path)
		if file.Before == (mark{}) {
			backup = "it did not exist before, as recorded in " + r.journal.dir
		}
		r.problems[file.Path] = fmt.Errorf("%s was NOT restored: %w; %s", file.Path, err, backup)
		return false
	})
	s.Running = false // what is left is the user's, and the index's time is about to change
	slices.SortFunc(s.Folders, func(a, b string) int { return len(b) - len(a) })
	for _, folder := range s.Folders {
		_ = r.editor.dir.Remove(folder) // only if it is empty
	}
	if s.Lasting != "" {
		r.Lasting = append(r.Lasting, s.Lasting)
	}
}

func (r *restoration) restoreFile(s *step, file entry) error {
	now, err := r.editor.read(file.Path)
	if errors.Is(err, errNotAFile) {
		return errEditedMeanwhile
	} else if err != nil || now.mark() == file.Before {
		return err
	}
	original, err := r.journal.original(s, file)
	switch {
	case err != nil:
		return err
	case s.Running && now.Exists() && r.editedAfterCrash(file.Path), !s.Running && now.mark().Digest != file.After.Digest:
		return errEditedMeanwhile
	case !s.Running && now.Mode != file.After.Mode:
		original.Mode = now.Mode // the user's own chmod
	}
	if s.Command != "" && now.Exists() {
		// An edit that the user made while the command ran looks like the command's own, so a copy stays.
		if err := writePrivate(filepath.Join(r.journal.dir+"-displaced", file.Path), now.Content, false); err != nil {
			return err
		}
	}
	return r.editor.write(file.Path, original)
}

func (r *restoration) editedAfterCrash(name string) bool {
	index, indexErr := os.Stat(r.journal.indexPath())
	file, fileErr := os.Stat(r.editor.Abs(name))
	return indexErr != nil || fileErr != nil || file.ModTime().Sub(index.ModTime()) > 3*heartbeat
}
