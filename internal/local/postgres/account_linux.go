package postgres

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// passLockedDirectories lets the child reach data below a directory such as /root, without changing that
// directory's mode. Of the capabilities that do this, it is the one that containers have by default.
func passLockedDirectories(attributes *syscall.SysProcAttr) {
	attributes.AmbientCaps = []uintptr{unix.CAP_DAC_OVERRIDE}
}
