package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// A ParkedMessage is a row of the outbox that the broker has refused. It stays there until it is published.
type ParkedMessage struct {
	ID             int64
	Key            string
	Reason, Detail string
	At             time.Time // set by the store
}

// parkedListed is how many parked messages [Progress] lists.
const parkedListed = 20

// sendable selects the rows o of the outbox that a relay may send. An order's status events wait behind a parked one,
// or its order.paid could arrive after its refund. Local events merge in any order, and need not wait.
const sendable = `o.parked_at IS NULL AND (o.local OR NOT EXISTS (
	SELECT FROM outbox p WHERE p.key = o.key AND p.parked_at IS NOT NULL AND NOT p.local))`

func (tx *Tx) park(messages []ParkedMessage) {
	for _, m := range messages {
		tx.queue.Queue(`UPDATE outbox SET (parked_at, parked_reason, parked_detail) = (now(), $2, $3) WHERE id = $1`, m.ID, m.Reason, m.Detail)
	}
}

func queueParked(batch *pgx.Batch, progress *Progress) {
	eachRow(batch.Queue(`
		SELECT id, key, parked_reason, parked_detail, parked_at, count(*) OVER () FROM outbox
		WHERE parked_at IS NOT NULL ORDER BY parked_at, id LIMIT $1`, parkedListed,
	), appendTo(&progress.OldestParked, func(row pgx.Row) (m ParkedMessage, err error) {
		err = row.Scan(&m.ID, &m.Key, &m.Reason, &m.Detail, &m.At, &progress.Parked)
		return m, err
	}))
}

// Unpark hands all parked messages back to the relays, in their old places, and returns how many there were.
func (s *Store) Unpark(ctx context.Context) (int64, error) {
	result, err := s.pool.Exec(ctx, `UPDATE outbox SET (parked_at, parked_reason, parked_detail) = (NULL, NULL, NULL) WHERE parked_at IS NOT NULL`)
	if err != nil {
		return 0, fmt.Errorf("release the parked messages: %w", err)
	}
	return result.RowsAffected(), nil
}
