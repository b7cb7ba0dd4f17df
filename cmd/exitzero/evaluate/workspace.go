package evaluate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/proc"
)

// copyProject copies what the gate could see of a project, less one folder.
func copyProject(from, to, without string) error {
	own, err := filepath.EvalSymlinks(to) // the temporary folder may lie within the project
	if err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		left := fileset.IsExcluded(entry.Name()) || entry.Name() == ".serena" || source == without || source == own
		switch {
		case left && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
			return os.Mkdir(target, 0o777)
		case left || fileset.IsCredential(name):
			return nil
		case entry.Type()&fs.ModeSymlink != 0:
			link, err := os.Readlink(source)
			if err != nil {
				return err
			}
			return os.Symlink(link, target)
		case entry.Type().IsRegular():
			return copyFile(source, target)
		}
		return nil
	})
}

func copyFile(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// commitBaseline gives a test-integrity check the commit that it compares each turn with.
func commitBaseline(ctx context.Context, work, policyPath string) error {
	policy, _ := config.Load(work, policyPath) // a scenario may start from a broken policy
	if policy == nil || !slices.ContainsFunc(policy.Checks, func(check *config.Check) bool { return strings.HasSuffix(check.Kind, "test-integrity") }) {
		return nil
	}
	// Within a git hook, these variables would otherwise point at the user's repository.
	repository := filepath.Join(work, ".git")
	env := []string{"GIT_DIR=" + repository, "GIT_WORK_TREE=" + work, "GIT_INDEX_FILE=" + filepath.Join(repository, "index"), "GIT_CONFIG_GLOBAL=" + os.DevNull}
	git := []string{"git", "-c", "user.name=exitzero", "-c", "user.email=exitzero@localhost"}
	for _, args := range [][]string{{"init"}, {"add", "--all"}, {"commit", "--no-verify", "--message=base"}} {
		run, err := proc.Run(ctx, proc.Command{Argv: slices.Concat(git, args), Dir: work, Env: env})
		if err != nil {
			return err
		} else if run.ExitCode != 0 {
			return fmt.Errorf("git %s exited %d in the scenario's copy", args[0], run.ExitCode)
		}
	}
	return nil
}

// play makes the turn's edits in the copy.
func (t turnScript) play(work string) error {
	for _, name := range t.deletes {
		target, err := editable(work, name)
		if err != nil {
			return err
		}
		if info, err := os.Stat(target); err != nil || info.IsDir() || os.Remove(target) != nil {
			return fmt.Errorf("it deletes %s, which is not a file at that point", name)
		}
	}
	for _, name := range t.files {
		target, err := editable(work, name)
		if err != nil {
			return err
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o777), copyFile(filepath.Join(t.dir, name), target)); err != nil {
			return err
		}
	}
	return nil
}

// editable also drops Python's bytecode, which would outlive an edit of the same size in the same second.
func editable(work, name string) (string, error) {
	target, err := fileset.Safe(work, name)
	if err != nil {
		return "", err
	}
	return target, os.RemoveAll(filepath.Join(filepath.Dir(target), "__pycache__"))
}
