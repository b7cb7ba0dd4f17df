package logscan

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A page holds at most this many bytes and lines.
const (
	pageSize  = 32 << 10
	pageLines = 1024
)

// page is a run of whole raw lines, or a piece of a line that is longer than a page.
type page struct {
	data      []byte
	firstLine int
	offset    int64
	hits      *[]hit // the survey's clues, if they were sought ahead
	interest  float64
	marks     [][2]int // the lines that may mark a step, as offsets in data
}

// pager cuts a log into pages.
type pager struct {
	source io.Reader
	// whileWaiting, if set, is given the pages that the reader has time for because the visitor is behind.
	whileWaiting func(*page)
	fault        string // what a read error most likely means
	partial      []byte // what the last page stopped short of
	ended        int    // line feeds so far
	midLine      bool
	offset       int64
	done         bool
}

// Decoded undoes gzip and UTF-16.
func Decoded(r io.Reader) (io.Reader, error) {
	p := &pager{source: r}
	err := p.open()
	return p.source, err
}

func (p *pager) open() error {
	source := bufio.NewReader(p.source)
	if startsWith(source, "\x1f\x8b") {
		p.fault = "damaged gzip data: "
		unzipped, err := gzip.NewReader(source)
		if err != nil {
			return err
		}
		source = bufio.NewReader(unzipped)
	}
	if p.source = source; startsWith(source, "\xff\xfe") || startsWith(source, "\xfe\xff") {
		p.source = transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	}
	return nil
}

// each visits the pages in order. Another goroutine reads them ahead, so reading and scanning overlap and
// a silent pipe cannot outlast a cancellation.
func (p *pager) each(ctx context.Context, visit func(*page)) error {
	const batchSize = 16 // waking a goroutine for each page would cost more than the overlap saves
	batches := make(chan []*page, 1)
	var err error
	go func() {
		defer close(batches)
		for err = p.open(); err == nil && !p.exhausted(); {
			var batch []*page
			for err == nil && !p.exhausted() && len(batch) < batchSize {
				batch, err = p.appendNext(batch)
			}
			for i := 0; p.whileWaiting != nil && i < len(batch) && len(batches) > 0; i++ {
				p.whileWaiting(batch[i])
			}
			select {
			case batches <- batch:
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case batch, more := <-batches:
			if !more && err != nil {
				return fmt.Errorf("%s%w", p.fault, err)
			} else if !more {
				return nil
			}
			for _, next := range batch {
				visit(next)
			}
		}
	}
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

func (p *pager) exhausted() bool { return p.done && len(p.partial) == 0 }

func (p *pager) appendNext(pages []*page) ([]*page, error) {
	data := spareBuffers.Get().(*[pageSize]byte)[:]
	size := copy(data, p.partial)
	for size < pageSize && !p.done {
		n, err := p.source.Read(data[size:])
		size += n
		if p.done = errors.Is(err, io.EOF); err != nil && !p.done {
			return pages, err
		}
	}
	if size == 0 {
		return pages, nil
	}
	end, lines := size, bytes.Count(data[:size], []byte{'\n'})
	if lines > pageLines {
		for end, lines = 0, 0; lines < pageLines; end++ {
			if data[end] == '\n' {
				lines++
			}
		}
	} else if lines > 0 && !p.done {
		end = bytes.LastIndexByte(data, '\n') + 1
	}
	next := &page{data: data[:end], firstLine: p.ended + 1, offset: p.offset}
	p.partial = append(p.partial[:0], data[end:size]...)
	p.offset, p.ended, p.midLine = p.offset+int64(end), p.ended+lines, data[end-1] != '\n'
	return append(pages, next), nil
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
	return LinesBetween(r, 1, math.MaxInt, visit)
}

// LinesBetween is Lines for a range of line numbers. It cleans little outside the range.
func LinesBetween(r io.Reader, first, last int, visit func(number int, cleaned []byte)) error {
	var clean cleaner
	return (&pager{source: r}).each(context.Background(), func(p *page) {
		defer recycle(p)
		if p.offset > 0 && p.firstLine+pageLines < first || p.firstLine > last { // the first page may name the log's prefixes
			return
		}
		number := p.firstLine
		for raw := range bytes.Lines(p.data) {
			if text, _ := clean.line(raw); number >= first && number <= last {
				visit(number, text)
			}
			number++
		}
	})
}
