//go:build unix

package source

import "syscall"

// openPlainFile guards against a file swapped for a link or a pipe after it was listed.
const openPlainFile = syscall.O_NOFOLLOW | syscall.O_NONBLOCK
