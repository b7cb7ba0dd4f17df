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
	"path/filepath"
	"slices"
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

// selection gathers the files of some groups.
type selection struct {
	groups []Group
	start  cursors
	files  [][]string
}

func newSelection(groups []Group) selection {
	return selection{groups: groups, start: compile(groups), files: make([][]string, len(groups))}
}

// offer adds a file to the groups that select it. Dir is empty or ends in a slash.
func (s *selection) offer(here cursors, dir, name string, mode fs.FileMode) error {
	var rel string
	var refusal error
	for group := range here.selecting(name) {
		if rel == "" {
			if rel = dir + name; IsCredential(name) {
				return nil
			}
			if refusal = validateName(rel); mode&fs.ModeSymlink != 0 {
				refusal = errSymlink
			}
		}
		files := s.files[group]
		switch {
		case refusal != nil && !s.groups[group].Lenient:
			return fileError(rel, refusal)
		case refusal == nil && mode.IsRegular() && (len(files) == 0 || files[len(files)-1] != rel):
			s.files[group] = append(files, rel)
		}
	}
	return nil
}

// offerListed is offer for a path that git listed.
func (s *selection) offerListed(root, rel string, mode fs.FileMode) error {
	if !Selectable(rel) {
		return nil
	}
	here, name := s.start.descend(rel)
	if err := s.refuseLinkedFolder(root, here, rel, mode); err != nil {
		return err
	}
	return s.offer(here, rel[:len(rel)-len(name)], name, mode)
}

// refuseLinkedFolder keeps a link from hiding the files behind it from a check that would reach them.
func (s *selection) refuseLinkedFolder(root string, here cursors, rel string, mode fs.FileMode) error {
	if mode&fs.ModeSymlink == 0 || !s.isStrict(here.enter(path.Base(rel))) {
		return nil
	}
	if info, err := os.Stat(filepath.Join(root, rel)); err == nil && info.IsDir() {
		return fileError(rel, errSymlink)
	}
	return nil
}

func (s *selection) isStrict(here cursors) bool {
	return slices.ContainsFunc(here, func(c *cursor) bool { return !s.groups[c.group].Lenient })
}

func (s *selection) sorted() [][]string {
	for i, files := range s.files {
		s.files[i] = Union(files)
	}
	return s.files
}

// walker visits only the folders that a pattern can reach, once for all groups.
type walker struct {
	selection
	root string
	// outputs are the folders named like build output, about which git is asked afterwards.
	outputs    []string
	withoutGit bool
}

// Select implements Source.
func (t Tree) Select(ctx context.Context, groups []Group) ([][]string, error) {
	w := &walker{selection: newSelection(groups), root: string(t)}
	err := w.walk(w.start, "")
	if err == nil && len(w.outputs) > 0 {
		err = w.walkOutputs(ctx)
	}
	return w.sorted(), err
}

func (w *walker) walk(here cursors, dir string) error {
	if len(here) == 0 {
		return nil
	}
	entries, err := os.ReadDir(w.root + "/" + dir)
	if err != nil && w.isStrict(here) {
		return fileError(path.Clean(dir), err)
	}
	for _, entry := range entries {
		if err := w.visit(here, dir, entry.Name(), entry.Type()); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) visit(here cursors, dir, name string, mode fs.FileMode) error {
	switch {
	case isPruned(name):
		return nil
	case mode.IsRegular():
		return w.offer(here, dir, name, mode)
	case isOutput(name) && !w.withoutGit:
		if len(here.enter(name)) > 0 {
			w.outputs = append(w.outputs, dir+name)
		}
		return nil
	case mode.IsDir():
		return w.walk(here.enter(name), dir+name+"/")
	}
	if err := w.refuseLinkedFolder(w.root, here, dir+name, mode); err != nil {
		return err
	}
	return w.offer(here, dir, name, mode)
}

// walkOutputs selects what git does not ignore in folders named like build output. Where git cannot
// tell, only a top-level folder that is not a Python package counts as output.
func (w *walker) walkOutputs(ctx context.Context) error {
	listed, err := gitPaths(ctx, w.root, append([]string{"--literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}, w.outputs...)...)
	if err != nil {
		return w.walkOutputsWithoutGit()
	}
	for _, rel := range listed {
		if info, err := os.Lstat(filepath.Join(w.root, rel)); err == nil {
			if err := w.offerListed(w.root, rel, info.Mode()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walker) walkOutputsWithoutGit() error {
	w.withoutGit = true
	for _, rel := range w.outputs {
		if _, err := os.Lstat(filepath.Join(w.root, rel, "__init__.py")); err != nil && path.Dir(rel) == "." {
			continue
		}
		info, err := os.Lstat(filepath.Join(w.root, rel))
		if err != nil {
			return fileError(rel, err)
		}
		here, name := w.start.descend(rel)
		if err := w.visit(here, rel[:len(rel)-len(name)], name, info.Mode()); err != nil {
			return err
		}
	}
	return nil
}
