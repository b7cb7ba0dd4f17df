package hooks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"exitzero/pipeline"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/proc"
)

// gitHook is where git looks for one hook.
type gitHook struct {
	slot pipeline.Slot
	file string
	// name is the path from the root. It leads outside in a linked worktree or with a shared core.hooksPath.
	name string
	// prefix is the root as seen from the top of the work tree, where git starts hooks.
	prefix string
}

func locateGitHook(ctx context.Context, root string, slot pipeline.Slot) (gitHook, error) {
	out, err := proc.Git(ctx, root, "rev-parse", "--show-prefix", "--git-path", "hooks")
	if err != nil {
		return gitHook{}, fmt.Errorf("the %s hook needs a git repository: %w", slot, err)
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return gitHook{}, err
	}
	prefix, dir, _ := strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	hook := gitHook{slot: slot, file: filepath.Join(dir, string(slot)), prefix: path.Clean(prefix)}
	hook.name = hook.file
	if name, err := filepath.Rel(root, hook.file); err == nil {
		hook.name = filepath.ToSlash(name)
	}
	if folder := path.Dir(hook.name); hook.inRoot() && folder != "." {
		_, err = fileset.Safe(root, folder)
	}
	return hook, err
}

func (h gitHook) inRoot() bool { return filepath.IsLocal(h.name) }

func (h gitHook) gate(policy string) string {
	return commandLine(h.prefix, policy, "--slot", string(h.slot), "--if-set-up")
}

// read returns our script, if the file is one. A link is never ours.
func (h gitHook) read() (s script, ours, intact bool, err error) {
	s.slot = h.slot
	info, err := os.Lstat(h.file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return s, false, false, nil
	}
	content, err := readHook(h.file)
	if err != nil || !bytes.Contains(content, []byte("\n"+marker)) {
		return s, false, false, err
	}
	s, intact = parseScript(h.slot, string(content))
	return s, true, intact, nil
}

// readHook follows a link, as git does, and may leave the root.
func readHook(file string) ([]byte, error) {
	return fileset.ReadSelected(fileset.Tree(filepath.Dir(file)), filepath.Base(file))
}

// install adds the policy's gate to the hook, and returns the hook's text and what became of other files.
func (h gitHook) install(policy string) (text string, notes []string, err error) {
	s, ours, intact, err := h.read()
	if err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(filepath.Dir(h.file), 0o755); err != nil {
		return "", nil, err
	}
	if gate := h.gate(policy); !slices.Contains(s.gates, gate) {
		s.gates = append(s.gates, gate)
	}
	foreign, keptFile := !ours && exists(h.file, "."), h.file+keptSuffix
	if foreign {
		keptFile = h.file
	}
	kept, _ := readHook(keptFile) // usually there is none
	s.shell = shellFor(string(kept))
	// Nothing moves until the new hook is on disk, so that a full disk costs nobody theirs.
	pending := h.file + ".exitzero-new"
	defer os.Remove(pending)
	switch err = writeScript(pending, s); {
	case err != nil:
	case foreign:
		notes, err = h.keep()
	case ours && !intact:
		notes, err = h.setAside("")
	}
	if err == nil {
		err = os.Rename(pending, h.file)
	}
	return s.String(), notes, err
}

// keep renames someone else's hook so that ours can run it.
func (h gitHook) keep() (notes []string, err error) {
	// A tool that writes its hook again has replaced ours, and its older copy is still there.
	if exists(h.file+keptSuffix, ".") {
		if notes, err = h.setAside(keptSuffix); err != nil {
			return nil, err
		}
	}
	notes = append(notes, fmt.Sprintf("The hook that was there is now %s, and runs first.", h.name+keptSuffix))
	return notes, os.Rename(h.file, h.file+keptSuffix)
}

// setAside moves a file that holds someone's edits to a free name.
func (h gitHook) setAside(suffix string) ([]string, error) {
	for n := 1; ; n++ {
		if saved := fmt.Sprintf("%s.saved-%d", suffix, n); !exists(h.file+saved, ".") {
			note := fmt.Sprintf("%s was saved as %s, which git does not run.", h.name+suffix, h.name+saved)
			return []string{note}, os.Rename(h.file+suffix, h.file+saved)
		}
	}
}

func writeScript(file string, s script) error {
	if err := maybe.WriteFile(file, []byte(s.String()), 0o755); err != nil {
		return fmt.Errorf("cannot write the hook in %s: %w", filepath.Dir(file), cmp.Or(errors.Unwrap(err), err))
	}
	return os.Chmod(file, 0o755) // the write keeps an old file's mode
}

// uninstall takes the policy's gate out, and with the last gate puts the kept hook back.
func (h gitHook) uninstall(policy string) (found bool, notes []string, err error) {
	s, ours, intact, err := h.read()
	if !ours {
		return false, nil, err
	}
	before := len(s.gates)
	s.gates = slices.DeleteFunc(s.gates, func(gate string) bool { return gate == h.gate(policy) })
	if before > 0 && len(s.gates) == before {
		return false, []string{h.name + " runs another policy; name that one with --root or --policy."}, nil
	}
	if !intact {
		if notes, err = h.setAside(""); err != nil {
			return true, nil, err
		}
	}
	switch {
	case len(s.gates) > 0:
		err = writeScript(h.file, s)
	case exists(h.file+keptSuffix, "."):
		notes, err = append(notes, "The hook that was there before is back."), os.Rename(h.file+keptSuffix, h.file)
	case intact:
		err = os.Remove(h.file)
	}
	return true, notes, err
}

// IsSetUp reports whether a checkout uses the policy. Linked worktrees, and repositories with one
// core.hooksPath, share their git hooks with checkouts that never had it. The root is relative to the
// current folder, and may be missing.
func IsSetUp(ctx context.Context, root, policy string) bool {
	if exists(root, policy) || exists(root, ManifestPath) {
		return true
	}
	// A commit must not pass by deleting the policy.
	rel := path.Join(filepath.ToSlash(root), policy)
	return fileset.Holds(ctx, ".", "HEAD", rel) || fileset.Holds(ctx, ".", "", rel)
}
