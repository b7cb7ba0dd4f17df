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
	if file, ok := input.(*os.File); ok {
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
	relay := &relay{to: w}
	go func() {
		_, _ = io.Copy(relay, input)
		w.Close()
	}()
	return r, func() replay { return relay.finish(r) }
}

func replayFile(file *os.File, start int64) replay {
	if now, _ := file.Seek(0, io.SeekCurrent); now == start {
		return nil
	}
	return func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(file, start, math.MaxInt64)), nil
	}
}

// relay passes a pipe's data on and keeps a copy, as a pipe does not say whether it has been read.
type relay struct {
	mu      sync.Mutex
	to      *os.File
	kept    spool
	offered int64
}

func (r *relay) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	n, err := r.to.Write(p)
	r.kept.add(p[:n])
	r.offered += int64(n)
	return n, err
}

func (r *relay) finish(childEnd *os.File) replay {
	defer childEnd.Close()
	go r.to.Close() // on Windows, this waits for a blocked write
	left, _ := io.Copy(io.Discard, childEnd)
	r.mu.Lock()
	defer r.mu.Unlock()
	if left == r.offered {
		return nil
	}
	return r.kept.open
}
