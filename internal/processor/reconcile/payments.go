package reconcile

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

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
	q, err := j.fetchPayment(ctx, ep, request)
	if err != nil {
		return err
	}
	return q.commit(ctx)
}

// fetchPayment returns a query that has its answer, and is yet to be committed.
func (j *job) fetchPayment(ctx context.Context, ep *endpoint.Endpoint, request paymentQuery) (*query, error) {
	q, err := j.newQuery(ctx, []*payment.Payment{request.about})
	if err == nil {
		q.fetch(ep, func(api *provider.Client) ([]provider.Finding, error) { return api.Query(ctx, request.Query) })
	}
	return q, err
}
