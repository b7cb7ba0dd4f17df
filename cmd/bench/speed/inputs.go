package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

const megabyte = 1_000_000

func (b *bench) write(name, content string) error {
	if err := os.MkdirAll(filepath.Dir(b.path(name)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(b.path(name), []byte(content), 0o644)
}

// generate writes pieces into a file until it has the size.
func (b *bench) generate(name string, size int, piece func(i int) string) error {
	if err := b.write(name, ""); err != nil {
		return err
	}
	file, err := os.Create(b.path(name))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for i := 0; size > 0; i++ {
		text := piece(i)
		n, _ := io.WriteString(out, text[:min(len(text), size)]) // Flush reports the error
		size -= max(n, 1)
	}
	return errors.Join(out.Flush(), file.Close())
}

// realLogs returns a function that gives the text of one real log after another, round and round.
// It reads each when asked, as a child's peak memory includes that of its parent at the fork.
func (b *bench) realLogs() (func(int) string, error) {
	var paths []string
	err := filepath.WalkDir(b.logs, func(path string, _ fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); ext == ".log" || ext == ".txt" {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		return nil, errors.Join(err, fmt.Errorf("%s holds no logs", b.logs))
	}
	next := 0
	return func(int) string {
		content, _ := os.ReadFile(paths[next%len(paths)])
		next++
		return string(content) + "\n"
	}, nil
}

// commit makes a git repository of a folder.
func (b *bench) commit(dir string) error {
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-qm", "Start"}} {
		if out, err := exec.Command("git", append([]string{"-C", b.path(dir)}, args...)...).CombinedOutput(); err != nil {
			return fmt.Errorf("git %v: %w: %s", args, err, out)
		}
	}
	return nil
}
