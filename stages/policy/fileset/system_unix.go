//go:build unix

package fileset

import (
	"time"

	"golang.org/x/sys/unix"
)

// withoutBlocking keeps a named pipe from hanging the gate. It also saves Go four system calls a file.
const withoutBlocking = unix.O_NONBLOCK

const errNotFolder = unix.ENOTDIR

// changeTime is when the file was last written, replaced or renamed. Unlike the modification time, a
// program cannot set it back.
func changeTime(path string) (changed time.Time, known bool) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	return time.Unix(stat.Ctim.Unix()), err == nil
}
