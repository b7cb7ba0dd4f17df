package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"time"
)

// partialName is where a file's next version is written before it takes the file's place. The name is
// fixed so that recovery can remove what a crash left.
func partialName(name string) string { return path.Join(path.Dir(name), ".exitzero-partial") }

// write replaces, creates or removes one file in a single step. os.Root keeps it inside the root even if
// a link has appeared since the path was checked.
func (e *Editor) write(name string, version Version) error {
	root := e.dir
	e.noteStamp(name)
	if !version.Exists() {
		return root.Remove(name)
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	previous, err := root.Lstat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	partial := partialName(name)
	_ = root.Remove(partial)
	file, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if previous != nil {
		keepOwner(file, previous)
	}
	_, err = file.Write(version.Content)
	err = errors.Join(err, file.Chmod(version.Mode), file.Sync(), file.Close(), root.Chtimes(partial, time.Time{}, e.nextStamp(name)))
	if err == nil {
		err = root.Rename(partial, name)
	}
	if err != nil {
		_ = root.Remove(partial)
	}
	return err
}

// noteStamp remembers a file's modification time before it is replaced or removed.
func (e *Editor) noteStamp(name string) {
	if info, err := e.dir.Lstat(name); err == nil && info.ModTime().After(e.stamps[name]) {
		e.stamps[name] = info.ModTime()
	}
}

// nextStamp gives each version of a file a second of its own. Python's bytecode cache, among others,
// takes a file for unchanged when its size and whole second are the same.
func (e *Editor) nextStamp(name string) time.Time {
	now := time.Now()
	if last := e.stamps[name].Unix(); last >= now.Unix() {
		return time.Unix(last+1, 0)
	}
	return now
}
