// Package storetest gives a test a store of its own.
package storetest

import (
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/test/harness"
	"github.com/tillwire/tillwire/test/harness/assert"
)

// New returns a store on a new, migrated database, and that database's URL. It is closed when the test ends.
func New(t testing.TB) (db *store.Store, url string) {
	t.Helper()
	url = harness.Database(t)
	db, err := store.Open(t.Context(), config.Env{config.DatabaseURL: url})
	assert.Must(t, err)
	t.Cleanup(db.Close)
	_, err = db.Migrate(t.Context())
	assert.Must(t, err)
	return db, url
}
