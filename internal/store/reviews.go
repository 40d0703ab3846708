package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/order"
)

// A Review is a review as it is stored.
type Review struct {
	order.Review
	OrderID  string
	OpenedAt time.Time
	ClosedAt *time.Time
}

const reviewColumns = `id, order_id, reason, proposed, detail, opened_at, closed_at`

func scanReview(row pgx.Row) (r Review, err error) {
	err = row.Scan(&r.ID, &r.OrderID, &r.Reason, &r.Proposed, &r.Detail, &r.OpenedAt, &r.ClosedAt)
	return r, err
}

// Review reads one review, open or closed.
func (s *Store) Review(ctx context.Context, id string) (Review, error) {
	review, err := scanReview(s.pool.QueryRow(ctx, `SELECT `+reviewColumns+` FROM reviews WHERE id = $1`, id))
	if errors.Is(err, pgx.ErrNoRows) {
		return review, fmt.Errorf("the review was %w", ErrNotFound)
	} else if err != nil {
		return review, fmt.Errorf("read review: %w", err)
	}
	return review, nil
}

// OpenReviews lists open reviews, newest first. An empty order id or reason matches all.
func (s *Store) OpenReviews(ctx context.Context, orderID string, reason order.Reason, page Page) (reviews []Review, err error) {
	err = s.snapshot(ctx, "list reviews", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT `+reviewColumns+` FROM reviews
			WHERE closed_at IS NULL AND ($4 = '' OR order_id = $4) AND ($5 = '' OR reason = $5)
				AND opened_at <= $1 AND (opened_at, id) < ($1, $2)
			ORDER BY opened_at DESC, id DESC LIMIT $3`, page.before(), page.BeforeID, page.Limit, orderID, reason,
		), appendTo(&reviews, scanReview))
	})
	return reviews, err
}

// CountOpenReviews counts the open reviews, but no further than a limit.
func (s *Store) CountOpenReviews(ctx context.Context, limit int) (n int, err error) {
	// Sorted, so that the planner takes the index of open reviews and never walks through the closed ones.
	err = s.pool.QueryRow(ctx, `SELECT count(*) FROM (SELECT FROM reviews WHERE closed_at IS NULL ORDER BY opened_at LIMIT $1) r`, limit).Scan(&n)
	if err != nil {
		return 0, fmt.Errorf("count reviews: %w", err)
	}
	return n, nil
}
