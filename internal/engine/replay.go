package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

// A Replay applies records that the consumer has already passed. It works in two steps. [Replay.Compare] only
// reads, and collects what differs. [Replay.Apply] then commits all that concerns one order in one transaction.
// So no order is ever derived from a mix of old and new readings, even if the replay is killed.
// It is for one goroutine.
type Replay struct {
	engine    *Engine
	reprocess bool
	misread   map[event.Key]*event.Event // stored events that are to be withdrawn
	// candidates holds the earliest delivery of each event that may need to be applied. With reprocess that includes
	// duplicates, since the stored event that has their id may turn out to be misread.
	candidates map[event.Key]*event.Event
	stored     map[event.Key]bool // of the candidates
	// renamed holds today's keys of the events that are stored under another id. Only a reprocess may apply them.
	renamed map[event.Key]bool
}

// NewReplay returns a replay. With reprocess, it also replaces stored events that today's code parses differently.
func (e *Engine) NewReplay(reprocess bool) *Replay {
	return &Replay{e, reprocess, map[event.Key]*event.Event{}, map[event.Key]*event.Event{}, map[event.Key]bool{}, map[event.Key]bool{}}
}

// A ReplayRecord is a record as today's code and config parse it. It has no events if it is unreadable.
type ReplayRecord struct {
	Position   event.Position
	Local      bool // a local event is stored as a result, so it is never read differently
	Endpoint   string
	ReceivedAt time.Time
	Events     []event.Event
	Ignored    []event.Key
}

// Compare notes how some records differ from what is stored.
func (r *Replay) Compare(ctx context.Context, records []ReplayRecord) error {
	var keys []event.Key
	var times []time.Time
	for _, record := range records {
		keys = append(keys, record.keys()...)
		times = append(times, record.ReceivedAt)
	}
	var stored []*event.Event
	if _, err := r.engine.run(ctx, op{readOnly: true, dedup: func(ctx context.Context, tx transaction) (_ event.Work, err error) {
		stored, err = tx.Events(ctx, keys, times)
		return event.Work{}, err
	}}); err != nil {
		return err
	}

	byKey, byPosition := map[event.Key]*event.Event{}, map[event.Position][]*event.Event{}
	for _, e := range stored {
		byKey[e.Key] = e
		if e.Position != nil {
			byPosition[*e.Position] = append(byPosition[*e.Position], e)
		}
	}
	for _, record := range records {
		// A corrected config can change an event's id, so what a record gave before is also found by its position.
		earlier, keys := byPosition[record.Position], record.keys()
		for _, key := range keys {
			earlier = append(earlier, byKey[key])
		}
		for _, old := range earlier {
			if !record.gave(old) {
				continue
			}
			if r.reprocess && !slices.ContainsFunc(record.Events, func(e event.Event) bool { return sameReading(&e, old) }) {
				r.misread[old.Key] = old
			}
			if !r.reprocess && !slices.Contains(keys, old.Key) {
				for _, e := range record.Events {
					r.renamed[e.Key] = true
				}
			}
		}
		for _, e := range record.Events {
			old, first := byKey[e.Key], r.candidates[e.Key]
			unchanged := old != nil && (!r.reprocess || record.gave(old) && r.misread[e.Key] == nil)
			if !unchanged && (first == nil || e.ReceivedAt.Before(first.ReceivedAt)) {
				r.candidates[e.Key], r.stored[e.Key] = &e, old != nil
			}
		}
	}
	return nil
}

func (r ReplayRecord) keys() []event.Key {
	keys := slices.Clone(r.Ignored)
	for _, e := range r.Events {
		keys = append(keys, e.Key)
	}
	return keys
}

// gave reports whether a stored event came from this delivery, which may then replace it. A later delivery under
// the same id may not: it was a duplicate then, and it is one now. A webhook may replace an event that was
// backfilled for the same endpoint.
func (r ReplayRecord) gave(stored *event.Event) bool {
	return stored != nil && !r.Local && r.Endpoint == stored.Endpoint &&
		(stored.Position == nil || stored.ReceivedAt.UnixMicro() == r.ReceivedAt.UnixMicro())
}

