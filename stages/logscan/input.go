package logscan

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const pageSize = 32 << 10

// page is a run of whole raw lines, or a piece of a line that is longer than a page.
type page struct {
	data      []byte
	firstLine int
	offset    int64
	interest  float64
	marks     [][2]int // the lines that may mark a step, as offsets in data
}

// pager cuts a log into pages.
type pager struct {
	source  io.Reader
	partial []byte // the start of the line that the last page stopped short of
	ended   int    // line feeds so far
	midLine bool
	offset  int64
	done    bool
}

// newPager undoes gzip and UTF-16.
func newPager(r io.Reader) (*pager, error) {
	source := bufio.NewReader(r)
	if startsWith(source, "\x1f\x8b") {
		unzipped, err := gzip.NewReader(source)
		if err != nil {
			return nil, fmt.Errorf("damaged gzip data: %w", err)
		}
		source = bufio.NewReader(unzipped)
	}
	if startsWith(source, "\xff\xfe") || startsWith(source, "\xfe\xff") {
		return &pager{source: transform.NewReader(source, unicode.BOMOverride(transform.Nop))}, nil
	}
	return &pager{source: source}, nil
}

func startsWith(r *bufio.Reader, magic string) bool {
	head, _ := r.Peek(len(magic))
	return string(head) == magic
}

var spareBuffers = sync.Pool{New: func() any { return new([pageSize]byte) }}

func recycle(pages ...*page) {
	for _, p := range pages {
		if cap(p.data) == pageSize {
			spareBuffers.Put((*[pageSize]byte)(p.data[:pageSize]))
		}
	}
}

// next returns nil at the end of the log.
func (p *pager) next() (*page, error) {
	if p.done {
		return nil, nil
	}
	data := spareBuffers.Get().(*[pageSize]byte)[:]
	size := copy(data, p.partial)
	for size < pageSize && !p.done {
		n, err := p.source.Read(data[size:])
		size += n
		if p.done = errors.Is(err, io.EOF); err != nil && !p.done {
			return nil, err
		}
	}
	if size == 0 {
		return nil, nil
	}
	end := size
	if !p.done && bytes.IndexByte(data, '\n') >= 0 {
		end = bytes.LastIndexByte(data, '\n') + 1
	}
	p.partial = append(p.partial[:0], data[end:size]...)
	next := &page{data: data[:end], firstLine: p.ended + 1, offset: p.offset}
	p.offset += int64(end)
	p.ended += bytes.Count(next.data, []byte{'\n'})
	p.midLine = data[end-1] != '\n'
	return next, nil
}

func (p *pager) lines() int {
	if p.midLine {
		return p.ended + 1
	}
	return p.ended
}

// Lines calls visit with each cleaned line of a log. The text is valid only during the call, and a line
// of over 32 KB arrives in pieces that share its number.
func Lines(r io.Reader, visit func(number int, cleaned []byte)) error {
	source, err := newPager(r)
	if err != nil {
		return err
	}
	var clean cleaner
	for {
		current, err := source.next()
		if current == nil {
			return err
		}
		number := current.firstLine
		for raw := range bytes.Lines(current.data) {
			text, _ := clean.line(raw)
			visit(number, text)
			number++
		}
		recycle(current)
	}
}
