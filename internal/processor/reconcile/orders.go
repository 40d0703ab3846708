package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

// awaitingPayment holds the statuses in which an order may have been paid without its webhook arriving.
var awaitingPayment = []order.Status{order.Pending, order.Authorized, order.Failed}

// An orderQuery is about all of an order's payments.
type orderQuery struct {
	*query
	order order.Order
	known []*payment.Payment
}

func (j *job) newOrderQuery(ctx context.Context, id string) (q orderQuery, err error) {
	err = j.engine.View(ctx, order.Scope{Orders: []string{id}}, func(view *order.View, _ time.Time) {
		q.order, q.known = *view.Order(id), copies(view.PaymentsOf(id))
	})
	if err == nil {
		q.query, err = j.newQuery(ctx, q.known)
	}
	return q, err
}

// awaitsPayment also holds for an order that one attempt has cancelled by expiring, while the buyer has begun another.
func (q orderQuery) awaitsPayment() bool {
	if q.order.Status == order.Cancelled && !q.order.CancelledByShop() {
		return slices.ContainsFunc(q.known, func(p *payment.Payment) bool { return p.ReportedStage() == payment.StagePending })
	}
	return slices.Contains(awaitingPayment, q.order.Status)
}

// run queries each API that may know the order, and applies the results.
func (q orderQuery) run(ctx context.Context) error {
	for _, ep := range q.endpointsToQuery() {
		q.fetch(ep, func(api *provider.Client) ([]provider.Finding, error) {
			return api.Query(ctx, provider.Query{Order: q.order.ID, Payments: ofSource(q.known, ep.Source)})
		})
	}
	return q.commit(ctx)
}

// endpointsToQuery returns the endpoint that the order names, and those of any other source that has a payment for
// it. An order that names none could have been paid anywhere.
func (q orderQuery) endpointsToQuery() (endpoints []*endpoint.Endpoint) {
	named := q.Endpoints[q.order.Terms.Endpoint]
	for _, name := range q.Endpoints.Names() {
		ep := q.Endpoints[name]
		if q.apis[name] == nil {
			continue
		}
		if named == nil || ep == named ||
			len(ofSource(q.known, ep.Source)) > 0 && (ep.Source != named.Source || q.apis[named.Name] == nil) {
			endpoints = append(endpoints, ep)
		}
	}
	return endpoints
}

// lastEventAt returns the time of the latest event for any of the order's payments.
func (q orderQuery) lastEventAt() (last time.Time) {
	for _, qp := range q.payments {
		last = later(last, qp.lastEventAt)
	}
	return last
}

func copies(payments []*payment.Payment) []*payment.Payment {
	for i, p := range payments {
		payments[i] = p.With(nil)
	}
	return payments
}

func ofSource(payments []*payment.Payment, source string) []*payment.Payment {
	return slices.DeleteFunc(slices.Clone(payments), func(p *payment.Payment) bool { return p.Key.Source != source })
}
