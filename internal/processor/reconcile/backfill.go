package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

const (
	// An event can join the list after later ones have, so each sweep starts this far behind the cursor.
	sweepOverlap = 15 * time.Minute
	// The newest events are left to their webhooks, for this long or for one interval.
	sweepDelay = time.Minute
	// The cursor moves after each window, so a long sweep that is cut off keeps what it has done.
	sweepWindow = 6 * time.Hour
)

// listers returns the names of the endpoints whose providers list their events.
func (r *Reconciler) listers() []string {
	return slices.DeleteFunc(r.Endpoints.Names(), func(name string) bool {
		_, lists := r.apis[name].(provider.EventLister)
		return !lists
	})
}

// sweepAll reads each endpoint's events from its cursor on.
func (j *job) sweepAll(ctx context.Context) (failures error) {
	for _, name := range j.listers() {
		if err := j.sweepOn(ctx, j.Endpoints[name]); err != nil {
			failures = errors.Join(failures, fmt.Errorf("endpoint %s: %w", name, err))
		}
	}
	return failures
}

func (j *job) sweepOn(ctx context.Context, at *endpoint.Endpoint) error {
	end := time.Now().Add(-min(sweepDelay, j.Settings.Interval.Duration))
	cursor, err := j.Store.BackfilledUntil(ctx, at.Name, end)
	if err != nil {
		return err
	}
	for from := j.withinList(at, cursor.Add(-sweepOverlap)); from.Before(end); from = from.Add(sweepWindow) {
		until := from.Add(min(sweepWindow, end.Sub(from)))
		if err := j.sweep(ctx, at, from, until); err != nil {
			return err
		}
		if err := j.Store.AdvanceBackfill(ctx, at.Name, until); err != nil {
			return err
		}
	}
	return nil
}

// withinList returns a time, or the start of an endpoint's list if that is later.
func (j *job) withinList(at *endpoint.Endpoint, from time.Time) time.Time {
	lister, _ := j.apis[at.Name].(provider.EventLister)
	start := time.Now().Add(-lister.EventsKept())
	if from.Before(start) {
		j.Log.Warn("the provider no longer lists the oldest events that were wanted", "endpoint", at.Name, "wanted", from, "listed", start)
	}
	return later(from, start)
}

// sweep applies the events of a window that have no dedup record.
func (j *job) sweep(ctx context.Context, at *endpoint.Endpoint, from, until time.Time) error {
	var ownFault error
	err := j.call(at.Name, func(api provider.API) error {
		lister, _ := api.(provider.EventLister)
		for page, err := range lister.Events(ctx, from, until) {
			if err != nil {
				return err
			}
			if ownFault = j.committed(j.engine.Backfill(ctx, j.read(at, page))); ownFault != nil {
				break
			}
		}
		return nil
	})
	return errors.Join(err, ownFault)
}

// read gives listed events the keys that their webhooks have, which makes whichever comes second a duplicate.
func (j *job) read(at *endpoint.Endpoint, page []provider.Message) (events []event.Event) {
	for _, message := range page {
		read, err := at.Read(message)
		if err != nil { // it will never be readable, and must not hold the cursor
			j.metrics.unreadable.WithLabelValues(at.Name).Inc()
			j.Log.Warn("a listed event is unreadable", "endpoint", at.Name, "error", err)
		}
		for _, e := range read {
			if e.Ignored == "" && e.Lookup == nil {
				events = append(events, event.OfReport(event.Key{Source: at.Source, ID: e.ID}, e.Type, at.Name, e.Report))
			}
		}
	}
	return events
}
