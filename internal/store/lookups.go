package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/event"
)

// PaymentLookup is the kind of lookup for a payment that needs an API check. Adapters define the other kinds.
const PaymentLookup = ""

// A Lookup is an object that waits to be read from an endpoint's API.
type Lookup struct {
	event.Lookup
	Endpoint string
	Failures int
	rows     []int64
}

// queueLookups queues the lookups that new events need. Each event gets its own row: one that arrives while its object
// is being fetched may be newer than the response, and must cause another fetch.
func (tx *Tx) queueLookups(entries []event.Entry, at time.Time) {
	var lookups []Lookup
	for _, entry := range entries {
		switch {
		case entry.Outcome == event.Duplicate:
		case entry.Lookup != nil:
			lookups = append(lookups, Lookup{Lookup: *entry.Lookup, Endpoint: entry.Endpoint})
		case entry.Report != nil && entry.Report.NeedsAPICheck(): // read from the facts, which a local copy keeps too
			lookups = append(lookups, Lookup{Lookup: event.Lookup{Kind: PaymentLookup, ID: entry.Report.Payment}, Endpoint: entry.Endpoint})
		}
	}
	if len(lookups) == 0 {
		return
	}
	tx.queue.Queue(`
		INSERT INTO lookups (endpoint, kind, object_id, asked_at, due_at)
		SELECT *, $4::timestamptz, $4::timestamptz FROM unnest($1::text[], $2::text[], $3::text[])`,
		column(lookups, func(l Lookup) string { return l.Endpoint }),
		column(lookups, func(l Lookup) string { return l.Kind }),
		column(lookups, func(l Lookup) string { return l.ID }),
		at,
	)
}

// DueLookups returns the lookups that have been due longest. Rows for the same object are merged into one.
func (s *Store) DueLookups(ctx context.Context, now time.Time, limit int) (lookups []Lookup, err error) {
	err = s.snapshot(ctx, "list lookups", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT endpoint, kind, object_id, max(failures), array_agg(id)
			FROM (SELECT * FROM lookups WHERE due_at <= $1 ORDER BY due_at LIMIT $2) due
			GROUP BY endpoint, kind, object_id ORDER BY min(due_at)`, now, limit,
		), appendTo(&lookups, func(row pgx.Row) (l Lookup, err error) {
			err = row.Scan(&l.Endpoint, &l.Kind, &l.ID, &l.Failures, &l.rows)
			return l, err
		}))
	})
	return lookups, err
}

// FinishLookup deletes a lookup that succeeded.
func (s *Store) FinishLookup(ctx context.Context, lookup Lookup) error {
	return s.write(ctx, func(tx *Tx) error {
		tx.queue.Queue(`DELETE FROM lookups WHERE id = ANY($1)`, lookup.rows)
		return nil
	})
}

// PostponeLookup counts a lookup's failure, and sets the time of its retry.
func (s *Store) PostponeLookup(ctx context.Context, lookup Lookup, until time.Time) error {
	return s.write(ctx, func(tx *Tx) error {
		tx.queue.Queue(`UPDATE lookups SET due_at = $2, failures = $3 WHERE id = ANY($1)`, lookup.rows, until, lookup.Failures+1)
		return nil
	})
}
