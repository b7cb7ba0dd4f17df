//go:build unix

package tools

import "syscall"

// skimFlags neither follow a link nor wait on a named pipe.
const skimFlags = syscall.O_RDONLY | syscall.O_CLOEXEC | syscall.O_NOFOLLOW | syscall.O_NONBLOCK
