// Package engine is the only writer of orders. It runs the rules inside a transaction, so that an event's dedup
// record, its effect and its outbox messages commit together or not at all.
//
// run.go has the one function that runs that transaction. Every other method describes its work as an op.
package engine

import (
	"context"
	"slices"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

// An Engine applies events. It is safe for concurrent use, also by many processes.
type Engine struct {
	store  *store.Store
	policy order.Policy
	dryRun *overlay // nil unless this is a dry run
	groups *groupCommitter
}

// New returns an engine on a store.
func New(db *store.Store, policy order.Policy) *Engine {
	e := &Engine{store: db, policy: policy}
	e.groups = &groupCommitter{engine: e}
	return e
}

// A Batch is what a worker made of some records.
type Batch struct {
	Events      []event.Event
	Quarantined []store.Rejection
	Advances    []store.Advance
}

// Apply runs one transaction for a batch. The result has an entry for each event that is within the limits, in the batch's order.
func (e *Engine) Apply(ctx context.Context, batch Batch) (Result, error) {
	return e.run(ctx, op{inRecovery: mergeOnly, advances: batch.Advances, dedup: skipSeen(batch.Events), quarantined: batch.Quarantined})
}

// Backfill applies those of a provider's events that no webhook has brought. They become local events, and the
// result has entries only for them.
func (e *Engine) Backfill(ctx context.Context, events []event.Event) (Result, error) {
	result, err := e.run(ctx, op{dedup: skipSeen(events), local: true})
	result.Entries = slices.DeleteFunc(result.Entries, func(entry event.Entry) bool { return entry.Outcome == event.Duplicate })
	return result, err
}

// skipSeen marks an event as a duplicate if its key is stored, or comes earlier in the list.
func skipSeen(events []event.Event) dedupStep {
	keys := make([]event.Key, len(events))
	for i := range events {
		keys[i] = events[i].Key
	}
	return func(ctx context.Context, tx transaction) (event.Work, error) {
		seen, err := tx.Seen(ctx, keys)
		entries := make([]event.Entry, len(events))
		for i, key := range keys {
			entries[i].Event = &events[i]
			if seen[key] {
				entries[i].Outcome = event.Duplicate
			}
			seen[key] = true
		}
		return event.Work{Entries: entries}, err
	}
}

// A Result is what a committed transaction did.
type Result struct {
	event.Work
	view  *order.View
	Epoch string // the id of the [store.DBEpoch] in which it ran
}

// OrderOf returns the order that an event counts for, as the transaction left it. It is nil for a
// duplicate, and while no event has named one.
func (r Result) OrderOf(entry event.Entry) *order.Order {
	if entry.Outcome == event.Duplicate {
		return nil
	}
	id := entry.Order
	if entry.Report != nil {
		id = r.view.Payment(entry.Report.Key(entry.Source)).OrderID
	}
	if id == "" {
		return nil
	}
	return r.view.Order(id)
}
