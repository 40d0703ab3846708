package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// A Span is the times from Since up to, but not including, Until. Either may be zero, for no limit.
type Span struct{ Since, Until time.Time }

// Holds reports whether a time is in the span.
func (s Span) Holds(at time.Time) bool {
	return !at.Before(s.Since) && (s.Until.IsZero() || at.Before(s.Until))
}

// OrdersChanged looks at the next orders after an id, and returns those that were registered or changed
// within a span. If only has ids, it looks at no others. It also returns the id to go on from, which is empty at the end.
func (s *Store) OrdersChanged(ctx context.Context, within Span, only []string, after string, limit int) (ids []string, next string, err error) {
	err = s.snapshot(ctx, "list orders", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT id, status IS NOT NULL AND (created_at >= $3 AND created_at < $4
				OR EXISTS (SELECT FROM history WHERE order_id = id AND at >= $3 AND at < $4 OFFSET 0))
			FROM orders WHERE id > $1 AND ($5::text[] IS NULL OR id = ANY($5)) ORDER BY id LIMIT $2`, after, limit, within.Since, Page{Before: within.Until}.before(), only,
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

// OrdersOfPayments returns the orders that some payments count for. A key may be an alias.
func (s *Store) OrdersOfPayments(ctx context.Context, keys []payment.Key) ([]string, error) {
	sources, ids := keyColumns(keys)
	rows, _ := s.pool.Query(ctx, `
		SELECT DISTINCT p.order_id FROM unnest($1::text[], $2::text[]) AS k(source, payment_id)
		JOIN payments named USING (source, payment_id)
		JOIN payments p ON (p.source, p.payment_id) = (named.source, coalesce(named.joined_to, named.payment_id))
		WHERE p.order_id IS NOT NULL`, sources, ids)
	return collect(rows, "find the payments' orders", pgx.RowTo[string])
}

// ExistingOrders returns those of the orders that have a status, sorted.
func (s *Store) ExistingOrders(ctx context.Context, ids []string) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT id FROM orders WHERE id = ANY($1) AND status IS NOT NULL ORDER BY id`, ids)
	return collect(rows, "list orders", pgx.RowTo[string])
}
