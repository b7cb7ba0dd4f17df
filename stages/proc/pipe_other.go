//go:build !linux

package proc

import (
	"io"
	"os"
	"sync/atomic"
)

func pumpInBulk(to io.Writer, from *os.File, _ *atomic.Bool) error { return pumpAsWritten(to, from) }

// lend has to read ahead of the command, as only Linux can copy from a pipe without emptying it.
func (in *recording) lend(r, w *os.File) (wasRead func() bool) { return in.relay(r, w) }
