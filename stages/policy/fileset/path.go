// Package fileset selects, reads and hashes the files that a policy names, in the work tree or in
// git's index. Paths are relative to the root, with slashes.
package fileset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/renameio/v2/maybe"
)

// Error is a problem with one file. It never shows the root.
type Error struct {
	Path string
	Err  error
}

func (e *Error) Error() string { return e.Path + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func fileError(rel string, err error) error {
	if system, ok := errors.AsType[*fs.PathError](err); ok {
		err = system.Err
	}
	return &Error{Path: rel, Err: err}
}

var errSymlink = errors.New("is a symbolic link, which the gate never follows; replace it, or narrow the policy's paths")

// IsExcluded reports whether a file or folder name is one that no pattern selects.
func IsExcluded(name string) bool {
	switch name {
	case ".git", ".venv", "venv", "node_modules", "__pycache__", ".exitzero":
		return true
	}
	return false
}

// isOutput reports whether a folder's name is used both for build output and for source packages.
func isOutput(name string) bool { return name == "build" || name == "dist" }

// IsCredential reports whether the path is named as secrets usually are. The list is part of the policy
// format: a longer one would silently take files out of checks.
func IsCredential(rel string) bool {
	rel = strings.ToLower(rel)
	name := path.Base(rel)
	switch name {
	case "auth.json", "credentials", "credentials.json", "tokens.json", "token.json", "id_rsa", "id_ed25519":
		return true
	}
	switch path.Ext(name) {
	case ".pem", ".key", ".p12", ".pfx", ".keystore":
		return true
	}
	for segment := range strings.SplitSeq(rel, "/") {
		if isKeyFolder(segment) {
			return true
		}
	}
	return name == ".env" || strings.HasPrefix(name, ".env.")
}

func isKeyFolder(lower string) bool { return lower == ".ssh" || lower == ".aws" || lower == ".gnupg" }

// isPruned reports whether nothing at or below this name is ever selected. A folder named .env is a
// virtual environment.
func isPruned(name string) bool {
	return IsExcluded(name) || name[0] == '.' && (name == ".env" || isKeyFolder(strings.ToLower(name)))
}

// Selectable reports whether a pattern may select the path.
func Selectable(rel string) bool {
	for segment := range strings.SplitSeq(rel, "/") {
		if segment == "" || isPruned(segment) {
			return false
		}
	}
	return !IsCredential(rel)
}

// Validate says why a pattern or a literal path may not stand in a policy.
func Validate(rel string) error {
	switch {
	case rel == "":
		return errors.New("is empty; name a path relative to the root")
	case strings.HasPrefix(rel, "/"):
		return errors.New("is absolute; make it relative to the root")
	case slices.Contains(strings.Split(rel, "/"), ".."):
		return errors.New(`has a ".." segment; stay inside the root`)
	case IsCredential(rel):
		return errors.New("names credentials, which the gate never reads; remove it")
	}
	return validateName(rel)
}

func validateName(rel string) error {
	if strings.ContainsAny(rel, "\\:\x00") || !utf8.ValidString(rel) {
		return errors.New("has a backslash, a colon, NUL or bytes that are not UTF-8; use a portable name, with / between folders")
	}
	return nil
}

// Safe returns the absolute form of a path that is valid and has no symbolic link below the root.
// The file need not exist.
func Safe(root, rel string) (string, error) {
	if err := Validate(rel); err != nil {
		return "", fileError(rel, err)
	}
	walked := ""
	for segment := range strings.SplitSeq(path.Clean(rel), "/") {
		walked = path.Join(walked, segment)
		info, err := os.Lstat(filepath.Join(root, walked))
		if err != nil {
			break // opening the file will say what is wrong
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			return "", fileError(walked, errSymlink)
		}
	}
	return filepath.Join(root, rel), nil
}

// Folder returns the absolute form of a safe path to an existing folder.
func Folder(root, rel string) (string, error) {
	absolute, err := Safe(root, rel)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(absolute); err != nil || !info.IsDir() {
		return "", fileError(rel, errors.New("is not a folder; create it or correct the policy"))
	}
	return absolute, nil
}

// Write replaces a safe path's content atomically. An existing file keeps its permissions.
func Write(root, rel string, data []byte, perm fs.FileMode) error {
	absolute, err := Safe(root, rel)
	if err != nil {
		return err
	}
	if err = os.MkdirAll(filepath.Dir(absolute), 0o777); err == nil {
		err = maybe.WriteFile(absolute, data, perm)
	}
	if err != nil {
		return fmt.Errorf("cannot write %w", fileError(rel, err))
	}
	return nil
}
