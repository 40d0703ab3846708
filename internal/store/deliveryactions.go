package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// The actions of an operator on a destination.
const (
	RetryDeliveries   = "retry"
	SkipDelivery      = "skip"
	PauseDestination  = "pause"
	ResumeDestination = "resume"
	AcknowledgeGap    = "acknowledge"
)

// A DeliveryAction is one act of an operator.
type DeliveryAction struct {
	At               time.Time
	Action           string
	OrderID, EventID string // what a skip is for; a retry may name an order too
	By, Note         string
}

// ActOnDestination carries out an action and records it. It returns how many waiting events it changed, and
// [ErrNotFound] for an unknown destination or a skip of an event that does not wait.
func (s *Store) ActOnDestination(ctx context.Context, name string, action DeliveryAction) (events int64, err error) {
	count := func(tag pgconn.CommandTag) error { //nolint:unparam // as pgx takes it
		events = tag.RowsAffected()
		return nil
	}
	err = s.write(ctx, func(tx *Tx) error {
		// The lock keeps the destination's holder from changing its rows meanwhile.
		tx.queue.Queue(`SELECT FROM destinations WHERE name = $1 FOR UPDATE`, name).QueryRow(func(row pgx.Row) error { return row.Scan() })
		switch action.Action {
		case RetryDeliveries:
			tx.queue.Queue(`UPDATE destinations SET retries = retries + 1 WHERE name = $1`, name)
			if action.OrderID == "" {
				tx.queue.Queue(`
					UPDATE deliveries SET next_attempt_at = now()
					WHERE destination = $1 AND `+deliveryLane+` = $2 AND next_attempt_at > now()`, name, failedLane).Exec(count)
			} else {
				tx.queue.Queue(`
					UPDATE deliveries SET (next_attempt_at, urgent) = (least(next_attempt_at, now()), true)
					WHERE destination = $1 AND order_id = $2 AND next_attempt_at IS NOT NULL`, name, action.OrderID).Exec(count)
			}
		case SkipDelivery:
			tx.queue.Queue(`
				WITH gone AS (DELETE FROM deliveries WHERE (destination, order_id, event_id) = ($1, $2, $3) RETURNING 1),
					counted AS (UPDATE destinations SET waiting = waiting - (SELECT count(*) FROM gone) WHERE name = $1)
				SELECT FROM gone`, name, action.OrderID, action.EventID).Exec(count)
			tx.scheduleFirstDeliveries(name, []string{action.OrderID})
		case PauseDestination, ResumeDestination:
			tx.queue.Queue(`UPDATE destinations SET paused = $2 WHERE name = $1`, name, action.Action == PauseDestination)
		case AcknowledgeGap:
			tx.queue.Queue(`UPDATE destinations SET (gap, gap_at) = ('', NULL) WHERE name = $1`, name)
		}
		tx.queue.Queue(`INSERT INTO delivery_actions (destination, action, order_id, event_id, author, note) VALUES ($1, $2, $3, $4, $5, $6)`,
			name, action.Action, action.OrderID, action.EventID, action.By, action.Note)
		switch err := tx.send(ctx, action.Action); {
		case errors.Is(err, pgx.ErrNoRows):
			return fmt.Errorf("the destination was %w", ErrNotFound)
		case err == nil && action.Action == SkipDelivery && events == 0:
			return fmt.Errorf("the event was %w among those that wait", ErrNotFound)
		default:
			return err
		}
	})
	return events, err
}

// A WaitingDelivery is a row of deliveries, as it is listed.
type WaitingDelivery struct {
	Delivery
	ID                           int64
	Destination                  string
	LastAttemptAt, NextAttemptAt *time.Time
}

// Deliveries lists the events that wait, newest first. An empty filter matches all.
func (s *Store) Deliveries(ctx context.Context, destination, orderID string, page Page) (found []WaitingDelivery, err error) {
	beforeID, _ := strconv.ParseInt(page.BeforeID, 10, 64) // on the first page, the time alone decides
	err = s.snapshot(ctx, "list deliveries", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT w.* FROM destinations d, LATERAL (
				SELECT id, destination, order_id, event_id, type, body, published_at, attempts, last_status, last_answer, last_attempt_at, next_attempt_at
				FROM deliveries WHERE destination = d.name AND ($2 = '' OR order_id = $2) AND published_at <= $3 AND (published_at, id) < ($3, $4)
				ORDER BY published_at DESC, id DESC LIMIT $5) w
			WHERE $1 = '' OR d.name = $1 ORDER BY published_at DESC, id DESC LIMIT $5`, destination, orderID, page.before(), beforeID, page.Limit,
		), appendTo(&found, func(row pgx.Row) (d WaitingDelivery, err error) {
			err = row.Scan(&d.ID, &d.Destination, &d.OrderID, &d.EventID, &d.Type, &d.Body, &d.PublishedAt,
				&d.Attempts, &d.LastStatus, &d.LastAnswer, &d.LastAttemptAt, &d.NextAttemptAt)
			return d, err
		}))
	})
	return found, err
}

// CountFailedDeliveries counts, up to a limit, the events that a retry of a whole destination is for.
func (s *Store) CountFailedDeliveries(ctx context.Context, destination string, limit int) (count int64, err error) {
	err = s.snapshot(ctx, "count failed deliveries", func(batch *pgx.Batch) {
		batch.Queue(`
			SELECT count(*) FROM (
				SELECT FROM deliveries WHERE destination = $1 AND `+deliveryLane+` = $2 AND next_attempt_at IS NOT NULL ORDER BY next_attempt_at LIMIT $3) failed`,
			destination, failedLane, limit,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&count) })
	})
	return count, err
}
