package store_test

import (
	"testing"

	"github.com/tillwire/tillwire/internal/store/storetest"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { Main(m) }

func TestProgressReadsOnlyTheOutboxRowsThatWait(t *testing.T) {
	db, url := storetest.New(t)
	Exec(t, url, `INSERT INTO outbox (created_at, local, key, body) VALUES (to_timestamp(9), false, 'a', ''), (to_timestamp(7), false, 'b', '')`)

	progress, err := db.Progress(t.Context())
	Must(t, err)
	Equal(t, "rows", progress.Outbox.Count, 2)
	Equal(t, "oldest", progress.Outbox.Oldest.Unix(), 7)

	db.Close() // a backend flushes its statistics when it exits
	const statistics = `pg_stat_user_tables WHERE relname = 'outbox' AND `
	Eventually(t, "the read is counted", func() bool { return Count(t, url, statistics+`seq_tup_read + idx_tup_fetch > 0`) == 1 })
	Equal(t, "sequential scans", Count(t, url, statistics+`seq_tup_read > 0`), 0)
}
