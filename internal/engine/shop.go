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
}

// Register gives an order its total and applies what was held for it. It reports whether this was the
// order's first registration.
func (e *Engine) Register(ctx context.Context, orderID string, registration order.Registration) (first bool, err error) {
	results, _, err := e.register(ctx, []OrderRegistration{{orderID, registration}})
	if err != nil {
		return false, err
	}
	return results[0].First, results[0].Refusal
}

// RegisterAll is [Engine.Register] for distinct orders, in one transaction. One that is refused does not
// hold the others back. Nor does one with a damaged row, whose refusal is a [SkippedError]; the others then take
// several transactions.
func (e *Engine) RegisterAll(ctx context.Context, registrations []OrderRegistration) ([]Registered, error) {
	return registerIsolated(registrations, func(part []OrderRegistration) ([]Registered, Result, error) { return e.register(ctx, part) })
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

func (e *Engine) register(ctx context.Context, registrations []OrderRegistration) ([]Registered, Result, error) {
	var scope order.Scope
	for _, r := range registrations {
		scope.Orders = append(scope.Orders, r.OrderID)
	}
	results := make([]Registered, len(registrations))
	result, err := e.Execute(ctx, scope, func(view *order.View, now time.Time) ([]event.Event, error) {
		events := make([]event.Event, 0, len(registrations))
		for i, r := range registrations {
			o := view.Order(r.OrderID)
			terms, refusal := o.Register(r.Registration, o.Registered() && view.Reserved(r.OrderID, now), now)
			results[i] = Registered{First: !o.Registered(), Changed: terms != nil, Refusal: refusal}
			if terms != nil {
				events = append(events, event.OfTerms(event.OrderRegistered, r.OrderID, terms))
			}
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

// Amend changes an order's amount, also once it is paid.
func (e *Engine) Amend(ctx context.Context, orderID string, amount int64, author order.Author) error {
	return e.changeTerms(ctx, orderID, event.OrderAmended, func(view *order.View, now time.Time) (*order.Terms, error) {
		return view.Amend(orderID, amount, author, now)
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
	_, err := e.Execute(ctx, order.Scope{Orders: []string{orderID}}, func(view *order.View, now time.Time) ([]event.Event, error) {
		terms, err := change(view, now)
		if terms == nil {
			return nil, err
		}
		return []event.Event{event.OfTerms(eventType, orderID, terms)}, nil
	})
	return err
}
