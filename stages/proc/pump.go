package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// drainGrace is how long a grandchild may hold the output open after the command has exited.
	drainGrace = 300 * time.Millisecond
	// pipeCapacity is the most that a pipe can hold.
	pipeCapacity = 1 << 20
	// chattyOutput is how much a command prints before its output is read in bulk.
	chattyOutput = 64 << 10
)

// pumps copy a child's output. Unlike exec's own, they lose nothing when the destination is slow.
type pumps struct {
	ours, childs []*os.File
	running      sync.WaitGroup
	// overdue says that drainGrace is over.
	overdue atomic.Bool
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
	if copied, ok := to.(*tee); ok {
		if terminal := newStandIn(copied); terminal != nil {
			p.start(terminal, terminal.ours, terminal.childs, terminal.follow())
			return terminal.childs, nil
		}
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.start(to, r, w, func() {})
	return w, nil
}

// start closes our end when the destination fails, so that the child sees a closed pipe as it would without us.
func (p *pumps) start(to io.Writer, ours, childs *os.File, done func()) {
	p.ours, p.childs = append(p.ours, ours), append(p.childs, childs)
	p.running.Go(func() {
		defer ours.Close()
		defer done()
		p.pump(to, ours)
	})
}

func (p *pumps) pump(to io.Writer, from *os.File) {
	n, err := io.Copy(struct{ io.Writer }{to}, io.LimitReader(from, chattyOutput))
	if n == chattyOutput && err == nil {
		err = pumpInBulk(to, from, &p.overdue)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// What the command wrote before it exited is still waiting. Read it all before a slow destination gets any.
		_ = from.SetReadDeadline(time.Now().Add(drainGrace / 10))
		rest, _ := io.ReadAll(io.LimitReader(from, pipeCapacity))
		_, _ = to.Write(rest)
	}
}

func pumpAsWritten(to io.Writer, from *os.File) error {
	_, err := io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
	return err
}

func (p *pumps) closeChildEnds() {
	for _, end := range p.childs {
		end.Close()
	}
}

func (p *pumps) drain() {
	defer time.AfterFunc(drainGrace, func() { p.overdue.Store(true) }).Stop()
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
