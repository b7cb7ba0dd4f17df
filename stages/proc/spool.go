package proc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"exitzero/pipeline"
)

const (
	// spoolMemory is how much output stays in memory before it moves to a temporary file.
	spoolMemory = 2 << 20
	// spoolBlock is the least that is worth a write to that file.
	spoolBlock = 64 << 10
	// spoolLimit keeps a command that prints without end from filling the disk.
	spoolLimit = 4 << 30
)

var errTooLong = fmt.Errorf("the command read or printed over %d GiB; pipe its output into exitzero instead", spoolLimit>>30)

// record runs a command with its output copied into a spool. Only in the foreground does the command
// learn that what shows its output has closed.
func record(c Command, foreground bool, run func(Command) (pipeline.Execution, error)) (pipeline.Log, error) {
	kept := &spool{}
	stdout, stderr := &tee{spool: kept, shown: c.Stdout, foreground: foreground}, &tee{spool: kept, shown: c.Stderr, foreground: foreground}
	if sameDestination(c.Stdout, c.Stderr) {
		stderr = stdout
	}
	c.Stdout, c.Stderr = stdout, stderr
	execution, err := run(c)
	execution.OutputError = cmp.Or(stdout.err, stderr.err)
	kept.add(stdout.partial)
	if stderr != stdout && len(stderr.partial) > 0 {
		if len(stdout.partial) > 0 {
			kept.add([]byte{'\n'})
		}
		kept.add(stderr.partial)
	}
	return pipeline.Log{Name: strings.Join(c.Argv, " "), Open: kept.open, Exited: &execution}, err
}

// tee shows one stream at once and spools it by whole lines, so that two streams never mix within a line.
type tee struct {
	spool   *spool
	shown   io.Writer
	partial []byte
	// err is why shown has stopped taking output.
	err        error
	foreground bool
}

func (t *tee) Write(p []byte) (int, error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	if end == 0 && len(t.partial) > spoolBlock {
		end = len(p)
	}
	if end > 0 {
		t.spool.add(t.partial, p[:end])
		t.partial = t.partial[:0]
	}
	t.partial = append(t.partial, p[end:]...)
	if t.shown != nil && t.err == nil {
		_, t.err = t.shown.Write(p)
	}
	if t.foreground {
		return len(p), t.err
	}
	return len(p), nil
}

// spool keeps output. A full disk does not disturb the command; it is reported when the log is opened.
type spool struct {
	mu     sync.Mutex
	file   *os.File
	stored int64
	tail   []byte
	err    error
}

func (s *spool) add(parts ...[]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, part := range parts {
		if held := len(s.tail) + len(part); held < spoolBlock || s.stored == 0 && held < spoolMemory {
			s.tail = append(s.tail, part...)
			continue
		}
		s.store(s.tail)
		s.store(part)
		s.tail = s.tail[:0]
	}
}

func (s *spool) store(data []byte) {
	if s.file == nil && s.err == nil {
		s.file, s.err = temporaryFile()
	}
	if s.stored += int64(len(data)); s.err == nil && s.stored > spoolLimit {
		s.err = errors.Join(errTooLong, s.file.Truncate(0))
	} else if s.err == nil {
		_, s.err = s.file.Write(data)
	}
}

func (s *spool) size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stored + int64(len(s.tail))
}

func (s *spool) ReadAt(p []byte, offset int64) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(s.err, errTooLong) {
		return 0, s.err
	} else if s.err != nil {
		return 0, fmt.Errorf("cannot keep a copy of the command's input and output: %w; TMPDIR sets the folder", s.err)
	}
	if offset < s.stored {
		if n, err = s.file.ReadAt(p[:min(int64(len(p)), s.stored-offset)], offset); err != nil || n == len(p) {
			return n, err
		}
	}
	more, err := bytes.NewReader(s.tail).ReadAt(p[n:], offset+int64(n)-s.stored)
	return n + more, err
}

func (s *spool) open() (io.ReadCloser, error) {
	if _, err := s.ReadAt(nil, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return io.NopCloser(io.NewSectionReader(s, 0, s.size())), nil
}

// named holds the spool files that could not be unlinked while open, as on Windows.
var named sync.Map

func temporaryFile() (*os.File, error) {
	file, err := os.CreateTemp("", "exitzero-output-")
	if err == nil && os.Remove(file.Name()) != nil {
		named.Store(file, nil)
	}
	return file, err
}

// Cleanup removes the files that hold captured output. Call it at exit.
func Cleanup() {
	for key := range named.Range {
		file := key.(*os.File)
		file.Close()
		os.Remove(file.Name())
		named.Delete(key)
	}
}
