// Package input turns the names given to --file into logs: files, folders, globs, zip archives and JUnit reports.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"exitzero/pipeline"
)

// Stdin is the name of the standard input.
const Stdin = "-"

// MaxLogs bounds the logs of one run.
const MaxLogs = 10_000

var errTooMany = fmt.Errorf("there are more than %d logs; name fewer", MaxLogs)

// notLogs lists what a folder of CI artifacts holds beside its logs.
var notLogs = []string{
	".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".ico", ".webm", ".mp4", ".pdf", ".woff", ".woff2", ".ttf",
	".html", ".css", ".js", ".map", ".jar", ".class", ".exe", ".dll", ".so", ".o", ".a", ".pyc", ".whl", ".bin",
}

// Logs gives the logs that the names stand for, in order and each once.
func Logs(names []string, stdin func() (io.Reader, error)) ([]pipeline.Log, error) {
	var logs []pipeline.Log
	seen := map[string]bool{}
	for _, name := range names {
		paths, single, err := expand(name)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if seen[filepath.Clean(path)] {
				continue
			}
			seen[filepath.Clean(path)] = true
			found, err := logsOf(path, single, stdin)
			if err != nil {
				return nil, err
			}
			if logs = append(logs, found...); len(logs) > MaxLogs {
				return nil, errTooMany
			}
		}
	}
	if len(logs) == 0 {
		return nil, fmt.Errorf("%s holds no log; capture a command's output with 2>&1", strings.Join(names, ", "))
	}
	return logs, nil
}

// expand gives the files of a folder or glob, or else the one name.
func expand(name string) (paths []string, single bool, err error) {
	info, err := os.Stat(name)
	switch {
	case name == Stdin, err == nil && !info.IsDir():
		return []string{name}, true, nil
	case err == nil:
		paths, err = walk(name)
		return paths, false, err
	case !errors.Is(err, fs.ErrNotExist):
		return nil, false, unreadable(name, err)
	}
	matches, _ := doublestar.FilepathGlob(name) // a bad pattern is a name that does not exist
	if len(matches) == 0 {
		return nil, false, fmt.Errorf("%s: no such file; check the path given to --file", name)
	}
	slices.Sort(matches)
	for _, match := range matches {
		found, _, err := expand(match)
		if err != nil {
			return nil, false, err
		}
		paths = append(paths, found...)
	}
	return paths, false, nil
}

func walk(dir string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return unreadable(filepath.Join(dir, name), err)
		case name != "." && entry.Name()[0] == '.' && entry.IsDir():
			return fs.SkipDir
		case entry.Type().IsRegular() && mayBeLog(entry.Name()):
			paths = append(paths, filepath.Join(dir, name))
		}
		if len(paths) > MaxLogs {
			return errTooMany
		}
		return nil
	})
	return paths, err
}

func mayBeLog(base string) bool {
	return base[0] != '.' && !slices.Contains(notLogs, strings.ToLower(filepath.Ext(base)))
}

func unreadable(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}

// logsOf reads the start of a file to learn its kind. An empty file is passed over unless it was named itself.
func logsOf(path string, named bool, stdin func() (io.Reader, error)) ([]pipeline.Log, error) {
	if path == Stdin {
		reader, err := stdin()
		if err != nil {
			return nil, err
		}
		return streamLogs(Stdin, reader)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		pipe, err := os.Open(path) // it stays open for the rest of the run
		if err != nil {
			return nil, unreadable(path, err)
		}
		return streamLogs(path, pipe)
	}
	log := pipeline.Log{Name: path, Open: func() (io.ReadCloser, error) { return os.Open(path) }}
	start, err := startOf(log)
	switch {
	case err != nil:
		return nil, unreadable(path, err)
	case packing(start) == "zip":
		return zipLogs(path)
	}
	return classify(log, start, named)
}

func classify(log pipeline.Log, start []byte, named bool) ([]pipeline.Log, error) {
	switch {
	case len(start) < startSize && len(bytes.TrimSpace(start)) == 0 && !named:
		return nil, nil
	case packing(start) != "" && (named || strings.Contains(log.Name, ".log.")):
		return nil, fmt.Errorf("%s is packed with %s; unpack it first", log.Name, packing(start))
	case packing(start) != "":
		return nil, nil
	case isJUnit(start):
		return junitLogs(log)
	}
	return []pipeline.Log{log}, nil
}

// packing names the archiver of a file that, read as a log, would seem to show no failure.
func packing(start []byte) string {
	for name, magic := range map[string]string{"zip": "PK\x03\x04", "xz": "\xfd7zX", "zstd": "\x28\xb5\x2f\xfd", "bzip2": "BZh9", "7z": "7z\xbc\xaf"} {
		if bytes.HasPrefix(start, []byte(magic)) {
			return name
		}
	}
	return ""
}

// streamLogs serves what can be read only once.
func streamLogs(name string, r io.Reader) ([]pipeline.Log, error) {
	stream := bufio.NewReader(r)
	start, err := stream.Peek(startSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, unreadable(name, err)
	}
	if packing(start) != "" {
		return nil, unreadable(name, fmt.Errorf("it is packed with %s; unpack it first, or name a zip with --file", packing(start)))
	}
	return classify(pipeline.Log{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(stream), nil }}, start, true)
}

const startSize = 2048

func startOf(log pipeline.Log) ([]byte, error) {
	file, err := log.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, startSize))
}
