package main

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/pkg/orderstatus"
)

const tables = `
	CREATE TABLE IF NOT EXISTS shipper_orders (
		id       text PRIMARY KEY,
		status   text,
		sequence bigint NOT NULL DEFAULT 0
	);
	CREATE TABLE IF NOT EXISTS shipper_events (
		id text PRIMARY KEY
	);
	CREATE TABLE IF NOT EXISTS shipments (
		id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
		order_id   text NOT NULL REFERENCES shipper_orders,
		created_at timestamptz NOT NULL DEFAULT now()
	)`

// A warehouse is the shipper's tables within one event's transaction. It is an [orderstatus.Memory].
type warehouse struct{ tx pgx.Tx }

// Recall locks the order's row, making it if need be. A shipper that has lost its partition without
// knowing it yet then takes turns with the new owner, and the second of them finds the id.
func (w warehouse) Recall(ctx context.Context, event orderstatus.Event) (sequence int64, seen bool, err error) {
	if err := w.tx.QueryRow(ctx, `
		INSERT INTO shipper_orders AS o (id) VALUES ($1)
		ON CONFLICT (id) DO UPDATE SET sequence = o.sequence
		RETURNING sequence`, event.Data.OrderID).Scan(&sequence); err != nil {
		return 0, false, err
	}
	// A statement of its own, so that it sees what the last holder of the lock committed.
	err = w.tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM shipper_events WHERE id = $1)`, event.ID).Scan(&seen)
	return sequence, seen, err
}

func (w warehouse) Remember(ctx context.Context, event orderstatus.Event) error {
	_, err := w.tx.Exec(ctx, `
		WITH remembered AS (INSERT INTO shipper_events (id) VALUES ($1) ON CONFLICT DO NOTHING)
		UPDATE shipper_orders SET sequence = greatest(sequence, $3) WHERE id = $2`,
		event.ID, event.Data.OrderID, event.Data.Sequence)
	return err
}

func (w warehouse) noteStatus(ctx context.Context, event orderstatus.Event) error {
	_, err := w.tx.Exec(ctx, `UPDATE shipper_orders SET status = $2 WHERE id = $1`, event.Data.OrderID, event.Data.Status)
	return err
}

// ship only writes a row. A call to a carrier could not be rolled back with the transaction, so it belongs
// in a worker that reads these rows. The lock that Recall took makes it one row for each order.
func (w warehouse) ship(ctx context.Context, event orderstatus.Event) error {
	if !event.Data.Ship {
		return nil
	}
	_, err := w.tx.Exec(ctx, `INSERT INTO shipments (order_id) SELECT $1 WHERE NOT EXISTS (SELECT FROM shipments WHERE order_id = $1)`, event.Data.OrderID)
	return err
}
