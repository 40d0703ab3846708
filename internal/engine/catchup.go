package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A restoreStep changes the working set in ways that only a catch-up may.
type restoreStep func(context.Context, transaction, *order.WorkingSet) error

// Restore gives orders back what their consumers were told, from status events in the order of their partition.
// It is for a catch-up that has merged all facts and derived nothing. It reports whether the database had lost a
// change that has no checkpoint. An order that cannot be written goes to skipped.
func (e *Engine) Restore(ctx context.Context, events []order.Published, skipped func(orderID string, why error)) (unsealed bool, err error) {
	restore := func(events []order.Published) error {
		var scope order.Scope
		for _, p := range events {
			scope.Orders = append(scope.Orders, p.OrderID)
			if p.Checkpoint != nil {
				scope.Payments = append(scope.Payments, p.Checkpoint.Payments...)
			}
		}
		_, err := e.run(ctx, op{scope: scope, inRecovery: onlyIfBehind, restore: func(_ context.Context, _ transaction, set *order.WorkingSet) error {
			for _, p := range events {
				lost := set.Restore(p)
				unsealed = unsealed || lost && p.Checkpoint == nil
			}
			return nil
		}})
		return err
	}
	err = Isolate(events, restore, func(p order.Published, why error) error {
		skipped(p.OrderID, why)
		return nil
	})
	return unsealed, err
}

// FinishCatchUp derives some of the orders that got facts during a catch-up, and returns how many it found.
// It republishes each, since its consumers may have had events that the database has lost.
// An order that cannot be derived goes to skipped, and does not keep the recovery open.
func (e *Engine) FinishCatchUp(ctx context.Context, limit int, skipped func(orderID string, why error)) (int, error) {
	orders, err := e.store.OrdersToDerive(ctx, limit)
	if err != nil || len(orders) == 0 {
		return 0, err
	}
	if waits, err := e.store.DeferredMayApply(ctx); err != nil || waits { // its facts may be among those that were lost
		return 0, cmp.Or(err, ErrRecovering)
	}
	derive := func(orders []string) error {
		_, err := e.run(ctx, op{scope: order.Scope{Orders: orders}, inRecovery: refuseIfBehind,
			restore: func(ctx context.Context, tx transaction, set *order.WorkingSet) error {
				taken, err := tx.TakeOrdersToDerive(ctx, orders) // another processor may have taken some first
				if err != nil {
					return err
				}
				for _, id := range taken {
					set.Republish(id)
				}
				return guard(ctx, tx, set, taken)
			}})
		return err
	}
	return len(orders), Isolate(orders, derive, func(id string, why error) error {
		skipped(id, why)
		_, err := e.run(ctx, op{inRecovery: refuseIfBehind,
			plan: func(ctx context.Context, tx transaction, _ *order.View, _ time.Time) ([]event.Event, []string, error) {
				_, err := tx.TakeOrdersToDerive(ctx, []string{id})
				return nil, nil, err
			}})
		return err
	})
}

// placeByReceipt is [order.WorkingSet.PlaceByReceipt] for the payments of some entries, which are merged and not yet stored.
func placeByReceipt(ctx context.Context, tx transaction, set *order.WorkingSet, entries []event.Entry) error {
	contested := map[payment.Key][]*event.Event{}
	add := func(e *event.Event) {
		if p := set.Payment(e.Report.Key(e.Source)); p.NamesSeveralOrders() {
			contested[p.Key] = append(contested[p.Key], e)
		}
	}
	for _, entry := range entries {
		if entry.Report != nil && entry.Outcome != event.Duplicate {
			add(entry.Event)
		}
	}
	if len(contested) == 0 {
		return nil
	}
	stored, err := tx.PaymentEvents(ctx, set.WithAliases(slices.Collect(maps.Keys(contested))))
	for _, e := range stored {
		add(e)
	}
	for key, events := range contested {
		slices.SortStableFunc(events, func(a, b *event.Event) int { return a.ReceivedAt.Compare(b.ReceivedAt) })
		reports := make([]payment.Report, len(events))
		for i, e := range events {
			reports[i] = *e.Report
		}
		set.PlaceByReceipt(key, reports)
	}
	return err
}
