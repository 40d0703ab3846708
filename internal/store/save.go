package store

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
)

// An Entry is an event with what became of it.
type Entry struct {
	*event.Event
	Outcome event.Outcome
}

// Work is all that applying some events leaves behind.
type Work struct {
	At          time.Time
	Entries     []Entry
	Payments    []*order.Payment   // sorted by key
	Settlements []order.Settlement // sorted by order
	Outbox      []Message          // in the order to publish
}

// Save queues the work's writes. They take effect with the commit, together or not at all.
func (tx *Tx) Save(work Work) {
	oldPayments, newPayments := split(work.Payments, func(p *order.Payment) bool { return tx.storedPayments[p.Key] })
	var oldOrders, newOrders []orderRow
	for _, settlement := range work.Settlements {
		row := rowOfOrder(settlement.Order)
		if stored, found := tx.storedOrders[row.id]; !found {
			newOrders = append(newOrders, row)
		} else if row != stored { // most events change only a payment
			oldOrders = append(oldOrders, row)
		}
	}

	tx.insertEvents(work.Entries)
	tx.writePayments(newPayments, work.At, `
		INSERT INTO payments (source, payment_id, order_id, joined_to, facts, created_at)
		SELECT * FROM `+paymentRows)
	tx.writeOrders(newOrders, `
		INSERT INTO orders (id, status, amount, currency, captured, refunded, version, sequence, created_at, memory)
		SELECT * FROM `+orderRows)
	tx.writePayments(oldPayments, work.At, `
		UPDATE payments p SET (order_id, joined_to, facts) = (n.order_id, n.joined_to, n.facts)
		FROM `+paymentRows+` WHERE (p.source, p.payment_id) = (n.source, n.payment_id)`)
	tx.writeOrders(oldOrders, `
		UPDATE orders o SET (status, amount, currency, captured, refunded, version, sequence, created_at, memory) =
			(n.status, n.amount, n.currency, n.captured, n.refunded, n.version, n.sequence, n.created_at, n.memory)
		FROM `+orderRows+` WHERE o.id = n.id`)
	tx.writeTransactions(work.Entries)
	tx.insertHistory(work.Settlements, work.At)
	tx.writeReviews(work.Settlements, work.At)
	tx.queueLookups(work.Entries, work.At)
	tx.insertOutbox(work.Outbox, work.At)
}

func (tx *Tx) insertEvents(entries []Entry) {
	entries, _ = split(entries, func(e Entry) bool { return e.Outcome != event.Duplicate })
	if len(entries) == 0 {
		return
	}
	slices.SortFunc(entries, func(a, b Entry) int { return a.Compare(b.Key) })
	positions := column(entries, func(e Entry) event.Position {
		if e.Position == nil {
			return event.Position{Partition: -1, Offset: -1}
		}
		return *e.Position
	})
	tx.queue.Queue(`
		INSERT INTO events (source, event_id, received_at, stale, subject, type, endpoint, facts, partition, "offset")
		SELECT source, id, at, stale, subject, type, endpoint, facts, nullif(partition, -1), nullif("offset", -1)
		FROM unnest($1::text[], $2::text[], $3::timestamptz[], $4::boolean[], $5::text[], $6::text[], $7::text[],
			$8::json[], $9::integer[], $10::bigint[]) AS n(source, id, at, stale, subject, type, endpoint, facts, partition, "offset")`,
		column(entries, func(e Entry) string { return e.Source }),
		column(entries, func(e Entry) string { return e.ID }),
		column(entries, func(e Entry) time.Time { return e.ReceivedAt }),
		column(entries, func(e Entry) bool { return e.Outcome == event.Stale }),
		column(entries, Entry.Subject),
		column(entries, func(e Entry) string { return e.Type }),
		column(entries, func(e Entry) string { return e.Endpoint }),
		column(entries, func(e Entry) []byte {
			if e.Report == nil {
				return nil
			}
			return encodeFacts(e.Report.Facts)
		}),
		column(positions, func(p event.Position) int32 { return p.Partition }),
		column(positions, func(p event.Position) int64 { return p.Offset }),
	)
}

const paymentRows = `(
	SELECT source, payment_id, nullif(order_id, '') AS order_id, nullif(joined_to, '') AS joined_to, facts, $6::timestamptz
	FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::json[]) AS u(source, payment_id, order_id, joined_to, facts)) n`

