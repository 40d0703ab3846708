package store

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/payment"
)

const sumPeriod = 15 * time.Minute

// A MovementSum adds up some movements of a day, or of a quarter of an hour. Every time zone's days are made of those.
type MovementSum struct {
	From             time.Time
	Source, Currency string
	Kind             payment.MovementKind
	Amount, Count    int64
}

// sumsByQuarter begins a query for the columns of movement_sums. It ends in FROM.
const sumsByQuarter = `SELECT date_bin('15 minutes', booked_at, 'epoch'), source, currency, kind, sum(amount), count(*) FROM `

// sumSettings keeps a sum to one core, whatever its period: the others are the processors'.
const sumSettings = `SELECT set_config('max_parallel_workers_per_gather', '0', true), set_config('enable_sort', 'off', true), set_config('work_mem', '32MB', true)`

// SumMovements adds up the movements of a period: by day from the first of some rising starts of days, and before it by
// the quarter of an hour. It reports whether the record is complete: it is not while a catch-up runs, or while payments
// wait for their opening movements.
//
// For a period of whole quarters of an hour, it reads the stored sums and only the movements that they lack.
func (s *Store) SumMovements(ctx context.Context, period Span, days []time.Time, visit func(MovementSum)) (complete bool, err error) {
	err = s.snapshot(ctx, "sum movements", func(batch *pgx.Batch) {
		batch.Queue(sumSettings)
		const inPeriod = ` WHERE booked_at >= $1 AND booked_at < $2 GROUP BY 1, 2, 3, 4`
		sums := sumsByQuarter + `movements` + inPeriod
		if period.Since.Truncate(sumPeriod).Equal(period.Since) && period.Until.Truncate(sumPeriod).Equal(period.Until) {
			batch.Queue(`SET LOCAL enable_seqscan = off`) // the planner cannot know how few movements the sums lack
			sums = `SELECT quarter, source, currency, kind, amount, count FROM movement_sums WHERE quarter >= $1 AND quarter < $2
				UNION ALL ` + sumsByQuarter + `(
					SELECT booked_at, source, currency, kind, amount FROM movements WHERE id > (SELECT summed_to FROM movements_summed) OFFSET 0) m` + inPeriod
		}
		eachRow(batch.Queue(`
			SELECT coalesce(($4::timestamptz[])[width_bucket(quarter, $4)], quarter), source, currency, kind,
				greatest(least(sum(amount), $3::bigint), -$3::bigint)::bigint, sum(count)::bigint
			FROM (`+sums+`) s(quarter, source, currency, kind, amount, count) GROUP BY 1, 2, 3, 4`, period.Since, period.Until, int64(math.MaxInt64), days,
		), func(row pgx.Row) error {
			var sum MovementSum
			err := row.Scan(&sum.From, &sum.Source, &sum.Currency, &sum.Kind, &sum.Amount, &sum.Count)
			visit(sum)
			return err
		})
		batch.Queue(`SELECT NOT EXISTS (SELECT FROM payments WHERE format = 1) AND NOT EXISTS (SELECT FROM offsets WHERE next_offset < catch_up_to)`).
			QueryRow(func(row pgx.Row) error { return row.Scan(&complete) })
	})
	return complete, err
}

// StoreMovementSums adds up to limit more movements to the stored sums, and reports whether it stopped at the limit. A call
// notes the latest movement, and a later call adds it once no open transaction can hold an earlier id. That relies on each
// writer having locked or written a payment, and so having a transaction id, before it takes a movement's id.
func (s *Store) StoreMovementSums(ctx context.Context, limit int64) (more bool, err error) {
	err = s.write(ctx, func(tx *Tx) error {
		var from, seen, latest int64
		var sameEpoch, final bool
		more = false
		// Before the row lock gives this transaction its id, so that every writer of an earlier movement has a lower one.
		tx.queue.Queue(sumSettings)
		tx.queue.Queue(`SELECT coalesce(max(id), 0) FROM movements WHERE id > (SELECT greatest(summed_to, seen_to) FROM movements_summed)`).
			QueryRow(func(row pgx.Row) error { return row.Scan(&latest) })
		tx.queue.Queue(`
			SELECT summed_to, seen_to, epoch = incarnation(), seen_by < pg_snapshot_xmin(pg_current_snapshot())
			FROM movements_summed FOR UPDATE SKIP LOCKED`,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&from, &seen, &sameEpoch, &final) })
		if err := tx.send(ctx, "read how far the movements are summed"); err != nil || sameEpoch && !final {
			return err
		}
		if sameEpoch && seen > from {
			to := min(seen, from+limit)
			tx.queue.Queue(`
				INSERT INTO movement_sums AS s (quarter, source, currency, kind, amount, count)
				`+sumsByQuarter+`movements WHERE id > $1 AND id <= $2 GROUP BY 1, 2, 3, 4
				ON CONFLICT (quarter, source, currency, kind) DO UPDATE SET (amount, count) = (s.amount + excluded.amount, s.count + excluded.count)`, from, to)
			tx.queue.Queue(`UPDATE movements_summed SET summed_to = $1`, to)
			more = to < seen
		}
		if !more {
			tx.queue.Queue(`UPDATE movements_summed SET (seen_to, seen_by, epoch) = (greatest(seen_to, $1), pg_current_xact_id(), incarnation())`, latest)
		}
		return nil
	})
	if errors.Is(err, pgx.ErrNoRows) { // another processor is at it
		return false, nil
	}
	return more, err
}
