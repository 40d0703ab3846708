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

// waiting holds the statuses in which an order may have been paid without a word reaching Tillwire.
var waiting = []order.Status{order.Pending, order.Authorized, order.Failed}

// An orderInquiry is about all of an order's payments.
type orderInquiry struct {
	*inquiry
	order    order.Order
	payments []*payment.Payment
}

func (j *job) openOrder(ctx context.Context, id string) (q orderInquiry, err error) {
	err = j.engine.View(ctx, order.Scope{Orders: []string{id}}, func(view *order.View, _ time.Time) {
		q.order, q.payments = *view.Order(id), copies(view.PaymentsOf(id))
	})
	if err == nil {
		q.inquiry, err = j.newInquiry(ctx, q.payments)
	}
	return q, err
}

// run asks each provider that may know of the order, and applies the answers.
func (q orderInquiry) run(ctx context.Context) error {
	for _, at := range q.whomToAsk() {
		q.ask(at, func(api provider.API) ([]provider.Finding, error) {
			return api.Ask(ctx, provider.Question{Order: q.order.ID, Payments: ofSource(q.payments, at.Source)})
		})
	}
	return q.conclude(ctx)
}

// whomToAsk returns the endpoint that the order names, and those of any other source that has a payment for
// it. An order that names none could have been paid anywhere.
func (q orderInquiry) whomToAsk() (endpoints []*endpoint.Endpoint) {
	named := q.Endpoints[q.order.Terms.Endpoint]
	for _, name := range q.Endpoints.Names() {
		at := q.Endpoints[name]
		if q.apis[name] == nil {
			continue
		}
		if named == nil || at == named ||
			len(ofSource(q.payments, at.Source)) > 0 && (at.Source != named.Source || q.apis[named.Name] == nil) {
			endpoints = append(endpoints, at)
		}
	}
	return endpoints
}

// heard returns when an event last told of any of the order's payments.
func (q orderInquiry) heard() (last time.Time) {
	for _, s := range q.subjects {
		last = later(last, s.heard)
	}
	return last
}

func copies(payments []*payment.Payment) []*payment.Payment {
	for i, payment := range payments {
		payments[i] = payment.With(nil)
	}
	return payments
}

func ofSource(payments []*payment.Payment, source string) []*payment.Payment {
	return slices.DeleteFunc(slices.Clone(payments), func(p *payment.Payment) bool { return p.Key.Source != source })
}
