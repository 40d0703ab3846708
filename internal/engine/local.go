package engine

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

// A Decision looks at locked state and returns the local events that follow from it, if any. They must
// have new ids and stay within the scope. It may be called more than once, and must not change the book.
type Decision func(book *order.Book, now time.Time) ([]event.Event, error)

// Decide locks a scope, asks for a decision, and applies its events. The outbox copies them to the raw
// topic, so that the topic holds all that ever changed an order. The decision's error comes back as it is.
func (l *Ledger) Decide(ctx context.Context, scope Scope, decide Decision) (Result, error) {
	return l.decide(ctx, scope, func(*store.Tx) (Decision, error) { return decide, nil })
}

// DecideTransaction is [Ledger.Decide] for one payment and its order, with the payment's transaction at
// hand. The order is that of a transaction which may be opened, and is otherwise empty.
func (l *Ledger) DecideTransaction(ctx context.Context, key order.PaymentKey, orderID string,
	decide func(*order.Book, event.Transaction, time.Time) ([]event.Event, error),
) (Result, error) {
	scope := Scope{Payments: []order.PaymentKey{key}}
	if orderID != "" {
		scope.Orders = []string{orderID}
	}
	return l.decide(ctx, scope, func(tx *store.Tx) (Decision, error) {
		t, err := tx.Transaction(ctx, key, orderID)
		return func(book *order.Book, now time.Time) ([]event.Event, error) { return decide(book, t, now) }, err
	})
}

// decide calls prepare once the scope is locked, to read what else the decision needs.
func (l *Ledger) decide(ctx context.Context, scope Scope, prepare func(*store.Tx) (Decision, error)) (result Result, err error) {
	err = l.store.Transact(ctx, func(tx *store.Tx) error {
		book := order.NewBook(l.policy)
		if err := loadWhole(ctx, tx, book, scope); err != nil {
			return err
		}
		decide, err := prepare(tx)
		if err != nil {
			return err
		}
		at := now()
		events, err := decide(book, at)
		if err != nil {
			return err
		}
		entries := make([]store.Entry, len(events))
		for i := range events {
			events[i].Local, events[i].ReceivedAt = true, at
			entries[i].Event = &events[i]
		}
		if result, err = enter(book, entries, at); err != nil {
			return err
		}
		tx.Save(result.Work)
		return nil
	})
	return result, err
}
