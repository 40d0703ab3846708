package engine

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

// Republish publishes the present status of some orders, as new events.
func (e *Engine) Republish(ctx context.Context, orders []string) (Result, error) {
	return e.run(ctx, op{scope: order.Scope{Orders: orders},
		plan: func(context.Context, transaction, *order.View, time.Time) ([]event.Event, []string, error) {
			return nil, orders, nil
		}})
}

// FinishCatchUp derives some of the orders that got facts during a catch-up, and returns how many it found.
// It republishes each, since its consumers may have had events that the database has lost.
// An order that cannot be derived goes to skipped, and does not keep the recovery open.
func (e *Engine) FinishCatchUp(ctx context.Context, limit int, skipped func(orderID string, why error)) (int, error) {
	orders, err := e.store.OrdersToDerive(ctx, limit)
	if err != nil || len(orders) == 0 {
		return 0, err
	}
	derive := func(orders []string) error {
		_, err := e.run(ctx, op{scope: order.Scope{Orders: orders}, inRecovery: refuseIfBehind,
			plan: func(ctx context.Context, tx transaction, _ *order.View, _ time.Time) ([]event.Event, []string, error) {
				taken, err := tx.TakeOrdersToDerive(ctx, orders) // another processor may have taken some first
				return nil, taken, err
			}})
		return err
	}
	return len(orders), Isolate(orders, derive, func(id string, why error) error {
		if store.BreaksRule(why) { // it may refuse every order
			return why
		}
		skipped(id, why)
		_, err := e.run(ctx, op{inRecovery: refuseIfBehind,
			plan: func(ctx context.Context, tx transaction, _ *order.View, _ time.Time) ([]event.Event, []string, error) {
				_, err := tx.TakeOrdersToDerive(ctx, []string{id})
				return nil, nil, err
			}})
		return err
	})
}
