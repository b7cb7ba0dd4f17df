package diff

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"exitzero/rules"
)

// MaxPatchSize is the largest patch that is read.
const MaxPatchSize = 4 << 20

// File is what a patch does to one file.
type File struct {
	// From is "" for a new file and To is "" for a deleted one. Otherwise they differ only in a rename.
	From, To string
	// Executable is nil unless the patch sets the mode.
	Executable *bool

	hunks   []hunk
	renamed bool
}

type hunk struct {
	// start is the first old line as the header states it, or -1. With bare set, it is the line to insert after.
	start int
	bare  bool
	lines []line
}

type line struct {
	op   byte
	text string
	// unterminated marks a line that "\ No newline at end of file" follows.
	unterminated bool
}

// Paths lists the files that a patch touches, or nothing if it cannot be read.
func Paths(patch string) []string {
	files, _ := Parse(patch)
	var paths []string
	for _, file := range files {
		for _, path := range []string{file.From, file.To} {
			if path != "" && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// Parse reads a unified diff. It forgives wrong counts, missing line numbers, a missing final newline,
// context without its leading space, and text around the diff.
func Parse(patch string) ([]*File, error) {
	if len(patch) > MaxPatchSize {
		return nil, fmt.Errorf("the patch is larger than %d MiB", MaxPatchSize>>20)
	}
	p := parser{lines: strings.Split(strings.TrimSuffix(strings.TrimPrefix(patch, bom), "\n"), "\n")}
	for len(p.lines) > 0 {
		if err := p.next(); err != nil {
			return nil, err
		}
	}
	return p.result()
}

type parser struct {
	lines []string
	files []*File
	// inGitHeader is true between "diff --git" and the file's names or first hunk.
	inGitHeader bool
}

func (p *parser) file() *File { return p.files[len(p.files)-1] }

func (p *parser) next() error {
	if atNames(p.lines) {
		p.readNames()
		return nil
	}
	text := strings.TrimSuffix(p.lines[0], "\r")
	p.lines = p.lines[1:]
	switch {
	case strings.HasPrefix(text, "diff --git "):
		path := gitHeaderPath(strings.TrimPrefix(text, "diff --git "))
		p.files, p.inGitHeader = append(p.files, &File{From: path, To: path}), true
	case strings.HasPrefix(text, "@@"):
		if len(p.files) == 0 {
			return errors.New("the patch has a hunk before any --- and +++ lines that name its file")
		}
		p.readHunk(text)
	case strings.HasPrefix(text, "Binary files ") || text == "GIT binary patch":
		return errors.New("binary patches are not supported")
	case p.inGitHeader:
		return p.file().readGitHeader(text)
	}
	return nil
}

func atNames(lines []string) bool {
	return len(lines) > 1 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ")
}

func atHeader(lines []string) bool {
	return len(lines) == 0 || atNames(lines) || strings.HasPrefix(lines[0], "@@") || strings.HasPrefix(lines[0], "diff --git ")
}

func (p *parser) readNames() {
	from, to := fileName(p.lines[0][4:]), fileName(p.lines[1][4:])
	p.lines = p.lines[2:]
	if (from == "" || strings.HasPrefix(from, "a/")) && (to == "" || strings.HasPrefix(to, "b/")) {
		from, to = strings.TrimPrefix(from, "a/"), strings.TrimPrefix(to, "b/")
	}
	// A git header with no names of its own, such as a mode change, may precede another file's names.
	if !p.inGitHeader || !p.file().describes(from, to) {
		p.files = append(p.files, &File{})
	}
	file := p.file()
	if from != "" && to != "" && !file.renamed {
		from = to // as in "--- app.py.orig"
	}
	file.From, file.To, p.inGitHeader = from, to, false
	if !atHeader(p.lines) && strings.IndexAny(p.lines[0], " +-") == 0 {
		p.readHunk("")
	}
}

func (f *File) describes(from, to string) bool {
	return f.From == "" && f.To == "" || from != "" && f.From == from || to != "" && f.To == to
}

// fileName drops a timestamp and quotes, and gives "" for the null device.
func fileName(text string) string {
	text, _, _ = strings.Cut(text, "\t")
	text = strings.TrimSpace(text)
	if unquoted, err := strconv.Unquote(text); err == nil {
		text = unquoted
	}
	if text == devNull || text == "a"+devNull || text == "b"+devNull {
		return ""
	}
	return text
}

// gitHeaderPath reads "a/PATH b/PATH". PATH may hold spaces, so the halves are told apart by length.
func gitHeaderPath(names string) string {
	half := len(names) / 2
	from, to := strings.TrimPrefix(fileName(names[:half]), "a/"), strings.TrimPrefix(fileName(names[half:]), "b/")
	if from != to {
		return ""
	}
	return to
}

func (f *File) readGitHeader(text string) error {
	for _, prefix := range []string{"new mode ", "new file mode "} {
		if mode, ok := strings.CutPrefix(text, prefix); ok {
			if !strings.HasPrefix(mode, "100") {
				return fmt.Errorf("mode %s is not a regular file's: links and submodules cannot be patched", mode)
			}
			f.Executable = new(mode == executableMode)
		}
	}
	switch {
	case strings.HasPrefix(text, "new file mode "):
		f.From = ""
	case strings.HasPrefix(text, "deleted file mode "):
		f.To = ""
	case strings.HasPrefix(text, "rename from "):
		f.From, f.renamed = fileName(strings.TrimPrefix(text, "rename from ")), true
	case strings.HasPrefix(text, "rename to "):
		f.To = fileName(strings.TrimPrefix(text, "rename to "))
	case strings.HasPrefix(text, "copy from "):
		return errors.New("copies are not supported: give the new file in full")
	}
	return nil
}

var hunkHeader = rules.LazyRegexp(`^@@ *-(\d{1,9})(?:,(\d{1,9}))? +\+\d+(?:,(\d{1,9}))?`)

func (p *parser) readHunk(header string) {
	h := hunk{start: -1}
	length := 0
	if found := hunkHeader().FindStringSubmatch(header); found != nil {
		h.start, h.bare = number(found[1]), found[2] == "0"
		length = countedLength(p.lines, number(found[2]), number(found[3]))
	}
	if length == 0 {
		length = apparentLength(p.lines)
	}
	for _, text := range p.lines[:length] {
		switch {
		case strings.HasPrefix(text, `\ `):
			if len(h.lines) > 0 {
				h.lines[len(h.lines)-1].unterminated = true
			}
		case strings.IndexAny(text, " +-") == 0:
			h.lines = append(h.lines, line{op: text[0], text: text[1:]})
		default:
			h.lines = append(h.lines, line{op: ' ', text: text})
		}
	}
	p.lines, p.inGitHeader = p.lines[length:], false
	if slices.ContainsFunc(h.lines, func(l line) bool { return l.op != ' ' }) {
		p.file().hunks = append(p.file().hunks, h)
	}
}

// number reads a header's number, where an omitted count is 1.
func number(digits string) int {
	n, err := strconv.Atoi(digits)
	if err != nil {
		return 1
	}
	return n
}

// countedLength is the hunk's length if the header's counts are right, else 0. Only the counts can tell a
// removed "-- a" and an added "++ b" from the next file's names.
func countedLength(lines []string, before, after int) int {
	for i, text := range lines {
		if strings.HasPrefix(text, `\ `) {
			continue
		}
		if before == 0 && after == 0 {
			if atHeader(lines[i:]) && (i < 2 || !atNames(lines[i-2:])) {
				return i
			}
			return 0
		}
		if strings.IndexAny(text, " +-") != 0 {
			return 0
		}
		if text[0] != '+' {
			before--
		}
		if text[0] != '-' {
			after--
		}
	}
	if before == 0 && after == 0 {
		return len(lines)
	}
	return 0
}

// apparentLength runs to the next header or closing fence, less any blank lines and prose at the end.
func apparentLength(lines []string) int {
	length := 0
	for i := 0; !atHeader(lines[i:]) && strings.TrimSpace(lines[i]) != "*** End Patch" && !strings.HasPrefix(lines[i], "```"); i++ {
		if strings.IndexAny(lines[i], ` +-\`) == 0 {
			length = i + 1
		}
	}
	return length
}

// result joins the sections that name one file.
func (p *parser) result() ([]*File, error) {
	var files []*File
	seen := map[[2]string]*File{}
	for _, file := range p.files {
		names := [2]string{file.From, file.To}
		switch earlier := seen[names]; {
		case file.From == "" && file.To == "":
			return nil, errors.New("the patch does not name its file")
		case earlier != nil:
			earlier.hunks = append(earlier.hunks, file.hunks...)
		default:
			seen[names], files = file, append(files, file)
		}
	}
	if len(files) == 0 {
		return nil, errors.New("the patch is not a unified diff: it has no --- and +++ lines")
	}
	return files, nil
}
