package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Delivery is one status event on its way to one destination.
type Delivery struct {
	OrderID, EventID, Type string
	Sequence               int64
	Body                   []byte
	Partition              int32
	Offset                 int64
	BeforeMilli            int64 // the timestamp of the record before it, or 0
	PublishedAt            time.Time
	Trace                  string // its record's traceparent, if it is traced

	Attempts   int
	LastStatus int // 0 if there was no HTTP answer
	LastAnswer string
	// RetryIn is the wait from the write of a failure to the next attempt.
	RetryIn time.Duration
	// EarliestIn is set if the destination was unavailable. A probe, or the end of the outage, may cut the wait to this.
	EarliestIn *time.Duration
	Urgent     bool // an operator has asked for its next attempt
}

// A DeliveryStep is what a destination's holder has done since its last one, and what it wants to know.
type DeliveryStep struct {
	Cursor    StatusCursor
	State     string
	Gap       string // a new one
	Release   bool   // the holder is leaving
	Recovered bool   // an outage has ended, and so do the waits that it caused
	// Added become rows. Failed and Delivered are rows already, or among the Added.
	Added, Failed, Delivered []Delivery

	Orders []string // those of which it asks whether they have rows
	// It takes up to so many due rows that an operator asked for, that were never tried, and that were. It leaves out
	// the Busy orders.
	Urgent, Untried, Retries int
	// Probing takes the newest of the untried, since the orders that failed may have older ones like them. It also takes
	// retries early, or an outage's end could go unnoticed for as long as the shortest wait.
	Probing bool
	Busy    []string
}

// DeliveryWork is the answer to a [DeliveryStep].
type DeliveryWork struct {
	Paused        bool
	RetryRequests int64 // rises with each operator's retry
	Waiting       map[string]bool
	Due           []Delivery
	NextRetryIn   time.Duration // until the next retry that is not due yet, or 0
}

// StepDelivery stores a step and renews the claim. It returns [ErrFenced] if another processor has taken over, or the
// database has lost the last step. The reads are behind that check too: an order whose rows were lost must not look free.
func (s *Store) StepDelivery(ctx context.Context, claim *Claim, step DeliveryStep) (work DeliveryWork, err error) {
	term := claim.Term
	if step.Release {
		term = 0
	}
	err = s.write(ctx, func(tx *Tx) error {
		work = DeliveryWork{Waiting: map[string]bool{}}
		tx.queue.Queue(`
			UPDATE destinations SET (revision, held_until, started, topic_id, positions, state, gap, gap_at) = (
				revision + 1, now() + make_interval(secs => $4), true, $5, $6, $7,
				coalesce(nullif($8, ''), gap), CASE WHEN $8 = '' THEN gap_at ELSE coalesce(gap_at, now()) END)
			WHERE name = $1 AND holder = $2 AND revision = $3 RETURNING paused, retries`,
			claim.Destination, claim.Holder, claim.revision, term.Seconds(), step.Cursor.TopicID, step.Cursor.Positions, step.State, step.Gap,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&work.Paused, &work.RetryRequests) })
		if err := tx.send(ctx, "renew the claim"); errors.Is(err, pgx.ErrNoRows) {
			return ErrFenced
		} else if err != nil {
			return err
		}
		tx.writeDeliveries(claim.Destination, step.Added, step.Failed)
		tx.deleteDeliveries(claim.Destination, step.Delivered)
		tx.scheduleFirstDeliveries(claim.Destination, column(slices.Concat(step.Delivered, step.Added), orderOfDelivery))
		if step.Recovered {
			tx.endOutageWaits(claim.Destination)
		}
		tx.findDeliveryWork(claim.Destination, step, &work)
		return nil
	})
	if err == nil {
		claim.revision++
	}
	return work, err
}

func orderOfDelivery(d Delivery) string { return d.OrderID }

// deliveryKeys are the arguments $1 to $4 of a statement on some rows.
func deliveryKeys(destination string, rows []Delivery) []any {
	return []any{
		destination, column(rows, orderOfDelivery),
		column(rows, func(d Delivery) int64 { return d.Sequence }),
		column(rows, func(d Delivery) string { return d.EventID }),
	}
}

