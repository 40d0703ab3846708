package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/tillwire/tillwire/internal/core/order"
)

// ErrNoSuchReview is [ErrNotFound] for a review.
var ErrNoSuchReview = fmt.Errorf("the review was %w", ErrNotFound)

// A Review is a row of the reviews table. Of its cause it has only the code.
type Review struct {
	order.Review
	OrderID  string
	OpenedAt time.Time
	ClosedAt *time.Time
}

// Group names the reviews of one cause: it is the cause's code, or the reason where an earlier version stored none.
func (r Review) Group() string { return cmp.Or(string(r.Cause.Code), string(r.Reason)) }

var reviewTable = newTable("reviews",
	col("id", "text", keyColumn, func(r *Review) *string { return &r.ID }),
	col("order_id", "text", fixedColumn, func(r *Review) *string { return &r.OrderID }),
	col("reason", "text", fixedColumn, func(r *Review) *string { return (*string)(&r.Reason) }),
	col("proposed", "text", fixedColumn, func(r *Review) *string { return (*string)(&r.Proposed) }),
	col("cause", "text", plainColumn, func(r *Review) *zeronull.Text { return (*zeronull.Text)(&r.Cause.Code) }),
	col("detail", "text", plainColumn, func(r *Review) *string { return &r.Detail }),
	col("opened_at", "timestamptz", plainColumn, func(r *Review) *time.Time { return &r.OpenedAt }),
	col("closed_at", "timestamptz", plainColumn, func(r *Review) **time.Time { return &r.ClosedAt }),
)

func scanReview(row pgx.Row) (Review, error) { return reviewTable.scan(row) }

func (tx *Tx) writeReviews(derivations []order.Derivation, at time.Time) {
	var closed []string
	var opened []Review
	for _, derivation := range derivations {
		for _, review := range derivation.Closed {
			closed = append(closed, review.ID)
		}
		for _, review := range derivation.Opened {
			opened = append(opened, Review{Review: review, OrderID: derivation.Order.ID, OpenedAt: at})
		}
	}
	if len(closed) > 0 {
		tx.queue.Queue(`UPDATE reviews SET closed_at = $2 WHERE id = ANY($1)`, closed, at)
	}
	reviewTable.write(tx, reviewTable.insertSQL+` ON CONFLICT (id) DO UPDATE
		SET (cause, detail, opened_at, closed_at) = (excluded.cause, excluded.detail, excluded.opened_at, NULL)`, opened)
}

// Review reads one review, open or closed.
func (s *Store) Review(ctx context.Context, id string) (Review, error) {
	review, err := scanReview(s.pool.QueryRow(ctx, `SELECT `+reviewTable.columns+` FROM reviews WHERE id = $1`, id))
	if errors.Is(err, pgx.ErrNoRows) {
		return review, ErrNoSuchReview
	} else if err != nil {
		return review, fmt.Errorf("read review: %w", err)
	}
	return review, nil
}

// ReviewsByID returns those of some reviews that exist, open or closed.
func (s *Store) ReviewsByID(ctx context.Context, ids []string) (map[string]Review, error) {
	reviews := make(map[string]Review, len(ids))
	return reviews, s.snapshot(ctx, "read reviews", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`SELECT `+reviewTable.columns+` FROM reviews WHERE id = ANY($1)`, ids), func(row pgx.Row) error {
			review, err := scanReview(row)
			reviews[review.ID] = review
			return err
		})
	})
}

// A ReviewFilter chooses among the open reviews. An empty field matches all.
type ReviewFilter struct {
	OrderID string
	Reason  order.Reason
	Group   string // see [Review.Group]
}

// OpenReviews lists the open reviews that match a filter, newest first.
func (s *Store) OpenReviews(ctx context.Context, filter ReviewFilter, page Page) (reviews []Review, err error) {
	err = s.snapshot(ctx, "list reviews", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT `+reviewTable.columns+` FROM reviews
			WHERE closed_at IS NULL AND ($4 = '' OR order_id = $4) AND ($5 = '' OR reason = $5) AND ($6 = '' OR coalesce(cause, reason) = $6)
				AND opened_at <= $1 AND (opened_at, id) < ($1, $2)
			ORDER BY opened_at DESC, id DESC LIMIT $3`, page.before(), page.BeforeID, page.Limit, filter.OrderID, filter.Reason, filter.Group,
		), appendTo(&reviews, scanReview))
	})
	return reviews, err
}

// A ReviewGroup counts the open reviews of one cause.
type ReviewGroup struct {
	Queue
	Name   string // see [Review.Group]
	Reason order.Reason
}

// ReviewGroups counts the open reviews by cause, the largest group first.
func (s *Store) ReviewGroups(ctx context.Context) (groups []ReviewGroup, err error) {
	err = s.snapshot(ctx, "group reviews", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT coalesce(cause, reason), reason, count(*), min(opened_at) FROM reviews WHERE closed_at IS NULL GROUP BY 1, 2 ORDER BY 3 DESC, 1`,
		), appendTo(&groups, func(row pgx.Row) (g ReviewGroup, err error) {
			err = row.Scan(&g.Name, &g.Reason, &g.Count, &g.Oldest)
			return g, err
		}))
	})
	return groups, err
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
