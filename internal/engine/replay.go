package engine

import (
	"context"
	"slices"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

// A Replay applies records that the consumer has already passed. It is for one goroutine.
type Replay struct {
	ledger    *Ledger
	reprocess bool
	rehearsal *Rehearsal // nil in a real run
	// spares holds the events that were duplicates because another endpoint got them too. If that one now
	// ignores its own, the spare takes its place.
	spares map[event.Key]*event.Event
}

// NewReplay returns a replay. One that reprocesses also replaces what a stored event said, where today's
// reading of it differs. One that rehearses does everything but write.
func (l *Ledger) NewReplay(reprocess, rehearse bool) *Replay {
	r := &Replay{ledger: l, reprocess: reprocess, spares: map[event.Key]*event.Event{}}
	if rehearse {
		r.rehearsal = l.Rehearse()
	}
	return r
}

// A Rereading is today's reading of some records.
type Rereading struct {
	Events []event.Event
	// Ignored holds the key, the endpoint and the time of receipt of each event that is not meant to have an effect.
	Ignored []event.Event
	// Cleared holds the places of the records that were quarantined, and can now be read.
	Cleared []event.Position
}

// Replayed is what a rereading did. Its entries are the events that were new or read differently.
type Replayed struct {
	Result
	// Replaced counts the stored events that were read differently, or are now ignored.
	Replaced int
}

// Apply runs one transaction for a rereading. What was already applied changes nothing.
func (r *Replay) Apply(ctx context.Context, reading Rereading) (done Replayed, err error) {
	var keys []event.Key
	for _, e := range slices.Concat(reading.Events, reading.Ignored) {
		keys = append(keys, e.Key)
	}
	err = r.ledger.store.Transact(ctx, func(tx *store.Tx) error {
		stored, err := tx.Events(ctx, keys)
		if err != nil {
			return err
		}
		book := order.NewBook(r.ledger.policy)
		if r.rehearsal != nil {
			book = r.rehearsal.book
			r.rehearsal.overlay(stored, keys)
		}
		entries, wrong := r.compare(reading, stored)
		var scope Scope
		for _, entry := range entries {
			scope.add(entry.Event)
		}
		for _, e := range wrong {
			scope.add(e)
		}
		if err := loadWhole(ctx, tx, book, scope); err != nil {
			return err
		}
		if err := r.withdraw(ctx, tx, book, wrong); err != nil {
			return err
		}

		done = Replayed{Replaced: len(wrong)}
		if done.Result, err = enter(book, entries, now()); err != nil {
			return err
		}
		if r.rehearsal != nil {
			r.rehearsal.note(wrong, entries)
			return nil
		}
		tx.DeleteEvents(wrong)
		tx.Save(done.Work)
		tx.Unquarantine(reading.Cleared)
		return nil
	})
	return done, err
}

// compare returns the events to enter, and the stored ones that are to be withdrawn first.
func (r *Replay) compare(reading Rereading, stored map[event.Key]*event.Event) (entries []store.Entry, wrong []*event.Event) {
	met := map[event.Key]bool{}
	for i := range reading.Events {
		e := &reading.Events[i]
		switch old := stored[e.Key]; {
		case met[e.Key]:
		case old == nil:
			met[e.Key], entries = true, append(entries, store.Entry{Event: e})
		case !r.reprocess:
		case speaksFor(e, old):
			if met[e.Key] = true; !sameReport(e.Report, old.Report) {
				entries, wrong = append(entries, store.Entry{Event: e}), append(wrong, old)
			}
		case e.Endpoint != old.Endpoint && r.spares[e.Key] == nil:
			r.spares[e.Key] = e
		}
	}
	for _, e := range reading.Ignored {
		if old := stored[e.Key]; r.reprocess && old != nil && !met[e.Key] && speaksFor(&e, old) {
			met[e.Key], wrong = true, append(wrong, old)
			if spare := r.spares[e.Key]; spare != nil {
				entries = append(entries, store.Entry{Event: spare})
			}
		}
	}
	return entries, wrong
}

// speaksFor reports whether a record may redefine a stored event. A later delivery under the same id may
// not: it was a duplicate then, and it is one now. A webhook does speak for what the reconciler fetched for
// the same endpoint.
func speaksFor(record, stored *event.Event) bool {
	return !record.Local && record.Endpoint == stored.Endpoint &&
		(stored.Position == nil || stored.ReceivedAt.UnixMicro() == record.ReceivedAt.UnixMicro())
}

func sameReport(a, b *order.Report) bool {
	return a == b || a != nil && b != nil && a.Payment == b.Payment && slices.Equal(a.Facts, b.Facts)
}

// withdraw builds the payments that some events spoke of again, from all their other events.
func (r *Replay) withdraw(ctx context.Context, tx *store.Tx, book *order.Book, wrong []*event.Event) error {
	var named []order.PaymentKey
	withdrawn := map[event.Key]bool{}
	for _, e := range wrong {
		if withdrawn[e.Key] = true; e.Report != nil {
			named = append(named, e.Report.Keys(e.Source)...)
		}
	}
	keys := book.WithAliases(named)
	if len(keys) == 0 {
		return nil
	}
	if err := tx.MustHold(keys); err != nil {
		return err
	}
	events, err := tx.PaymentEvents(ctx, keys)
	if err != nil {
		return err
	}
	if r.rehearsal != nil {
		events = r.rehearsal.paymentEvents(events, keys)
	}
	slices.SortStableFunc(events, func(a, b *event.Event) int { return a.ReceivedAt.Compare(b.ReceivedAt) })
	testimony := make([]order.Testimony, len(events))
	for i, e := range events {
		testimony[i] = order.Testimony{Source: e.Source, Report: *e.Report, Withdrawn: withdrawn[e.Key]}
	}
	book.Rebuild(keys, testimony)
	return nil
}
