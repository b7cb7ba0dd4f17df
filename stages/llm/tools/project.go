// Package tools is a model's view of the project: read-only, bounded, confined to the root, and without
// credential files or ignored files.
package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"exitzero/stages/mask"
	"exitzero/stages/worktree"
)

// maxLineBytes is how much of one line is shown.
const maxLineBytes = 400

// Project gives one investigation its view of a tree.
type Project struct {
	Tree *worktree.Tree
}

// File is a text file that a model may see.
type File struct {
	Path string
	// Content is exact. Only Excerpt's text is fit to send.
	Content string
	Lines   []string
}

// Excerpt is a masked range of a file's lines, counted from 1.
type Excerpt struct {
	File        *File
	First, Last int
	Text        string
}

func (e Excerpt) String() string {
	return fmt.Sprintf("<file path=%q lines=\"%d-%d of %d\">\n%s\n</file>", e.File.Path, e.First, e.Last, len(e.File.Lines), e.Text)
}

// Name gives the tree's name for a path as a model spells it. The file need not exist.
func (p Project) Name(given string) string {
	if name, err := filepath.Rel(p.Tree.Root(), given); err == nil && filepath.IsLocal(name) {
		given = name
	}
	return path.Clean(strings.ReplaceAll(strings.TrimSpace(given), `\`, "/"))
}

// Open reads a file that a model may see.
func (p Project) Open(ctx context.Context, name string) (*File, error) {
	content, err := p.Tree.ReadFile(name)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return nil, err
	}
	// A link must not give a way to an ignored file.
	target, err := p.Tree.Rel(p.Tree.Abs(name))
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains(p.Tree.Files(ctx), target):
		return nil, errors.New("it is an ignored file")
	case bytes.IndexByte(content, 0) >= 0:
		return nil, errors.New("it is not a text file")
	}
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	if holdsKey(content) {
		text = mask.Text(text)
	}
	return &File{Path: name, Content: string(content), Lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}, nil
}

// holdsKey reports whether a file has a private key, whose middle lines cannot be recognised apart from the whole.
func holdsKey(content []byte) bool { return bytes.Contains(content, []byte("PRIVATE KEY")) }

// Diff gives the uncommitted changes to those of the files that can be masked a hunk at a time.
func (p Project) Diff(ctx context.Context, names []string) string {
	return p.Tree.Diff(ctx, slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		content, _ := p.Tree.ReadFile(name) // a deleted file is shown whole
		return holdsKey(content)
	})...)
}

// Excerpt returns those of the lines from first to last that the file has.
func (f *File) Excerpt(first, last int) Excerpt {
	first = min(max(first, 1), len(f.Lines))
	last = min(max(last, first), len(f.Lines))
	// The line before may hold the name that gives a secret away.
	shown := slices.Clone(f.Lines[max(first-2, 0):last])
	for i, line := range shown {
		shown[i] = Clip(line, maxLineBytes)
	}
	shown = strings.Split(mask.Text(strings.Join(shown, "\n")), "\n")[min(first-1, 1):]
	return Excerpt{File: f, First: first, Last: last, Text: strings.Join(shown, "\n")}
}

// Clip masks text and shortens it to about limit bytes. Masking comes first, as half a secret looks like none.
func Clip(text string, limit int) string {
	const longestSecret = 4096
	whole := len(text) <= limit+longestSecret
	text = mask.Text(text[:min(len(text), limit+longestSecret)])
	if whole && len(text) <= limit {
		return text
	}
	text = text[:min(len(text), limit)]
	if end := strings.LastIndexByte(text, '\n'); end > limit/2 {
		text = text[:end+1]
	}
	return strings.ToValidUTF8(text, "") + "[...]"
}

// Around returns the lines around one line that fit in about so many bytes, with the given share before it.
func (f *File) Around(line, size int, before float64) (first, last int) {
	line = min(max(line, 1), len(f.Lines))
	cost := func(number int) int { return min(len(f.Lines[number-1]), maxLineBytes) + 1 }
	first, last = line, line
	used := cost(line)
	growUp := func(limit int) {
		for ; first > 1 && used+cost(first-1) <= limit; first-- {
			used += cost(first - 1)
		}
	}
	growUp(int(float64(size) * before))
	for ; last < len(f.Lines) && used+cost(last+1) <= size; last++ {
		used += cost(last + 1)
	}
	growUp(size)
	return first, last
}
