package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	osuser "os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// An account is the user that runs PostgreSQL: this process's own, unless that is root, whom it refuses.
type account struct {
	dir, binDir string
	other       *syscall.Credential
	locked      bool // some directory on the way to the data is closed to the other user
}

// newAccount makes the directory, and gives it to the account.
func newAccount(dir, binDir string) (account, error) {
	a := account{dir: dir, binDir: binDir}
	if err := os.MkdirAll(dir, 0o700); err != nil || os.Geteuid() != 0 {
		return a, err
	}
	found, err := osuser.Lookup("postgres")
	if err != nil {
		found, err = osuser.Lookup("nobody")
	}
	if err != nil {
		return a, fmt.Errorf("PostgreSQL does not run as root, and there is no user postgres or nobody: %w", err)
	}
	uid, uidErr := strconv.ParseInt(found.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(found.Gid, 10, 64)
	a.other = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	a.locked = !openToAll(filepath.Dir(dir))
	return a, errors.Join(uidErr, gidErr, a.own(dir))
}

func (a account) own(path string) error {
	if a.other == nil {
		return nil
	}
	return os.Chown(path, int(a.other.Uid), int(a.other.Gid))
}

func (a account) write(path string, content []byte) error {
	return errors.Join(os.WriteFile(path, content, 0o600), a.own(path))
}

func (a account) command(ctx context.Context, program string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, filepath.Join(a.binDir, program), arguments...)
	command.Dir = "/"
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"} // and none of this process's secrets
	command.SysProcAttr = &syscall.SysProcAttr{Credential: a.other}
	if a.locked {
		passLockedDirectories(command.SysProcAttr)
	}
	return command
}

func openToAll(dir string) bool {
	for ; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
			return false
		}
		if dir == filepath.Dir(dir) {
			return true
		}
	}
}
