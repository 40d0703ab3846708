package engine

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
)

// An OrderRegistration is a registration with the id of its order.
type OrderRegistration struct {
	OrderID string
	order.Registration
}

// Registered is what came of one registration.
type Registered struct {
	First   bool // the order had no total before
	Changed bool
	Refusal error
	// Untouched is the order as it was committed, if it has no payment, history or review, so that it need not be read again.
	// Only [Engine.Register] sets it.
	Untouched *order.Order
}

// Register gives an order its total and applies what was held for it. A refusal is returned as the error.
func (e *Engine) Register(ctx context.Context, orderID string, registration order.Registration) (Registered, error) {
	var registered Registered
	_, err := e.executeOn(ctx, orderID, func(view *order.View, now time.Time) (events []event.Event, _ error) {
		registered, events = register(view, OrderRegistration{orderID, registration}, now, nil)
		if len(view.PaymentsOf(orderID)) == 0 {
			registered.Untouched = view.Order(orderID)
		}
		return events, registered.Refusal
	})
	if err != nil {
		return Registered{}, err
	}
	if o := registered.Untouched; o != nil && (o.Version > 1 || len(o.Reviews) > 0) {
		registered.Untouched = nil
	}
	return registered, nil
}

// register appends a registration's event, if it has one.
func register(view *order.View, r OrderRegistration, now time.Time, events []event.Event) (Registered, []event.Event) {
	o := view.Order(r.OrderID)
	terms, refusal := o.Register(r.Registration, o.Registered() && view.Reserved(r.OrderID, now), now)
	if terms != nil {
		events = append(events, event.OfTerms(event.OrderRegistered, r.OrderID, terms))
	}
	return Registered{First: !o.Registered(), Changed: terms != nil, Refusal: refusal}, events
}

// RegisterAll is [Engine.Register] for distinct orders, in one transaction. One that is refused does not
// hold the others back. Nor does one with a damaged row, whose refusal is a [SkippedError]; the others then take
// several transactions.
func (e *Engine) RegisterAll(ctx context.Context, registrations []OrderRegistration) ([]Registered, error) {
	return registerIsolated(registrations, func(part []OrderRegistration) ([]Registered, Result, error) { return e.registerTogether(ctx, part) })
}

func registerIsolated[Item OrderRegistration | order.Import](items []Item, register func([]Item) ([]Registered, Result, error)) (all []Registered, err error) {
	how := reported()
	err = IsolateWith(how, items, func(part []Item) error {
		results, result, err := register(part)
		if err != nil {
			return err
		}
		how.Rules.Committed(result)
		all = append(all, results...)
		return nil
	}, func(_ Item, why error) error {
		all = append(all, Registered{Refusal: SkippedError{why}})
		return nil
	})
	return all, err
}

func (e *Engine) registerTogether(ctx context.Context, registrations []OrderRegistration) ([]Registered, Result, error) {
	var scope order.Scope
	for _, r := range registrations {
		scope.Orders = append(scope.Orders, r.OrderID)
	}
	results := make([]Registered, len(registrations))
	result, err := e.Execute(ctx, scope, func(view *order.View, now time.Time) ([]event.Event, error) {
		events := make([]event.Event, 0, len(registrations))
		for i, r := range registrations {
			results[i], events = register(view, r, now, events)
		}
		return events, nil
	})
	return results, result, err
}

// Cancel records that the shop has cancelled an order.
func (e *Engine) Cancel(ctx context.Context, orderID string) error {
	return e.changeTerms(ctx, orderID, event.OrderCancelled, func(view *order.View, now time.Time) (*order.Terms, error) {
		return view.Order(orderID).Cancel(now)
	})
}

// SetRefundable records whether a synchronous provider may refund an order.
func (e *Engine) SetRefundable(ctx context.Context, orderID string, refundable bool) error {
	eventType := event.OrderNonRefundable
	if refundable {
		eventType = event.OrderRefundable
	}
	return e.changeTerms(ctx, orderID, eventType, func(view *order.View, now time.Time) (*order.Terms, error) {
		return view.Order(orderID).SetNonRefundable(!refundable, now)
	})
}

func (e *Engine) changeTerms(ctx context.Context, orderID, eventType string, change func(*order.View, time.Time) (*order.Terms, error)) error {
	_, err := e.executeOn(ctx, orderID, func(view *order.View, now time.Time) ([]event.Event, error) {
		terms, err := change(view, now)
		if terms == nil {
			return nil, err
		}
		return []event.Event{event.OfTerms(eventType, orderID, terms)}, nil
	})
	return err
}
