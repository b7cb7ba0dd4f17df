package worktree

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"exitzero/rules"
)

// Editor has sole charge of changing a work tree and putting it back.
type Editor struct {
	*Tree
	// StateDir holds the journals.
	StateDir string
	// Rules says which paths are protected.
	Rules *rules.Set
	// ReadOnly makes an editor that can plan but not write, for a dry run.
	ReadOnly bool

	// stamps has the latest second in which each changed file has had each size.
	stamps map[sizedFile]int64
}

// Target is a file that a fix may change if the path rules agree.
type Target struct {
	// Path is where the file really is, relative to the root.
	Path     string
	Decision rules.Decision
}

// Locate confines a slash-separated name to the root and judges it, both as spelt and where its links lead.
func (e *Editor) Locate(name string) (Target, error) {
	if !filepath.IsLocal(name) || strings.Contains(name, `\`) || slices.Contains(strings.Split(name, "/"), "..") {
		return Target{}, fmt.Errorf("%s: %w", name, ErrOutside)
	}
	if strings.ContainsFunc(name, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }) {
		return Target{}, fmt.Errorf("the path %+q has invisible characters", name)
	}
	name = path.Clean(name)
	actual, err := e.followLinks(name)
	if err != nil {
		return Target{}, err
	}
	target := Target{Path: actual}
	for _, spelling := range slices.Compact([]string{name, actual}) {
		if decision := e.Rules.Decide(rules.PathKind, rules.FactsOfPath(spelling)); decision.Verdict.Stricter(target.Decision.Verdict) {
			target.Decision = decision
			target.Decision.Why = spelling + ": " + decision.Why
		}
	}
	if target.Decision.Verdict != rules.Deny && (IsCredential(name) || IsCredential(actual)) {
		return Target{}, fmt.Errorf("%s: %w", name, ErrCredential)
	}
	return target, nil
}

// followLinks resolves the part of a clean local name that exists.
func (e *Editor) followLinks(name string) (string, error) {
	existing, rest := name, ""
	for existing != "." {
		if _, err := os.Lstat(e.Abs(existing)); err == nil {
			break
		}
		existing, rest = path.Dir(existing), path.Join(path.Base(existing), rest)
	}
	resolved, err := e.Rel(e.Abs(existing))
	if err != nil {
		return "", fmt.Errorf("%s goes through a symbolic link: %w", name, ErrOutside)
	}
	return path.Join(resolved, rest), nil
}

// Version is a file at one moment. Nil content means that it does not exist.
type Version struct {
	Content []byte
	Mode    fs.FileMode
}

// Exists reports whether there is a file.
func (v Version) Exists() bool { return v.Content != nil }

// mark identifies a Version in a journal. The zero value is an absent file.
type mark struct {
	Digest string      `json:"sha256,omitempty"`
	Mode   fs.FileMode `json:"mode,omitempty"`
}

func (v Version) mark() mark {
	if !v.Exists() {
		return mark{}
	}
	return mark{Digest: fmt.Sprintf("%x", sha256.Sum256(v.Content)), Mode: v.Mode}
}

var (
	errNotAFile = errors.New("is not a regular file")
	errTooLarge = errors.New("is too large to patch")
)

func (e *Editor) read(name string) (Version, error) {
	info, err := e.dir.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Version{}, nil
	case err != nil:
		return Version{}, err
	case !info.Mode().IsRegular():
		return Version{}, fmt.Errorf("%s %w", name, errNotAFile)
	case info.Size() > MaxFileSize:
		return Version{}, fmt.Errorf("%s %w: the limit is %d MiB", name, errTooLarge, MaxFileSize>>20)
	}
	content, err := e.dir.ReadFile(name)
	return Version{Content: content, Mode: info.Mode()}, err
}
