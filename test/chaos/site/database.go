package site

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/test/chaos/check"
)

// readDatabase reads the tables themselves: the admin API would take two calls for each order.
func readDatabase(ctx context.Context, url string, webhooks map[position]string, destroyed map[position]destroyedWebhook) (check.State, error) {
	state := check.State{Orders: map[string]check.Order{}, Events: map[string][]check.Event{}, Reviews: map[string][]check.Review{}}
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return state, err
	}
	defer conn.Close(ctx)
	each := func(query string, fields []any, keep func()) { // the fields are as pgx takes them
		rows, _ := conn.Query(ctx, query)
		_, failure := pgx.ForEachRow(rows, fields, func() error {
			keep()
			return nil
		})
		err = errors.Join(err, failure)
	}

	var id string
	var change check.Change
	history := map[string][]check.Change{}
	each(`SELECT order_id, type, to_status, at FROM history ORDER BY order_id, version`,
		[]any{&id, &change.Type, &change.Status, &change.At},
		func() { history[id] = append(history[id], change) })

	var order check.Order
	each(`SELECT id, status, amount, captured, refunded FROM orders WHERE status IS NOT NULL`,
		[]any{&id, &order.Status, &order.Total, &order.Captured, &order.Refunded},
		func() {
			order.History = history[id]
			state.Orders[id] = order
		})

	// An event is not known by the id that the services gave it, but by the record that its row points at.
	var source, eventType string
	var at position
	var receivedAt time.Time
	each(`
		SELECT coalesce(p.order_id, joined.order_id, ''), e.source, e.type, coalesce(e.partition, -1), coalesce(e."offset", -1), e.received_at
		FROM events e
		LEFT JOIN payments p ON (p.source, p.payment_id) = (e.source, e.subject)
		LEFT JOIN payments joined ON (joined.source, joined.payment_id) = (p.source, p.joined_to)
		WHERE e.source <> 'tillwire'`,
		[]any{&id, &source, &eventType, &at.partition, &at.offset, &receivedAt},
		func() {
			fingerprint := webhooks[at]
			if old, found := destroyed[at]; found && old.receivedAt.Sub(receivedAt).Abs() <= time.Microsecond {
				fingerprint = old.fingerprint
			}
			state.Events[id] = append(state.Events[id], check.Event{Source: source, ID: cmp.Or(fingerprint, eventType)})
		})

	var review check.Review
	each(`SELECT order_id, reason, proposed FROM reviews WHERE closed_at IS NULL`,
		[]any{&id, &review.Reason, &review.Proposed},
		func() { state.Reviews[id] = append(state.Reviews[id], review) })

	var account check.Account
	var totals check.Money
	state.Payments = map[check.Account]check.Money{}
	each(`SELECT source || ' ' || payment_id, coalesce(order_id, ''), currency, captured, refunded, lost FROM payments WHERE currency IS NOT NULL`,
		[]any{&account.Payment, &account.Order, &account.Currency, &totals.Captured, &totals.Refunded, &totals.Lost},
		func() { state.Payments[account] = totals })

	var movement check.Movement
	each(`SELECT source || ' ' || payment_id, coalesce(order_id, ''), currency, kind, amount FROM movements`,
		[]any{&movement.Payment, &movement.Order, &movement.Currency, &movement.Kind, &movement.Amount},
		func() { state.Movements = append(state.Movements, movement) })

	var words string
	// A reprocess leaves a row without facts in the place of a payment that it has withdrawn.
	each(`SELECT source || ' ' || payment_id FROM payments WHERE order_id IS NULL AND joined_to IS NULL AND json_array_length(facts) > 0`,
		[]any{&words}, func() { state.Unattached = append(state.Unattached, words) })
	each(`
		SELECT partition, "offset", format('partition %s, offset %s: %s: %s', partition, "offset", reason, detail)
		FROM rejections WHERE partition IS NOT NULL`,
		[]any{&at.partition, &at.offset, &words},
		func() {
			state.Quarantined = append(state.Quarantined, check.Rejection{Fingerprint: webhooks[at], Detail: words})
		})
	return state, err
}
