package postgres

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestDataBelowAClosedDirectorySurvivesACrash(t *testing.T) {
	home := t.TempDir()
	if err := os.Chmod(home, 0o700); err != nil {
		t.Fatal(err)
	}
	run := func(statements string) string {
		server, err := Start(t.Context(), Options{Dir: filepath.Join(home, "postgres"), Notices: io.Discard})
		if err != nil {
			t.Fatal(err)
		}
		defer server.End(syscall.SIGQUIT) // what it gets when its parent is killed
		conn, err := pgx.Connect(t.Context(), server.URL("postgres"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		tag, err := conn.Exec(t.Context(), statements)
		if err != nil {
			t.Fatal(err)
		}
		return tag.String()
	}
	run("CREATE TABLE kept AS SELECT generate_series(1, 3)")
	if got := run("SELECT FROM kept"); got != "SELECT 3" {
		t.Errorf("got %s, want 3 rows", got)
	}
}

func TestADirectoryWithoutProgramsIsNamed(t *testing.T) {
	t.Setenv(BinVariable, t.TempDir())
	for major, want := range map[string]string{"": "PostgreSQL 15 or newer", "16": "PostgreSQL 16"} {
		_, err := findBinaries(t.Context(), major, io.Discard)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, BinVariable) || !strings.HasSuffix(got, want) {
			t.Errorf("got %s, want the variable and %s", got, want)
		}
	}
}

func TestRootDownloadsWhereOthersCanReach(t *testing.T) {
	if dir, err := cacheDir(0); err != nil || dir != "/var/cache" {
		t.Errorf("got %s and %v", dir, err)
	}
}
