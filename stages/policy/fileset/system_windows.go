package fileset

import (
	"syscall"
	"time"
)

const (
	withoutBlocking = 0
	errNotFolder    = syscall.ENOTDIR
)

// changeTime is unknown here, so every file is hashed again.
func changeTime(string) (changed time.Time, known bool) { return time.Time{}, false }
