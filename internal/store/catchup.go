package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/order"
)

// Marks are how far the processors' group has told Kafka that it is. It does so only after the database
// has committed, so offsets below the marks mean that the database has lost commits.
type Marks struct {
	TopicID string
	Offsets map[int32]int64
}

func (m Marks) columns() (partitions []int32, offsets []int64) {
	partitions = slices.Sorted(maps.Keys(m.Offsets))
	return partitions, column(partitions, func(p int32) int64 { return m.Offsets[p] })
}

// Expect gives the store the latest marks. Each transaction holds the database to them, so it notices a
// restore at once, even where no connection was dropped and no processor is running.
func (s *Store) Expect(marks Marks) { s.marks.Store(&marks) }

// A Lag is what the database has yet to do after losing commits.
type Lag struct {
	Behind    bool // some facts are still missing
	Unsettled bool // some orders are not derived from the facts that came back
	Vouched   bool // see [Incarnation]
}

// belowMarks selects the partitions whose loss has not been noted yet. Offsets of another topic cannot be compared.
const belowMarks = `
	SELECT FROM unnest($2::integer[], $3::bigint[]) AS mark(partition, next) LEFT JOIN offsets o USING (partition)
	WHERE coalesce(o.topic_id, $1) = $1 AND coalesce(greatest(o.next_offset, o.catch_up_to), 0) < mark.next`

// Lag queues a look at the lag. It is filled in by the next call that waits for an answer. A store without
// marks knows no topic, and sees only a catch-up that a processor has begun.
func (tx *Tx) Lag() *Lag {
	lag := &Lag{}
	partitions, offsets := tx.marks.columns()
	tx.queue.Queue(`
		SELECT EXISTS (`+belowMarks+`) OR EXISTS (SELECT FROM offsets WHERE $1 IN (topic_id, '') AND next_offset < catch_up_to),
			EXISTS (SELECT FROM unsettled), `+isVouched, tx.marks.TopicID, partitions, offsets,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&lag.Behind, &lag.Unsettled, &lag.Vouched) })
	return lag
}

// BeginCatchUp makes the topic's ends the target if the database is below the marks, and reports whether it did.
func (s *Store) BeginCatchUp(ctx context.Context, marks Marks, ends map[int32]int64) (began bool, err error) {
	markedPartitions, marked := marks.columns()
	partitions, targets := Marks{Offsets: ends}.columns()
	result, err := s.pool.Exec(ctx, `
		INSERT INTO offsets AS o (partition, topic_id, next_offset, leader_epoch, catch_up_to)
		SELECT partition, $1, 0, -1, target FROM unnest($4::integer[], $5::bigint[]) AS n(partition, target)
		WHERE EXISTS (`+belowMarks+`)
		ON CONFLICT (partition) DO UPDATE SET catch_up_to = greatest(o.catch_up_to, excluded.catch_up_to)
		WHERE o.topic_id = excluded.topic_id`, marks.TopicID, markedPartitions, marked, partitions, targets)
	if err != nil {
		return false, fmt.Errorf("compare the offsets with the group's: %w", err)
	}
	return result.RowsAffected() > 0, nil
}

// MarkUnsettled queues a note that some locked orders have facts that they were not derived from.
func (tx *Tx) MarkUnsettled(settlements []order.Settlement) {
	tx.queue.Queue(`INSERT INTO unsettled SELECT unnest($1::text[]) ON CONFLICT DO NOTHING`,
		column(settlements, func(s order.Settlement) string { return s.Order.ID }))
}

// MarkSettled queues the removal of such notes, and returns the orders that had one. It is filled in by
// the next call that waits for an answer.
func (tx *Tx) MarkSettled(orders []string) *[]string {
	var had []string
	eachRow(tx.queue.Queue(`DELETE FROM unsettled WHERE order_id = ANY($1) RETURNING order_id`, orders),
		appendTo(&had, func(row pgx.Row) (id string, err error) {
			err = row.Scan(&id)
			return id, err
		}))
	return &had
}

// Unsettled returns some of the orders that have such a note.
func (s *Store) Unsettled(ctx context.Context, limit int) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT order_id FROM unsettled ORDER BY order_id LIMIT $1`, limit)
	return collect(rows, "list unsettled orders", pgx.RowTo[string])
}
