package store_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/storetest"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestThePoolLeavesAReadOnlyServer(t *testing.T) {
	for name, use := range map[string]func(*store.Store) error{
		"a write": func(db *store.Store) error { return db.AdvanceBackfill(t.Context(), "stripe", time.Now()) },
		"a ping":  func(db *store.Store) error { return db.Ping(t.Context()) },
	} {
		_, address := storetest.New(t)
		parsed, err := url.Parse(address)
		Must(t, err)
		// The setting reaches new connections only, as a move of the primary's address does.
		operator := harness.Connect(t, address)
		setReadOnly := func(value string) {
			_, err := operator.Exec(t.Context(), `ALTER DATABASE "`+parsed.Path[1:]+`" SET default_transaction_read_only = `+value)
			Must(t, err)
		}
		setReadOnly("on")
		db, err := store.Open(t.Context(), config.Env{config.DatabaseURL: address})
		Must(t, err)
		defer db.Close()
		True(t, name+" fails", use(db) != nil)
		setReadOnly("off")
		Must(t, use(db))
	}
}

func TestADirectConnectionPreparesItsStatementsUnlessTheURLSaysOtherwise(t *testing.T) {
	_, address := storetest.New(t)
	for setting, want := range map[string]int{"": 1, "&default_query_exec_mode=cache_describe": 0} {
		db, err := store.Open(t.Context(), config.Env{config.DatabaseURL: address + setting})
		Must(t, err)
		defer db.Close()
		Must(t, db.Ping(t.Context()))
		count, err := db.PreparedOnANewConnection(t.Context())
		Must(t, err)
		Equal(t, "prepared statements with "+setting, count, want)
	}
}
