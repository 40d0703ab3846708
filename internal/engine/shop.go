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
func (l *Ledger) Register(ctx context.Context, orderID string, registration order.Registration) (first bool, err error) {
	results, err := l.RegisterAll(ctx, []OrderRegistration{{orderID, registration}})
	if err != nil {
		return false, err
	}
	return results[0].First, results[0].Refusal
}

// RegisterAll is [Ledger.Register] for distinct orders, in one transaction. One that is refused does not
// hold the others back.
func (l *Ledger) RegisterAll(ctx context.Context, registrations []OrderRegistration) ([]Registered, error) {
	var scope Scope
	for _, r := range registrations {
		scope.Orders = append(scope.Orders, r.OrderID)
	}
	results := make([]Registered, len(registrations))
	_, err := l.Decide(ctx, scope, func(book *order.Book, now time.Time) ([]event.Event, error) {
		events := make([]event.Event, 0, len(registrations))
		for i, r := range registrations {
			order := book.Order(r.OrderID)
			terms, refusal := order.Register(r.Registration, order.Registered() && book.Reserved(r.OrderID, now), now)
			results[i] = Registered{First: !order.Registered(), Changed: terms != nil, Refusal: refusal}
			if terms != nil {
				events = append(events, event.OfTerms(event.OrderRegistered, r.OrderID, terms))
			}
		}
		return events, nil
	})
	return results, err
}

// Cancel records that the shop has given an order up.
func (l *Ledger) Cancel(ctx context.Context, orderID string) error {
	return l.changeTerms(ctx, orderID, event.OrderCancelled, func(book *order.Book, now time.Time) (*order.Terms, error) {
		return book.Order(orderID).Cancel(now)
	})
}

// SetRefundable records whether a provider that asks may refund an order.
func (l *Ledger) SetRefundable(ctx context.Context, orderID string, refundable bool) error {
	eventType := event.OrderFinal
	if refundable {
		eventType = event.OrderRefundable
	}
	return l.changeTerms(ctx, orderID, eventType, func(book *order.Book, now time.Time) (*order.Terms, error) {
		return book.Order(orderID).SetFinal(!refundable, now)
	})
}

func (l *Ledger) changeTerms(ctx context.Context, orderID, eventType string, change func(*order.Book, time.Time) (*order.Terms, error)) error {
	_, err := l.Decide(ctx, Scope{Orders: []string{orderID}}, func(book *order.Book, now time.Time) ([]event.Event, error) {
		terms, err := change(book, now)
		if terms == nil {
			return nil, err
		}
		return []event.Event{event.OfTerms(eventType, orderID, terms)}, nil
	})
	return err
}
