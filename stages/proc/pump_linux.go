package proc

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// The pause between bulk reads follows the command's pace, within these.
const shortestPause, longestPause = 50 * time.Microsecond, 10 * time.Millisecond

// pumpInBulk lets output gather in a larger pipe, as waking us for every write would slow the command.
// Go's poller would still be woken, so it reads from a descriptor that the poller does not know.
func pumpInBulk(to io.Writer, from *os.File, overdue *atomic.Bool) error {
	fd := -1
	if enlarge(from) {
		control(from, func(watched int) { fd, _ = unix.FcntlInt(uintptr(watched), unix.F_DUPFD_CLOEXEC, 0) })
	}
	if fd < 0 {
		return pumpAsWritten(to, from)
	}
	defer unix.Close(fd) //nolint:errcheck // it was only read
	from.Close()
	buffer := make([]byte, pipeCapacity)
	for pause := shortestPause; ; {
		last := overdue.Load()
		n, err := unix.Read(fd, buffer)
		if errors.Is(err, unix.EAGAIN) {
			if last {
				return nil
			}
			await(fd, unix.POLLIN, drainGrace/3)
			continue
		} else if n <= 0 {
			return err
		}
		if _, err := to.Write(buffer[:n]); err != nil || last {
			return err
		}
		if n > pipeCapacity/8 {
			pause = max(pause/2, shortestPause)
		} else {
			pause = min(pause*3/2, longestPause)
		}
		if n < pipeCapacity/2 {
			await(fd, 0, pause)
		}
	}
}

// await also returns when the pipe's last writer has gone.
func await(fd int, events int16, most time.Duration) {
	_, _ = unix.Ppoll([]unix.PollFd{{Fd: int32(fd), Events: events}}, new(unix.NsecToTimespec(int64(most))), nil)
}
