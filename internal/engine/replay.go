package engine

import (
	"cmp"
	"context"
	"errors"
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
	// uncompared holds the events of the records whose stored rows cannot be read.
	uncompared map[*event.Event]error
	skipped    map[event.Position]SkippedError
}

// NewReplay returns a replay. With reprocess, it also replaces stored events that today's code parses differently.
func (e *Engine) NewReplay(reprocess bool) *Replay {
	return &Replay{
		engine: e, reprocess: reprocess, misread: map[event.Key]*event.Event{}, candidates: map[event.Key]*event.Event{},
		stored: map[event.Key]bool{}, renamed: map[event.Key]bool{},
		uncompared: map[*event.Event]error{}, skipped: map[event.Position]SkippedError{},
	}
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

// Compare notes how some records differ from what is stored. It skips a record whose stored rows are damaged.
func (r *Replay) Compare(ctx context.Context, records []ReplayRecord) error {
	compare := func(records []ReplayRecord) error { return r.compare(ctx, records) }
	return IsolateWith(reported(), records, compare, func(record ReplayRecord, why error) error {
		r.skipped[record.Position] = SkippedError{why}
		for i := range record.Events {
			r.uncompared[&record.Events[i]] = why
		}
		return nil
	})
}

// storedFor returns the stored events that were received at the same time as one of the records, or have one of their keys.
func (r *Replay) storedFor(ctx context.Context, records []ReplayRecord) (stored []*event.Event, err error) {
	var keys []event.Key
	var times []time.Time
	for _, record := range records {
		keys = append(keys, record.keys()...)
		times = append(times, record.ReceivedAt)
	}
	_, err = r.engine.run(ctx, op{readOnly: true, dedup: func(ctx context.Context, tx transaction) (event.Work, error) {
		byTime, err := tx.Events(ctx, nil, times)
		if err != nil {
			return event.Work{}, err
		}
		found := make(map[event.Key]bool, len(byTime))
		for _, e := range byTime {
			found[e.Key] = true
		}
		byKey, err := tx.Events(ctx, slices.DeleteFunc(slices.Clone(keys), func(key event.Key) bool { return found[key] }), nil)
		stored = slices.Concat(byTime, byKey)
		return event.Work{}, err
	}})
	return stored, err
}

func (r *Replay) compare(ctx context.Context, records []ReplayRecord) error {
	stored, err := r.storedFor(ctx, records)
	if err != nil {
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

func sameReading(read, stored *event.Event) bool {
	return read.Key == stored.Key && read.Subject() == stored.Subject() && (read.Report == nil) == (stored.Report == nil) &&
		(read.Report == nil || read.Report.Restates(*stored.Report))
}

// NeedReprocess counts the events that the replay leaves out because applying them would count them twice.
func (r *Replay) NeedReprocess() int { return len(r.renamed) }

// eventsPerTransaction is how many events a replay commits at once, unless more than that belong together.
const eventsPerTransaction = 1000

// Skipped returns the records that the replay has left out because they, or events that belong with them, cannot be applied.
func (r *Replay) Skipped() map[event.Position]SkippedError { return r.skipped }

func (r *Replay) skip(group []*event.Event, why error) {
	for _, e := range group {
		if e.Position != nil {
			r.skipped[*e.Position] = SkippedError{why}
		}
	}
}

// Apply commits what [Replay.Compare] has found, and calls done after each transaction.
func (r *Replay) Apply(ctx context.Context, done func(Result)) error {
	changes := slices.AppendSeq(slices.Collect(maps.Values(r.misread)), maps.Keys(r.uncompared))
	for key, e := range r.candidates {
		if !r.stored[key] && !r.renamed[key] || r.misread[key] != nil {
			changes = append(changes, e)
		}
	}
	slices.SortFunc(changes, func(a, b *event.Event) int { return cmp.Or(a.ReceivedAt.Compare(b.ReceivedAt), a.Compare(b.Key)) })
	groups, err := r.engine.groupByOrders(ctx, changes)
	if err != nil {
		return err
	}
	// What an uncompared record gave before stays. New readings beside it could count the same money twice.
	groups = slices.DeleteFunc(groups, func(group []*event.Event) bool {
		at := slices.IndexFunc(group, func(e *event.Event) bool { return r.uncompared[e] != nil })
		if at >= 0 {
			r.skip(group, r.uncompared[group[at]])
		}
		return at >= 0
	})

	how := reported()
	commit := func(groups [][]*event.Event) error {
		result, err := r.engine.run(ctx, op{dedup: r.replace(slices.Concat(groups...))})
		if err != nil {
			return err
		}
		how.Rules.Committed(result)
		for _, over := range result.OverLimit {
			r.skip([]*event.Event{over.Event}, errors.New(over.Why))
		}
		done(result)
		return nil
	}
	skip := func(group []*event.Event, why error) error {
		r.skip(group, why)
		return nil
	}
	for len(groups) > 0 {
		taken := 0
		for events := 0; taken < len(groups) && events < eventsPerTransaction; taken++ {
			events += len(groups[taken])
		}
		if err := IsolateWith(how, groups[:taken], commit, skip); err != nil {
			return err
		}
		groups = groups[taken:]
	}
	return nil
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
