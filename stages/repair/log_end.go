package repair

import (
	"bytes"
	"io"
	"sync"

	"exitzero/pipeline"
)

// LogEnd keeps the last lines of a log that can be read only once.
type LogEnd struct {
	mu   sync.Mutex
	last []byte
}

// Watch gives the log, with its end kept as it is read.
func (e *LogEnd) Watch(log pipeline.Log) pipeline.Log {
	open := log.Open
	log.Open = func() (io.ReadCloser, error) {
		content, err := open()
		return struct {
			io.Reader
			io.Closer
		}{io.TeeReader(content, e), content}, err
	}
	return log
}

func (e *LogEnd) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(p) >= maxQuoted {
		e.last = e.last[:0]
	}
	e.last = append(e.last[max(0, len(e.last)-maxQuoted):], p[max(0, len(p)-maxQuoted):]...)
	return len(p), nil
}

func (e *LogEnd) text() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return tail(pipeline.Log{Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(e.last)), nil }})
}