func (tx *Tx) writePayments(payments []*order.Payment, at time.Time, statement string) {
	if len(payments) == 0 {
		return
	}
	tx.queue.Queue(statement,
		column(payments, func(p *order.Payment) string { return p.Key.Source }),
		column(payments, func(p *order.Payment) string { return p.Key.ID }),
		column(payments, func(p *order.Payment) string { return p.Owner }),
		column(payments, func(p *order.Payment) string { return p.JoinedTo }),
		column(payments, func(p *order.Payment) []byte { return encodeFacts(p.Facts) }),
		at,
	)
}

const orderRows = `(
	SELECT id, nullif(status, '') AS status, amount, currency, captured, refunded, version, sequence, created_at, memory
	FROM unnest($1::text[], $2::text[], $3::bigint[], $4::text[], $5::bigint[], $6::bigint[], $7::bigint[], $8::bigint[],
		$9::timestamptz[], $10::json[]) AS u(id, status, amount, currency, captured, refunded, version, sequence, created_at, memory)) n`

func (tx *Tx) writeOrders(orders []orderRow, statement string) {
	if len(orders) == 0 {
		return
	}
	tx.queue.Queue(statement,
		column(orders, func(o orderRow) string { return o.id }),
		column(orders, func(o orderRow) string { return o.status }),
		column(orders, func(o orderRow) pgtype.Int8 { return o.amount }),
		column(orders, func(o orderRow) string { return o.currency }),
		column(orders, func(o orderRow) int64 { return o.captured }),
		column(orders, func(o orderRow) int64 { return o.refunded }),
		column(orders, func(o orderRow) int64 { return o.version }),
		column(orders, func(o orderRow) int64 { return o.sequence }),
		column(orders, func(o orderRow) time.Time { return o.createdAt }),
		column(orders, func(o orderRow) string { return o.memory }),
	)
}

// ofOrder is a row that belongs to an order.
type ofOrder[Row order.Change | order.Review] struct {
	order string
	row   Row
}

func flatten[Row order.Change | order.Review](settlements []order.Settlement, rows func(order.Settlement) []Row) []ofOrder[Row] {
	var all []ofOrder[Row]
	for _, settlement := range settlements {
		for _, row := range rows(settlement) {
			all = append(all, ofOrder[Row]{settlement.Order.ID, row})
		}
	}
	return all
}

func (tx *Tx) insertHistory(settlements []order.Settlement, at time.Time) {
	type change = ofOrder[order.Change]
	changes := flatten(settlements, func(s order.Settlement) []order.Change { return s.Changes })
	if len(changes) == 0 {
		return
	}
	tx.queue.Queue(`
		INSERT INTO history (order_id, version, type, from_status, to_status, at)
		SELECT *, $6::timestamptz FROM unnest($1::text[], $2::bigint[], $3::text[], $4::text[], $5::text[])`,
		column(changes, func(c change) string { return c.order }),
		column(changes, func(c change) int64 { return c.row.Version }),
		column(changes, func(c change) string { return c.row.Type }),
		column(changes, func(c change) string { return string(c.row.From) }),
		column(changes, func(c change) string { return string(c.row.To) }),
		at,
	)
}

func (tx *Tx) writeReviews(settlements []order.Settlement, at time.Time) {
	type review = ofOrder[order.Review]
	if closed := flatten(settlements, func(s order.Settlement) []order.Review { return s.Closed }); len(closed) > 0 {
		tx.queue.Queue(`UPDATE reviews SET closed_at = $2 WHERE id = ANY($1)`,
			column(closed, func(r review) string { return r.row.ID }), at)
	}
	if opened := flatten(settlements, func(s order.Settlement) []order.Review { return s.Opened }); len(opened) > 0 {
		tx.queue.Queue(`
			INSERT INTO reviews (id, order_id, reason, proposed, detail, opened_at)
			SELECT *, $6::timestamptz FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[])
			ON CONFLICT (id) DO UPDATE SET opened_at = excluded.opened_at, closed_at = NULL, detail = excluded.detail`,
			column(opened, func(r review) string { return r.row.ID }),
			column(opened, func(r review) string { return r.order }),
			column(opened, func(r review) string { return string(r.row.Reason) }),
			column(opened, func(r review) string { return string(r.row.Proposed) }),
			column(opened, func(r review) string { return r.row.Detail }),
			at,
		)
	}
}
