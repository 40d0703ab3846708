package harness

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/local/process"
	"github.com/tillwire/tillwire/test/harness/assert"
)

// It is as harsh as transaction mode gets: transactions go round the server's connections, each of which
// then forgets all that it knew.
const pgBouncerConfig = `[databases]
* = host=%s port=%s

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = %d
server_round_robin = 1
server_reset_query_always = 1
`

// PgBouncer puts a PgBouncer in transaction mode before a database, and returns the URL that goes through it.
// The program must be on PATH.
func PgBouncer(t testing.TB, databaseURL string, poolSize int) string {
	t.Helper()
	address, err := url.Parse(databaseURL)
	assert.Must(t, err)
	port, err := process.FreePort()
	assert.Must(t, err)
	dir, err := os.MkdirTemp("", "tillwire-test-") //nolint:usetesting // another user cannot enter t.TempDir's parent
	assert.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	password, _ := address.User.Password()
	assert.Must(t, os.WriteFile(filepath.Join(dir, "users"), fmt.Appendf(nil, "%q %q\n", address.User.Username(), password), 0o644))
	assert.Must(t, os.WriteFile(filepath.Join(dir, "ini"), fmt.Appendf(nil, pgBouncerConfig, address.Hostname(), address.Port(), port, poolSize), 0o644))

	command := exec.CommandContext(context.WithoutCancel(t.Context()), "pgbouncer", "ini")
	command.Dir = dir
	if os.Geteuid() == 0 { // whom it refuses
		const nobody = 65534
		assert.Must(t, os.Chown(dir, nobody, nobody))
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	process, err := process.Start(command, filepath.Join(dir, "log"), syscall.SIGKILL)
	assert.Must(t, err)
	t.Cleanup(func() { process.End(syscall.SIGKILL) })

	address.Host = fmt.Sprint("127.0.0.1:", port)
	assert.Must(t, process.WaitUntil(t.Context(), time.Minute, func(ctx context.Context) error {
		conn, err := pgx.Connect(ctx, address.String())
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	}))
	return address.String()
}
