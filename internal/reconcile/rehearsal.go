package reconcile

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/event"
	"github.com/tillwire/tillwire/internal/ledger"
	"github.com/tillwire/tillwire/internal/rules"
	"github.com/tillwire/tillwire/internal/store"
)

// A rehearsal runs decisions and the rules on a book that is never saved. The book keeps what it has when
// more is loaded into it, so each decision sees the effects of those before.
type rehearsal struct {
	store *store.Store
	book  *rules.Book
	seen  map[event.Key]bool
}

func newRehearsal(db *store.Store, policy rules.Policy) *rehearsal {
	return &rehearsal{store: db, book: rules.NewBook(policy), seen: map[event.Key]bool{}}
}

func (r *rehearsal) decide(ctx context.Context, scope ledger.Scope, decision ledger.Decision) (work store.Work, err error) {
	err = r.store.Transact(ctx, func(tx *store.Tx) error { return tx.Load(ctx, r.book, scope.Payments, scope.Orders) })
	if err != nil {
		return work, err
	}
	work.At = time.Now()
	events, err := decision(r.book, work.At)
	for _, e := range events {
		if r.seen[e.Key] {
			continue
		}
		r.seen[e.Key] = true
		entry := store.Entry{Event: &e, Outcome: event.Stale}
		if r.book.Report(e.Source, *e.Report) {
			entry.Outcome = event.Applied
		}
		work.Entries = append(work.Entries, entry)
	}
	work.Settlements = r.book.Settle(work.At)
	return work, err
}
