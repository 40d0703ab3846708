package engine

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
)

// Import is [Engine.RegisterAll] for orders that come with payments. No two of them may share an id or a payment. One
// that contradicts what is stored is refused with an [order.ImportConflict], and none of it is written. With checkOnly,
// Import takes no locks and writes nothing.
func (e *Engine) Import(ctx context.Context, imports []order.Import, checkOnly bool) ([]Registered, error) {
	return registerIsolated(imports, func(imports []order.Import) ([]Registered, Result, error) {
		var scope order.Scope
		for _, in := range imports {
			scope.Orders = append(scope.Orders, in.OrderID)
			for _, p := range in.Payments {
				scope.Payments = append(scope.Payments, p.Key)
			}
		}
		results := make([]Registered, len(imports))
		plan := func(view *order.View, now time.Time) (events []event.Event, _ error) {
			for i, in := range imports {
				change, refusal := view.Import(in, now)
				added := event.OfImport(in.OrderID, change)
				results[i] = Registered{First: !view.Order(in.OrderID).Registered(), Changed: added != nil, Refusal: refusal}
				if !checkOnly {
					events = append(events, added...)
				}
			}
			return events, nil
		}
		result, err := e.run(ctx, op{scope: scope, readOnly: checkOnly, local: true, plan: Command(plan).plan})
		return results, result, err
	})
}
