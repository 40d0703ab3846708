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

// A buyer is waiting for these, so they do not wait for a pass.
const (
	lookupInterval     = 250 * time.Millisecond
	firstLookupRetry   = time.Second
	longestLookupRetry = time.Minute
	lookupsAtOnce      = 100
	lookupWorkers      = 4
)

// answerLookups works through the lookups that are due. One that fails is put off, and the others go on.
func (j *job) answerLookups(ctx context.Context) error {
	for {
		lookups, err := j.Store.DueLookups(ctx, time.Now(), lookupsAtOnce)
		if err != nil || len(lookups) == 0 {
			return err
		}
		var workers errgroup.Group
		workers.SetLimit(lookupWorkers)
		for _, lookup := range lookups {
			workers.Go(func() error {
				failure := j.answer(ctx, lookup)
				if failure == nil {
					return j.Store.FinishLookup(ctx, lookup) // dying before this only repeats the request
				}
				if err := j.Store.PostponeLookup(ctx, lookup, retryAt(firstLookupRetry, longestLookupRetry, lookup.Failures)); err != nil {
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

func (j *job) answer(ctx context.Context, lookup store.Lookup) error {
	at, api := j.Endpoints[lookup.Endpoint], j.apis[lookup.Endpoint]
	if lookup.Kind == store.PaymentLookup {
		if api == nil { // the payment's order keeps its review, or gets one at its check
			return nil
		}
		return j.settlePayment(ctx, at, lookup.ID)
	}

	reader, ok := api.(provider.ObjectReader)
	if !ok { // dropping it would lose an event that was acknowledged
		return fmt.Errorf("an event of endpoint %s waits for its object, but the config gives that endpoint no api", lookup.Endpoint)
	}
	q := &inquiry{job: j, began: time.Now()}
	q.ask(at, func(provider.API) ([]provider.Finding, error) { return reader.Object(ctx, lookup.Lookup) })
	if q.failure == nil && len(q.subjects) == 0 {
		j.Log.Info("an event's object is unknown to the API, or is of no payment that counts", "endpoint", at.Name, "object", lookup.ID)
	}
	return q.conclude(ctx)
}

// settlePayment asks about one payment, if it is still in question. After a rebuild from the topic few are:
// the answers were read back too.
func (j *job) settlePayment(ctx context.Context, at *endpoint.Endpoint, id string) error {
	key := payment.Key{Source: at.Source, ID: id}
	var p *payment.Payment
	var question provider.Question
	err := j.engine.View(ctx, order.Scope{Payments: []payment.Key{key}}, func(view *order.View, _ time.Time) {
		p = view.Payment(key).With(nil)
		question = provider.Question{Order: p.OrderID, Payments: []*payment.Payment{p}, Only: p.Key.ID}
		if p.OrderID != "" {
			question.Payments = copies(ofSource(view.PaymentsOf(p.OrderID), at.Source))
		}
	})
	if err != nil || !p.NeedsAPICheck() {
		return err
	}
	q, err := j.newInquiry(ctx, []*payment.Payment{p})
	if err != nil {
		return err
	}
	q.ask(at, func(api provider.API) ([]provider.Finding, error) { return api.Ask(ctx, question) })
	return q.conclude(ctx)
}
