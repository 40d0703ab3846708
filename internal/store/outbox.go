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
		INSERT INTO outbox (local, key, body, checkpoint, traceparent, created_at)
		SELECT *, $6::timestamptz FROM unnest($1::boolean[], $2::text[], $3::bytea[], $4::bytea[], $5::text[])`,
		column(messages, func(m event.Message) bool { return m.Local }),
		column(messages, func(m event.Message) string { return m.Key }),
		column(messages, func(m event.Message) []byte { return m.Body }),
		column(messages, func(m event.Message) []byte { return m.Checkpoint }),
		sparseColumn(messages, func(m event.Message) string { return m.Trace }),
		at,
	)
}

// OutboxFilled signals when this process has committed rows to a queue. Those of others must be polled for.
func (s *Store) OutboxFilled(queue OutboxQueue) <-chan struct{} { return s.outboxFilled[queue] }

// An OutboxRow is a message with its place in the outbox.
type OutboxRow struct {
	ID int64
	event.Message
}

// Relayed is what became of some rows of the outbox. Those that it does not name stay as they are.
type Relayed struct {
	Published []int64
	Parked    []ParkedMessage
}

// Relay hands a queue's oldest messages to publish, and stores what it says became of them. One relay of a queue runs at
// a time, since two could let an order's later event overtake its earlier one. There is no cursor: a lower id can
// commit after a higher one.
func (s *Store) Relay(ctx context.Context, queue OutboxQueue, limit int, publish func([]OutboxRow) Relayed) error {
	return s.write(ctx, func(tx *Tx) error {
		var mine bool
		tx.queue.Queue(`SELECT pg_try_advisory_xact_lock($1)`, [outboxQueues]int64{statusRelayLock, localRelayLock}[queue]).QueryRow(func(row pgx.Row) error { return row.Scan(&mine) })
		if err := tx.send(ctx, "lock the outbox"); err != nil {
			return err
		}
		if !mine {
			return ErrRelayBusy
		}

		var rows []OutboxRow
		eachRow(tx.queue.Queue(`
			SELECT id, local, key, body, checkpoint, coalesce(traceparent, ''), created_at FROM outbox o
			WHERE local = $2 AND `+sendable+` ORDER BY id LIMIT $1`, limit, queue == LocalCopies,
		), appendTo(&rows, func(row pgx.Row) (m OutboxRow, err error) {
			err = row.Scan(&m.ID, &m.Local, &m.Key, &m.Body, &m.Checkpoint, &m.Trace, &m.At)
			return m, err
		}))
		if err := tx.send(ctx, "read the outbox"); err != nil || len(rows) == 0 {
			return err
		}
		// Dying between the broker's ack and the commit publishes the messages again.
		relayed := publish(rows)
		tx.queue.Queue(`DELETE FROM outbox WHERE id = ANY($1)`, relayed.Published)
		tx.park(relayed.Parked)
		return nil
	})
}
