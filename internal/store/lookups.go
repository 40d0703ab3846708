package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// PaymentLookup is the kind of lookup for a payment that needs an API check, or is [Unexplained]. Adapters define the
// other kinds.
const PaymentLookup = ""

// TypeFound is the type of the events that hold facts from a provider's API.
const TypeFound = "reconciler.found"

// A Lookup is an object that waits to be read from an endpoint's API.
type Lookup struct {
	event.Lookup
	Endpoint string
	QueuedAt time.Time // of its earliest row
	Failures int
	rows     []int64
}

// Unexplained reports whether a payment has a refund or a dispute, while no event has named its order or reported the
// payment itself.
func Unexplained(p *payment.Payment) bool {
	return (p.OrderID == "" || p.ReportedAttempt().Kind == "") && slices.ContainsFunc(p.Facts, isRefundOrDispute) && !isRenewal(p)
}

func isRefundOrDispute(fact payment.Fact) bool {
	switch fact.Kind {
	case payment.KindRefund, payment.KindFullRefund, payment.KindDispute, payment.KindDisputeOutcome:
		return true
	default:
		return fact.Kind == payment.KindRefundTotal && fact.Amount > 0
	}
}

// queueLookups queues the lookups that new events need. Each event gets its own row: one that arrives while its object
// is being fetched may be newer than the response, and must cause another fetch.
func (tx *Tx) queueLookups(work event.Work) {
	unexplained := map[payment.Key]bool{}
	for _, p := range work.Payments {
		if Unexplained(p) {
			for _, key := range p.Keys() {
				unexplained[key] = true
			}
		}
	}
	var lookups []Lookup
	for _, entry := range work.Entries {
		switch {
		case entry.Outcome == event.Duplicate:
		case entry.Lookup != nil:
			lookups = append(lookups, Lookup{Lookup: *entry.Lookup, Endpoint: entry.Endpoint})
		case entry.Report == nil:
		case entry.Report.NeedsAPICheck(), // read from the facts, which a local copy keeps too
			// The API's own answer queues nothing, so a payment that it cannot explain is not queried again and again.
			unexplained[entry.Report.Key(entry.Source)] && entry.Type != TypeFound && slices.ContainsFunc(entry.Report.Facts, isRefundOrDispute):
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
		work.At,
	)
}

// DueLookups returns the lookups that have been due longest. Rows for the same object are merged into one.
func (s *Store) DueLookups(ctx context.Context, now time.Time, limit int) (lookups []Lookup, err error) {
	err = s.snapshot(ctx, "list lookups", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT endpoint, kind, object_id, min(asked_at), max(failures), array_agg(id)
			FROM (SELECT * FROM lookups WHERE due_at <= $1 ORDER BY due_at LIMIT $2) due
			GROUP BY endpoint, kind, object_id ORDER BY min(due_at)`, now, limit,
		), appendTo(&lookups, func(row pgx.Row) (l Lookup, err error) {
			err = row.Scan(&l.Endpoint, &l.Kind, &l.ID, &l.QueuedAt, &l.Failures, &l.rows)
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

// PostponeLookup sets when a lookup is next due, and stores its count of failures.
func (s *Store) PostponeLookup(ctx context.Context, lookup Lookup, until time.Time) error {
	return s.write(ctx, func(tx *Tx) error {
		tx.queue.Queue(`UPDATE lookups SET due_at = $2, failures = $3 WHERE id = ANY($1)`, lookup.rows, until, lookup.Failures)
		return nil
	})
}
