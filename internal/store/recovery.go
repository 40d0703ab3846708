package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/order"
)

// GroupOffsets are the offsets that the processors' consumer group has committed to Kafka. It commits them only
// after PostgreSQL has, so stored offsets below them mean that the database has lost commits.
type GroupOffsets struct {
	TopicID string
	Offsets map[int32]int64
}

func offsetArrays(byPartition map[int32]int64) (partitions []int32, offsets []int64) {
	partitions = slices.Sorted(maps.Keys(byPartition))
	return partitions, column(partitions, func(p int32) int64 { return byPartition[p] })
}

// SetGroupOffsets gives the store the group's latest offsets. Each transaction compares the database with them,
// so it notices a restore at once, even where no connection was dropped and no processor is running.
func (s *Store) SetGroupOffsets(group GroupOffsets) { s.groupOffsets.Store(&group) }

// A RecoveryState is what the database has yet to do after a restore or a restart.
type RecoveryState struct {
	Behind         bool // it has lost commits, and has not read them all back from the topics
	OrdersToDerive bool // some orders have not been derived from the facts that came back
	GateOpen       bool // see [DBEpoch]
	Epoch          string
}

// belowGroup selects the partitions whose loss has not been noted yet. Offsets of another topic cannot be compared.
const belowGroup = `
	SELECT FROM unnest($2::integer[], $3::bigint[]) AS committed(partition, next) LEFT JOIN offsets o USING (partition)
	WHERE coalesce(` + sameTopic + `, true) AND coalesce(greatest(o.next_offset, o.catch_up_to), 0) < committed.next`

// queueRecoveryState must run before [Tx.Advance], so that the batch which reaches the target still counts as
// catching up. A store without the group's offsets sees only a catch-up that a processor has begun.
func (tx *Tx) queueRecoveryState(group *GroupOffsets) {
	partitions, offsets := offsetArrays(group.Offsets)
	tx.queue.Queue(`
		SELECT EXISTS (`+belowGroup+`) OR EXISTS (SELECT FROM offsets o WHERE ($1 = '' OR `+sameTopic+`) AND next_offset < catch_up_to)
				OR (SELECT to_read FROM status_topic),
			EXISTS (SELECT FROM unsettled), incarnation(), (SELECT array_agg(incarnation) FROM vouched)`, group.TopicID, partitions, offsets,
	).QueryRow(func(row pgx.Row) error {
		tx.recovery = &RecoveryState{}
		var vouched []string
		err := row.Scan(&tx.recovery.Behind, &tx.recovery.OrdersToDerive, &tx.recovery.Epoch, &vouched)
		tx.recovery.GateOpen = slices.Contains(vouched, tx.recovery.Epoch)
		return err
	})
}

// RecoveryState returns the state at the start of the transaction. After any other read, it costs no round trip.
func (tx *Tx) RecoveryState(ctx context.Context) (RecoveryState, error) {
	if tx.recovery == nil {
		if err := tx.send(ctx, "read the recovery state"); err != nil {
			return RecoveryState{}, err
		}
	}
	return *tx.recovery, nil
}

// A CatchUp is what Kafka says of the raw topic when a catch-up begins.
type CatchUp struct {
	GroupOffsets
	Partitions []CatchUpTarget
	// Proven says that the database has lost commits, even if it is not behind the group.
	Proven bool
}

// A CatchUpTarget is the part of a [CatchUp] for one partition.
type CatchUpTarget struct {
	Partition   int32
	End         int64
	PublishedTo int64
	PublishedAt time.Time
	ConfigSince int64 // today's config and version applied the records from here on
}

// A catch-up that begins before the last one has ended keeps what that one knew.
const catchUpUnfinished = `(to_read OR EXISTS (SELECT FROM unsettled))`

// BeginCatchUp makes the topic's ends the target if the database has lost commits, and reports whether it did.
func (s *Store) BeginCatchUp(ctx context.Context, c CatchUp) (began bool, err error) {
	groupPartitions, committed := offsetArrays(c.Offsets)
	result, err := s.pool.Exec(ctx, `
		WITH begun AS (
			INSERT INTO offsets AS o (partition, topic_id, next_offset, leader_epoch, catch_up_to, published_to, published_at)
			SELECT partition, $1, 0, -1, target, published_to, published_at
			FROM unnest($4::integer[], $5::bigint[], $6::bigint[], $7::timestamptz[]) AS n(partition, target, published_to, published_at)
			WHERE $9 OR EXISTS (`+belowGroup+`) ORDER BY partition
			ON CONFLICT (partition) DO UPDATE SET catch_up_to = greatest(o.catch_up_to, excluded.catch_up_to),
				published_to = excluded.published_to, published_at = excluded.published_at
			WHERE `+sameTopic+` RETURNING partition, next_offset)
		UPDATE status_topic SET to_read = true, backup_at = CASE WHEN to_read THEN backup_at ELSE (SELECT max(last_at) FROM offsets) END,
			unsealed = unsealed AND `+catchUpUnfinished+`, incomplete = incomplete AND `+catchUpUnfinished+`,
			config_changed = config_changed AND `+catchUpUnfinished+` OR EXISTS (
				SELECT FROM begun JOIN unnest($4::integer[], $8::bigint[]) AS n(partition, config_since) USING (partition)
				WHERE next_offset < config_since)
		WHERE EXISTS (SELECT FROM begun)`, c.TopicID, groupPartitions, committed,
		column(c.Partitions, func(t CatchUpTarget) int32 { return t.Partition }),
		column(c.Partitions, func(t CatchUpTarget) int64 { return t.End }),
		column(c.Partitions, func(t CatchUpTarget) int64 { return t.PublishedTo }),
		column(c.Partitions, func(t CatchUpTarget) time.Time { return t.PublishedAt }),
		column(c.Partitions, func(t CatchUpTarget) int64 { return t.ConfigSince }),
		c.Proven)
	if err != nil {
		return false, fmt.Errorf("compare the offsets with the group's: %w", err)
	}
	return result.RowsAffected() > 0, nil
}

// The table "unsettled" lists the orders to derive: those that got facts during a catch-up.
func (tx *Tx) addOrdersToDerive(derivations []order.Derivation) {
	tx.queue.Queue(`INSERT INTO unsettled SELECT unnest($1::text[]) ON CONFLICT DO NOTHING`,
		column(derivations, func(d order.Derivation) string { return d.Order.ID }))
}

// OrdersToDerive returns some of the orders that got facts during a catch-up and have not been derived since.
func (s *Store) OrdersToDerive(ctx context.Context, limit int) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT order_id FROM unsettled ORDER BY order_id LIMIT $1`, limit)
	return collect(rows, "list the orders to derive", pgx.RowTo[string])
}

// AreToDerive returns those of some locked orders that are on that list.
func (tx *Tx) AreToDerive(ctx context.Context, orders []string) ([]string, error) {
	return tx.queryOrdersToDerive(ctx, `SELECT order_id FROM unsettled WHERE order_id = ANY($1)`, orders)
}

// TakeOrdersToDerive removes some locked orders from that list, and returns those that were still on it.
func (tx *Tx) TakeOrdersToDerive(ctx context.Context, orders []string) ([]string, error) {
	return tx.queryOrdersToDerive(ctx, `DELETE FROM unsettled WHERE order_id = ANY($1) RETURNING order_id`, orders)
}

func (tx *Tx) queryOrdersToDerive(ctx context.Context, query string, orders []string) (taken []string, err error) {
	tx.queue.Queue(query, orders).Query(func(rows pgx.Rows) (err error) {
		taken, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	err = tx.send(ctx, "look for the orders to derive")
	return taken, err
}
