package repair

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"exitzero/pipeline"
)

// maxCopied is the size of the largest log that is kept whole.
const maxCopied = 2 << 20

// LogCopy keeps a log that may be readable only once: all of a small one, and the end of a large one.
type LogCopy struct {
	mu                 sync.Mutex
	kept               []byte
	opened, cut, ended bool
}

// Watch gives the log, which is copied as it is first read. Later readers get the copy if that is whole.
func (c *LogCopy) Watch(log pipeline.Log) pipeline.Log {
	open := log.Open
	log.Open = func() (io.ReadCloser, error) {
		if whole, ok := c.whole(); ok {
			return whole.Open()
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.opened {
			c.opened = true
			content, err := open()
			return copier{content, c}, err
		}
		return open()
	}
	return log
}

type copier struct {
	io.ReadCloser
	*LogCopy
}

func (c copier) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended, c.cut = errors.Is(err, io.EOF), c.cut || len(c.kept)+n > maxCopied
	if p = p[:n]; c.cut {
		p = p[max(0, n-maxQuoted):]
		c.kept = append(c.kept[:0], c.kept[max(0, len(c.kept)+len(p)-maxQuoted):]...)
	} else if size := len(c.kept) + n; size > cap(c.kept) && size > maxCopied/16 {
		c.kept = append(make([]byte, 0, maxCopied), c.kept...) // append's small steps would leave four times as much garbage
	}
	c.kept = append(c.kept, p...)
	return n, err
}

func (c *LogCopy) whole() (log pipeline.Log, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return logOf(c.kept), c.ended && !c.cut
}

// end gives the last lines, which may say what ran.
func (c *LogCopy) end() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return tail(logOf(c.kept[max(0, len(c.kept)-maxQuoted):]))
}

func logOf(text []byte) pipeline.Log {
	return pipeline.Log{Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil }}
}
