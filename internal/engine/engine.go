// Package engine is the one way to change an order. It runs the rules inside a transaction, so that an
// event's dedup record, its effect and the news of that effect commit together or not at all.
package engine

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

// A Ledger applies events. It is safe for concurrent use, also by many processes.
type Ledger struct {
	store  *store.Store
	policy order.Policy
}

// New returns a ledger on a store.
func New(db *store.Store, policy order.Policy) *Ledger { return &Ledger{store: db, policy: policy} }

// A Batch is what a consumer made of some records.
type Batch struct {
	Events      []event.Event
	Quarantined []store.Rejection
	Advances    []store.Advance
}

// A Result is what a committed transaction did.
type Result struct {
	store.Work
	book *order.Book
}

// OrderOf returns the order that an event counts for, as the transaction left it. It is nil for a
// duplicate, and while no event has named one.
func (r Result) OrderOf(entry store.Entry) *order.Order {
	if entry.Outcome == event.Duplicate {
		return nil
	}
	id := entry.Order
	if entry.Report != nil {
		id = r.book.Payment(order.PaymentKey{Source: entry.Source, ID: entry.Report.Payment}).Owner
	}
	if id == "" {
		return nil
	}
	return r.book.Order(id)
}

// Apply runs one transaction for a batch. The result has an entry for each event, in the batch's order.
func (l *Ledger) Apply(ctx context.Context, batch Batch) (result Result, err error) {
	keys := make([]event.Key, len(batch.Events))
	for i := range batch.Events {
		keys[i] = batch.Events[i].Key
	}
	err = l.store.Transact(ctx, func(tx *store.Tx) error {
		lag := tx.Lag() // before the advance: the batch that reaches a catch-up's target is still part of it
		tx.Advance(batch.Advances)
		seen, err := tx.Seen(ctx, keys)
		if err != nil {
			return err
		}
		entries := make([]store.Entry, len(batch.Events))
		var scope Scope
		for i := range batch.Events {
			entries[i].Event = &batch.Events[i]
			if seen[keys[i]] {
				entries[i].Outcome = event.Duplicate
				continue
			}
			seen[keys[i]] = true
			scope.add(entries[i].Event)
		}

		book := order.NewBook(l.policy)
		if err := tx.Load(ctx, book, scope.Payments, scope.Orders); err != nil {
			return err
		}
		if lag.Behind {
			result = postpone(book, entries, now())
			tx.MarkUnsettled(result.Settlements)
		} else if result, err = enter(book, entries, now()); err != nil {
			return err
		}
		tx.Save(result.Work)
		tx.Reject(batch.Quarantined)
		return nil
	})
	return result, err
}

// A Scope is the payments and orders that a transaction may change.
type Scope struct {
	Payments []order.PaymentKey
	Orders   []string
}

func (s *Scope) add(e *event.Event) {
	if e.Report != nil {
		s.Payments = append(s.Payments, e.Report.Keys(e.Source)...)
		s.Orders = append(s.Orders, e.Report.Orders()...)
	}
	if e.Order != "" {
		s.Orders = append(s.Orders, e.Order)
	}
}

// enter runs the rules over the entries that are not duplicates, and gives each its outcome. Each order is
// derived once, after all of them.
func enter(book *order.Book, entries []store.Entry, at time.Time) (result Result, err error) {
	mergeAll(book, entries)
	return conclude(book, entries, at)
}

// postpone is enter for when facts are known to be missing: it derives nothing and tells nobody.
func postpone(book *order.Book, entries []store.Entry, at time.Time) Result {
	mergeAll(book, entries)
	return Result{book: book, Work: store.Work{At: at, Entries: entries, Settlements: book.Postpone(), Payments: book.ChangedPayments()}}
}

func mergeAll(book *order.Book, entries []store.Entry) {
	for i, entry := range entries {
		if entry.Outcome == event.Duplicate {
			continue
		}
		entries[i].Outcome = event.Stale
		if merge(book, entry.Event) {
			entries[i].Outcome = event.Applied
		}
	}
}

func conclude(book *order.Book, entries []store.Entry, at time.Time) (result Result, err error) {
	result = Result{book: book, Work: store.Work{At: at, Entries: entries, Settlements: book.Settle(at), Payments: book.ChangedPayments()}}
	for i, entry := range entries {
		if order := result.OrderOf(entry); entry.Outcome == event.Applied && (order == nil || !order.Exists()) {
			entries[i].Outcome = event.Held
		}
	}
	result.Outbox, err = messages(result.Work)
	return result, err
}

func merge(book *order.Book, e *event.Event) (news bool) {
	if e.Terms != nil {
		news = book.State(e.Order, *e.Terms)
	}
	if e.Decision != nil {
		news = book.Decide(e.Order, *e.Decision) || news
	}
	if e.Report != nil {
		return book.Report(e.Source, *e.Report) || news || e.Transaction != nil
	}
	return news || e.Lookup != nil
}

// now is the clock at the precision that PostgreSQL keeps.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
