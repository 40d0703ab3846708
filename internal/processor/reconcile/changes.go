package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

// queryChanged queries the payments of which a page says something new. So a page that webhooks have delivered costs no
// further request, and a payment is applied only together with its refunds and disputes.
func (j *job) queryChanged(ctx context.Context, ep *endpoint.Endpoint, page []provider.Change) error {
	skip := func(id string, why error) {
		j.metrics.unreadable.WithLabelValues(ep.Name).Inc()
		j.Log.Warn("cannot apply a listed change", "endpoint", ep.Name, "payment", id, "detail", store.Explain(why))
	}
	page = slices.DeleteFunc(page, func(change provider.Change) bool { return change.Validate() != nil })

	var changed []string
	err := engine.Isolate(page, func(part []provider.Change) error {
		ids, err := j.withNews(ctx, ep.Source, part)
		changed = append(changed, ids...)
		return err
	}, func(change provider.Change, why error) error {
		skip(change.Payment, why)
		return nil
	})
	if err != nil {
		return err
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(changed))) {
		request, err := j.paymentQuery(ctx, payment.Key{Source: ep.Source, ID: id})
		if err == nil {
			err = j.queryPayment(ctx, ep, request)
		}
		if errors.Is(err, provider.ErrUnreadable) || engine.IsRecordFault(err) { // it must not hold the cursor for all orders
			skip(id, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// withNews returns the ids of the payments to which some changes would add a fact.
func (j *job) withNews(ctx context.Context, source string, changes []provider.Change) (ids []string, err error) {
	var scope order.Scope
	for _, change := range changes {
		scope.Payments = append(scope.Payments, change.Key(source))
	}
	err = j.engine.View(ctx, scope, func(view *order.View, _ time.Time) {
		ids = nil
		for _, change := range changes {
			p := view.Payment(change.Key(source))
			if (len(p.Facts) > 0 || !change.Undated) && slices.ContainsFunc(p.NewFacts(change.Report, false), isNoReference) {
				ids = append(ids, change.Payment)
			}
		}
	})
	return ids, err
}

func isNoReference(fact payment.Fact) bool { return fact.Kind != payment.KindReference }
