package engine

import (
	"context"
	"slices"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

// A Rehearsal is a dry run. It keeps in memory what a real run would have written, so that each step builds
// on the last: its book keeps what it has when more is loaded into it. It is for one goroutine.
type Rehearsal struct {
	store     *store.Store
	book      *order.Book
	events    map[event.Key]*event.Event // nil for one that was withdrawn
	byPayment map[order.PaymentKey][]*event.Event
}

// Rehearse starts a dry run.
func (l *Ledger) Rehearse() *Rehearsal {
	return &Rehearsal{l.store, order.NewBook(l.policy), map[event.Key]*event.Event{}, map[order.PaymentKey][]*event.Event{}}
}

// Decide is [Ledger.Decide] without its writes. It passes over the events that it has entered before, since
// the caller cannot learn of those from the database.
func (r *Rehearsal) Decide(ctx context.Context, scope Scope, decide Decision) (Result, error) {
	if err := r.store.Transact(ctx, func(tx *store.Tx) error { return loadWhole(ctx, tx, r.book, scope) }); err != nil {
		return Result{}, err
	}
	at := now()
	events, err := decide(r.book, at)
	if err != nil {
		return Result{}, err
	}
	var entries []store.Entry
	for _, e := range events {
		if r.events[e.Key] == nil {
			entries = append(entries, store.Entry{Event: &e})
		}
	}
	r.note(nil, entries)
	return enter(r.book, entries, at)
}

func (r *Rehearsal) overlay(stored map[event.Key]*event.Event, keys []event.Key) {
	for _, key := range keys {
		if e, rehearsed := r.events[key]; rehearsed {
			stored[key] = e
		}
	}
}

func (r *Rehearsal) paymentEvents(stored []*event.Event, keys []order.PaymentKey) []*event.Event {
	events := slices.DeleteFunc(stored, func(e *event.Event) bool {
		_, rehearsed := r.events[e.Key]
		return rehearsed
	})
	for _, key := range keys {
		for _, e := range r.byPayment[key] {
			if r.events[e.Key] == e {
				events = append(events, e)
			}
		}
	}
	return events
}

func (r *Rehearsal) note(withdrawn []*event.Event, entered []store.Entry) {
	for _, e := range withdrawn {
		r.events[e.Key] = nil
	}
	for _, entry := range entered {
		if r.events[entry.Key] = entry.Event; entry.Report != nil {
			key := order.PaymentKey{Source: entry.Source, ID: entry.Report.Payment}
			r.byPayment[key] = append(r.byPayment[key], entry.Event)
		}
	}
}
