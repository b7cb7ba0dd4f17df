package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	"exitzero/pipeline"
	"exitzero/stages/mask"
)

// The cache is one JSON document with an entry on each line, oldest first, so that a lookup parses one line.
const (
	cacheHead  = "{\"version\":1,\"entries\":{\n"
	cacheJoint = ",\n"
	cacheTail  = "\n}}\n"
)

// Cache keeps diagnoses by key. A damaged file counts as empty.
type Cache struct {
	Path       string
	TTL        time.Duration
	MaxEntries int
}

// Entry is a cached diagnosis.
type Entry struct {
	StoredAt  int64              `json:"stored_ms"`
	Settled   bool               `json:"settled"`
	Diagnosis pipeline.Diagnosis `json:"diagnosis"`
	// Read holds the digests of the files that the diagnosis rests on.
	Read map[string]string `json:"read,omitempty"`
}

// Snapshot is the cache's live entries at one moment.
type Snapshot struct {
	lines [][]byte
	// Expired counts the entries past their lifetime, and Bytes is the file's size.
	Expired, Bytes int
}

// Read loads the cache.
func (c Cache) Read() Snapshot {
	var snapshot Snapshot
	if _, err := os.Stat(c.Path); err == nil && locked(c.Path, func() error { snapshot = c.read(); return nil }) != nil {
		snapshot = c.read() // nobody writes to a folder in which no lock can be made
	}
	return snapshot
}

func (c Cache) read() Snapshot {
	content, _ := os.ReadFile(c.Path)
	snapshot := Snapshot{Bytes: len(content)}
	body, hasHead := bytes.CutPrefix(content, []byte(cacheHead))
	body, hasTail := bytes.CutSuffix(body, []byte(cacheTail))
	if !hasHead || !hasTail {
		return snapshot
	}
	oldest := time.Now().Add(-c.TTL).UnixMilli()
	for line := range bytes.Lines(body) {
		_, rest, _ := bytes.Cut(line, []byte(`":{"stored_ms":`))
		digits, _, _ := bytes.Cut(rest, []byte(","))
		if at, err := strconv.ParseInt(string(digits), 10, 64); err == nil && at > oldest {
			snapshot.lines = append(snapshot.lines, bytes.TrimSuffix(line, []byte(cacheJoint)))
		} else if err == nil {
			snapshot.Expired++
		}
	}
	return snapshot
}

// Len counts the live entries.
func (s Snapshot) Len() int { return len(s.lines) }

// Get finds a live entry.
func (s Snapshot) Get(key string) (Entry, bool) {
	var entry Entry
	prefix := linePrefix(key)
	for _, line := range s.lines {
		if value, ok := bytes.CutPrefix(line, prefix); ok {
			err := json.Unmarshal(value, &entry)
			return entry, err == nil
		}
	}
	return entry, false
}

func linePrefix(key string) []byte { return []byte(`"` + key + `":`) }

// Update stores entries and drops the keys whose entry is nil. It masks what it stores, and leaves out
// a diagnosis whose fix holds a secret, as a masked fix would be a wrong one.
func (c Cache) Update(changes map[string]*Entry) error {
	return locked(c.Path, func() error {
		lines := c.read().lines
		for key, entry := range changes {
			prefix := linePrefix(key)
			lines = slices.DeleteFunc(lines, func(line []byte) bool { return bytes.HasPrefix(line, prefix) })
			if entry == nil || mask.Holds(entry.Diagnosis.PatchDiff) || mask.Holds(entry.Diagnosis.ShellFix) {
				continue
			}
			stored := *entry
			stored.StoredAt, stored.Diagnosis = time.Now().UnixMilli(), mask.Diagnosis(entry.Diagnosis)
			value, err := json.Marshal(stored)
			if err != nil {
				return err
			}
			lines = append(lines, append(prefix, value...))
		}
		return c.write(lines[max(0, len(lines)-c.MaxEntries):])
	})
}

// write overwrites in place: a rename would wait for the disk, and a torn cache only counts as empty.
func (c Cache) write(lines [][]byte) error {
	content := slices.Concat([]byte(cacheHead), bytes.Join(lines, []byte(cacheJoint)), []byte(cacheTail))
	file, err := os.OpenFile(c.Path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Truncate(int64(len(content))), file.Close())
}

// Clear removes the cache, and says how many live entries it had.
func (c Cache) Clear() (removed int, err error) {
	err = locked(c.Path, func() error {
		removed = c.read().Len()
		if err := os.Remove(c.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot clear the cache: %w", err)
		}
		return nil
	})
	return removed, err
}
