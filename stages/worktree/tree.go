// Package worktree reads and changes the project's files, and never leaves its root.
package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// MaxFileSize bounds a file that is read or patched.
const MaxFileSize = 16 << 20

// The reasons for refusing a path.
var (
	ErrOutside    = errors.New("it is outside the project's root")
	ErrCredential = errors.New("it looks like a credential file")
)

// Tree is a read-only view of a project. Its paths are relative to the root, with forward slashes.
type Tree struct {
	root string
	dir  *os.Root

	listing sync.Mutex
	files   []string
}

// FindRoot returns git's top level above dir, else dir.
func FindRoot(dir string) string {
	if top, ok := gitTop(dir); ok {
		return top
	}
	return dir
}

// gitTop looks for .git itself, as starting git would double the time of a small run.
func gitTop(dir string) (string, bool) {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// Open opens the project at root.
func Open(root string) (*Tree, error) {
	root, err := filepath.Abs(root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the root: %w", err)
	}
	dir, err := os.OpenRoot(root)
	if err != nil {
		return nil, fmt.Errorf("cannot open the root: %w", err)
	}
	return &Tree{root: root, dir: dir}, nil
}

// Root is the absolute path of the root, with links resolved.
func (t *Tree) Root() string { return t.root }

// Abs gives the absolute form of a path in the tree.
func (t *Tree) Abs(name string) string { return filepath.Join(t.root, filepath.FromSlash(name)) }

// Rel gives the path in the tree of an existing file or folder, after following links.
func (t *Tree) Rel(absolute string) (string, error) {
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return "", err
	}
	name, err := filepath.Rel(t.root, resolved)
	if err != nil || !filepath.IsLocal(name) {
		return "", ErrOutside
	}
	return filepath.ToSlash(name), nil
}

// Stat describes a file or folder of the tree.
func (t *Tree) Stat(name string) (fs.FileInfo, error) { return t.dir.Stat(filepath.FromSlash(name)) }

// Exists reports whether the tree has a file or folder of that name.
func (t *Tree) Exists(name string) bool {
	_, err := t.Stat(name)
	return err == nil
}

// ReadDir lists a folder of the tree.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	return fs.ReadDir(t.dir.FS(), path.Clean(name))
}

// ReadFile reads a regular file. It refuses credentials and whatever lies outside the root, also through links.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	target, err := t.readable(name)
	if err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return t.dir.ReadFile(filepath.FromSlash(target))
}

func (t *Tree) readable(name string) (target string, err error) {
	if !filepath.IsLocal(filepath.FromSlash(name)) {
		return "", ErrOutside
	}
	if target, err = t.Rel(t.Abs(name)); err != nil {
		return "", err
	}
	if IsCredential(name) || IsCredential(target) {
		return "", ErrCredential
	}
	info, err := t.Stat(target)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > MaxFileSize:
		return "", fmt.Errorf("it is over the limit of %d MiB", MaxFileSize>>20)
	}
	return target, nil
}

var (
	credentialNames = []string{
		".env", ".envrc", "auth.json", "credentials", "credentials.json", "credentials.toml", "tokens.json", "token.json",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd",
		".git-credentials", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "kubeconfig",
	}
	credentialExtensions = []string{".pem", ".key", ".p12", ".pfx", ".keystore", ".jks", ".ppk", ".env", ".tfstate"}
	// .git is here because its config can hold a token.
	credentialFolders = []string{".ssh", ".aws", ".gnupg", ".kube", ".git"}
)

// IsCredential reports whether a slash-separated path names a file that is likely to hold secrets.
func IsCredential(name string) bool {
	segments := strings.Split(strings.ToLower(name), "/")
	last := segments[len(segments)-1]
	return slices.Contains(credentialNames, last) || strings.HasPrefix(last, ".env.") ||
		slices.Contains(credentialExtensions, path.Ext(last)) ||
		slices.ContainsFunc(segments, func(segment string) bool { return slices.Contains(credentialFolders, segment) })
}
