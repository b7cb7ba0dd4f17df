//go:build unix

package proc

import (
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	followInterval = 20 * time.Millisecond
	// keyPatience is how many intervals a key stays unread on the real terminal before the stand-in gets it.
	keyPatience = 3
)

// standIn is a pseudo-terminal that takes a command's output in place of the real one, so that the command
// keeps its colours, width and line buffering while we keep a copy. Input, /dev/tty, Ctrl-C and job
// control stay with the real terminal.
type standIn struct {
	ours, childs *os.File
	real         int
	to           io.Writer
	keysWaited   int

	mirroring sync.Mutex
	// initial are the stand-in's first modes, and mirrored those that the real terminal was last given.
	initial, mirrored unix.Termios
	original          unix.Termios
}

// newStandIn gives nil unless the output is shown on a terminal and another can be made.
func newStandIn(output *tee) *standIn {
	file, isFile := output.shown.(*os.File)
	if !isFile {
		return nil
	}
	s := &standIn{to: output}
	control(file, func(fd int) { s.real = fd })
	modes, err := unix.IoctlGetTermios(s.real, getModes)
	if err != nil {
		return nil
	}
	master, slave, err := pty.Open()
	if err != nil {
		return nil
	}
	if s.ours, err = withDeadlines(master); err != nil {
		slave.Close()
		return nil
	}
	s.childs, s.original = slave, *modes
	modes.Oflag &^= unix.OPOST // the real terminal does that
	control(slave, func(fd int) {
		_ = unix.IoctlSetTermios(fd, setModes, modes)
		s.copySize(fd)
		if modes, err = unix.IoctlGetTermios(fd, getModes); err == nil {
			s.initial, s.mirrored = *modes, *modes
		}
	})
	return s
}

// withDeadlines replaces a file with one whose reads can time out.
func withDeadlines(file *os.File) (*os.File, error) {
	defer file.Close()
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(fd, true)
	return os.NewFile(uintptr(fd), file.Name()), nil
}

// control uses a file's descriptor. Unlike Fd, it does not make the file blocking.
func control(file *os.File, use func(fd int)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}

// follow keeps the two terminals in step until stop is called.
func (s *standIn) follow() (stop func()) {
	done := make(chan struct{})
	var following sync.WaitGroup
	following.Go(func() {
		for ticks := time.Tick(followInterval); ; {
			select {
			case <-done:
				s.mirror(s.initial)
				return
			case <-ticks:
				control(s.ours, s.keepInStep)
			}
		}
	})
	return func() { close(done); following.Wait() }
}

func (s *standIn) keepInStep(fd int) {
	if s.copySize(fd) {
		_ = syscall.Kill(0, syscall.SIGWINCH) // the terminal's own signal came before the new size
	}
	modes := s.mirrorModesOf(fd)
	// Pagers read their keys from the terminal that they write to.
	if s.keysWaited++; modes == s.initial || !readable(s.real) {
		s.keysWaited = 0
	} else if s.keysWaited >= keyPatience {
		keys := make([]byte, 256)
		n, _ := unix.Read(s.real, keys)
		_, _ = unix.Write(fd, keys[:max(n, 0)])
	}
}

func (s *standIn) copySize(fd int) (changed bool) {
	size, err := unix.IoctlGetWinsize(s.real, unix.TIOCGWINSZ)
	had, hadErr := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ)
	return err == nil && hadErr == nil && *size != *had && unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, size) == nil
}

// Write shows output under the modes in which it was written.
func (s *standIn) Write(p []byte) (int, error) {
	control(s.ours, func(fd int) { s.mirrorModesOf(fd) })
	return s.to.Write(p)
}

// mirrorModesOf passes on the modes that a full-screen program sets through its output.
func (s *standIn) mirrorModesOf(fd int) unix.Termios {
	s.mirroring.Lock()
	defer s.mirroring.Unlock()
	if modes, err := unix.IoctlGetTermios(fd, getModes); err == nil {
		s.mirror(*modes)
	}
	return s.mirrored
}

func (s *standIn) mirror(modes unix.Termios) {
	if modes == s.mirrored {
		return
	}
	s.mirrored = modes
	modes.Oflag |= s.original.Oflag & unix.OPOST
	_ = unix.IoctlSetTermios(s.real, setModes, &modes)
}

func readable(fd int) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	return ready > 0
}
