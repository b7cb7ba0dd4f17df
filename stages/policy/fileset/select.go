package fileset

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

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
	// Git is asked afterwards about the folders named like build output, and about Python environments.
	outputs, environments []string
	withoutGit            bool
}

// Select implements Source.
func (t Tree) Select(ctx context.Context, groups []Group) ([][]string, error) {
	w := &walker{selection: newSelection(groups), root: string(t)}
	err := w.walk(w.start, "")
	if err == nil && len(w.outputs) > 0 {
		err = w.walkOutputs(ctx)
	}
	if err == nil && len(w.environments) > 0 {
		// What git tracks there is the project's all the same.
		tracked, _ := w.listed(ctx, w.environments, "--cached")
		err = w.offerAll(tracked)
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
	if dir != "" && slices.ContainsFunc(entries, marksEnvironment) {
		w.environments = append(w.environments, dir)
		return nil
	}
	for _, entry := range entries {
		if err := w.visit(here, dir, entry.Name(), entry.Type()); err != nil {
			return err
		}
	}
	return nil
}

func marksEnvironment(entry fs.DirEntry) bool {
	return entry.Name() == "pyvenv.cfg" || entry.Name() == "conda-meta"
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
	listed, err := w.listed(ctx, w.outputs, "--cached", "--others", "--exclude-standard")
	if err != nil {
		return w.walkOutputsWithoutGit()
	}
	return w.offerAll(listed)
}

func (w *walker) listed(ctx context.Context, folders []string, flags ...string) ([]string, error) {
	return gitPaths(ctx, w.root, slices.Concat([]string{"--literal-pathspecs", "ls-files", "-z"}, flags, []string{"--"}, folders)...)
}

func (w *walker) offerAll(listed []string) error {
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