func sameReading(a, b *event.Event) bool {
	return a.Key == b.Key && a.Subject() == b.Subject() && (a.Report == nil) == (b.Report == nil) &&
		(a.Report == nil || slices.Equal(a.Report.Facts, b.Report.Facts))
}

// NeedReprocess counts the events that the replay leaves out because applying them would count them twice.
func (r *Replay) NeedReprocess() int { return len(r.renamed) }

// eventsPerTransaction is how many events a replay commits at once, unless more than that belong together.
const eventsPerTransaction = 1000

// Apply commits what [Replay.Compare] has found, and calls done after each transaction. It returns the events
// that it had to leave out because they, or events that belong with them, cannot be applied.
func (r *Replay) Apply(ctx context.Context, done func(Result)) (failed []*event.Event, err error) {
	changes := slices.Collect(maps.Values(r.misread))
	for key, e := range r.candidates {
		if !r.stored[key] && !r.renamed[key] || r.misread[key] != nil {
			changes = append(changes, e)
		}
	}
	slices.SortFunc(changes, func(a, b *event.Event) int { return cmp.Or(a.ReceivedAt.Compare(b.ReceivedAt), a.Compare(b.Key)) })
	groups, err := r.engine.groupByOrders(ctx, changes)
	if err != nil {
		return nil, err
	}

	commit := func(groups [][]*event.Event) error {
		result, err := r.engine.run(ctx, op{dedup: r.replace(slices.Concat(groups...))})
		if err != nil {
			return err
		}
		for _, over := range result.OverLimit {
			failed = append(failed, over.Event)
		}
		done(result)
		return nil
	}
	skip := func(group []*event.Event, _ error) error {
		failed = append(failed, group...)
		return nil
	}
	for len(groups) > 0 {
		taken := 0
		for events := 0; taken < len(groups) && events < eventsPerTransaction; taken++ {
			events += len(groups[taken])
		}
		if err := Isolate(groups[:taken], commit, skip); err != nil {
			return failed, err
		}
		groups = groups[taken:]
	}
	return failed, nil
}

// replace reads the events again, since a processor or another replay may have written some of them meanwhile.
func (r *Replay) replace(changes []*event.Event) dedupStep {
	keys := make([]event.Key, len(changes))
	for i, e := range changes {
		keys[i] = e.Key
	}
	return func(ctx context.Context, tx transaction) (work event.Work, err error) {
		events, err := tx.Events(ctx, keys, nil)
		stored := map[event.Key]*event.Event{}
		for _, e := range events {
			stored[e.Key] = e
		}
		for _, e := range changes {
			if old := stored[e.Key]; e == r.misread[e.Key] && old != nil && sameReading(old, e) {
				work.Withdrawn = append(work.Withdrawn, old)
				delete(stored, e.Key)
			}
		}
		for _, e := range changes {
			if e != r.misread[e.Key] && stored[e.Key] == nil {
				work.Entries = append(work.Entries, event.Entry{Event: e})
			}
		}
		return work, err
	}
}

// UpdateQuarantine adds some records to the quarantine, and takes others out.
func (e *Engine) UpdateQuarantine(ctx context.Context, added []store.Rejection, cleared []event.Position) error {
	_, err := e.run(ctx, op{quarantined: added, cleared: cleared})
	return err
}

// withdraw rebuilds the payments that some stored events reported on, from all their other events.
func withdraw(ctx context.Context, tx transaction, set *order.WorkingSet, work *event.Work) error {
	var named order.Scope
	withdrawn := map[event.Key]bool{}
	for _, e := range work.Withdrawn {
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
	reports := storedReports(stored)
	for i, e := range stored {
		reports[i].Withdrawn = withdrawn[e.Key]
	}
	set.Rebuild(keys, reports)
	for i, displaced := range order.Redisplace(reports) {
		stored[i].Displaced = displaced
		work.Redisplaced = append(work.Redisplaced, stored[i])
	}
	return nil
}
