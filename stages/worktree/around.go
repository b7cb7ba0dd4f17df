package worktree

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"exitzero/pipeline"
)

// maxShownLine keeps a minified file from flooding a card or a prompt.
const maxShownLine = 500

// Around reads the lines of a file within some distance of one. Line 0 means the top.
func (t *Tree) Around(name string, line, distance int) (pipeline.Source, error) {
	content, err := t.ReadFile(name)
	if err != nil {
		return pipeline.Source{}, err
	}
	source := pipeline.Source{Path: name, Line: line, Digest: fmt.Sprintf("%x", sha256.Sum256(content))}
	if bytes.IndexByte(content, 0) >= 0 {
		return source, nil
	}
	number := 0
	for text := range bytes.Lines(bytes.TrimPrefix(content, []byte("\uFEFF"))) {
		if number++; number > max(line, distance)+distance || line > 0 && number > line+distance {
			break
		}
		if number >= line-distance {
			text = bytes.TrimRight(text, "\r\n")
			source.Lines = append(source.Lines, pipeline.Line{Number: number, Text: string(text[:min(len(text), maxShownLine)])})
		}
	}
	return source, nil
}

// Digest is the SHA-256 of a file, or "" if it cannot be read.
func (t *Tree) Digest(name string) string {
	source, _ := t.Around(name, 0, 0)
	return source.Digest
}
