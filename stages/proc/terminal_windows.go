package proc

import (
	"io"
	"os"
)

// standIn is never made on Windows, where a command's output goes through pipes.
type standIn struct {
	io.Writer
	ours, childs *os.File
}

func newStandIn(*tee) *standIn { return nil }

func (*standIn) follow() (stop func()) { return func() {} }
