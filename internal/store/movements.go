package store

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store/format"
)

// A Movement is a row of the money record.
type Movement struct {
	ID      int64 // set when it is read
	Payment payment.Key
	payment.Account
	Amount                           int64
	BookedAt, OccurredAt, RecordedAt time.Time // OccurredAt may be zero
}

var movementTable = newTable("movements",
	col("booked_at", "timestamptz", keyColumn, func(m *Movement) *time.Time { return &m.BookedAt }),
	col("occurred_at", "timestamptz", fixedColumn, func(m *Movement) *zeronull.Timestamptz { return (*zeronull.Timestamptz)(&m.OccurredAt) }),
	col("recorded_at", "timestamptz", fixedColumn, func(m *Movement) *time.Time { return &m.RecordedAt }),
	col("amount", "bigint", fixedColumn, func(m *Movement) *int64 { return &m.Amount }),
	col("source", "text", fixedColumn, func(m *Movement) *string { return &m.Payment.Source }),
	col("payment_id", "text", fixedColumn, func(m *Movement) *string { return &m.Payment.ID }),
	col("order_id", "text", fixedColumn, func(m *Movement) *zeronull.Text { return (*zeronull.Text)(&m.OrderID) }),
	col("kind", "text", fixedColumn, func(m *Movement) *string { return (*string)(&m.Kind) }),
	col("currency", "text", fixedColumn, func(m *Movement) *string { return &m.Currency }),
)

// A lockedPayment is a payment as its transaction found it.
type lockedPayment struct {
	before    *payment.Payment
	createdAt time.Time
	// An earlier version wrote the row last, and kept no movements. So they are read, and not taken to match the facts.
	unrecorded bool
	recorded   []payment.Movement // their sum for each account
}

// noteLocked keeps what [Tx.movementsOf] needs of a payment that is about to change.
func (tx *Tx) noteLocked(row *paymentRow, p *payment.Payment) {
	tx.storedPayments[p.Key] = &lockedPayment{before: p.With(nil), createdAt: row.createdAt, unrecorded: row.format == 1}
}

// queueRecorded reads the movements of the locked payments that an earlier version wrote.
func (tx *Tx) queueRecorded() (queued bool) {
	var keys []payment.Key
	for key, locked := range tx.storedPayments {
		if locked.unrecorded {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return false
	}
	sources, ids := keyColumns(keys)
	eachRow(tx.queue.Queue(`
		SELECT k.*, m.* FROM unnest($1::text[], $2::text[]) AS k(source, id), LATERAL (
			SELECT coalesce(order_id, ''), currency, kind, sum(amount) FROM movements WHERE (source, payment_id) = (k.source, k.id) GROUP BY 1, 2, 3) m`,
		sources, ids,
	), func(row pgx.Row) error {
		var key payment.Key
		var sum payment.Movement
		if err := row.Scan(&key.Source, &key.ID, &sum.OrderID, &sum.Currency, &sum.Kind, &sum.Amount); err != nil {
			return err
		}
		tx.storedPayments[key].recorded = append(tx.storedPayments[key].recorded, sum)
		return nil
	})
	return true
}

// movementsOf returns the rows that take a payment's record through some states. One without any time of the provider's is
// booked when its event was received, which a restore gives back, unlike the time of the transaction.
func (tx *Tx) movementsOf(key payment.Key, states []event.Interim, now time.Time) (rows []Movement) {
	add := func(movements []payment.Movement, undated time.Time) {
		for _, m := range movements {
			at := providerTime(m.At)
			rows = append(rows, Movement{
				Payment: key, Account: m.Account, Amount: m.Amount,
				BookedAt: cmp.Or(at, providerTime(m.Near), undated), OccurredAt: at, RecordedAt: now,
			})
		}
	}
	var before *payment.Payment
	if locked := tx.storedPayments[key]; locked != nil {
		if before = locked.before; locked.unrecorded {
			add(before.MovementsBeyond(locked.recorded), locked.createdAt)
		}
	}
	for _, state := range states {
		add(state.Payment.MovementsSince(before), cmp.Or(state.ReceivedAt, now))
		before = state.Payment
	}
	return rows
}

// providerTime returns the zero time also for one that no calendar shows, which must not keep money out of the record.
func providerTime(micros int64) time.Time {
	if at := time.UnixMicro(micros).UTC(); micros > 0 && at.Year() < 9000 {
		return at
	}
	return time.Time{}
}

func (tx *Tx) appendMovements(w event.Work) {
	receivedAt := make(map[payment.Key]time.Time, len(w.Payments))
	note := func(e *event.Event) {
		if e.Report != nil {
			for _, key := range e.Report.Keys(e.Source) {
				receivedAt[key] = e.ReceivedAt
			}
		}
	}
	for _, e := range w.Withdrawn {
		note(e)
	}
	for _, entry := range w.Entries {
		if entry.Outcome != event.Duplicate {
			note(entry.Event)
		}
	}
	var rows []Movement
	for _, p := range w.Payments {
		rows = append(rows, tx.movementsOf(p.Key, append(w.Interims[p.Key], event.Interim{Payment: p, ReceivedAt: receivedAt[p.Key]}), w.At)...)
	}
	tx.insertMovements(rows)
}

func (tx *Tx) insertMovements(rows []Movement) {
	movementTable.write(tx, movementTable.insertSQL, rows)
	tx.movements += int64(len(rows))
}

// MovementsAppended returns how many movements this process has committed.
func (s *Store) MovementsAppended() int64 { return s.movements.Load() }

// OpenMovements brings some payments that an earlier version wrote up to date, with their totals and their opening movements,
// and returns how many. It changes no fact. It waits for no lock, so it needs no lock order and any number may run.
func (s *Store) OpenMovements(ctx context.Context, limit int) (int, error) {
	var rows []paymentRow
	err := s.write(ctx, func(tx *Tx) error {
		rows = nil
		eachRow(tx.queue.Queue(`SELECT `+paymentTable.columns+` FROM payments WHERE format = 1 AND isfinite(created_at) LIMIT $1 FOR UPDATE SKIP LOCKED`, limit),
			appendTo(&rows, func(row pgx.Row) (paymentRow, error) {
				stored, err := paymentTable.scan(row)
				if p, unreadable := stored.payment(); unreadable == nil {
					tx.noteLocked(&stored, p)
					return rowOfPayment(p, stored.createdAt), err
				}
				stored.format = format.PaymentVersion // it gets no totals, and must not hold up the other rows
				return stored, err
			}))
		err := tx.send(ctx, "read payments without totals")
		if err == nil && tx.queueRecorded() {
			err = tx.send(ctx, "read movements")
		}
		if err != nil {
			return err
		}
		var opening []Movement
		now := time.Now()
		for _, row := range rows {
			opening = append(opening, tx.movementsOf(row.key, nil, now)...)
		}
		paymentTable.write(tx, paymentTable.updateSQL, rows)
		tx.insertMovements(opening)
		return nil
	})
	return len(rows), err
}
