package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// Load locks a scope's payments, and then its orders and any that those payments name. It returns them with
// those orders' other payments, which need no lock: whoever changes one holds its order's.
// A transaction calls it once. In [Store.Read] it locks nothing.
func (tx *Tx) Load(ctx context.Context, scope order.Scope) (rows order.Rows, err error) {
	defer func() { tx.queue.Queue(planAnew) }()
	keys := slices.Compact(slices.SortedFunc(slices.Values(scope.Payments), payment.Key.Compare))
	if len(keys) > 0 {
		sources, ids := keyColumns(keys)
		eachRow(tx.queue.Queue(`
			SELECT p.* FROM unnest($1::text[], $2::text[]) AS k(source, id),
			LATERAL (SELECT `+paymentTable.columns+` FROM payments WHERE (source, payment_id) = (k.source, k.id) `+tx.lockClause+`) p`, sources, ids,
		), appendTo(&rows.Payments, func(row pgx.Row) (*payment.Payment, error) {
			stored, err := paymentTable.scan(row)
			if err != nil {
				return nil, err
			}
			p, err := stored.payment()
			if err == nil {
				tx.noteLocked(&stored, p)
			}
			return p, err
		}))
		if err := tx.send(ctx, "load payments"); err != nil {
			return rows, err
		}
	}
	orders := slices.Clone(scope.Orders)
	for _, p := range rows.Payments {
		orders = append(orders, p.Orders()...)
	}
	slices.Sort(orders)
	rows.Scope = order.Scope{Payments: keys, Orders: slices.Compact(orders)}
	if queued := tx.queueRecorded(); len(orders) == 0 && !queued {
		return rows, nil
	}

	eachRow(tx.queue.Queue(`
		SELECT o.* FROM unnest($1::text[]) AS k(id),
		LATERAL (SELECT `+orderTable.columns+` FROM orders WHERE id = k.id `+tx.lockClause+`) o`, rows.Scope.Orders,
	), appendTo(&rows.Orders, func(row pgx.Row) (*order.Order, error) {
		stored, err := orderTable.scan(row)
		if err != nil {
			return nil, err
		}
		stored.createdAt = stored.createdAt.UTC()
		tx.storedOrders[stored.id] = stored
		return stored.order()
	}))
	// A statement of its own, so that it sees what the last holder of those locks committed.
	eachRow(tx.queue.Queue(`
		SELECT p.* FROM unnest($1::text[]) AS k(id),
		LATERAL (SELECT `+paymentTable.columns+` FROM payments WHERE order_id = k.id OFFSET 0) p`, rows.Scope.Orders,
	), func(row pgx.Row) error {
		stored, err := paymentTable.scan(row)
		if err != nil || tx.storedPayments[stored.key] != nil { // most were just loaded, and are not worth decoding again
			return err
		}
		p, err := stored.payment()
		rows.Payments = append(rows.Payments, p)
		return err
	})
	err = tx.send(ctx, "load orders")
	return rows, err
}

func keyColumns(keys []payment.Key) (sources, ids []string) {
	return column(keys, func(k payment.Key) string { return k.Source }), column(keys, func(k payment.Key) string { return k.ID })
}
