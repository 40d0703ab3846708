//go:build !linux

package postgres

import "syscall"

// passLockedDirectories has no means here, so PostgreSQL will itself name the directory that it cannot enter.
func passLockedDirectories(*syscall.SysProcAttr) {}
