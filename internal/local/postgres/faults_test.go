package postgres

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func TestAPauseHoldsSessionsACrashKeepsCommitsAndABackupDoesNot(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	start := func(dir string) (*Server, *pgx.Conn) {
		server, err := Start(t.Context(), Options{Dir: dir, Settings: []string{"fsync=off"}, Notices: io.Discard})
		must(err)
		t.Cleanup(server.Stop)
		conn, err := pgx.Connect(t.Context(), server.URL("postgres"))
		must(err)
		return server, conn
	}
	run := func(conn *pgx.Conn, statement string) string {
		tag, err := conn.Exec(t.Context(), statement)
		must(err)
		return tag.String()
	}
	live, backup := filepath.Join(t.TempDir(), "live"), filepath.Join(t.TempDir(), "backup")

	server, conn := start(live)
	run(conn, "CREATE TABLE kept AS SELECT 1 AS n")
	must(server.BackUp(t.Context(), backup))
	run(conn, "INSERT INTO kept VALUES (2)")

	resume, err := server.Pause(t.Context())
	must(err)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	err = conn.Ping(ctx)
	resume()
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a session of a paused server: got %v, want no answer", err)
	}

	must(server.Crash(t.Context()))
	for dir, want := range map[string]string{live: "SELECT 2", backup: "SELECT 1"} {
		if _, conn := start(dir); run(conn, "SELECT FROM kept") != want {
			t.Errorf("%s: want %s", filepath.Base(dir), want)
		}
	}
}
