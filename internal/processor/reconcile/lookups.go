package reconcile

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

// A buyer is waiting for each lookup, so they are polled far more often than the other tasks run.
const (
	lookupInterval   = 250 * time.Millisecond
	firstLookupRetry = time.Second
	maxLookupRetry   = time.Minute
	lookupBatchSize  = 100
	lookupWorkers    = 4
)

// runLookups runs the lookups that are due. One that fails is postponed, and the others continue.
func (j *job) runLookups(ctx context.Context) error {
	for {
		lookups, err := j.Store.DueLookups(ctx, time.Now(), lookupBatchSize)
		if err != nil || len(lookups) == 0 {
			return err
		}
		var workers errgroup.Group
		workers.SetLimit(lookupWorkers)
		for _, lookup := range lookups {
			workers.Go(func() error {
				failure := j.runLookup(ctx, lookup)
				if failure == nil {
					return j.Store.FinishLookup(ctx, lookup) // a crash before this only repeats the request
				}
				if err := j.Store.PostponeLookup(ctx, lookup, retryAt(firstLookupRetry, maxLookupRetry, lookup.Failures)); err != nil {
					return err
				}
				return failure
			})
		}
		if err := workers.Wait(); err != nil {
			return err
		}
	}
}

func (j *job) runLookup(ctx context.Context, lookup store.Lookup) error {
	ep, api := j.Endpoints[lookup.Endpoint], j.apis[lookup.Endpoint]
	if lookup.Kind == store.PaymentLookup {
		if api == nil { // the payment's order keeps its review, or gets one at its check
			return nil
		}
		return j.refreshPayment(ctx, ep, lookup.ID)
	}

	if api == nil || api.Fetch == nil { // dropping it would lose an event that was acknowledged
		return fmt.Errorf("an event of endpoint %s waits for its object, but the config gives that endpoint no api", lookup.Endpoint)
	}
	q := &query{job: j, startedAt: time.Now()}
	q.fetch(ep, func(*provider.Client) ([]provider.Finding, error) { return api.Fetch(ctx, lookup.Lookup) })
	if q.failure == nil && len(q.payments) == 0 {
		j.Log.Info("an event's object is unknown to the API, or belongs to no relevant payment", "endpoint", ep.Name, "object", lookup.ID)
	}
	return q.commit(ctx)
}

// refreshPayment queries the API about one payment, if it still needs that. After a catch-up few do, since the results
// of earlier queries are read back from the topic too.
func (j *job) refreshPayment(ctx context.Context, ep *endpoint.Endpoint, id string) error {
	key := payment.Key{Source: ep.Source, ID: id}
	var p *payment.Payment
	var request provider.Query
	err := j.engine.View(ctx, order.Scope{Payments: []payment.Key{key}}, func(view *order.View, _ time.Time) {
		p = view.Payment(key).With(nil)
		request = provider.Query{Order: p.OrderID, Payments: []*payment.Payment{p}, Only: p.Key.ID}
		if p.OrderID != "" {
			request.Payments = copies(ofSource(view.PaymentsOf(p.OrderID), ep.Source))
		}
	})
	if err != nil || !p.NeedsAPICheck() {
		return err
	}
	q, err := j.newQuery(ctx, []*payment.Payment{p})
	if err != nil {
		return err
	}
	q.fetch(ep, func(api *provider.Client) ([]provider.Finding, error) { return api.Query(ctx, request) })
	return q.commit(ctx)
}
