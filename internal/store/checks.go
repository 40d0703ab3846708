package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A Check is an order's entry in the reconciler's schedule.
type Check struct {
	Order    string
	Since    time.Time // when the order, or its latest payment, became known
	Failures int       // in a row
}

// ScheduleChecks schedules a check, due now, for each order in the given statuses that was created or got a new
// payment between from and until. A cancelled order that has several payments gets one too, since a later attempt may still pay it.
// Repeating a range does not affect the orders that are still scheduled.
func (s *Store) ScheduleChecks(ctx context.Context, statuses []order.Status, from, until, now time.Time) error {
	return s.write(ctx, func(tx *Tx) error {
		tx.queue.Queue(`
			INSERT INTO checks (order_id, since, due_at, has_payment)
			SELECT id, max(at), $4, bool_or(is_payment) FROM (
				SELECT id, created_at AS at, false AS is_payment FROM orders
				WHERE status = ANY($1) AND created_at > $2 AND created_at <= $3
				UNION ALL
				SELECT o.id, greatest(p.created_at, o.created_at), true FROM payments p JOIN orders o ON o.id = p.order_id
				WHERE p.created_at > $2 AND p.created_at <= $3 AND (o.status = ANY($1) OR o.status = 'cancelled'
					AND EXISTS (SELECT FROM payments other WHERE other.order_id = o.id AND other.payment_id <> p.payment_id))
			) recent
			WHERE NOT EXISTS (SELECT FROM checks WHERE order_id = recent.id AND since >= recent.at)
			GROUP BY id
			ON CONFLICT (order_id) DO UPDATE
			SET since = excluded.since, due_at = excluded.due_at, has_payment = checks.has_payment OR excluded.has_payment`,
			statuses, from, until, now)
		return nil
	})
}

// DueChecks returns the checks that have been due longest. Orders with a payment go first, so that no number
// of abandoned carts can keep them waiting.
func (s *Store) DueChecks(ctx context.Context, now time.Time, limit int) (checks []Check, err error) {
	err = s.snapshot(ctx, "list checks", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT order_id, since, failures FROM (VALUES (true), (false)) AS wanted(has_payment), LATERAL (
				SELECT * FROM checks WHERE has_payment = wanted.has_payment AND due_at <= $1 ORDER BY due_at LIMIT $2) c
			ORDER BY c.has_payment DESC, due_at LIMIT $2`, now, limit,
		), appendTo(&checks, func(row pgx.Row) (c Check, err error) {
			err = row.Scan(&c.Order, &c.Since, &c.Failures)
			return c, err
		}))
	})
	return checks, err
}

// RescheduleCheck sets when an order is next checked. The zero time removes it from the schedule.
func (s *Store) RescheduleCheck(ctx context.Context, check Check, due time.Time) error {
	return s.write(ctx, func(tx *Tx) error {
		if due.IsZero() {
			tx.queue.Queue(`DELETE FROM checks WHERE order_id = $1`, check.Order)
		} else {
			tx.queue.Queue(`UPDATE checks SET due_at = $2, failures = $3 WHERE order_id = $1`, check.Order, due, check.Failures)
		}
		return nil
	})
}

// A LastEvent is the latest event of one type about a payment.
type LastEvent struct {
	Payment payment.Key
	Type    string
	At      time.Time
}

// LastEvents returns, for each of the payments, the latest event of each type.
func (s *Store) LastEvents(ctx context.Context, payments []*payment.Payment) (events []LastEvent, err error) {
	if len(payments) == 0 {
		return nil, nil
	}
	err = s.snapshot(ctx, "read events", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT source, subject, type, max(received_at) FROM events
			WHERE (source, subject) IN (SELECT * FROM unnest($1::text[], $2::text[])) GROUP BY source, subject, type`,
			column(payments, func(p *payment.Payment) string { return p.Key.Source }),
			column(payments, func(p *payment.Payment) string { return p.Key.ID }),
		), appendTo(&events, func(row pgx.Row) (e LastEvent, err error) {
			err = row.Scan(&e.Payment.Source, &e.Payment.ID, &e.Type, &e.At)
			return e, err
		}))
	})
	return events, err
}

// OldestDue holds the time since which the oldest work of each of the reconciler's tasks has waited.
type OldestDue struct{ Check, Lookup, Backfill time.Time }

// OldestDue reads the checks, the lookups and the backfill cursors of the given endpoints. A cursor waits only
// since the backfill last skipped its endpoint as idle. For a task with nothing waiting, it returns now.
func (s *Store) OldestDue(ctx context.Context, endpoints []string, lastSkips []time.Time, now time.Time) (oldest OldestDue, err error) {
	err = s.snapshot(ctx, "read the reconciler's lag", func(batch *pgx.Batch) {
		batch.Queue(`SELECT
			least($1, (SELECT min(due_at) FROM checks WHERE has_payment), (SELECT min(due_at) FROM checks WHERE NOT has_payment)),
			least($1, (SELECT min(asked_at) FROM lookups)),
			least($1, (SELECT min(greatest(swept_until, skipped_at))
				FROM sweeps JOIN unnest($2::text[], $3::timestamptz[]) AS e(endpoint, skipped_at) USING (endpoint)))`, now, endpoints, lastSkips,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&oldest.Check, &oldest.Lookup, &oldest.Backfill) })
	})
	return oldest, err
}
