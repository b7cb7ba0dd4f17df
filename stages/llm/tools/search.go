package tools

import (
	"bytes"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/sourcegraph/conc"

	"exitzero/stages/worktree"
)

const (
	// maxSearchedBytes is how much of each file is searched. Beyond it lie data and generated code.
	maxSearchedBytes = 1 << 20
	filesPerBatch    = 128
)

// Hit is a line that a search found.
type Hit struct {
	File *File
	Line int
}

// query is a search of the project's files.
type query struct {
	// needles are texts, one of which every wanted line holds.
	needles []string
	file    func(name string) bool
	line    func(text string) bool
	limit   int
}

// search returns the first hits in the order of the file list, reading on every core.
func (p Project) search(ctx context.Context, q query) []Hit {
	batches := slices.Collect(slices.Chunk(p.Tree.Files(ctx), filesPerBatch))
	found := make([][]Hit, len(batches))
	root := p.Tree.Root() + string(filepath.Separator)
	var next, total atomic.Int64
	var workers conc.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(batches)) {
		workers.Go(func() {
			buffer := make([]byte, maxSearchedBytes)
			// Batches are claimed in order and always finished, so stopping early changes no result.
			for ctx.Err() == nil && total.Load() < int64(q.limit) {
				i := next.Add(1) - 1
				if i >= int64(len(batches)) {
					return
				}
				for _, name := range batches[i] {
					if len(found[i]) < q.limit && q.file(name) && q.mayMatch(skim(root+name, buffer)) && !worktree.IsCredential(name) {
						found[i] = append(found[i], p.hitsIn(ctx, name, q)...)
					}
				}
				total.Add(int64(len(found[i])))
			}
		})
	}
	workers.Wait()
	hits := slices.Concat(found...)
	return hits[:min(len(hits), q.limit)]
}

// mayMatch looks at raw bytes, so that few files need the careful read.
func (q query) mayMatch(content []byte) bool {
	for _, needle := range q.needles {
		for rest := content; ; {
			at := bytes.Index(rest, []byte(needle))
			if at < 0 {
				break
			}
			line, after, _ := bytes.Cut(rest[bytes.LastIndexByte(rest[:at], '\n')+1:], []byte("\n"))
			if q.line(string(line[:min(len(line), maxLineBytes)])) {
				return true
			}
			rest = after
		}
	}
	return false
}

func (p Project) hitsIn(ctx context.Context, name string, q query) []Hit {
	file, err := p.Open(ctx, name)
	if err != nil {
		return nil
	}
	var hits []Hit
	for i, text := range file.Lines {
		holds := slices.ContainsFunc(q.needles, func(needle string) bool { return strings.Contains(text, needle) })
		// Matching the masked line keeps a search from spelling out a secret.
		if holds && q.line(text[:min(len(text), maxLineBytes)]) && q.line(file.Excerpt(i+1, i+1).Text) {
			if hits = append(hits, Hit{File: file, Line: i + 1}); len(hits) == q.limit {
				break
			}
		}
	}
	return hits
}

// skim reads the start of a file in three system calls, less than half of what package os makes.
// Its bytes only choose the files to open, and are never shown.
func skim(absolute string, buffer []byte) []byte {
	file, err := syscall.Open(absolute, skimFlags, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(file)
	size, _ := syscall.Read(file, buffer)
	return buffer[:max(size, 0)]
}
