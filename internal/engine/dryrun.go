package engine

import (
	"context"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
)

// DryRun returns an engine that keeps its writes in memory, and reads them back as if they were stored. It runs
// in read-only transactions, so it locks nothing and cannot write by mistake. It is for one goroutine.
func (e *Engine) DryRun() *Engine {
	return &Engine{store: e.store, policy: e.policy, dryRun: &overlay{
		events: map[event.Key]*event.Event{}, payments: map[payment.Key]*payment.Payment{}, orders: map[string]*order.Order{},
		eventsOf: map[payment.Key][]*event.Event{}, paymentsOf: map[string][]payment.Key{},
	}}
}

// An overlay holds what a dry run would have written.
type overlay struct {
	events   map[event.Key]*event.Event // nil for one that was withdrawn
	payments map[payment.Key]*payment.Payment
	orders   map[string]*order.Order
	// These two indexes only grow, so they may list more than they should.
	eventsOf   map[payment.Key][]*event.Event
	paymentsOf map[string][]payment.Key
}

// over returns tx with the overlay on top, or tx itself if this is no dry run.
func (o *overlay) over(tx *store.Tx) transaction {
	if o == nil {
		return tx
	}
	return overlayTx{tx, o}
}

type overlayTx struct {
	*store.Tx
	*overlay
}

func (t overlayTx) Save(w store.Writes) {
	for _, e := range w.Withdrawn {
		t.events[e.Key] = nil
	}
	for _, entry := range w.Entries {
		if entry.Outcome == event.Duplicate {
			continue
		}
		t.events[entry.Key] = entry.Event
		if entry.Report != nil {
			key := entry.Report.Key(entry.Source)
			t.eventsOf[key] = append(t.eventsOf[key], entry.Event)
		}
	}
	for _, p := range w.Payments {
		t.payments[p.Key] = p
		if p.OrderID != "" && !slices.Contains(t.paymentsOf[p.OrderID], p.Key) {
			t.paymentsOf[p.OrderID] = append(t.paymentsOf[p.OrderID], p.Key)
		}
	}
	for _, derivation := range w.Derivations {
		t.orders[derivation.Order.ID] = derivation.Order
	}
}

// Load hands out copies, since an attempt that is given up must leave no trace.
func (t overlayTx) Load(ctx context.Context, scope order.Scope) (order.Rows, error) {
	for _, key := range scope.Payments {
		if p := t.payments[key]; p != nil {
			scope.Orders = append(scope.Orders, p.Orders()...)
		}
	}
	rows, err := t.Tx.Load(ctx, scope)
	keys := slices.Clone(rows.Scope.Payments)
	for _, p := range rows.Payments {
		keys = append(keys, p.Key)
	}
	for _, id := range rows.Scope.Orders {
		keys = append(keys, t.paymentsOf[id]...)
		if o := t.orders[id]; o != nil {
			rows.Orders = append(rows.Orders, o.Clone())
		}
	}
	for _, key := range keys {
		if p := t.payments[key]; p != nil {
			rows.Payments = append(rows.Payments, p.With(nil))
		}
	}
	return rows, err
}

func (t overlayTx) Seen(ctx context.Context, keys []event.Key) (map[event.Key]bool, error) {
	seen, err := t.Tx.Seen(ctx, keys)
	for _, key := range keys {
		if e, overlaid := t.events[key]; overlaid {
			seen[key] = e != nil
		}
	}
	return seen, err
}

func (t overlayTx) Events(ctx context.Context, keys []event.Key, times []time.Time) ([]*event.Event, error) {
	events, err := t.Tx.Events(ctx, keys, times)
	events = slices.DeleteFunc(events, t.hides)
	for _, key := range keys {
		if e := t.events[key]; e != nil {
			events = append(events, e)
		}
	}
	if len(times) > 0 {
		for _, e := range t.events {
			if e != nil && slices.ContainsFunc(times, e.ReceivedAt.Equal) {
				events = append(events, e)
			}
		}
	}
	return events, err
}

func (t overlayTx) PaymentEvents(ctx context.Context, keys []payment.Key) ([]*event.Event, error) {
	events, err := t.Tx.PaymentEvents(ctx, keys)
	events = slices.DeleteFunc(events, t.hides)
	for _, key := range keys {
		for _, e := range t.eventsOf[key] {
			if t.events[e.Key] == e {
				events = append(events, e)
			}
		}
	}
	return events, err
}

// hides reports whether the dry run has withdrawn or replaced a stored event.
func (o *overlay) hides(stored *event.Event) bool {
	_, overlaid := o.events[stored.Key]
	return overlaid
}
