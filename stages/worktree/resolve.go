package worktree

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxNamesakes bounds how many files of one name are read to tell them apart.
const maxNamesakes = 64

// Mention is a file as a log names it, with what may tell files of one name apart.
type Mention struct {
	Path string
	Line int
	// Dir is the absolute folder in which the command ran.
	Dir string
	// Context is log text that may name the file's package or folder.
	Context string
	// Symbol is a function or test that the file defines.
	Symbol string
	// Code is a line that the log quotes from the file.
	Code string
}

// Resolve finds the one file of the tree that a log means, even if the log comes from another machine.
func (t *Tree) Resolve(ctx context.Context, m Mention) (string, bool) {
	if found, ok := t.withSpaces(m); ok {
		return found, true
	}
	name, absolute := portable(m.Path)
	if absolute {
		if found, ok := t.file(filepath.FromSlash(name)); ok {
			return found, true
		}
	}
	// Go's tests and Java's traces give a bare name whatever the folder.
	bare := !strings.Contains(name, "/") && (strings.HasSuffix(name, "_test.go") || m.Symbol != "" && isJVM(name))
	if !absolute && !bare {
		for _, dir := range []string{m.Dir, t.root} {
			if found, ok := t.file(filepath.Join(dir, filepath.FromSlash(name))); ok {
				return found, true
			}
		}
	}
	found, ok := "", false
	if absolute {
		found, ok = t.byTail(name, 2)
	}
	if !ok {
		found, ok = t.byName(ctx, name, absolute, m)
	}
	return found, ok && !t.isAnotherFile(name, found)
}

// withSpaces finds a file whose path the scanner cut at a space, by taking in the words before it.
func (t *Tree) withSpaces(m Mention) (string, bool) {
	const maxSpaces = 8
	before, _, isCut := strings.Cut(m.Context, " "+m.Path)
	words := strings.Split(before[strings.LastIndex(before, "\n")+1:], " ")
	for i := max(0, len(words)-maxSpaces); isCut && i < len(words); i++ {
		name := filepath.FromSlash(strings.TrimLeft(strings.Join(words[i:], " "), `"'([`) + " " + m.Path)
		if !filepath.IsAbs(name) {
			name = filepath.Join(m.Dir, name)
		}
		if found, ok := t.file(name); ok && words[i] != "" {
			return found, true
		}
	}
	return "", false
}

func isJVM(name string) bool {
	return slices.Contains([]string{".java", ".kt", ".scala", ".groovy"}, path.Ext(name))
}

// portable turns a URL or a Windows path into a clean path with forward slashes.
func portable(name string) (clean string, absolute bool) {
	if scheme, rest, ok := strings.Cut(name, "://"); ok {
		name, _, _ = strings.Cut(rest, "?")
		if unescaped, err := url.PathUnescape(name); err == nil {
			name = unescaped
		}
		if scheme != "file" {
			_, name, _ = strings.Cut(name, "/")
		} else if len(name) > 2 && name[2] == ':' {
			name = name[1:]
		}
	}
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	return name, path.IsAbs(name) || len(name) > 2 && name[1] == ':'
}

// file gives the tree's name for an absolute path, if that is a regular file in the root.
func (t *Tree) file(absolute string) (string, bool) {
	name, err := t.Rel(absolute)
	if err != nil {
		return "", false
	}
	info, err := t.Stat(name)
	return name, err == nil && info.Mode().IsRegular()
}

// isAnotherFile reports whether the log's path is a different file on this machine.
func (t *Tree) isAnotherFile(name, found string) bool {
	theirs, err := os.Stat(filepath.FromSlash(name))
	ours, _ := t.Stat(found)
	return err == nil && filepath.IsAbs(name) && (ours == nil || ours.Size() != theirs.Size())
}

// byTail finds the longest end of another machine's path, of at least so many segments, that is a file here.
func (t *Tree) byTail(name string, least int) (string, bool) {
	for tail := name; strings.Count(tail, "/") >= least; {
		_, tail, _ = strings.Cut(tail, "/")
		if found, ok := t.file(t.Abs(tail)); ok {
			return found, true
		}
	}
	return "", false
}

// byName chooses among the files that have the path's last segment. A tie finds nothing.
func (t *Tree) byName(ctx context.Context, name string, absolute bool, m Mention) (string, bool) {
	if absolute {
		if found, ok := t.byTail(name, 1); ok && t.fit(found, m) > 0 {
			return found, true
		}
	}
	var namesakes []string
	most, base := 0, path.Base(name)
	for _, file := range t.Files(ctx) {
		if !strings.HasSuffix(file, base) {
			continue
		}
		shared := sharedTail(file, name)
		// Folders that both paths give must agree, unless an absolute path agrees on one at least.
		whole := shared > strings.Count(file, "/") || shared > strings.Count(strings.TrimLeft(name, "./"), "/")
		if shared == 0 || shared < most || !whole && (!absolute || shared < 2) {
			continue
		}
		if shared > most {
			most, namesakes = shared, nil
		}
		namesakes = append(namesakes, file)
	}
	context := strings.NewReplacer(".", "/", `\`, "/").Replace(m.Context)
	slices.SortStableFunc(namesakes, func(a, b string) int { return foldersNamed(b, context) - foldersNamed(a, context) })
	best, bestScore, tied := "", 0, false
	for _, file := range namesakes[:min(len(namesakes), maxNamesakes)] {
		fit := t.fit(file, m)
		if score := fit*100 + foldersNamed(file, context); fit > 0 && score >= bestScore {
			best, bestScore, tied = file, score, score == bestScore
		}
	}
	return best, best != "" && !tied
}

// fit is 0 for a file that lacks the line, 2 for one that also has the symbol, and else 1.
func (t *Tree) fit(file string, m Mention) int {
	content, err := t.ReadFile(file)
	switch {
	case err != nil || bytes.Count(content, []byte("\n"))+1 < m.Line || !bytes.Contains(content, []byte(strings.TrimSpace(m.Code))):
		return 0
	case m.Symbol != "" && bytes.Contains(content, []byte(m.Symbol+"(")):
		return 2
	}
	return 1
}

// sharedTail counts the segments that two paths share at their ends.
func sharedTail(a, b string) int {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	shared := 0
	for shared < min(len(as), len(bs)) && as[len(as)-1-shared] == bs[len(bs)-1-shared] {
		shared++
	}
	return shared
}

// foldersNamed counts the last folders of a file that the text names in a row.
func foldersNamed(file, text string) int {
	for dir := path.Dir(file); dir != "." && dir != ""; _, dir, _ = strings.Cut(dir, "/") {
		if strings.Contains(text, dir) {
			return strings.Count(dir, "/") + 1
		}
	}
	return 0
}
