package engine

import (
	"context"
	"slices"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
)

// guard sets the guards of some orders that a catch-up is about to derive. docs/concepts/recovery.md has the rules.
func guard(ctx context.Context, tx transaction, set *order.WorkingSet, orders []string) error {
	subjects := slices.Clone(orders)
	for _, id := range orders {
		for _, key := range keysOf(set, id) {
			subjects = append(subjects, key.ID)
		}
	}
	unpublished, readBack, err := tx.Unpublished(ctx, subjects)
	if err != nil {
		return err
	}
	// Only then can the facts alone mislead, and only then are the events worth reading.
	var past map[string][]*event.Event
	if readBack.Unsealed || readBack.Incomplete || readBack.ConfigChanged {
		if past, err = eventsOfUnpaid(ctx, tx, set, orders); err != nil {
			return err
		}
	}

	for _, id := range orders {
		isNew := func(e *event.Event) bool { return slices.Contains(unpublished[e.Subject()], e.Key) }
		old := slices.DeleteFunc(slices.Clone(past[id]), isNew)
		h := orderHistory{
			ReadBack: readBack,
			hasNew:   len(unpublished[id]) > 0 || slices.ContainsFunc(keysOf(set, id), func(key payment.Key) bool { return len(unpublished[key.ID]) > 0 }),
			// A new registration or decision may be what makes the old events cover the order.
			coveredByOld:     len(unpublished[id]) == 0 && set.CoveredBy(id, storedReports(old)),
			dependsOnArrival: set.DependsOnArrival(id, storedReports(past[id])),
		}
		set.Guard(id, h.guard())
		if readBack.Incomplete {
			set.PresumeShipped(id, h.coveredByOld, storedReports(old))
		}
	}
	return nil
}

// An orderHistory is what a catch-up knows of how an order came to be.
type orderHistory struct {
	store.ReadBack
	hasNew           bool // it has an event whose effect may not have been published
	coveredByOld     bool // its other events cover it, as they read today
	dependsOnArrival bool
}

func (h orderHistory) guard() order.Guard {
	noCheckpoint := h.Unsealed || h.Incomplete
	switch {
	case !h.hasNew && !noCheckpoint:
		return order.KeepStatus
	case noCheckpoint && h.dependsOnArrival:
		return order.KeepUnpaid
	case h.Incomplete && !h.ConfigChanged: // otherwise every order that was paid since the backup would get a review
		return order.NoGuard
	case !h.hasNew || h.coveredByOld:
		return order.KeepUnpaid
	default:
		return order.NoGuard
	}
}

func keysOf(set *order.WorkingSet, orderID string) (keys []payment.Key) {
	for _, p := range set.PaymentsOf(orderID) {
		keys = append(keys, p.Keys()...)
	}
	return keys
}

// eventsOfUnpaid returns the payments' events of each of some orders that is not known to have been paid.
func eventsOfUnpaid(ctx context.Context, tx transaction, set *order.WorkingSet, orders []string) (map[string][]*event.Event, error) {
	var keys []payment.Key
	orderOf := map[payment.Key]string{}
	for _, id := range orders {
		if o := set.Order(id); !o.WasPaid && !o.Shipped {
			for _, key := range keysOf(set, id) {
				keys, orderOf[key] = append(keys, key), id
			}
		}
	}
	events, err := tx.PaymentEvents(ctx, keys)
	byOrder := map[string][]*event.Event{}
	for _, e := range events {
		id := orderOf[e.Report.Key(e.Source)]
		byOrder[id] = append(byOrder[id], e)
	}
	return byOrder, err
}

func storedReports(events []*event.Event) []order.StoredReport {
	reports := make([]order.StoredReport, len(events))
	for i, e := range events {
		reports[i] = order.StoredReport{Source: e.Source, Report: *e.Report, Displaced: e.Displaced}
	}
	return reports
}

// leaveToCatchUp keeps a batch from deriving the orders that a catch-up has yet to derive, since only that guards them.
func leaveToCatchUp(ctx context.Context, tx transaction, set *order.WorkingSet) error {
	waiting, err := tx.AreToDerive(ctx, set.Touched())
	for _, id := range waiting {
		set.Guard(id, order.Postpone)
	}
	return err
}
