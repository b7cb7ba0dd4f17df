// Package receipt writes, finds, prints and merges the records of the gate's runs.
package receipt

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"exitzero/pipeline"
	"exitzero/stages/policy/fileset"

	"github.com/sourcegraph/conc/iter"
)

// Dir holds the receipts, relative to the root.
const Dir = ".exitzero/runs"

const maxReceiptSize = 256 << 20

// NewID gives the 32 hex digits of a random UUID.
func NewID() string {
	var id [16]byte
	rand.Read(id[:])
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return hex.EncodeToString(id[:])
}

// Timestamp writes a time as receipts do.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000-07:00") }

// New starts the receipt of a run that began at the given time.
func New(command, toolVersion string, started time.Time) *pipeline.Receipt {
	return &pipeline.Receipt{
		SchemaVersion: pipeline.ReceiptVersion, ToolVersion: toolVersion, Command: command,
		RunID: NewID(), StartedAt: Timestamp(started),
		Checks: []pipeline.CheckEntry{}, Findings: []pipeline.Finding{}, Inputs: map[string]string{}, Plugins: []string{},
	}
}

func pathOf(runID string) string { return Dir + "/" + runID + ".json" }

// Save settles the receipt's status and stores it. A run whose receipt cannot be stored is an error.
func Save(root string, r *pipeline.Receipt) {
	r.Path = pipeline.Some(pathOf(r.RunID))
	Settle(r)
	if err := write(root, r); err != nil {
		if system, ok := errors.AsType[*fs.PathError](err); ok {
			err = system.Err
		}
		r.Path = pipeline.Some("")
		r.Findings = append(r.Findings, Problem(NotWritten, "", 0, "cannot write a receipt in %s: %v", Dir, err))
		Settle(r)
	}
}

func write(root string, r *pipeline.Receipt) error {
	final, err := fileset.Safe(root, r.Path.Value)
	if err != nil {
		return err
	}
	if _, err := os.Stat(root); err != nil {
		return err // a mistyped root is not created
	}
	if err := os.MkdirAll(filepath.Dir(final), 0o777); err != nil {
		return err
	}
	pending, err := os.CreateTemp(filepath.Dir(final), ".pending-")
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(pending)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err = cmp.Or(encoder.Encode(r), pending.Close()); err == nil {
		err = os.Rename(pending.Name(), final)
	}
	if err != nil {
		os.Remove(pending.Name())
	}
	return err
}

// Read loads a receipt from any path.
func Read(path string) (*pipeline.Receipt, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxReceiptSize {
		return nil, fmt.Errorf("%s is not a receipt: it is not a regular file of at most %d MiB", path, maxReceiptSize>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := &pipeline.Receipt{}
	if err := json.Unmarshal(bytes.TrimPrefix(content, []byte("\uFEFF")), r); err != nil {
		return nil, fmt.Errorf("%s is not a receipt: %w", path, err)
	}
	if r.SchemaVersion != pipeline.ReceiptVersion || !isRunID(r.RunID) || r.Status != statusOf(r.ExitCode) {
		return nil, fmt.Errorf("%s is not a receipt of schema version %d", path, pipeline.ReceiptVersion)
	}
	return r, nil
}

func isRunID(id string) bool { return len(id) == 32 && strings.Trim(id, "0123456789abcdef") == "" }

// Find loads the stored receipt of one run.
func Find(root, runID string) (*pipeline.Receipt, error) {
	if !isRunID(runID) {
		return nil, fmt.Errorf("%q is not a run id, which has 32 hex digits", runID)
	}
	path, err := fileset.Safe(root, pathOf(runID))
	if err != nil {
		return nil, err
	}
	r, err := Read(path)
	if err == nil && (r.RunID != runID || r.Path.Value != pathOf(runID)) {
		return nil, fmt.Errorf("%s holds the receipt of another run", pathOf(runID))
	}
	return r, err
}

// Latest loads the stored receipt that was modified last.
func Latest(root string) (*pipeline.Receipt, error) {
	paths, err := List(root)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, errors.New("there is no receipt in " + Dir + "; run `exitzero check` first")
	}
	return Read(paths[0])
}

// List gives the absolute paths of the stored receipts, newest first. Symbolic links are left out.
func List(root string) ([]string, error) {
	dir, err := fileset.Safe(root, Dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !fileset.IsMissing(err) {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !e.Type().IsRegular() || !strings.HasSuffix(e.Name(), ".json")
	})
	type dated struct {
		path     string
		modified time.Time
	}
	files := iter.Map(entries, func(e *fs.DirEntry) dated {
		file := dated{path: filepath.Join(dir, (*e).Name())}
		if info, err := (*e).Info(); err == nil {
			file.modified = info.ModTime()
		}
		return file
	})
	slices.SortFunc(files, func(a, b dated) int { return b.modified.Compare(a.modified) })
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.path
	}
	return paths, nil
}
