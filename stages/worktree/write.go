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
	err := e.replace(name, version)
	if aboutPartial, ok := errors.AsType[*fs.PathError](err); ok {
		return aboutPartial.Err // the caller names the file that the user knows
	}
	return err
}

func (e *Editor) replace(name string, version Version) error {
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
	err = errors.Join(err, file.Chmod(version.Mode), file.Sync(), file.Close(), root.Chtimes(partial, time.Time{}, e.nextStamp(name, version)))
	if err == nil {
		err = root.Rename(partial, name)
	}
	if err != nil {
		_ = root.Remove(partial)
	}
	return err
}

type sizedFile struct {
	name string
	size int64
}

// noteStamp remembers a file's size and time before it is replaced or removed.
func (e *Editor) noteStamp(name string) {
	if info, err := e.dir.Lstat(name); err == nil {
		key := sizedFile{name, info.Size()}
		e.stamps[key] = max(e.stamps[key], info.ModTime().Unix())
	}
}

// nextStamp keeps two versions of one size from sharing a second, as Python's bytecode cache, among
// others, would take them for the same. Otherwise it is now, because make complains of the future.
func (e *Editor) nextStamp(name string, version Version) time.Time {
	now := time.Now()
	if last := e.stamps[sizedFile{name, int64(len(version.Content))}]; last >= now.Unix() {
		return time.Unix(last+1, 0)
	}
	return now
}
