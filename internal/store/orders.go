package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store/format"
)

// An orderRow is an order as its table holds it. Rows compare with ==, which shows when a write would change nothing.
type orderRow struct {
	id, currency, memory                  string
	status                                pgtype.Text
	amount                                pgtype.Int8
	captured, refunded, version, sequence int64
	createdAt                             time.Time // in UTC
	format                                int16
}

var orderTable = newTable("orders",
	col("id", "text", keyColumn, func(r *orderRow) *string { return &r.id }),
	col("status", "text", plainColumn, func(r *orderRow) *pgtype.Text { return &r.status }),
	col("amount", "bigint", plainColumn, func(r *orderRow) *pgtype.Int8 { return &r.amount }),
	col("currency", "text", plainColumn, func(r *orderRow) *string { return &r.currency }),
	col("captured", "bigint", plainColumn, func(r *orderRow) *int64 { return &r.captured }),
	col("refunded", "bigint", plainColumn, func(r *orderRow) *int64 { return &r.refunded }),
	col("version", "bigint", plainColumn, func(r *orderRow) *int64 { return &r.version }),
	col("sequence", "bigint", plainColumn, func(r *orderRow) *int64 { return &r.sequence }),
	col("created_at", "timestamptz", plainColumn, func(r *orderRow) *time.Time { return &r.createdAt }),
	col("format", "smallint", plainColumn, func(r *orderRow) *int16 { return &r.format }),
	col("memory", "json", plainColumn, func(r *orderRow) *string { return &r.memory }),
)

func rowOfOrder(o *order.Order) orderRow {
	r := orderRow{
		id: o.ID, status: nullIfEmpty(string(o.Status)), currency: o.Currency,
		captured: o.Captured, refunded: o.Refunded, version: o.Version, sequence: o.Sequence, createdAt: o.CreatedAt.UTC(),
		format: format.OrderVersion, memory: format.EncodeOrder(&o.Internal),
	}
	if o.Amount != nil {
		r.amount = pgtype.Int8{Int64: *o.Amount, Valid: true}
	}
	return r
}

func (r *orderRow) order() (*order.Order, error) {
	internal, err := format.DecodeOrder(r.memory)
	o := &order.Order{
		ID: r.id, Status: order.Status(r.status.String), Currency: r.currency,
		Captured: r.captured, Refunded: r.refunded, Version: r.version, Sequence: r.sequence, CreatedAt: r.createdAt.UTC(), Internal: internal,
	}
	if r.amount.Valid {
		o.Amount = new(r.amount.Int64)
	}
	if err := cmp.Or(format.CheckVersion(r.format, format.OrderVersion), err); err != nil {
		return o, fmt.Errorf("order %q: %w", r.id, err)
	}
	return o, nil
}

// scanListedOrder is for lists, which one unreadable row must not break. Such an order has only its columns.
func scanListedOrder(row pgx.Row) (*order.Order, error) {
	stored, err := orderTable.scan(row)
	o, _ := stored.order()
	return o, err
}

// OrdersByID returns those of some orders that are registered.
func (s *Store) OrdersByID(ctx context.Context, ids []string) (orders []*order.Order, err error) {
	err = s.snapshot(ctx, "look orders up", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`SELECT `+orderTable.columns+` FROM orders WHERE id = ANY($1) AND status IS NOT NULL`, ids), appendTo(&orders, scanListedOrder))
	})
	return orders, err
}

func scanOrder(row pgx.Row) (*order.Order, error) {
	stored, err := orderTable.scan(row)
	if err != nil {
		return nil, err
	}
	return stored.order()
}
