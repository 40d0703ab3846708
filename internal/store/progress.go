package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/order"
)

// Progress is the work that is waiting in the database, read from one snapshot.
type Progress struct {
	Offsets        []Offset
	OrdersToDerive int64 // orders that a catch-up has yet to derive
	StatusTopic    StatusTopic
	Outbox         Queue // without the parked messages, and those that wait behind them
	Parked         int64
	OldestParked   []ParkedMessage
	Deferred       Queue
	Quarantined    int64
	Acknowledged   int64 // of the quarantined
	Reviews        map[order.Reason]Queue
}

// A Queue is a count of things that wait.
type Queue struct {
	Count  int64
	Oldest time.Time // zero if the queue is empty
}

// Progress reads the offsets and the outbox in one snapshot, so that it misses no unpublished event: each is either
// past the offsets or in the outbox.
func (s *Store) Progress(ctx context.Context) (Progress, error) {
	progress := Progress{Reviews: map[order.Reason]Queue{}}
	err := s.snapshot(ctx, "read progress", func(batch *pgx.Batch) {
		batch.Queue(`SELECT ` + offsetColumns + ` FROM offsets ORDER BY partition`).Query(func(rows pgx.Rows) (err error) {
			progress.Offsets, err = pgx.CollectRows(rows, scanOffset)
			return err
		})
		batch.Queue(`SELECT count(*) FROM unsettled`).QueryRow(func(row pgx.Row) error { return row.Scan(&progress.OrdersToDerive) })
		batch.Queue(statusTopicQuery).QueryRow(func(row pgx.Row) (err error) {
			progress.StatusTopic, err = scanStatusTopic(row)
			return err
		})
		// Force an index scan: the table stays as large on disk as the longest queue that it has ever held.
		batch.Queue(`SET LOCAL enable_seqscan = off`)
		eachRow(batch.Queue(`SELECT count(*), min(created_at) FROM (SELECT created_at FROM outbox o WHERE `+sendable+` ORDER BY id) o HAVING count(*) > 0`), func(row pgx.Row) error {
			return row.Scan(&progress.Outbox.Count, &progress.Outbox.Oldest)
		})
		eachRow(batch.Queue(`SELECT count(*), min(deferred_at) FROM (SELECT deferred_at FROM deferred ORDER BY id) d HAVING count(*) > 0`), func(row pgx.Row) error {
			return row.Scan(&progress.Deferred.Count, &progress.Deferred.Oldest)
		})
		queueParked(batch, &progress)
		batch.Queue(`SELECT count(*), count(acknowledged_at) FROM rejections WHERE ` + inQuarantine).
			QueryRow(func(row pgx.Row) error { return row.Scan(&progress.Quarantined, &progress.Acknowledged) })
		eachRow(batch.Queue(`SELECT reason, count(*), min(opened_at) FROM reviews WHERE closed_at IS NULL GROUP BY reason`), func(row pgx.Row) error {
			var reason order.Reason
			var queue Queue
			err := row.Scan(&reason, &queue.Count, &queue.Oldest)
			progress.Reviews[reason] = queue
			return err
		})
	})
	return progress, err
}

// AllReviews returns the open reviews of every reason as one queue.
func (p Progress) AllReviews() (all Queue) {
	for _, queue := range p.Reviews {
		all.Count += queue.Count
		if all.Oldest.IsZero() || queue.Oldest.Before(all.Oldest) {
			all.Oldest = queue.Oldest
		}
	}
	return all
}

// Stopped returns the offsets of the partitions that wait for an operator, and [CatchUpPartition] if a catch-up does.
func (p Progress) Stopped() []Offset {
	all := append(slices.Clone(p.Offsets), Offset{Partition: CatchUpPartition, Stop: p.StatusTopic.Stop})
	return slices.DeleteFunc(all, func(offset Offset) bool { return offset.Stop.Reason == "" })
}

// CatchingUp reports whether the database is being rebuilt from the topic.
func (p Progress) CatchingUp() bool {
	return p.OrdersToDerive > 0 || p.StatusTopic.Due ||
		slices.ContainsFunc(p.Offsets, func(offset Offset) bool { return offset.Next < offset.CatchUpTo })
}
