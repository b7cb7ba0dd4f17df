package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/google/renameio/v2/maybe"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/mask"
)

// maxHistorySize bounds the history. Past it, the older half goes.
const maxHistorySize = 2 << 20

// maxRecordText bounds each text of a record.
const maxRecordText = 500

// Record is one past run.
type Record struct {
	Version  int               `json:"version"`
	Time     time.Time         `json:"time"`
	Root     string            `json:"root"`
	Flow     string            `json:"flow"`
	Input    string            `json:"input"`
	ExitCode int               `json:"exit_code"`
	Failures []RecordedFailure `json:"failures"`
}

// RecordedFailure is what the history keeps of a failure.
type RecordedFailure struct {
	Category    rules.Category   `json:"category"`
	Place       string           `json:"place"`
	Summary     string           `json:"summary"`
	Fingerprint string           `json:"fingerprint"`
	Outcome     pipeline.Outcome `json:"outcome"`
}

// History is the path of a JSON Lines file of past runs.
type History string

// Add masks a record and appends it.
func (h History) Add(record Record) error {
	stored := func(text string) string { text = mask.Text(text); return text[:min(len(text), maxRecordText)] }
	record.Version, record.Input = 1, stored(record.Input)
	for i := range record.Failures {
		f := &record.Failures[i]
		f.Place, f.Summary = stored(f.Place), stored(f.Summary)
	}
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return locked(string(h), func() error { return h.append(append(line, '\n')) })
}

func (h History) append(line []byte) error {
	if info, err := os.Stat(string(h)); err == nil && info.Size()+int64(len(line)) > maxHistorySize {
		content, err := os.ReadFile(string(h))
		if err != nil {
			return err
		}
		_, newer, _ := bytes.Cut(content[max(0, len(content)-maxHistorySize/2):], []byte("\n"))
		if err := maybe.WriteFile(string(h), newer, 0o600); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(string(h), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil {
		var end [1]byte
		if n, _ := file.ReadAt(end[:], info.Size()-1); n == 1 && end[0] != '\n' {
			line = append([]byte("\n"), line...) // a torn line must not take this one with it
		}
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

// Newest gives up to limit records, newest first. It passes over damaged lines.
func (h History) Newest(limit int) ([]Record, error) {
	content, err := os.ReadFile(string(h))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	records := []Record{}
	lines := bytes.Split(content, []byte("\n"))
	for i := len(lines) - 1; i >= 0 && len(records) < limit; i-- {
		var record Record
		if json.Unmarshal(lines[i], &record) == nil && record.Version > 0 {
			records = append(records, record)
		}
	}
	return records, nil
}
