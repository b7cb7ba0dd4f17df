package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	// drainGrace is how long a grandchild may hold the output open after the command has exited.
	drainGrace = 300 * time.Millisecond
	// pipeCapacity is the most that a pipe can hold.
	pipeCapacity = 1 << 20
	pumpBuffer   = 64 << 10
)

// pumps copy a child's output. Unlike exec's own, they lose nothing when the destination is slow.
type pumps struct {
	ours, childs []*os.File
	running      sync.WaitGroup
}

func (p *pumps) connect(cmd *exec.Cmd, stdout, stderr io.Writer) (err error) {
	if cmd.Stdout, err = p.open(stdout); err != nil {
		return err
	}
	if sameDestination(stdout, stderr) {
		cmd.Stderr = cmd.Stdout // one pipe keeps the order
		return nil
	}
	cmd.Stderr, err = p.open(stderr)
	return err
}

func (p *pumps) open(to io.Writer) (io.Writer, error) {
	if _, direct := to.(*os.File); direct || to == nil {
		return to, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.ours, p.childs = append(p.ours, r), append(p.childs, w)
	p.running.Go(func() { pump(to, r) })
	return w, nil
}

// pump closes the pipe when the destination fails, so that the child sees a closed pipe as it would without us.
func pump(to io.Writer, from *os.File) {
	defer from.Close()
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, pumpBuffer))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// Whatever the command wrote before it exited is still in the pipe, and one read takes it all.
		_ = from.SetReadDeadline(time.Now().Add(drainGrace / 10))
		rest := make([]byte, pipeCapacity)
		n, _ := from.Read(rest)
		_, _ = to.Write(rest[:n])
	}
}

func (p *pumps) closeChildEnds() {
	for _, end := range p.childs {
		end.Close()
	}
}

func (p *pumps) drain() {
	for _, end := range p.ours {
		if errors.Is(end.SetReadDeadline(time.Now().Add(drainGrace)), os.ErrNoDeadline) {
			defer time.AfterFunc(10*drainGrace, func() { end.Close() }).Stop()
		}
	}
	p.running.Wait()
}

// sameDestination reports whether two writers are one value, or two handles on one file or terminal.
func sameDestination(a, b io.Writer) (same bool) {
	if fileA, ok := a.(*os.File); ok {
		if fileB, ok := b.(*os.File); ok {
			infoA, errA := fileA.Stat()
			infoB, errB := fileB.Stat()
			return errA == nil && errB == nil && os.SameFile(infoA, infoB)
		}
	}
	defer func() { _ = recover() }() // writers of a type that cannot be compared differ
	return a == b
}
