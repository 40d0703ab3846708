package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/store/format"
)

// The reasons to defer a record.
const (
	RowLocked = "row_locked" // another transaction holds a row that it needs
	Failing   = "failing"    // it times out, or fails with an error that may pass
)

// A DeferredRecord is a webhook that its partition has passed, and that is tried again until it is applied or quarantined.
type DeferredRecord struct {
	ID                       int64 // set by the store
	Position                 event.Position
	Endpoint, Reason, Detail string
	Failures                 int

	events []byte
}

// Events returns the events that the record gave when it was deferred.
func (r DeferredRecord) Events() ([]event.Event, error) {
	return format.DecodeWebhookEvents(r.events, r.Position)
}

// Defer stores a record with its events, and moves its partition past it. It fails with a lock timeout while
// a whole table or the partition's offset is locked, since that is not the record's fault.
func (s *Store) Defer(ctx context.Context, advance Advance, r DeferredRecord, events []event.Event) error {
	body, err := format.EncodeWebhookEvents(events)
	if err != nil {
		return fmt.Errorf("encode a record's events: %w", err)
	}
	return s.write(ctx, func(tx *Tx) error {
		tx.Advance([]Advance{advance})
		tx.queue.Queue(`LOCK TABLE events, payments, orders, history, reviews, outbox IN ROW EXCLUSIVE MODE`)
		tx.queue.Queue(`INSERT INTO deferred (partition, "offset", endpoint, reason, detail, events) VALUES ($1, $2, $3, $4, $5, $6)`,
			r.Position.Partition, r.Position.Offset, r.Endpoint, r.Reason, r.Detail, body)
		return tx.send(ctx, "defer a record") // before the commit is sent, so that a fenced worker stores nothing
	})
}

// ClaimDeferred returns some deferred records of one reason that are due, oldest first. No one else gets them for a time.
func (s *Store) ClaimDeferred(ctx context.Context, reason string, limit int, lease time.Duration) ([]DeferredRecord, error) {
	rows, _ := s.pool.Query(ctx, `
		WITH claimed AS (
			UPDATE deferred SET retry_at = now() + $3::interval WHERE id = ANY(ARRAY(
				SELECT id FROM deferred WHERE reason = $1 AND retry_at <= now() ORDER BY retry_at, id LIMIT $2 FOR UPDATE SKIP LOCKED))
			RETURNING *)
		SELECT id, partition, "offset", endpoint, reason, detail, failures, events FROM claimed ORDER BY id`, reason, limit, lease)
	return collect(rows, "claim deferred records", func(row pgx.CollectableRow) (r DeferredRecord, err error) {
		err = row.Scan(&r.ID, &r.Position.Partition, &r.Position.Offset, &r.Endpoint, &r.Reason, &r.Detail, &r.Failures, &r.events)
		return r, err
	})
}

// DeferAgain stores why a record has failed once more, and when to try next.
func (s *Store) DeferAgain(ctx context.Context, r DeferredRecord, pause time.Duration) error {
	_, err := s.pool.Exec(ctx, `UPDATE deferred SET (reason, detail, failures, retry_at) = ($2, $3, $4, now() + $5::interval) WHERE id = $1`,
		r.ID, r.Reason, r.Detail, r.Failures, pause)
	if err != nil {
		return fmt.Errorf("defer a record again: %w", err)
	}
	return nil
}

// EndDeferral forgets records that were applied, or that it moves to the quarantine. If a process dies between
// applying a record and this, the next attempt finds a duplicate.
func (s *Store) EndDeferral(ctx context.Context, records []DeferredRecord, quarantined ...Rejection) error {
	return s.write(ctx, func(tx *Tx) error {
		tx.queue.Queue(`DELETE FROM deferred WHERE id = ANY($1)`, column(records, func(r DeferredRecord) int64 { return r.ID }))
		tx.saveRejections(quarantined)
		return nil
	})
}

// OthersAppliedSince reports whether a webhook has been applied that came in after a record was deferred, and within a window before now.
// That shows that the fault is the record's, and not the database's.
func (s *Store) OthersAppliedSince(ctx context.Context, r DeferredRecord, window time.Duration) (applied bool, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM events WHERE partition IS NOT NULL
			AND received_at > (SELECT greatest(deferred_at, now() - $2::interval) FROM deferred WHERE id = $1))`, r.ID, window).Scan(&applied)
	if err != nil {
		return false, fmt.Errorf("look for recent events: %w", err)
	}
	return applied, nil
}

// DeferredPositions returns the places of the deferred records.
func (s *Store) DeferredPositions(ctx context.Context) (map[event.Position]bool, error) {
	rows, _ := s.pool.Query(ctx, `SELECT partition, "offset" FROM deferred`)
	places, err := collect(rows, "list the deferred records", pgx.RowToStructByPos[event.Position])
	deferred := make(map[event.Position]bool, len(places))
	for _, at := range places {
		deferred[at] = true
	}
	return deferred, err
}

// DeferredMayApply reports whether a deferred record waits for a lock, or has not yet failed with the full timeout.
func (s *Store) DeferredMayApply(ctx context.Context) (may bool, err error) {
	if err := s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM deferred WHERE failures = 0)`).Scan(&may); err != nil {
		return false, fmt.Errorf("look for deferred records: %w", err)
	}
	return may, nil
}
