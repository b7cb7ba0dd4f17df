//go:build !linux

package proc

import (
	"os"
	"time"
)

func enlarge(*os.File) bool { return false }

func pause(d time.Duration) { time.Sleep(d) }

// lend has to read ahead of the command, as only Linux can copy from a pipe without emptying it.
func (in *recording) lend(r, w *os.File) (wasRead func() bool) { return in.relay(r, w) }
