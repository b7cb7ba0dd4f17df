package fileset

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc/pool"
)

// Index is what git has staged. Files that equal the work tree's are read from there, so nothing is
// stashed or exported.
type Index struct {
	Tree
	entries   map[string]indexEntry
	modified  []string
	untracked []string
	// absent holds the files and folders of the work tree that a commit would leave out, ignored ones aside.
	absent map[string]bool
	fetch  func(ids []string) ([][]byte, error)

	mu    sync.Mutex
	blobs map[string][]byte
}

type indexEntry struct {
	blob string
	mode fs.FileMode
	// differs is set when the work tree's file may not be the staged one.
	differs bool
}

// OpenIndex lists the index that git names for this process, which during a commit may be a temporary one.
func OpenIndex(ctx context.Context, root string) (*Index, error) {
	x := &Index{Tree: Tree(root), entries: map[string]indexEntry{}, blobs: map[string][]byte{}}
	x.fetch = func(ids []string) ([][]byte, error) { return Blobs(ctx, root, ids) }
	var listed, changes []string
	queries := pool.New().WithErrors().WithFirstError()
	queries.Go(func() (err error) {
		listed, err = gitPaths(ctx, root, "ls-files", "-z", "-v", "--stage", "--others", "--exclude-standard")
		return err
	})
	queries.Go(func() (err error) {
		changes, err = diff(ctx, root, "--name-status", "--ignore-submodules=dirty")
		return err
	})
	if err := queries.Wait(); err != nil {
		return nil, err
	}
	unwatched, err := x.addListed(listed)
	if err != nil {
		return nil, err
	}
	for change := range slices.Chunk(changes, 2) {
		status, rel := change[0], change[1]
		entry := x.entries[rel]
		entry.differs = true
		x.entries[rel], x.modified = entry, append(x.modified, rel)
		if status == "A" { // git add -N stages no content
			delete(x.entries, rel)
			x.untracked = append(x.untracked, rel)
		}
	}
	x.findAbsent()
	return x, x.compareUnwatched(unwatched)
}

func (x *Index) findAbsent() {
	x.absent = map[string]bool{}
	for _, rel := range x.untracked {
		for rel = path.Clean(rel); rel != "." && !x.absent[rel]; rel = path.Dir(rel) {
			x.absent[rel] = true
		}
	}
	if len(x.absent) == 0 {
		return
	}
	for rel := range x.entries {
		for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
			delete(x.absent, dir)
		}
	}
}

// addListed reads the lines of ls-files, and returns the files that git has been told not to look at.
func (x *Index) addListed(lines []string) (unwatched []string, err error) {
	for _, line := range lines {
		if rel, isUntracked := strings.CutPrefix(line, "? "); isUntracked {
			x.untracked = append(x.untracked, rel)
			continue
		}
		header, rel, _ := strings.Cut(line, "\t")
		fields := strings.Fields(header) // tag mode blob stage
		if fields[3] != "0" {
			return nil, fileError(rel, errors.New("has an unresolved merge conflict; resolve and stage it"))
		}
		entry := indexEntry{blob: fields[2], mode: gitMode(fields[1])}
		if fields[0] != "H" && entry.mode.IsRegular() { // assume-unchanged or skip-worktree
			entry.differs, unwatched = true, append(unwatched, rel)
		}
		x.entries[rel] = entry
	}
	return unwatched, nil
}

func gitMode(mode string) fs.FileMode {
	switch mode {
	case "120000":
		return fs.ModeSymlink
	case "160000":
		return fs.ModeDir
	}
	return 0
}

// compareUnwatched finds the changes that git overlooks. A file outside a sparse checkout is not one.
func (x *Index) compareUnwatched(paths []string) error {
	present := map[string]string{}
	for _, rel := range paths {
		if digest, err := DigestFile(x.Tree, rel); err == nil {
			present[rel] = digest
		}
	}
	err := x.load(slices.Collect(maps.Keys(present)))
	for rel, digest := range present {
		if digest != Digest(x.blobs[x.entries[rel].blob]) {
			x.modified = append(x.modified, rel)
		}
	}
	return err
}

// Has reports whether the file is staged.
func (x *Index) Has(rel string) bool {
	_, staged := x.entries[rel]
	return staged
}

// Unstaged lists the paths at which the work tree differs from the index, ignored files aside.
func (x *Index) Unstaged() []string {
	return slices.DeleteFunc(Union(x.modified, x.untracked), isToolFile)
}

// Select implements Source.
func (x *Index) Select(_ context.Context, groups []Group) ([][]string, error) {
	s := newSelection(groups)
	for _, rel := range slices.SortedFunc(maps.Keys(x.entries), Compare) {
		if err := s.offerListed(x.Root(), rel, x.entries[rel].mode); err != nil {
			return nil, err
		}
	}
	return s.files, x.load(Union(s.files...))
}

// Open implements Source. A file that git ignores can never be staged, so it comes from the work tree.
func (x *Index) Open(rel string) (io.ReadCloser, error) {
	entry := x.entries[rel]
	switch {
	case x.absent[rel]:
		return nil, fileError(rel, fs.ErrNotExist)
	case entry.mode == fs.ModeSymlink:
		return nil, fileError(rel, errSymlink)
	case !entry.differs:
		return x.Tree.Open(rel)
	}
	err := x.load([]string{rel})
	x.mu.Lock()
	defer x.mu.Unlock()
	return io.NopCloser(bytes.NewReader(x.blobs[entry.blob])), err
}

// ReadDir implements Source.
func (x *Index) ReadDir(rel string) ([]fs.DirEntry, error) {
	entries, err := x.Tree.ReadDir(rel)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return x.absent[path.Join(rel, entry.Name())] }), err
}

// load fetches the staged content of those files that the work tree cannot supply.
func (x *Index) load(paths []string) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	var ids []string
	for _, rel := range paths {
		entry := x.entries[rel]
		if _, loaded := x.blobs[entry.blob]; entry.differs && !loaded {
			ids = append(ids, entry.blob)
		}
	}
	blobs, err := x.fetch(ids)
	for i, blob := range blobs {
		x.blobs[ids[i]] = blob
	}
	return err
}
