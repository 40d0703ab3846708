package store

import (
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tillwire/tillwire/internal/core/order"
)

const (
	orderColumns   = `id, coalesce(status, ''), amount, currency, captured, refunded, version, sequence, created_at, memory`
	paymentColumns = `source, payment_id, coalesce(order_id, ''), coalesce(joined_to, ''), facts`
)

// An orderRow is an order as its table holds it. Rows compare with ==, which tells when a write would change nothing.
type orderRow struct {
	id, status, currency, memory          string
	amount                                pgtype.Int8
	captured, refunded, version, sequence int64
	createdAt                             time.Time // in UTC
}

func rowOfOrder(o *order.Order) orderRow {
	memory, _ := json.Marshal(&o.Memory) // all of its fields encode
	r := orderRow{
		id: o.ID, status: string(o.Status), currency: o.Currency, memory: string(memory),
		captured: o.Captured, refunded: o.Refunded, version: o.Version, sequence: o.Sequence, createdAt: o.CreatedAt.UTC(),
	}
	if o.Amount != nil {
		r.amount = pgtype.Int8{Int64: *o.Amount, Valid: true}
	}
	return r
}

func (r *orderRow) scan(row pgx.Row) (*order.Order, error) {
	err := row.Scan(&r.id, &r.status, &r.amount, &r.currency, &r.captured, &r.refunded, &r.version, &r.sequence, &r.createdAt, &r.memory)
	r.createdAt = r.createdAt.UTC()
	o := &order.Order{
		ID: r.id, Status: order.Status(r.status), Currency: r.currency,
		Captured: r.captured, Refunded: r.refunded, Version: r.version, Sequence: r.sequence, CreatedAt: r.createdAt,
	}
	if r.amount.Valid {
		o.Amount = new(r.amount.Int64)
	}
	if err != nil {
		return o, err
	}
	return o, json.Unmarshal([]byte(r.memory), &o.Memory)
}

func scanOrder(row pgx.Row) (*order.Order, error) { return new(orderRow).scan(row) }

func scanPayment(row pgx.Row) (*order.Payment, error) {
	var p order.Payment
	return &p, row.Scan(&p.Key.Source, &p.Key.ID, &p.Owner, &p.JoinedTo, &p.Facts)
}

func encodeFacts(facts []order.Fact) []byte {
	if facts == nil {
		return []byte("[]")
	}
	encoded, _ := json.Marshal(facts) // strings and integers always encode
	return encoded
}
