package tools

import "syscall"

const skimFlags = syscall.O_RDONLY | syscall.O_CLOEXEC
