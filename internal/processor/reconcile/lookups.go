package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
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
)

// A refund or a dispute often overtakes its payment's own event. That event gets this long to arrive, or one interval if that
// is shorter.
const lateEventWait = 20 * time.Second

// runLookups runs the lookups that are due. One that fails is postponed, and the others continue.
func (j *job) runLookups(ctx context.Context) error {
	if due, err := j.Store.AnyLookupDue(ctx, time.Now()); err != nil || !due {
		return err
	}
	for {
		if err := j.engine.CheckRecovered(ctx); err != nil { // the topic may hold the answers
			return err
		}
		lookups, err := j.Store.ClaimLookups(ctx, time.Now(), lookupsAtOnce, lookupLease)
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
	case lookup.Kind == store.PaymentLookup && api == nil: // the payment's order keeps its review, or gets one at its check
		return time.Time{}, nil
	case lookup.Kind == store.PaymentLookup:
		return j.refreshPayment(ctx, ep, lookup)
	case api == nil || api.Fetch == nil: // dropping it would lose an event that was acknowledged
		return time.Time{}, fmt.Errorf("an event of endpoint %s waits for its object, but the config gives that endpoint no api", lookup.Endpoint)
	default:
		return time.Time{}, j.fetchObject(ctx, ep, lookup)
	}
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
	if notFound && time.Since(lookup.LastQueuedAt) < notFoundWait {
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
	if !request.about.NeedsAPICheck() && time.Now().Before(due) {
		return due, nil
	}
	return time.Time{}, j.queryPayment(ctx, ep, request)
}

// A paymentQuery is about one payment.
type paymentQuery struct {
	provider.Query
	about *payment.Payment
}

func (j *job) paymentQuery(ctx context.Context, key payment.Key) (request paymentQuery, err error) {
	err = j.engine.View(ctx, order.Scope{Payments: []payment.Key{key}}, func(view *order.View, _ time.Time) {
		p := view.Payment(key).With(nil)
		request = paymentQuery{provider.Query{Order: p.OrderID, Payments: []*payment.Payment{p}, Only: p.Key.ID}, p}
		if p.OrderID != "" {
			request.Payments = copies(ofSource(view.PaymentsOf(p.OrderID), key.Source))
		}
	})
	return request, err
}

func (j *job) queryPayment(ctx context.Context, ep *endpoint.Endpoint, request paymentQuery) error {
	q, err := j.newQuery(ctx, []*payment.Payment{request.about})
	if err != nil {
		return err
	}
	q.fetch(ep, func(api *provider.Client) ([]provider.Finding, error) { return api.Query(ctx, request.Query) })
	return q.commit(ctx)
}
