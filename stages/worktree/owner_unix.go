//go:build unix

package worktree

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner matters when root, as in a container, fixes another user's files. Nobody else may give files away.
func keepOwner(file *os.File, previous fs.FileInfo) {
	if stat, ok := previous.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
