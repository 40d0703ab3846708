package reconcile

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	// An event can appear in the provider's list after later ones, so each backfill starts this far behind its cursor.
	backfillOverlap = 15 * time.Minute
	// The newest events are left for their webhooks to deliver: for this long, or for one interval if that is shorter.
	backfillDelay = time.Minute
	// The cursor moves after each window, so a long backfill that is interrupted keeps its progress.
	backfillWindow = 6 * time.Hour
)

// endpointsWithEventList returns the names of the endpoints whose providers list their events or changes.
func (r *Reconciler) endpointsWithEventList() []string {
	return slices.DeleteFunc(r.Endpoints.Names(), func(name string) bool {
		return r.apis[name] == nil || r.apis[name].ListEvents == nil && r.apis[name].ListChanges == nil
	})
}

// backfillAll applies each endpoint's missed events, from its cursor on. It leaves out the idle endpoints that are not due.
func (j *job) backfillAll(ctx context.Context, pace *backfillPace) (failures error) {
	lastWebhooks, err := j.Store.LastWebhooks(ctx)
	if err != nil {
		return err
	}
	for _, name := range j.endpointsWithEventList() {
		now := time.Now()
		if pace.skip(name, lastWebhooks[name], now) {
			continue
		}
		if err := j.backfillEndpoint(ctx, j.Endpoints[name]); err != nil {
			failures = errors.Join(failures, fmt.Errorf("endpoint %s: %w", name, err))
			pace.passed(name, time.Time{})
		} else {
			pace.passed(name, now)
		}
	}
	return failures
}

func (j *job) backfillEndpoint(ctx context.Context, ep *endpoint.Endpoint) error {
	end := time.Now().Add(-min(backfillDelay, j.Settings.Interval.Duration))
	cursor, err := j.Store.BackfilledUntil(ctx, ep.Name, end)
	if err != nil {
		return err
	}
	for from := j.clampToEventList(ep, cursor.Add(-backfillOverlap)); from.Before(end); from = from.Add(backfillWindow) {
		until := from.Add(min(backfillWindow, end.Sub(from)))
		if err := j.backfill(ctx, ep, from, until); err != nil {
			return err
		}
		if err := j.Store.AdvanceBackfill(ctx, ep.Name, until); err != nil {
			return err
		}
	}
	return nil
}

// clampToEventList returns from, or the time of the oldest events that the provider still lists if that is later.
func (j *job) clampToEventList(ep *endpoint.Endpoint, from time.Time) time.Time {
	start := time.Now().Add(-j.apis[ep.Name].EventsKept)
	if from.Before(start) {
		j.Log.Warn("the provider no longer lists the oldest events that were wanted", "endpoint", ep.Name, "wanted", from, "listed", start)
	}
	return later(from, start)
}

// backfill applies the events in a time range that have no dedup record.
func (j *job) backfill(ctx context.Context, ep *endpoint.Endpoint, from, until time.Time) error {
	api := j.apis[ep.Name]
	if api.ListEvents == nil {
		return eachPage(j, ep, api.ListChanges(ctx, from, until), func(page []provider.Change) error { return j.queryChanged(ctx, ep, page) })
	}
	return eachPage(j, ep, api.ListEvents(ctx, from, until), func(page []provider.Message) error { return j.applyPage(ctx, j.parsePage(ep, page)) })
}

func eachPage[Entry provider.Message | provider.Change](j *job, ep *endpoint.Endpoint, pages iter.Seq2[[]Entry, error], apply func([]Entry) error) error {
	var applyErr error // kept apart, so that it does not count as a failure of the list
	err := j.call(ep.Name, func(*provider.Client) error {
		for page, err := range pages {
			if err != nil {
				return err
			}
			if applyErr = apply(page); applyErr != nil {
				break
			}
		}
		return nil
	})
	return errors.Join(err, applyErr)
}

// applyPage leaves out an event that needs a damaged row, which would otherwise hold the cursor for all orders.
func (j *job) applyPage(ctx context.Context, events []event.Event) error {
	apply := func(events []event.Event) error { return j.committed(j.engine.Backfill(ctx, events)) }
	return engine.Isolate(events, apply, func(e event.Event, why error) error {
		j.Log.Error("cannot apply a listed event", "endpoint", e.Endpoint, "event", e.ID, "detail", store.Explain(why))
		return nil
	})
}

// parsePage gives each listed event the key that its webhook has, so whichever arrives second is a duplicate.
func (j *job) parsePage(ep *endpoint.Endpoint, page []provider.Message) (events []event.Event) {
	for _, message := range page {
		read, err := ep.Read(message)
		if err != nil { // it will never be readable, and must not block the cursor
			j.metrics.unreadable.WithLabelValues(ep.Name).Inc()
			j.Log.Warn("a listed event is unreadable", "endpoint", ep.Name, "error", err)
		}
		for _, e := range read {
			if e.Ignored == "" && e.Lookup == nil {
				events = append(events, event.OfReport(event.Key{Source: ep.Source, ID: e.ID}, e.Type, ep.Name, e.Report))
			}
		}
	}
	return events
}
