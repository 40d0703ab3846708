package store

import (
	"time"

	"github.com/tillwire/tillwire/internal/event"
)

// queueLookups leaves the reconciler what new events ask of it. Each event has a row of its own, so that one
// which comes while its object is being read is not taken for answered.
func (tx *Tx) queueLookups(entries []Entry, at time.Time) {
	entries, _ = split(entries, func(e Entry) bool { return e.Lookup != nil && e.Outcome != event.Duplicate })
	if len(entries) == 0 {
		return
	}
	tx.queue.Queue(`
		INSERT INTO lookups (endpoint, kind, object_id, asked_at, due_at)
		SELECT *, $4::timestamptz, $4::timestamptz FROM unnest($1::text[], $2::text[], $3::text[])`,
		column(entries, func(e Entry) string { return e.Endpoint }),
		column(entries, func(e Entry) string { return e.Lookup.Kind }),
		column(entries, func(e Entry) string { return e.Lookup.ID }),
		at,
	)
}
