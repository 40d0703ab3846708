package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
)

// markDecided notes which reviews were decided. A catch-up can bring a decision whose review was opened after the backup,
// and never opens again, so the row may be missing.
func (tx *Tx) markDecided(entries []event.Entry) {
	var decided []event.Entry
	for _, entry := range entries {
		if entry.Kind == event.KindDecision && entry.Outcome != event.Duplicate && entry.Decision.Review != "" {
			decided = append(decided, entry)
		}
	}
	if len(decided) == 0 {
		return
	}
	tx.queue.Queue(`
		INSERT INTO reviews (id, order_id, reason, proposed, detail, opened_at, closed_at, decided_at)
		SELECT DISTINCT ON (id) id, order_id, reason, '', '', at, at, at
		FROM unnest($1::text[], $2::text[], $3::text[], $4::timestamptz[]) AS d(id, order_id, reason, at) ORDER BY id, at DESC
		ON CONFLICT (id) DO UPDATE SET decided_at = greatest(reviews.decided_at, excluded.decided_at)`,
		column(decided, func(e event.Entry) string { return e.Decision.Review }),
		column(decided, func(e event.Entry) string { return e.Order }),
		column(decided, func(e event.Entry) string { return string(e.Decision.Reason) }),
		column(decided, func(e event.Entry) time.Time { return e.Decision.At }))
}

// A DecidedReview is a review that an operator closed.
type DecidedReview struct {
	Review
	DecidedAt time.Time
}

// DecidedReviews lists the reviews that operators decided, the latest decision first.
func (s *Store) DecidedReviews(ctx context.Context, page Page) (reviews []DecidedReview, err error) {
	err = s.snapshot(ctx, "list decided reviews", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT `+reviewTable.columns+`, decided_at FROM reviews
			WHERE decided_at IS NOT NULL AND (decided_at, id) < ($1, $2)
			ORDER BY decided_at DESC, id DESC LIMIT $3`, page.before(), page.BeforeID, page.Limit,
		), appendTo(&reviews, func(row pgx.Row) (decided DecidedReview, err error) {
			decided.Review, err = reviewTable.scan(row, &decided.DecidedAt)
			return decided, err
		}))
	})
	return reviews, err
}

// NamedOrders returns some orders by their ids, registered or not. One that cannot be read has only its columns.
func (s *Store) NamedOrders(ctx context.Context, ids []string) (orders []*order.Order, err error) {
	err = s.snapshot(ctx, "read orders", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`SELECT `+orderTable.columns+` FROM orders WHERE id = ANY($1)`, ids), appendTo(&orders, scanListedOrder))
	})
	return orders, err
}

// UnregisteredWithMoney lists the orders that the shop has not registered and for which a payment keeps or holds money,
// whatever became of their reviews. They have no time, so they are sorted by id.
func (s *Store) UnregisteredWithMoney(ctx context.Context, afterID string, limit int) (orders []*order.Order, err error) {
	err = s.snapshot(ctx, "list unregistered orders", func(batch *pgx.Batch) {
		batch.Queue(`SET LOCAL enable_seqscan = off`) // the statistics may not know how few they are
		// A payment without totals is an earlier version's, and may have money.
		eachRow(batch.Queue(`
			SELECT `+orderTable.columns+` FROM orders o
			WHERE status IS NULL AND id > $1 AND EXISTS (
				SELECT FROM payments p WHERE p.order_id = o.id
					AND (p.captured - p.refunded > p.lost OR p.stage = 'authorized' AND p.approved > p.refunded OR p.stage IS NULL) OFFSET 0)
			ORDER BY id LIMIT $2`, afterID, limit,
		), appendTo(&orders, scanListedOrder))
	})
	return orders, err
}
