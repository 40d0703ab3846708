package engine

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
)

// Republish publishes the present status of some orders, as new events.
func (e *Engine) Republish(ctx context.Context, orders []string) (Result, error) {
	return e.run(ctx, op{scope: order.Scope{Orders: orders},
		plan: func(context.Context, transaction, *order.View, time.Time) ([]event.Event, []string, error) {
			return nil, orders, nil
		}})
}

// RepublishEach is [Engine.Republish], but an order with a damaged row goes to skipped and does not hold the others
// back. It returns how many events it made.
func (e *Engine) RepublishEach(ctx context.Context, orders []string, skipped func(orderID string, why SkippedError)) (events int, err error) {
	how := reported()
	err = IsolateWith(how, orders, func(orders []string) error {
		result, err := e.Republish(ctx, orders)
		if err != nil {
			return err
		}
		how.Rules.Committed(result)
		events += len(result.Outbox)
		return nil
	}, func(id string, why error) error {
		skipped(id, SkippedError{why})
		return nil
	})
	return events, err
}
