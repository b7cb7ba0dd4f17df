package store

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// Trust is the folder that records which text of which file the user has approved.
type Trust string

type approval struct {
	Version int    `json:"version"`
	Path    string `json:"path"`
	SHA256  string `json:"sha256"`
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (t Trust) record(path string) string { return filepath.Join(string(t), digest(path)+".json") }

// Holds reports whether this text was approved for the file at this absolute path.
func (t Trust) Holds(path, text string) bool {
	var found approval
	content, err := os.ReadFile(t.record(path))
	return err == nil && json.Unmarshal(content, &found) == nil && found.SHA256 == digest(text)
}

// Grant approves a file's text, in place of any earlier one.
func (t Trust) Grant(path, text string) error {
	content, err := json.Marshal(approval{Version: 1, Path: path, SHA256: digest(text)})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(t), 0o700); err != nil {
		return err
	}
	return maybe.WriteFile(t.record(path), content, 0o600)
}

// Revoke withdraws a file's approval.
func (t Trust) Revoke(path string) error {
	if err := os.Remove(t.record(path)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
