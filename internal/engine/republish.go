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
