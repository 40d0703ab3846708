package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/testcontainers/testcontainers-go"
	pgcontainer "github.com/testcontainers/testcontainers-go/modules/postgres"

	"github.com/tillwire/tillwire/test/harness/assert"
)

// ContainersVariable runs the shared PostgreSQL and Apache Kafka in Docker containers, if it is "1".
const ContainersVariable = "TILLWIRE_TEST_CONTAINERS"

func inContainers() bool { return os.Getenv(ContainersVariable) == "1" }

// sharedPostgres returns the URL of the one server of this test binary.
var sharedPostgres = sync.OnceValues(func() (string, error) {
	ctx := context.Background()
	if inContainers() {
		container, err := pgcontainer.Run(ctx, "postgres:17-alpine", pgcontainer.BasicWaitStrategies(),
			testcontainers.WithCmdArgs("-c", "max_connections=400"))
		if err != nil {
			return "", err
		}
		AtExit(func() { _ = container.Terminate(ctx) }) // the library's reaper is the net under this
		return container.ConnectionString(ctx, "sslmode=disable")
	}

	servers, dir, err := sharedServers()
	if err != nil {
		return "", err
	}
	if err := servers.StartPostgres(ctx, dir, "fsync=off", "max_connections=400"); err != nil {
		return "", err
	}
	return servers.Postgres.URL("postgres"), nil
})

// Database returns the URL of a new, empty database.
func Database(t testing.TB) string {
	t.Helper()
	server, err := sharedPostgres()
	if err != nil {
		t.Fatalf("start PostgreSQL: %v", err)
	}
	database, err := createDatabase(t.Context(), server, "test_"+strings.ToLower(rand.Text()))
	assert.Must(t, err)
	return database
}

// Connect opens a connection that closes with the test.
func Connect(t testing.TB, databaseURL string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Exec runs statements.
func Exec(t testing.TB, databaseURL, statements string) {
	t.Helper()
	assert.Must(t, execute(t.Context(), databaseURL, statements))
}

// Count counts the rows of a FROM clause, such as "events WHERE stale".
func Count(t testing.TB, databaseURL, from string) (rows int) {
	t.Helper()
	conn := Connect(t, databaseURL)
	defer conn.Close(t.Context())
	if err := conn.QueryRow(t.Context(), "SELECT count(*) FROM "+from).Scan(&rows); err != nil {
		t.Fatalf("count %s: %v", from, err)
	}
	return rows
}

// FailWrites makes each write of a row that meets a condition fail with a SQLSTATE, until the returned
// function is called. The condition is about NEW.
func FailWrites(t testing.TB, databaseURL, table, condition, code string) (mend func()) {
	t.Helper()
	return onWrite(t, databaseURL, table, condition, fmt.Sprintf("RAISE 'planted failure' USING ERRCODE = '%s'", code))
}

// HoldWrites makes each write to a table wait. The returned function waits until that many transactions
// are held, and then lets all go on. So a test can have them all read before any of them writes.
func HoldWrites(t testing.TB, databaseURL, table string) (releaseAt func(transactions int)) {
	t.Helper()
	holder := Connect(t, databaseURL)
	if _, err := holder.Exec(t.Context(), "SELECT pg_advisory_lock(1)"); err != nil {
		t.Fatal(err)
	}
	onWrite(t, databaseURL, table, "true", "PERFORM pg_advisory_xact_lock_shared(1)")
	return func(transactions int) {
		t.Helper()
		defer holder.Close(t.Context())
		assert.Eventually(t, fmt.Sprintf("%d transactions wait", transactions), func() bool {
			return Count(t, databaseURL, "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") >= transactions
		})
	}
}

func onWrite(t testing.TB, databaseURL, table, condition, action string) (remove func()) {
	t.Helper()
	name := "planted_" + strings.ToLower(rand.Text())
	Exec(t, databaseURL, fmt.Sprintf(`
		CREATE FUNCTION %[1]s() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %[4]s; RETURN NEW; END $$;
		CREATE TRIGGER %[1]s BEFORE INSERT OR UPDATE ON %[2]s FOR EACH ROW WHEN (%[3]s) EXECUTE FUNCTION %[1]s()`,
		name, table, condition, action))
	return func() { Exec(t, databaseURL, "DROP FUNCTION "+name+" CASCADE") }
}
