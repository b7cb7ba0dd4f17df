package fileset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// MaxReadSize bounds a file that is read whole. Files that are only hashed may be of any size.
const MaxReadSize = 64 << 20

// ErrNotFile is the error of reading a folder, a pipe or a device.
var ErrNotFile = errors.New("is not a regular file")

// Source is a version of the project's files.
type Source interface {
	// Select lists the regular files of each group, sorted by Compare.
	Select(ctx context.Context, groups []Group) ([][]string, error)
	// Open opens a file that Select listed or that Safe accepted.
	Open(rel string) (io.ReadCloser, error)
	// ReadDir lists a folder, sorted by name.
	ReadDir(rel string) ([]fs.DirEntry, error)
	// Root is the absolute path of the project.
	Root() string
}

// Tree is the work tree at this root.
type Tree string

// Root implements Source.
func (t Tree) Root() string { return string(t) }

// Open implements Source.
func (t Tree) Open(rel string) (io.ReadCloser, error) {
	file, err := os.OpenFile(string(t)+"/"+rel, os.O_RDONLY|withoutBlocking, 0)
	if err != nil {
		return nil, fileError(rel, err)
	}
	return file, nil
}

// ReadDir implements Source.
func (t Tree) ReadDir(rel string) ([]fs.DirEntry, error) { return os.ReadDir(string(t) + "/" + rel) }

// Read returns the content of a path that the policy or the user gave.
func Read(source Source, rel string) ([]byte, error) {
	if _, err := Safe(source.Root(), rel); err != nil {
		return nil, err
	}
	return ReadSelected(source, path.Clean(rel))
}

// ReadSelected returns the content of a file that Select listed.
func ReadSelected(source Source, rel string) ([]byte, error) {
	file, err := source.Open(rel)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content bytes.Buffer
	if onDisk, ok := file.(*os.File); ok {
		info, err := onDisk.Stat()
		if err != nil || !info.Mode().IsRegular() {
			return nil, fileError(rel, ErrNotFile)
		}
		content.Grow(int(min(info.Size(), MaxReadSize)) + bytes.MinRead)
	}
	if _, err := content.ReadFrom(io.LimitReader(file, MaxReadSize+1)); err != nil {
		return nil, fileError(rel, err)
	}
	if content.Len() > MaxReadSize {
		return nil, fileError(rel, fmt.Errorf("is larger than %d MiB", MaxReadSize>>20))
	}
	return content.Bytes(), nil
}
