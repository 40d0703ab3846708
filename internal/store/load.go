package store

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
)

// Seen returns those of the keys that already have a dedup record.
func (tx *Tx) Seen(ctx context.Context, keys []event.Key) (map[event.Key]bool, error) {
	seen := map[event.Key]bool{}
	eachRow(tx.queue.Queue(`
		SELECT e.source, e.event_id
		FROM unnest($1::text[], $2::text[]) AS k(source, event_id),
		LATERAL (SELECT source, event_id FROM events WHERE (source, event_id) = (k.source, k.event_id) LIMIT 1) e`,
		column(keys, func(k event.Key) string { return k.Source }),
		column(keys, func(k event.Key) string { return k.ID }),
	), func(row pgx.Row) error {
		var key event.Key
		err := row.Scan(&key.Source, &key.ID)
		seen[key] = true
		return err
	})
	return seen, tx.send(ctx, "look for duplicates")
}

// Load locks the payments, then the orders and any that those payments name, and adds them to the book
// with those orders' other payments. The other payments need no lock: whoever changes one holds its order's.
func (tx *Tx) Load(ctx context.Context, book *order.Book, payments []order.PaymentKey, orders []string) error {
	locked, err := tx.lockPayments(ctx, payments)
	if err != nil {
		return err
	}
	orders = slices.Clone(orders)
	for _, payment := range locked {
		book.AddPayment(payment)
		orders = append(orders, payment.Orders()...)
	}
	if len(orders) == 0 {
		return nil
	}
	slices.Sort(orders)
	orders = slices.Compact(orders)

	eachRow(tx.queue.Queue(`
		SELECT o.* FROM unnest($1::text[]) AS k(id),
		LATERAL (SELECT `+orderColumns+` FROM orders WHERE id = k.id FOR UPDATE) o`, orders,
	), func(row pgx.Row) error {
		var stored orderRow
		order, err := stored.scan(row)
		tx.storedOrders[order.ID] = stored
		book.AddOrder(order)
		return err
	})
	// A statement of its own, so that it sees what the last holder of those locks committed.
	eachRow(tx.queue.Queue(`
		SELECT p.* FROM unnest($1::text[]) AS k(id),
		LATERAL (SELECT `+paymentColumns+` FROM payments WHERE order_id = k.id OFFSET 0) p`, orders,
	), func(row pgx.Row) error {
		var payment order.Payment
		var facts pgtype.UndecodedBytes
		if err := row.Scan(&payment.Key.Source, &payment.Key.ID, &payment.Owner, &payment.JoinedTo, &facts); err != nil || tx.storedPayments[payment.Key] {
			return err // most are those just locked, and not worth decoding again
		}
		book.AddPayment(&payment)
		return json.Unmarshal(facts, &payment.Facts)
	})
	return tx.send(ctx, "lock orders")
}

func (tx *Tx) lockPayments(ctx context.Context, keys []order.PaymentKey) ([]*order.Payment, error) {
	if keys = slices.Concat(keys, *tx.further); len(keys) == 0 {
		return nil, nil
	}
	slices.SortFunc(keys, order.PaymentKey.Compare)
	keys = slices.Compact(keys)
	tx.asked = keys

	var locked []*order.Payment
	eachRow(tx.queue.Queue(`
		SELECT p.* FROM unnest($1::text[], $2::text[]) AS k(source, id),
		LATERAL (SELECT `+paymentColumns+` FROM payments WHERE (source, payment_id) = (k.source, k.id) FOR UPDATE) p`,
		column(keys, func(k order.PaymentKey) string { return k.Source }),
		column(keys, func(k order.PaymentKey) string { return k.ID }),
	), func(row pgx.Row) error {
		payment, err := scanPayment(row)
		tx.storedPayments[payment.Key] = true
		locked = append(locked, payment)
		return err
	})
	if err := tx.send(ctx, "lock payments"); err != nil {
		return nil, err
	}

	var targets []order.PaymentKey
	for _, payment := range locked {
		if payment.JoinedTo != "" {
			targets = append(targets, order.PaymentKey{Source: payment.Key.Source, ID: payment.JoinedTo})
		}
	}
	return locked, tx.MustHold(targets)
}

// MustHold checks that [Tx.Load] was asked for some payments. Locking one now would be out of order, so
// its error makes the transaction start again, and take them with the rest.
func (tx *Tx) MustHold(keys []order.PaymentKey) (err error) {
	for _, key := range keys {
		if _, held := slices.BinarySearchFunc(tx.asked, key, order.PaymentKey.Compare); !held {
			*tx.further, err = append(*tx.further, key), errLockMore
		}
	}
	return err
}
