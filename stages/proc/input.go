package proc

import (
	"io"
	"math"
	"os"
	"sync"
)

// replay gives a command's input again.
type replay = func() (io.ReadCloser, error)

// watchInput returns the input to give a command, and a function to call once the command has exited.
// That gives nil unless the command read some of it.
func watchInput(input io.Reader) (io.Reader, func() replay) {
	unread := func() replay { return nil }
	if input == nil {
		return nil, unread
	}
	file, isFile := input.(*os.File)
	if isFile {
		if info, err := file.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
			return file, unread
		}
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			return file, func() replay { return replayFile(file, start) }
		}
	}
	r, w, err := os.Pipe()
	if err != nil {
		return input, unread
	}
	piped := &recording{source: input}
	wasRead := piped.lend(r, w)
	return r, func() replay {
		defer r.Close()
		if !wasRead() {
			return nil
		}
		return piped.replay
	}
}

func replayFile(file *os.File, start int64) replay {
	if now, _ := file.Seek(0, io.SeekCurrent); now == start {
		return nil
	}
	return func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(file, start, math.MaxInt64)), nil
	}
}

// recording is piped input that can be read from its start again. It takes from its source only on
// demand, so a rerun that gets further than the first run gets the rest.
type recording struct {
	source io.Reader
	taking sync.Mutex
	kept   spool
}

func (in *recording) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= in.kept.size() {
		in.taking.Lock()
		defer in.taking.Unlock()
		if offset >= in.kept.size() {
			n, err := in.source.Read(p)
			in.kept.add(p[:n])
			return n, err
		}
	}
	return in.kept.ReadAt(p[:min(int64(len(p)), in.kept.size()-offset)], offset)
}

func (in *recording) feed(pipe io.WriteCloser) {
	defer pipe.Close()
	_, _ = io.Copy(pipe, io.NewSectionReader(in, 0, math.MaxInt64))
}

func (in *recording) replay() (io.ReadCloser, error) {
	if _, err := in.kept.open(); err != nil {
		return nil, err
	}
	r, w, err := os.Pipe()
	if err == nil {
		go in.feed(w)
	}
	return r, err
}

// relay feeds a pipe ahead of the command, and tells at the end whether the command read from it.
func (in *recording) relay(r, w *os.File) (wasRead func() bool) {
	counted := &countingWriter{WriteCloser: w}
	go in.feed(counted)
	return func() bool {
		go w.Close() // on Windows, this waits for a blocked write
		left, _ := io.Copy(io.Discard, r)
		counted.Lock()
		defer counted.Unlock()
		return left < counted.written
	}
}

type countingWriter struct {
	sync.Mutex
	io.WriteCloser
	written int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	c.Lock()
	defer c.Unlock()
	n, err := c.WriteCloser.Write(p)
	c.written += int64(n)
	return n, err
}
