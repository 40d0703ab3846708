package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

// A buyer is waiting for each lookup, so every processor runs them, and polls far more often than the other tasks run.
const (
	lookupInterval   = 250 * time.Millisecond
	firstLookupRetry = time.Second
	maxLookupRetry   = time.Minute
	lookupsAtOnce    = 8
	lookupLease      = 30 * time.Second
	// An object that the API does not know is asked for again for this long.
	notFoundWait = 4 * time.Minute
	// No lookup is dropped without an answer before it has been tried again this often.
	minRetries = 4
)

// A refund or a dispute often overtakes its payment's own event, and that event can overtake the API. The late one gets this long,
// or one interval if that is shorter.
const lateEventWait = 20 * time.Second

// lookupQueues gives each endpoint with an API a queue of its own, so that a slow API holds up no other.
func (r *Reconciler) lookupQueues() (queues []store.LookupQueue) {
	names := slices.Sorted(maps.Keys(r.apis))
	for _, name := range names {
		queues = append(queues, store.LookupQueue{Only: name})
	}
	return append(queues, store.LookupQueue{Except: names})
}

// runLookups runs a queue's lookups that are due. One that fails is postponed, and the others continue.
func (j *job) runLookups(ctx context.Context, queue store.LookupQueue) error {
	if due, err := j.Store.AnyLookupDue(ctx, queue, time.Now()); err != nil || !due {
		return err
	}
	for {
		if err := j.engine.CheckRecovered(ctx); err != nil { // the topic may hold the answers
			return err
		}
		lookups, err := j.Store.ClaimLookups(ctx, queue, time.Now(), lookupsAtOnce, lookupLease)
		if err != nil || len(lookups) == 0 {
			return err
		}
		var workers errgroup.Group
		for _, lookup := range lookups {
			workers.Go(func() error {
				due, failure := j.runLookup(ctx, lookup)
				return j.settleLookup(ctx, lookup, due, failure)
			})
		}
		if err := workers.Wait(); err != nil {
			return err
		}
	}
}

// settleLookup deletes a lookup, or sets when it is next due. It does so during a shutdown too, so that no lease has to run out.
func (j *job) settleLookup(ctx context.Context, lookup store.Lookup, due time.Time, failure error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTimeout)
	defer cancel()
	if errors.Is(failure, provider.ErrUnreadable) && lookup.Failures >= minRetries { // it would fail for ever
		j.metrics.unreadable.WithLabelValues(lookup.Endpoint).Inc()
		j.Log.Error("cannot apply an object from a provider's API", "endpoint", lookup.Endpoint, "object", lookup.ID, "detail", store.Explain(failure))
		failure = nil
	}
	if failure != nil {
		due = retryAt(firstLookupRetry, maxLookupRetry, lookup.Failures)
		lookup.Failures++
	}
	if errors.Is(failure, provider.ErrNotFound) {
		failure = nil
	}
	if due.IsZero() {
		return j.Store.FinishLookup(ctx, lookup) // a crash before this only repeats the request
	}
	return cmp.Or(j.Store.PostponeLookup(ctx, lookup, due), failure)
}

// runLookup returns the time to try again, if it is too early for the lookup.
func (j *job) runLookup(ctx context.Context, lookup store.Lookup) (due time.Time, err error) {
	ep, api := j.Endpoints[lookup.Endpoint], j.apis[lookup.Endpoint]
	switch {
	case lookup.Kind == store.PaymentLookup:
		if ep = j.withAPI(ep); ep == nil { // the payment's order keeps its review, or gets one at its check
			return time.Time{}, nil
		}
		return j.refreshPayment(ctx, ep, lookup)
	case api == nil || api.Fetch == nil: // dropping it would lose an event that was acknowledged
		return time.Time{}, fmt.Errorf("an event of endpoint %s waits for its object, but the config gives that endpoint no api", lookup.Endpoint)
	default:
		return time.Time{}, j.fetchObject(ctx, ep, lookup)
	}
}

// withAPI returns an endpoint if it has an API, or else another of its source that has one, or nil.
func (r *Reconciler) withAPI(ep *endpoint.Endpoint) *endpoint.Endpoint {
	if ep == nil || r.apis[ep.Name] != nil {
		return ep
	}
	for _, name := range r.Endpoints.Names() {
		if other := r.Endpoints[name]; other.Source == ep.Source && r.apis[name] != nil {
			return other
		}
	}
	return nil
}

// fetchObject reads the object that an event names, unless the answer to that event is stored already.
func (j *job) fetchObject(ctx context.Context, ep *endpoint.Endpoint, lookup store.Lookup) error {
	if answered, err := j.Store.HasEvent(ctx, event.Key{Source: ep.Source, ID: lookup.AnswerID}); err != nil || answered {
		return err
	}
	q, notFound := &query{job: j, startedAt: time.Now(), firstEventID: lookup.AnswerID}, false
	q.fetch(ep, func(api *provider.Client) ([]provider.Finding, error) {
		findings, err := api.Fetch(ctx, lookup.Lookup)
		if notFound = errors.Is(err, provider.ErrNotFound); notFound { // no failure of the API
			return nil, nil
		}
		return findings, err
	})
	if notFound && (time.Since(lookup.LastQueuedAt) < notFoundWait || lookup.Failures < minRetries) {
		return provider.ErrNotFound
	}
	if q.failure == nil && len(q.payments) == 0 {
		j.Log.Info("an event's object is unknown to the API, or belongs to no relevant payment", "endpoint", ep.Name, "object", lookup.ID)
	}
	return q.commit(ctx)
}

// refreshPayment queries the API about one payment, if it still needs that. After a catch-up few do, since the results
// of earlier queries are read back from the topic too.
func (j *job) refreshPayment(ctx context.Context, ep *endpoint.Endpoint, lookup store.Lookup) (due time.Time, err error) {
	request, err := j.paymentQuery(ctx, payment.Key{Source: ep.Source, ID: lookup.ID})
	if err != nil || !request.about.NeedsAPICheck() && !store.Unexplained(request.about) {
		return time.Time{}, err
	}
	due = lookup.FirstQueuedAt.Add(min(lateEventWait, j.Settings.Interval.Duration))
	early := time.Now().Before(due)
	if early && !request.about.NeedsAPICheck() {
		return due, nil
	}
	q, err := j.fetchPayment(ctx, ep, request)
	if err != nil {
		return time.Time{}, err
	}
	if early && request.about.AwaitsConfirmation() && q.failure == nil && q.foundNothing() {
		return time.Time{}, provider.ErrNotFound
	}
	return time.Time{}, q.commit(ctx)
}
