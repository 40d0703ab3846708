package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
)

// Events returns the dedup records of those keys that have one, with what each said.
func (tx *Tx) Events(ctx context.Context, keys []event.Key) (map[event.Key]*event.Event, error) {
	events := map[event.Key]*event.Event{}
	eachRow(tx.queue.Queue(`
		SELECT e.* FROM unnest($1::text[], $2::text[]) AS k(source, id),
		LATERAL (SELECT `+entryColumns+` FROM events WHERE (source, event_id) = (k.source, k.id) LIMIT 1) e`,
		column(keys, func(k event.Key) string { return k.Source }),
		column(keys, func(k event.Key) string { return k.ID }),
	), func(row pgx.Row) error {
		entry, err := scanEntry(row)
		events[entry.Key] = entry.Event
		return err
	})
	return events, tx.send(ctx, "read events")
}

// PaymentEvents returns the events that spoke of some locked payments.
func (tx *Tx) PaymentEvents(ctx context.Context, keys []order.PaymentKey) (events []*event.Event, err error) {
	eachRow(tx.queue.Queue(`
		SELECT e.* FROM unnest($1::text[], $2::text[]) AS k(source, id),
		LATERAL (SELECT `+entryColumns+` FROM events WHERE (source, subject) = (k.source, k.id) AND facts IS NOT NULL OFFSET 0) e`,
		column(keys, func(k order.PaymentKey) string { return k.Source }),
		column(keys, func(k order.PaymentKey) string { return k.ID }),
	), appendTo(&events, func(row pgx.Row) (*event.Event, error) {
		entry, err := scanEntry(row)
		return entry.Event, err
	}))
	err = tx.send(ctx, "read the payments' events")
	return events, err
}

// DeleteEvents queues the removal of dedup records.
func (tx *Tx) DeleteEvents(events []*event.Event) {
	if len(events) > 0 {
		tx.queue.Queue(`DELETE FROM events WHERE (source, event_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))`,
			column(events, func(e *event.Event) string { return e.Source }),
			column(events, func(e *event.Event) string { return e.ID }))
	}
}

// A Span is the times from Since up to, but not including, Until. Either may be zero, for no limit.
type Span struct{ Since, Until time.Time }

// Holds reports whether a time is in the span.
func (s Span) Holds(at time.Time) bool {
	return !at.Before(s.Since) && (s.Until.IsZero() || at.Before(s.Until))
}

// OrdersChanged looks at the next orders after an id, and returns those that were registered or changed
// within a span. It also returns the id to go on from, which is empty at the end.
func (s *Store) OrdersChanged(ctx context.Context, within Span, after string, limit int) (ids []string, next string, err error) {
	err = s.snapshot(ctx, "list orders", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT id, status IS NOT NULL AND (created_at >= $3 AND created_at < $4
				OR EXISTS (SELECT FROM history WHERE order_id = id AND at >= $3 AND at < $4 OFFSET 0))
			FROM orders WHERE id > $1 ORDER BY id LIMIT $2`, after, limit, within.Since, Page{Before: within.Until}.before(),
		), func(row pgx.Row) error {
			var changed bool
			err := row.Scan(&next, &changed)
			if changed {
				ids = append(ids, next)
			}
			return err
		})
	})
	return ids, next, err
}

// Owners returns the orders that some payments count for. A key may be an alias.
func (s *Store) Owners(ctx context.Context, keys []order.PaymentKey) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT DISTINCT p.order_id FROM unnest($1::text[], $2::text[]) AS k(source, payment_id)
		JOIN payments named USING (source, payment_id)
		JOIN payments p ON (p.source, p.payment_id) = (named.source, coalesce(named.joined_to, named.payment_id))
		WHERE p.order_id IS NOT NULL`,
		column(keys, func(k order.PaymentKey) string { return k.Source }),
		column(keys, func(k order.PaymentKey) string { return k.ID }))
	return collect(rows, "find the payments' orders", pgx.RowTo[string])
}

// ExistingOrders returns those of the orders that have a status, sorted.
func (s *Store) ExistingOrders(ctx context.Context, ids []string) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT id FROM orders WHERE id = ANY($1) AND status IS NOT NULL ORDER BY id`, ids)
	return collect(rows, "list orders", pgx.RowTo[string])
}
