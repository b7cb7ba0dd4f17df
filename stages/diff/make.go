// Package diff makes unified diffs, reads them as models write them, and applies them exactly.
package diff

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const devNull = "/dev/null"

// Make returns the unified diff between two versions of a file, or "" if they are the same.
// A nil version is a file that does not exist.
func Make(path string, before, after []byte) string {
	from, to := quote("a/"+path), quote("b/"+path)
	if before == nil {
		from = devNull
	}
	if after == nil {
		to = devNull
	}
	text := udiff.Unified(from, to, string(before), string(after))
	if text == "" && (before == nil) != (after == nil) {
		return fmt.Sprintf("--- %s\n+++ %s\n", from, to) // an empty file has no hunk
	}
	return text
}

// MakeMode returns the header that changes whether a file is executable. The file's diff, if any, follows it.
func MakeMode(path string, before, after fs.FileMode) string {
	if gitMode(before) == gitMode(after) {
		return ""
	}
	return fmt.Sprintf("diff --git %s %s\nold mode %s\nnew mode %s\n", quote("a/"+path), quote("b/"+path), gitMode(before), gitMode(after))
}

const (
	plainMode      = "100644"
	executableMode = "100755"
)

func gitMode(mode fs.FileMode) string {
	if mode&0o100 != 0 {
		return executableMode
	}
	return plainMode
}

func quote(path string) string {
	if strings.ContainsAny(path, "\"\\\t\r\n") {
		return strconv.Quote(path)
	}
	return path
}
