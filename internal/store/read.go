package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A Page is the part of a list, newest first, that comes after the row with a time and an id.
type Page struct {
	Before   time.Time // zero for the first page
	BeforeID string
	Limit    int
}

func (p Page) before() time.Time {
	if p.Before.IsZero() {
		return time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)
	}
	return p.Before
}

// An OrderView is an order with all that belongs to it, as of one moment.
type OrderView struct {
	Order    *order.Order
	Payments []*payment.Payment
	Memos    map[payment.Key]json.RawMessage // of the payments that have a transaction
	History  []order.Change                  // without ids and sequences
	Reviews  []Review                        // the open ones
}

// Order reads an order that anything has named, registered or not.
func (s *Store) Order(ctx context.Context, id string) (view OrderView, err error) {
	err = s.snapshot(ctx, "read order", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`SELECT `+orderTable.columns+` FROM orders WHERE id = $1`, id), func(row pgx.Row) (err error) {
			view.Order, err = scanOrder(row)
			return err
		})
		eachRow(batch.Queue(`SELECT `+paymentTable.columns+` FROM payments WHERE order_id = $1 ORDER BY created_at, source, payment_id`, id),
			appendTo(&view.Payments, scanPayment))
		view.Memos = map[payment.Key]json.RawMessage{}
		eachRow(batch.Queue(`SELECT source, payment_id, memo FROM payments p JOIN transactions USING (source, payment_id) WHERE p.order_id = $1`, id),
			func(row pgx.Row) error {
				var key payment.Key
				var memo []byte
				err := row.Scan(&key.Source, &key.ID, &memo)
				view.Memos[key] = memo
				return err
			})
		eachRow(batch.Queue(`SELECT `+historyTable.columns+` FROM history WHERE order_id = $1 ORDER BY version`, id),
			appendTo(&view.History, func(row pgx.Row) (order.Change, error) {
				stored, err := historyTable.scan(row)
				return stored.Change, err
			}))
		eachRow(batch.Queue(`SELECT `+reviewTable.columns+` FROM reviews WHERE order_id = $1 AND closed_at IS NULL ORDER BY opened_at, id`, id),
			appendTo(&view.Reviews, scanReview))
	})
	if err == nil && view.Order == nil {
		return view, ErrNotFound
	}
	return view, err
}

// An OrderFilter chooses among the registered orders.
type OrderFilter struct {
	Statuses []order.Status // none for all
	Currency string         // in upper case; empty for all
	Created  Span
}

// Orders lists the registered orders that match a filter, newest first.
func (s *Store) Orders(ctx context.Context, filter OrderFilter, page Page) (orders []*order.Order, err error) {
	if len(filter.Statuses) == 0 {
		filter.Statuses = order.Statuses
	}
	// One walk of the index for each status, so that the list of all orders needs no index of its own.
	err = s.snapshot(ctx, "list orders", func(batch *pgx.Batch) {
		batch.Queue(`SET LOCAL enable_seqscan = off`) // for a rare currency, the planner may prefer the whole table
		eachRow(batch.Queue(`
			SELECT o.* FROM unnest($4::text[]) AS wanted(status), LATERAL (
				SELECT `+orderTable.columns+` FROM orders
				WHERE status = wanted.status AND created_at <= $1 AND (created_at, id) < ($1, $2)
					AND created_at >= $5 AND created_at < $6 AND ($7 = '' OR currency = $7)
				ORDER BY created_at DESC, id DESC LIMIT $3) o
			ORDER BY created_at DESC, id DESC LIMIT $3`,
			page.before(), page.BeforeID, page.Limit, filter.Statuses,
			filter.Created.Since, Page{Before: filter.Created.Until}.before(), filter.Currency,
		), appendTo(&orders, scanListedOrder))
	})
	return orders, err
}

// PaymentsOfOrders returns the payments of some listed orders, by order id. It leaves out a row that cannot be read.
func (s *Store) PaymentsOfOrders(ctx context.Context, orders []*order.Order) (map[string][]*payment.Payment, error) {
	payments := map[string][]*payment.Payment{}
	return payments, s.snapshot(ctx, "list payments", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`SELECT `+paymentTable.columns+` FROM payments WHERE order_id = ANY($1)`,
			column(orders, func(o *order.Order) string { return o.ID }),
		), func(row pgx.Row) error {
			stored, err := paymentTable.scan(row)
			if p, unreadable := stored.payment(); unreadable == nil {
				payments[p.OrderID] = append(payments[p.OrderID], p)
			}
			return err
		})
	})
}