// deliveryAttempts adds the arguments $5 to $9.
func deliveryAttempts(destination string, rows []Delivery) []any {
	return append(deliveryKeys(destination, rows),
		column(rows, func(d Delivery) int { return d.Attempts }),
		column(rows, func(d Delivery) int { return d.LastStatus }),
		column(rows, func(d Delivery) string { return d.LastAnswer }),
		column(rows, func(d Delivery) float64 { return d.RetryIn.Seconds() }),
		column(rows, func(d Delivery) *time.Duration { return d.EarliestIn }))
}

// The planner's statistics lag behind a table that fills within seconds, so this leaves it only the primary key to use.
const deliveryByKey = `LATERAL (
	SELECT ctid FROM deliveries WHERE (destination, order_id, sequence, event_id) = ($1, k.order_id, k.sequence, k.event_id) OFFSET 0) found`

func (tx *Tx) deleteDeliveries(destination string, rows []Delivery) {
	if len(rows) > 0 {
		tx.queue.Queue(`
			WITH gone AS (DELETE FROM deliveries WHERE ctid = ANY(ARRAY(
				SELECT found.ctid FROM unnest($2::text[], $3::bigint[], $4::text[]) AS k(order_id, sequence, event_id), `+deliveryByKey+`)) RETURNING 1)
			UPDATE destinations SET waiting = waiting - (SELECT count(*) FROM gone) WHERE name = $1`,
			deliveryKeys(destination, rows)...)
	}
}

func (tx *Tx) writeDeliveries(destination string, added, failed []Delivery) {
	if len(added) > 0 { // one may be a row already, if it was read again after a crash
		tx.queue.Queue(`
			WITH added AS (INSERT INTO deliveries (destination, order_id, sequence, event_id, attempts, last_status, last_answer,
				last_attempt_at, next_attempt_at, earliest_at, type, body, partition, "offset", published_at, before_ms, traceparent)
			SELECT $1, order_id, sequence, event_id, attempts, status, answer, CASE WHEN attempts > 0 THEN now() END,
				CASE WHEN attempts > 0 THEN now() + make_interval(secs => wait) END, now() + earliest,
				type, body, partition, "offset", published_at, before_ms, traceparent
			FROM unnest($2::text[], $3::bigint[], $4::text[], $5::integer[], $6::integer[], $7::text[], $8::float8[],
				$9::interval[], $10::text[], $11::bytea[], $12::integer[], $13::bigint[], $14::timestamptz[], $15::bigint[], $16::text[])
				AS k(order_id, sequence, event_id, attempts, status, answer, wait, earliest, type, body, partition, "offset", published_at, before_ms, traceparent)
			ON CONFLICT DO NOTHING RETURNING 1)
			UPDATE destinations SET waiting = waiting + (SELECT count(*) FROM added) WHERE name = $1`, append(deliveryAttempts(destination, added),
			column(added, func(d Delivery) string { return d.Type }),
			column(added, func(d Delivery) []byte { return d.Body }),
			column(added, func(d Delivery) int32 { return d.Partition }),
			column(added, func(d Delivery) int64 { return d.Offset }),
			column(added, func(d Delivery) time.Time { return d.PublishedAt }),
			column(added, func(d Delivery) int64 { return d.BeforeMilli }),
			sparseColumn(added, func(d Delivery) string { return d.Trace }))...)
	}
	if len(failed) > 0 {
		tx.queue.Queue(`
			UPDATE deliveries d SET (attempts, last_status, last_answer, last_attempt_at, next_attempt_at, earliest_at, urgent) =
				(k.attempts, k.status, k.answer, now(), now() + make_interval(secs => k.wait), now() + k.earliest, false)
			FROM unnest($2::text[], $3::bigint[], $4::text[], $5::integer[], $6::integer[], $7::text[], $8::float8[], $9::interval[])
				AS k(order_id, sequence, event_id, attempts, status, answer, wait, earliest), `+deliveryByKey+`
			WHERE d.ctid = found.ctid`, deliveryAttempts(destination, failed)...)
	}
}

