package logscan

import (
	"cmp"
	"slices"
	"strings"
)

// folderOf says where the tool ran that printed a block: in a Go package, named by its import path, in a
// folder that make entered, or in an npm workspace. It returns "" if the log does not say.
func (d *document) folderOf(b *block) string {
	if b.signal.Tool == "go-test" {
		if name, _, _ := strings.Cut(d.nextAfter(b, "FAIL\t"), "\t"); name != "" {
			return name
		}
	}
	return cmp.Or(d.buildFolder(b), d.nextAfter(b, "npm error location ", "npm ERR!   at location: "))
}

// nextAfter returns the rest of the first line after a block that starts with one of the prefixes.
func (d *document) nextAfter(b *block, prefixes ...string) string {
	for i := b.end; i < b.step.end; i++ {
		for _, prefix := range prefixes {
			if rest, ok := strings.CutPrefix(d.lines[i].text, prefix); ok {
				return rest
			}
		}
	}
	return ""
}

// buildFolder returns the folder that make had entered when it printed a block, or "".
func (d *document) buildFolder(b *block) string {
	left := 0
	for _, l := range slices.Backward(d.lines[b.step.start:b.start]) {
		if !strings.HasPrefix(l.text, "make") && !strings.HasPrefix(l.text, "gmake") {
			continue
		}
		if strings.Contains(l.text, ": Leaving directory ") {
			left++
		} else if _, folder, ok := strings.Cut(l.text, ": Entering directory "); ok {
			if left--; left < 0 {
				return strings.Trim(folder, "`'")
			}
		}
	}
	return ""
}
