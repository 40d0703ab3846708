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

// An OutboxQueue is the part of the outbox that goes to one topic. Each is relayed by itself, so that a topic which
// refuses writes does not hold up the other.
type OutboxQueue int

// The queues.
const (
	StatusEvents OutboxQueue = iota
	LocalCopies
	outboxQueues
)

func queueOf(local bool) OutboxQueue {
	if local {
		return LocalCopies
	}
	return StatusEvents
}

// The rows are inserted while their orders are locked, so within an order the ids rise.
func (tx *Tx) insertOutbox(messages []event.Message, at time.Time) {
	if len(messages) == 0 {
		return
	}
	for _, message := range messages {
		tx.filledOutbox[queueOf(message.Local)] = true
	}
	tx.queue.Queue(`
		INSERT INTO outbox (local, key, body, created_at)
		SELECT *, $4::timestamptz FROM unnest($1::boolean[], $2::text[], $3::bytea[])`,
		column(messages, func(m event.Message) bool { return m.Local }),
		column(messages, func(m event.Message) string { return m.Key }),
		column(messages, func(m event.Message) []byte { return m.Body }),
		at,
	)
}

// OutboxFilled signals when this process has committed rows to a queue. Those of others must be polled for.
func (s *Store) OutboxFilled(queue OutboxQueue) <-chan struct{} { return s.outboxFilled[queue] }

// Relay hands a queue's oldest messages to publish, and deletes them if it succeeds. One relay of a queue runs at a time,
// since two could let an order's later event overtake its earlier one. There is no cursor: a lower id can
// commit after a higher one.
func (s *Store) Relay(ctx context.Context, queue OutboxQueue, limit int, publish func([]event.Message) error) (published int, err error) {
	err = s.write(ctx, func(tx *Tx) error {
		var mine bool
		tx.queue.Queue(`SELECT pg_try_advisory_xact_lock($1)`, [outboxQueues]int64{statusRelayLock, localRelayLock}[queue]).QueryRow(func(row pgx.Row) error { return row.Scan(&mine) })
		if err := tx.send(ctx, "lock the outbox"); err != nil {
			return err
		}
		if !mine {
			return ErrRelayBusy
		}

		var messages []event.Message
		eachRow(tx.queue.Queue(`
			WITH taken AS (
				DELETE FROM outbox WHERE ctid = ANY(ARRAY(SELECT ctid FROM outbox WHERE local = $2 ORDER BY id LIMIT $1)) RETURNING *)
			SELECT local, key, body, created_at FROM taken ORDER BY id`, limit, queue == LocalCopies,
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
		published = len(messages)
		if published > 0 {
			return publish(messages)
		}
		return nil
	})
	return published, err
}
