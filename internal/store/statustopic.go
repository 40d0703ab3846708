package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/tillwire/tillwire/internal/core/event"
)

// CatchUpPartition stands in for a partition in the stop of a catch-up.
const CatchUpPartition = -1

// The reasons for which a catch-up stops.
const (
	StopStatusLost   = "status_topic_lost"
	StopStatusDenied = "status_topic_denied"
)

// StatusTopic is how much of the status topic the database is known to hold. A backup has its own, which tells a
// catch-up where to begin reading.
type StatusTopic struct {
	Epoch    string // the present one
	Compared bool   // the database has been compared with the topic in this epoch
	TopicID  string // empty until the first offsets are saved
	Offsets  map[int32]int64
	// LastAt is when the newest record that was applied before the catch-up was written. The backup is no older than that.
	LastAt time.Time
	ReadBack
	Stop Stop
}

// ReadBack is what a catch-up knows of the changes that the database lost.
type ReadBack struct {
	Due           bool // the catch-up has yet to read the status topic
	Unsealed      bool // some of them came back without a checkpoint
	Incomplete    bool // an operator let the catch-up go on without some of them
	ConfigChanged bool // another config or version may have made them
}

const statusTopicQuery = `
	SELECT incarnation(), epoch = incarnation(), topic_id, s.offsets, CASE WHEN to_read THEN backup_at ELSE (SELECT max(last_at) FROM offsets) END,
		to_read, unsealed, incomplete, config_changed, stop_reason, stop_detail FROM status_topic s`

func scanStatusTopic(row pgx.Row) (t StatusTopic, err error) {
	err = row.Scan(&t.Epoch, &t.Compared, &t.TopicID, &t.Offsets, (*zeronull.Timestamptz)(&t.LastAt),
		&t.Due, &t.Unsealed, &t.Incomplete, &t.ConfigChanged, &t.Stop.Reason, &t.Stop.Detail)
	return t, err
}

// StatusTopic reads the one row of that table.
func (s *Store) StatusTopic(ctx context.Context) (StatusTopic, error) {
	t, err := scanStatusTopic(s.pool.QueryRow(ctx, statusTopicQuery))
	if err != nil {
		return t, fmt.Errorf("read the status topic's offsets: %w", err)
	}
	return t, nil
}

// SaveStatusTopic replaces the row as it was read. It returns [ErrFenced] if the database has restarted since, if a
// catch-up has begun or ended, or if an operator has resumed one.
func (s *Store) SaveStatusTopic(ctx context.Context, from, to StatusTopic) error {
	result, err := s.pool.Exec(ctx, `
		UPDATE status_topic SET (epoch, topic_id, offsets, to_read, unsealed, incomplete, stop_reason, stop_detail) =
			(CASE WHEN $4 THEN $1 ELSE epoch END, $5, coalesce($6::jsonb, '{}'), $7, unsealed OR $8, $9, $10, $11),
			stopped_at = CASE WHEN $10 = '' THEN NULL WHEN stop_reason = '' THEN now() ELSE stopped_at END
		WHERE (incarnation(), to_read, incomplete) = ($1, $2, $3)`, from.Epoch, from.Due, from.Incomplete,
		to.Compared, to.TopicID, to.Offsets, to.Due, to.Unsealed, to.Incomplete, to.Stop.Reason, to.Stop.Detail)
	if err != nil {
		return fmt.Errorf("save the status topic's offsets: %w", err)
	}
	if result.RowsAffected() == 0 {
		return ErrFenced
	}
	return nil
}

// Sequences returns the sequence of each of some orders that has a row.
func (s *Store) Sequences(ctx context.Context, orders []string) (map[string]int64, error) {
	rows, _ := s.pool.Query(ctx, `SELECT id, sequence FROM orders WHERE id = ANY($1)`, orders)
	sequences := make(map[string]int64, len(orders))
	var id string
	var sequence int64
	if _, err := pgx.ForEachRow(rows, []any{&id, &sequence}, func() error {
		sequences[id] = sequence
		return nil
	}); err != nil {
		return nil, fmt.Errorf("read the sequences of orders: %w", err)
	}
	return sequences, nil
}

// Unpublished returns, for some payments' and orders' ids, the events whose effect may not have been
// published before the last catch-up began. It goes by the time as well, since a truncated log uses offsets again.
func (tx *Tx) Unpublished(ctx context.Context, subjects []string) (found map[string][]event.Key, readBack ReadBack, err error) {
	found = map[string][]event.Key{}
	eachRow(tx.queue.Queue(`
		SELECT k.subject, e.* FROM unnest($1::text[]) AS k(subject), LATERAL (
			SELECT source, event_id FROM events e JOIN offsets o USING (partition) WHERE e.subject = k.subject
				AND (e."offset" >= o.published_to OR e.received_at >= o.published_at + interval '1 millisecond') OFFSET 0) e`, subjects,
	), func(row pgx.Row) error {
		var subject string
		var key event.Key
		err := row.Scan(&subject, &key.Source, &key.ID)
		found[subject] = append(found[subject], key)
		return err
	})
	tx.queue.Queue(statusTopicQuery).QueryRow(func(row pgx.Row) error {
		t, err := scanStatusTopic(row)
		readBack = t.ReadBack
		return err
	})
	err = tx.send(ctx, "look for unpublished events")
	return found, readBack, err
}

// Unrelayed describes the status events that wait in the outbox. Parked ones are left out, since they may wait for long.
type Unrelayed struct {
	First, Last int64 // their ids; both 0 if there are none
	Underived   bool  // some changes have not even been derived yet: there is a catch-up, or a deferred record
}

// OffsetsAndOutbox reads the offsets of all partitions, and what waits to be published, from one snapshot.
func (s *Store) OffsetsAndOutbox(ctx context.Context) (offsets []Offset, waiting Unrelayed, err error) {
	err = s.snapshot(ctx, "read offsets", func(batch *pgx.Batch) {
		batch.Queue(`SELECT ` + offsetColumns + ` FROM offsets ORDER BY partition`).Query(func(rows pgx.Rows) (err error) {
			offsets, err = pgx.CollectRows(rows, scanOffset)
			return err
		})
		batch.Queue(`SET LOCAL enable_seqscan = off`) // as in Progress
		batch.Queue(`
			SELECT coalesce(min(id), 0), coalesce(max(id), 0),
				(SELECT to_read FROM status_topic) OR EXISTS (SELECT FROM unsettled) OR EXISTS (SELECT FROM deferred)
			FROM outbox o WHERE NOT local AND ` + sendable,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&waiting.First, &waiting.Last, &waiting.Underived) })
	})
	return offsets, waiting, err
}
