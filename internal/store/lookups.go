package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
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

// A Lookup is an object that waits to be read from an endpoint's API. It stands for all the events that have named it.
type Lookup struct {
	event.Lookup
	Endpoint                    string
	FirstQueuedAt, LastQueuedAt time.Time
	Failures                    int
	// AnswerID is the id for the event that holds the API's answer. It follows from the latest event that named the object, so
	// after a catch-up it shows whether the topic has that answer already.
	AnswerID string
	rows     []int64
}

func answerID(asker event.Key) string {
	sum := sha256.Sum256([]byte(asker.ID))
	return "rec_" + hex.EncodeToString(sum[:16])
}

// Unexplained reports whether a payment has a refund or a dispute, while no event has named its order or reported the
// payment itself.
func Unexplained(p *payment.Payment) bool {
	return (p.OrderID == "" || p.ReportedAttempt().Kind == "") && slices.ContainsFunc(p.Facts, isRefundOrDispute) && !isRenewal(p)
}

func isRefundOrDispute(fact payment.Fact) bool {
	switch fact.Kind {
	case payment.KindRefund, payment.KindFullRefund, payment.KindDispute, payment.KindDisputeOutcome, payment.KindChargeback:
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
			lookups = append(lookups, Lookup{Lookup: *entry.Lookup, Endpoint: entry.Endpoint, AnswerID: answerID(entry.Key)})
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
		INSERT INTO lookups (endpoint, kind, object_id, answer_id, asked_at, due_at)
		SELECT *, $5::timestamptz, $5::timestamptz FROM unnest($1::text[], $2::text[], $3::text[], $4::text[])`,
		column(lookups, func(l Lookup) string { return l.Endpoint }),
		column(lookups, func(l Lookup) string { return l.Kind }),
		column(lookups, func(l Lookup) string { return l.ID }),
		column(lookups, func(l Lookup) string { return l.AnswerID }),
		work.At,
	)
}

// A LookupQueue selects the lookups of one endpoint, or those of all but some.
type LookupQueue struct {
	Only   string
	Except []string
}

const dueInQueue = `due_at <= $1 AND ($2 = '' OR endpoint = $2) AND endpoint <> ALL(coalesce($3::text[], '{}'))`

// AnyLookupDue is a cheap read for a poll.
func (s *Store) AnyLookupDue(ctx context.Context, queue LookupQueue, now time.Time) (due bool, err error) {
	if err := s.pool.QueryRow(ctx, `SELECT min(due_at) IS NOT NULL FROM lookups WHERE `+dueInQueue, now, queue.Only, queue.Except).Scan(&due); err != nil {
		return false, fmt.Errorf("poll lookups: %w", err)
	}
	return due, nil
}

// ClaimLookups returns the lookups that have been due longest, and makes them due again after a lease. So other processors
// leave them alone, unless this one dies.
func (s *Store) ClaimLookups(ctx context.Context, queue LookupQueue, now time.Time, limit int, lease time.Duration) (lookups []Lookup, err error) {
	err = s.write(ctx, func(tx *Tx) error {
		lookups = nil
		tx.queue.Queue(`SELECT pg_advisory_xact_lock($1)`, lookupLock) // two claims would split an object's rows
		eachRow(tx.queue.Queue(`
			WITH claimed AS (
				UPDATE lookups SET due_at = $5
				WHERE (endpoint, kind, object_id) IN (SELECT endpoint, kind, object_id FROM lookups WHERE `+dueInQueue+` ORDER BY due_at LIMIT $4)
				RETURNING *)
			SELECT endpoint, kind, object_id, min(asked_at), max(asked_at), min(failures),
				coalesce((array_agg(answer_id ORDER BY id DESC))[1], ''), array_agg(id)
			FROM claimed GROUP BY endpoint, kind, object_id`, now, queue.Only, queue.Except, limit, now.Add(lease),
		), appendTo(&lookups, func(row pgx.Row) (l Lookup, err error) {
			err = row.Scan(&l.Endpoint, &l.Kind, &l.ID, &l.FirstQueuedAt, &l.LastQueuedAt, &l.Failures, &l.AnswerID, &l.rows)
			return l, err
		}))
		return nil
	})
	return lookups, err
}

// HasEvent reports whether an event has a dedup record.
func (s *Store) HasEvent(ctx context.Context, key event.Key) (found bool, err error) {
	if err := s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM events WHERE (source, event_id) = ($1, $2))`, key.Source, key.ID).Scan(&found); err != nil {
		return false, fmt.Errorf("look for an event: %w", err)
	}
	return found, nil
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
