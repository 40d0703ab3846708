package engine

import (
	"context"
	"errors"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

// ErrCatchingUp refuses a decision while the topic may hold something that the database has lost.
var ErrCatchingUp = errors.New("the database is catching up from the topic; try again shortly")

// Settle derives some of the orders that a catch-up has touched, and publishes where they stand: their
// consumers may have been told things that the database has forgotten. It returns how many it found.
func (l *Ledger) Settle(ctx context.Context, limit int) (int, error) {
	orders, err := l.store.Unsettled(ctx, limit)
	if err != nil || len(orders) == 0 {
		return 0, err
	}
	return len(orders), l.store.Transact(ctx, func(tx *store.Tx) error {
		lag, book := tx.Lag(), order.NewBook(l.policy)
		if err := tx.Load(ctx, book, nil, orders); err != nil {
			return err
		}
		if lag.Behind {
			return ErrCatchingUp
		}
		mine := tx.MarkSettled(orders) // another processor may have got to some first
		if err := tx.Flush(ctx); err != nil {
			return err
		}
		_, err := restate(tx, book, *mine)
		return err
	})
}

// Republish publishes where some orders stand, as new events.
func (l *Ledger) Republish(ctx context.Context, orders []string) (result Result, err error) {
	err = l.store.Transact(ctx, func(tx *store.Tx) error {
		book := order.NewBook(l.policy)
		if err := loadWhole(ctx, tx, book, Scope{Orders: orders}); err != nil {
			return err
		}
		result, err = restate(tx, book, orders)
		return err
	})
	return result, err
}

func restate(tx *store.Tx, book *order.Book, orders []string) (Result, error) {
	for _, id := range orders {
		book.Restate(id)
	}
	result, err := enter(book, nil, now())
	tx.Save(result.Work)
	return result, err
}

// loadWhole locks a scope, unless the database is catching up.
func loadWhole(ctx context.Context, tx *store.Tx, book *order.Book, scope Scope) error {
	lag := tx.Lag()
	if err := tx.Load(ctx, book, scope.Payments, scope.Orders); err != nil {
		return err
	}
	if err := tx.Flush(ctx); err != nil { // an empty scope has sent nothing
		return err
	}
	if lag.Behind || lag.Unsettled || !lag.Vouched {
		return ErrCatchingUp
	}
	return nil
}

// CheckWhole returns [ErrCatchingUp] while a read could miss something that the topic holds.
func (l *Ledger) CheckWhole(ctx context.Context) error {
	return l.store.Transact(ctx, func(tx *store.Tx) error { return loadWhole(ctx, tx, nil, Scope{}) })
}
