// Package diff makes unified diffs, reads them as models write them, and applies them exactly.
package diff

import (
	"github.com/aymanbagabas/go-udiff"
)

const devNull = "/dev/null"

// Make returns the unified diff between two versions of a file, or "" if they are the same.
// A nil version is a file that does not exist.
func Make(path string, before, after []byte) string {
	from, to := "a/"+path, "b/"+path
	if before == nil {
		from = devNull
	}
	if after == nil {
		to = devNull
	}
	return udiff.Unified(from, to, string(before), string(after))
}
