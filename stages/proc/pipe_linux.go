package proc

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// enlarge gives a pipe the most room that it can have. It fails on anything else.
func enlarge(pipe *os.File) (enlarged bool) {
	control(pipe, func(fd int) {
		_, err := unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, pipeCapacity)
		enlarged = err == nil
	})
	return enlarged
}

func unreadIn(pipe *os.File) (size int) {
	control(pipe, func(fd int) { size, _ = unix.IoctlGetInt(fd, unix.TIOCINQ) })
	return size
}

// lend shows a command our piped input through the pipe r, w, and takes from the input only what the
// command has read. The rest stays for the next reader, such as a "while read" loop around us.
func (in *recording) lend(r, w *os.File) (wasRead func() bool) {
	source, isFile := in.source.(*os.File)
	if !isFile || !isPipe(source) {
		return in.relay(r, w)
	}
	exited, announceExit, err := os.Pipe()
	if err != nil {
		return in.relay(r, w)
	}
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		defer exited.Close()
		defer w.Close()
		loan{recording: in, source: source, r: r, w: w, exited: exited}.run()
	}()
	return func() bool {
		announceExit.Close()
		<-returned
		return in.kept.size() > 0
	}
}

func isPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

type loan struct {
	*recording
	source, r, w *os.File
	// exited becomes readable when the command has exited.
	exited *os.File
}

func (l loan) run() {
	var source int
	control(l.source, func(fd int) { source = fd })
	exit := unix.PollFd{Fd: int32(l.exited.Fd()), Events: unix.POLLIN}
	for enlarged := false; ; {
		waits := []unix.PollFd{exit, {Fd: int32(source), Events: unix.POLLIN}}
		if _, _ = unix.Poll(waits, -1); waits[0].Revents != 0 {
			return
		}
		shown, err := unix.Tee(source, int(l.w.Fd()), pipeCapacity, unix.SPLICE_F_NONBLOCK)
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
			continue
		} else if shown <= 0 {
			return
		}
		// Nothing signals that a pipe has become empty.
		for wait := 20 * time.Microsecond; unreadIn(l.r) > 0; wait = min(2*wait, 10*time.Millisecond) {
			if ready, _ := unix.Ppoll([]unix.PollFd{exit}, new(unix.NsecToTimespec(int64(wait))), nil); ready > 0 {
				break
			}
		}
		read := min(int(shown)-unreadIn(l.r), unreadIn(l.source))
		_, _ = io.Copy(io.Discard, io.NewSectionReader(l, l.kept.size(), int64(read)))
		if !enlarged && l.kept.size() > chattyOutput {
			enlarged = true
			enlarge(l.source)
			enlarge(l.w)
		}
	}
}
