package ledger

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/event"
	"github.com/tillwire/tillwire/internal/rules"
)

// Register gives an order its total and applies what was held for it. It reports whether this was the
// order's first registration.
func (l *Ledger) Register(ctx context.Context, orderID string, registration rules.Registration) (first bool, err error) {
	err = l.changeTerms(ctx, orderID, event.OrderRegistered, func(book *rules.Book, now time.Time) (*rules.Terms, error) {
		order := book.Order(orderID)
		first = !order.Registered()
		return order.Register(registration, book.Reserved(orderID, now), now)
	})
	return first, err
}

// Cancel records that the shop has given an order up.
func (l *Ledger) Cancel(ctx context.Context, orderID string) error {
	return l.changeTerms(ctx, orderID, event.OrderCancelled, func(book *rules.Book, now time.Time) (*rules.Terms, error) {
		return book.Order(orderID).Cancel(now)
	})
}

// SetRefundable records whether a provider that asks may refund an order.
func (l *Ledger) SetRefundable(ctx context.Context, orderID string, refundable bool) error {
	eventType := event.OrderFinal
	if refundable {
		eventType = event.OrderRefundable
	}
	return l.changeTerms(ctx, orderID, eventType, func(book *rules.Book, now time.Time) (*rules.Terms, error) {
		return book.Order(orderID).SetFinal(!refundable, now)
	})
}

func (l *Ledger) changeTerms(ctx context.Context, orderID, eventType string, change func(*rules.Book, time.Time) (*rules.Terms, error)) error {
	_, err := l.Decide(ctx, Scope{Orders: []string{orderID}}, func(book *rules.Book, now time.Time) ([]event.Event, error) {
		terms, err := change(book, now)
		if terms == nil {
			return nil, err
		}
		return []event.Event{event.OfTerms(eventType, orderID, terms)}, nil
	})
	return err
}
