package engine

import (
	"context"
	"slices"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A Replay applies records that the consumer has already passed. It is for one goroutine.
type Replay struct {
	engine    *Engine
	reprocess bool
	// otherEndpoints holds the events that were duplicates because another endpoint got them first. If that
	// endpoint now ignores its own, this one takes its place.
	otherEndpoints map[event.Key]*event.Event
}

// NewReplay returns a replay. With reprocess, it also replaces stored events that today's code parses differently.
func (e *Engine) NewReplay(reprocess bool) *Replay {
	return &Replay{engine: e, reprocess: reprocess, otherEndpoints: map[event.Key]*event.Event{}}
}

// A ReplayBatch is some records as today's code and config parse them.
type ReplayBatch struct {
	Events []event.Event
	// Ignored holds the key, the endpoint and the time of receipt of each event that is not meant to have an effect.
	Ignored []event.Event
	// Cleared holds the positions of the records that were quarantined, and can now be read.
	Cleared []event.Position
}

// Apply runs one transaction for a batch. What was already applied changes nothing. The result's entries are
// the events that were new or parsed differently.
func (r *Replay) Apply(ctx context.Context, batch ReplayBatch) (Result, error) {
	var keys []event.Key
	for _, e := range slices.Concat(batch.Events, batch.Ignored) {
		keys = append(keys, e.Key)
	}
	return r.engine.run(ctx, op{cleared: batch.Cleared, dedup: func(ctx context.Context, tx transaction) (event.Work, error) {
		events, err := tx.Events(ctx, keys)
		if err != nil {
			return event.Work{}, err
		}
		stored := make(map[event.Key]*event.Event, len(events))
		for _, e := range events {
			stored[e.Key] = e
		}
		return r.compare(batch, stored), nil
	}})
}

// compare returns the events to apply, and the stored ones that are to be withdrawn first.
func (r *Replay) compare(batch ReplayBatch, stored map[event.Key]*event.Event) (work event.Work) {
	done := map[event.Key]bool{}
	for i := range batch.Events {
		e := &batch.Events[i]
		switch old := stored[e.Key]; {
		case done[e.Key]:
		case old == nil:
			done[e.Key], work.Entries = true, append(work.Entries, event.Entry{Event: e})
		case !r.reprocess:
		case isSameDelivery(e, old):
			done[e.Key] = true
			if !sameReport(e.Report, old.Report) {
				work.Entries, work.Withdrawn = append(work.Entries, event.Entry{Event: e}), append(work.Withdrawn, old)
			}
		case e.Endpoint != old.Endpoint && r.otherEndpoints[e.Key] == nil:
			r.otherEndpoints[e.Key] = e
		}
	}
	for _, e := range batch.Ignored {
		if old := stored[e.Key]; r.reprocess && old != nil && !done[e.Key] && isSameDelivery(&e, old) {
			done[e.Key], work.Withdrawn = true, append(work.Withdrawn, old)
			if other := r.otherEndpoints[e.Key]; other != nil {
				work.Entries = append(work.Entries, event.Entry{Event: other})
			}
		}
	}
	return work
}

// isSameDelivery reports whether a record is the one that a stored event came from, and so may replace it. A later
// delivery under the same id may not: it was a duplicate then, and it is one now. A webhook may replace an event
// that was backfilled for the same endpoint.
func isSameDelivery(record, stored *event.Event) bool {
	return !record.Local && record.Endpoint == stored.Endpoint &&
		(stored.Position == nil || stored.ReceivedAt.UnixMicro() == record.ReceivedAt.UnixMicro())
}

func sameReport(a, b *payment.Report) bool {
	return a == b || a != nil && b != nil && a.Payment == b.Payment && slices.Equal(a.Facts, b.Facts)
}

// withdraw rebuilds the payments that some stored events reported on, from all their other events.
func withdraw(ctx context.Context, tx transaction, set *order.WorkingSet, events []*event.Event) error {
	var named order.Scope
	withdrawn := map[event.Key]bool{}
	for _, e := range events {
		withdrawn[e.Key] = true
		e.AddTo(&named)
	}
	keys := set.WithAliases(named.Payments)
	if len(keys) == 0 {
		return nil
	}
	stored, err := tx.PaymentEvents(ctx, keys)
	if err != nil {
		return err
	}
	slices.SortStableFunc(stored, func(a, b *event.Event) int { return a.ReceivedAt.Compare(b.ReceivedAt) })
	reports := make([]order.StoredReport, len(stored))
	for i, e := range stored {
		reports[i] = order.StoredReport{Source: e.Source, Report: *e.Report, Withdrawn: withdrawn[e.Key]}
	}
	set.Rebuild(keys, reports)
	return nil
}
