package worktree

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/google/renameio/v2/maybe"
)

const (
	journalVersion  = 1
	journalLifetime = 14 * 24 * time.Hour
	// A journal's index is renamed from open to kept when its run ends. An open one with no run is a crash.
	openIndex, keptIndex = "open.json", "kept.json"
)

// journal is one run's changes, on disk. Its folder holds the index and, under each step's number, the
// original files as plain copies.
type journal struct {
	Version int     `json:"version"`
	Root    string  `json:"root"`
	Steps   []*step `json:"steps"`
	// Reported says that undo has named the files that are left, which the user has edited.
	Reported bool `json:"reported,omitempty"`

	dir, index string
}

// step is one patch or fix command.
type step struct {
	Number int     `json:"number"`
	Files  []entry `json:"files"`
	// Folders are those that the step made, deepest first.
	Folders []string `json:"folders,omitempty"`
	Command string   `json:"command,omitempty"`
	// Lasting says what the command does that restoring files cannot take back.
	Lasting string `json:"lasting,omitempty"`
	// Running is set until the command's results are known. Meanwhile the index's time is kept current.
	Running bool `json:"running,omitempty"`
}

type entry struct {
	Path   string `json:"path"`
	Before mark   `json:"before"`
	After  mark   `json:"after"`
}

// shelf is the folder of this tree's journals.
func (e *Editor) shelf() string {
	return filepath.Join(e.StateDir, "journals", fmt.Sprintf("%.8x", sha256.Sum256([]byte(e.root))))
}

// newFolder names a folder on the shelf. Names sort by time.
func (e *Editor) newFolder() string {
	return filepath.Join(e.shelf(), time.Now().UTC().Format("20060102T150405.000000000"))
}

func (j *journal) indexPath() string { return filepath.Join(j.dir, j.index) }

func (j *journal) backupPath(s *step, name string) string {
	return filepath.Join(j.dir, strconv.Itoa(s.Number), filepath.FromSlash(name))
}

// save writes the index, or removes the journal when nothing is left in it.
func (j *journal) save() error {
	if len(j.Steps) == 0 {
		_ = os.Remove(j.indexPath()) // first, so that no index outlives its backups
		return os.RemoveAll(j.dir)
	}
	text, err := json.MarshalIndent(j, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return err
	}
	return maybe.WriteFile(j.indexPath(), text, 0o600)
}

// keep marks the journal as that of a run that ended.
func (j *journal) keep() error {
	if len(j.Steps) == 0 {
		return nil
	}
	from := j.indexPath()
	j.index = keptIndex
	return os.Rename(from, j.indexPath())
}

func writePrivate(name string, content []byte, durable bool) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil && durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// original reads a file's backup.
func (j *journal) original(s *step, file entry) (Version, error) {
	if file.Before == (mark{}) {
		return Version{}, nil
	}
	content, err := os.ReadFile(j.backupPath(s, file.Path))
	version := Version{Content: content, Mode: file.Before.Mode}
	if err == nil && version.mark() != file.Before {
		err = errors.New("its backup is damaged")
	}
	return version, err
}

// indexes lists this tree's journals that have one of the given indexes, newest first.
func (e *Editor) indexes(names ...string) []string {
	folders, _ := os.ReadDir(e.shelf())
	var found []string
	for _, folder := range slices.Backward(folders) {
		for _, name := range names {
			index := filepath.Join(e.shelf(), folder.Name(), name)
			if _, err := os.Stat(index); err == nil {
				found = append(found, index)
			}
		}
	}
	return found
}

func loadJournal(index string) (*journal, error) {
	j := &journal{dir: filepath.Dir(index), index: filepath.Base(index)}
	text, err := os.ReadFile(index)
	if err == nil {
		err = json.Unmarshal(text, j)
	}
	if err == nil && j.Version != journalVersion {
		err = fmt.Errorf("it has version %d, and this exitzero reads version %d", j.Version, journalVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the journal %s: %w; the original files are beside it, and removing that folder lets undo go on", index, err)
	}
	return j, nil
}

// expireJournals removes the old journals of every tree, as they hold copies of source files.
func (e *Editor) expireJournals() {
	all := filepath.Dir(e.shelf())
	old, _ := fs.Glob(os.DirFS(all), "*/*")
	for _, name := range old {
		name = filepath.Join(all, name)
		if info, err := os.Stat(name); err == nil && time.Since(info.ModTime()) > journalLifetime {
			_ = os.RemoveAll(name)
			_ = os.Remove(filepath.Dir(name)) // if that was its last
		}
	}
}
