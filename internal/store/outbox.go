package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/event"
)

// ErrRelayBusy means that another process is publishing the outbox.
var ErrRelayBusy = errors.New("another relay holds the outbox")

// The rows are inserted while their orders are locked, so within an order the ids rise.
func (tx *Tx) insertOutbox(messages []event.Message, at time.Time) {
	if len(messages) == 0 {
		return
	}
	tx.filledOutbox = true
	tx.queue.Queue(`
		INSERT INTO outbox (local, key, body, created_at)
		SELECT *, $4::timestamptz FROM unnest($1::boolean[], $2::text[], $3::bytea[])`,
		column(messages, func(m event.Message) bool { return m.Local }),
		column(messages, func(m event.Message) string { return m.Key }),
		column(messages, func(m event.Message) []byte { return m.Body }),
		at,
	)
}

// OutboxFilled signals when this process has committed outbox rows. Those of others must be polled for.
func (s *Store) OutboxFilled() <-chan struct{} { return s.outboxFilled }

// Relay hands the oldest messages to publish, and deletes them if it succeeds. One relay runs at a time,
// since two could let an order's later event overtake its earlier one. There is no cursor: a lower id can
// commit after a higher one.
func (s *Store) Relay(ctx context.Context, limit int, publish func([]event.Message) error) (published int, err error) {
	err = s.write(ctx, func(tx *Tx) error {
		var mine bool
		tx.queue.Queue(`SELECT pg_try_advisory_xact_lock($1)`, relayLock).QueryRow(func(row pgx.Row) error { return row.Scan(&mine) })
		if err := tx.send(ctx, "lock the outbox"); err != nil {
			return err
		}
		if !mine {
			return ErrRelayBusy
		}

		var messages []event.Message
		eachRow(tx.queue.Queue(`
			WITH taken AS (
				DELETE FROM outbox WHERE ctid = ANY(ARRAY(SELECT ctid FROM outbox ORDER BY id LIMIT $1)) RETURNING *)
			SELECT local, key, body, created_at FROM taken ORDER BY id`, limit,
		), func(row pgx.Row) error {
			var m event.Message
			err := row.Scan(&m.Local, &m.Key, &m.Body, &m.At)
			messages = append(messages, m)
			return err
		})
		if err := tx.send(ctx, "read the outbox"); err != nil {
			return err
		}
		// The delete commits only after the broker's ack. Dying in between publishes the messages again.
		if published = len(messages); published > 0 {
			return publish(messages)
		}
		return nil
	})
	return published, err
}
