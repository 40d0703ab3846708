package console

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
)

// A dismissal is a dismissed review whose cause still holds.
type dismissal struct {
	order.Decision
	Cause string
}

// dismissals finds them by deriving the order's reviews as if none had been dismissed.
func dismissals(view store.OrderView) (found []dismissal) {
	undismissed := view.Order.Clone()
	undismissed.Decisions = slices.DeleteFunc(undismissed.Decisions, func(d order.Decision) bool { return d.Action == order.Dismiss })
	for _, decision := range view.Order.Decisions[max(len(view.Order.Decisions)-pageSize, 0):] { // each takes a derivation
		if decision.Action != order.Dismiss {
			continue
		}
		if cause, holds := undismissed.CauseOf(decision.Review, view.Payments); holds {
			found = append(found, dismissal{decision, describeCause(cause)})
		}
	}
	return found
}

// A paymentElsewhere names this order or once counted for it, and now counts for another.
type paymentElsewhere struct {
	payment.Totals
	Order string
	Moved *order.Decision // that took it from this order, if one did
}

func (c *Console) paymentsElsewhere(ctx context.Context, view store.OrderView) ([]paymentElsewhere, error) {
	moves, ids := map[payment.Key]*order.Decision{}, map[string][]string{}
	for _, key := range view.Order.Contested {
		ids[key.Source] = append(ids[key.Source], key.ID)
	}
	for _, d := range view.Order.Decisions {
		if d.Action == order.Detach {
			moves[*d.Payment], ids[d.Payment.Source] = &d, append(ids[d.Payment.Source], d.Payment.ID)
		}
	}
	found := map[payment.Key]paymentElsewhere{}
	for source, ofSource := range ids {
		records, err := c.Store.PaymentRecords(ctx, source, ofSource)
		if err != nil {
			return nil, err
		}
		for id, p := range records { // id may have become an alias
			if p.OrderID != view.Order.ID && p.OrderID != "" {
				found[p.Key] = paymentElsewhere{p.Totals(""), p.OrderID, cmp.Or(moves[p.Key.WithID(id)], found[p.Key].Moved)}
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b paymentElsewhere) int { return a.Key.Compare(b.Key) }), nil
}

// A contestedPayment counts for this order, and names others too.
type contestedPayment struct {
	Key    payment.Key
	Others []string
}

func contestedPayments(view store.OrderView) (found []contestedPayment) {
	for _, p := range view.Payments {
		if others := p.OtherOrders(); len(others) > 0 {
			found = append(found, contestedPayment{p.Key, others})
		}
	}
	return found
}