// scheduleFirstDeliveries makes the first row of each of some orders due, unless the order has a next attempt already.
// The destination's row must be locked.
func (tx *Tx) scheduleFirstDeliveries(destination string, orders []string) {
	if len(orders) > 0 {
		tx.queue.Queue(`
			UPDATE deliveries SET next_attempt_at = now() WHERE ctid = ANY(ARRAY(
				SELECT first.ctid FROM (SELECT DISTINCT unnest($2::text[])) AS k(order_id), LATERAL (
					SELECT ctid, next_attempt_at FROM deliveries WHERE destination = $1 AND order_id = k.order_id
					ORDER BY next_attempt_at IS NULL, sequence, event_id LIMIT 1) first
				WHERE first.next_attempt_at IS NULL))`, destination, orders)
	}
}

// deliveryLane must read as in the index deliveries_due.
const deliveryLane = `(CASE WHEN urgent THEN 2 ELSE least(attempts, 1) END)`

// The values of deliveryLane.
const (
	untriedLane = iota
	failedLane
	urgentLane
)

// endOutageWaits brings forward the rows that failed because the destination was unavailable.
func (tx *Tx) endOutageWaits(destination string) {
	const most = 10_000 // so that the step ends in time; probes leave far fewer
	tx.queue.Queue(`
		UPDATE deliveries SET next_attempt_at = greatest(earliest_at, now()) WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM deliveries
			WHERE destination = $1 AND `+deliveryLane+` = $2 AND next_attempt_at > now() AND earliest_at < next_attempt_at
			ORDER BY next_attempt_at DESC LIMIT $3))`, destination, failedLane, most)
}

func (tx *Tx) findDeliveryWork(destination string, step DeliveryStep, work *DeliveryWork) {
	if len(step.Orders) > 0 {
		eachRow(tx.queue.Queue(`
			SELECT k.order_id FROM unnest($2::text[]) AS k(order_id), LATERAL (
				SELECT FROM deliveries WHERE destination = $1 AND order_id = k.order_id ORDER BY sequence LIMIT 1) found`, destination, step.Orders,
		), func(row pgx.Row) error {
			var id string
			err := row.Scan(&id)
			work.Waiting[id] = true
			return err
		})
	}
	findDue := func(lane, limit int, due, direction string) {
		if limit <= 0 || work.Paused {
			return
		}
		eachRow(tx.queue.Queue(`
			SELECT order_id, event_id, type, sequence, body, attempts, urgent, coalesce(traceparent, '') FROM deliveries
			WHERE destination = $1 AND `+deliveryLane+` = $2 AND `+due+` AND order_id <> ALL(coalesce($3::text[], '{}'))
			ORDER BY next_attempt_at `+direction+` LIMIT $4`, destination, lane, step.Busy, limit,
		), appendTo(&work.Due, func(row pgx.Row) (d Delivery, err error) {
			err = row.Scan(&d.OrderID, &d.EventID, &d.Type, &d.Sequence, &d.Body, &d.Attempts, &d.Urgent, &d.Trace)
			return d, err
		}))
	}
	// Until its statistics catch up with a backlog, the planner takes it for a few rows, and would sort them all.
	tx.queue.Queue(`SELECT set_config('enable_sort', 'off', true)`)
	const due = `next_attempt_at <= now()`
	findDue(urgentLane, step.Urgent, due, "ASC")
	if step.Probing {
		findDue(untriedLane, step.Untried, due, "DESC")
		findDue(failedLane, step.Retries, `next_attempt_at IS NOT NULL AND least(next_attempt_at, earliest_at) <= now()`, "ASC")
	} else {
		findDue(untriedLane, step.Untried, due, "ASC")
		findDue(failedLane, step.Retries, due, "ASC")
	}
	tx.queue.Queue(`
		SELECT coalesce((
			SELECT next_attempt_at - now() FROM deliveries
			WHERE destination = $1 AND `+deliveryLane+` = $2 AND next_attempt_at > now() ORDER BY next_attempt_at LIMIT 1), '0')`, destination, failedLane,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&work.NextRetryIn) })
}
