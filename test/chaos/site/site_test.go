package site

import (
	"context"
	"net/url"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/store/storetest"
	"github.com/tillwire/tillwire/test/harness"
	"github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestTheReadBackFitsTheSchema(t *testing.T) {
	_, address := storetest.New(t)
	_, err := readDatabase(t.Context(), address, nil)
	assert.Must(t, err)
}

// linked returns a link to a new database that has an empty table t, a way to connect through it, and a
// connection around it.
func linked(t *testing.T) (link *Link, through func() *pgx.Conn, around *pgx.Conn) {
	address, err := url.Parse(harness.Database(t))
	assert.Must(t, err)
	connect := func() *pgx.Conn {
		conn, err := pgx.Connect(t.Context(), address.String())
		assert.Must(t, err)
		t.Cleanup(func() { conn.Close(context.Background()) })
		return conn
	}
	around = connect()
	_, err = around.Exec(t.Context(), `CREATE TABLE t (n integer)`)
	assert.Must(t, err)
	link, err = newLink(t.Context(), address.Host)
	assert.Must(t, err)
	t.Cleanup(link.Stop)
	address.Host = link.Listen
	return link, connect, around
}

func rows(t *testing.T, conn *pgx.Conn) (n int) {
	assert.Must(t, conn.QueryRow(t.Context(), `SELECT count(*) FROM t`).Scan(&n))
	return n
}

func TestALostCommitHasTakenEffect(t *testing.T) {
	link, through, around := linked(t)
	conn := through()
	link.Set(Condition{LosesCommits: true})
	_, err := conn.Exec(t.Context(), `BEGIN; SELECT FROM t; COMMIT`)
	assert.Must(t, err)
	_, err = conn.Exec(t.Context(), `BEGIN; INSERT INTO t VALUES (1); COMMIT`)
	assert.True(t, "the client has an error", err != nil)
	assert.Equal(t, "rows", rows(t, around), 1)
	assert.Equal(t, "lost commits", link.LostCommits.Load(), 1)
}

func TestWhatASilentLinkHeldArrivesLater(t *testing.T) {
	link, through, around := linked(t)
	conn := through()
	link.Set(Condition{Silent: true})
	answered := make(chan error, 1)
	go func() {
		_, err := conn.Exec(t.Context(), `INSERT INTO t VALUES (1)`)
		answered <- err
	}()
	select {
	case err := <-answered:
		t.Fatalf("got an answer: %v", err)
	case <-time.After(300 * time.Millisecond):
	}
	assert.Equal(t, "rows during the silence", rows(t, around), 0)
	link.Set(Condition{})
	assert.Must(t, <-answered)
	assert.Equal(t, "rows after it", rows(t, around), 1)
}
