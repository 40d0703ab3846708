package reconcile

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
)

// Order queries the APIs about one order now, whatever its status and age. It needs no lease. The result has what was
// applied, even if there is an error.
func (r *Reconciler) Order(ctx context.Context, id string, dryRun bool) (Result, error) {
	return r.request(dryRun, func(j *job) error {
		q, err := j.newOrderQuery(ctx, id)
		if err != nil {
			return err
		}
		if !q.order.Exists() {
			return order.ErrNoSuchOrder
		}
		return q.run(ctx)
	})
}

// Payment is [Reconciler.Order] for one payment, which Tillwire need not know.
func (r *Reconciler) Payment(ctx context.Context, key payment.Key, dryRun bool) (Result, error) {
	return r.request(dryRun, func(j *job) (failure error) {
		for _, name := range j.Endpoints.Names() {
			if ep := j.Endpoints[name]; ep.Source == key.Source && j.apis[name] != nil {
				request, err := j.paymentQuery(ctx, key)
				if err == nil {
					err = j.queryPayment(ctx, ep, request)
				}
				failure = errors.Join(failure, err)
			}
		}
		return failure
	})
}

// Since backfills the events from a time on, and then queries each unpaid order created since then. It does not touch
// the runner's cursors or schedule, and is otherwise like [Reconciler.Order].
func (r *Reconciler) Since(ctx context.Context, since time.Time, dryRun bool) (Result, error) {
	return r.request(dryRun, func(j *job) (failure error) {
		for _, name := range j.endpointsWithEventList() {
			ep := j.Endpoints[name]
			failure = errors.Join(failure, j.backfill(ctx, ep, j.clampToEventList(ep, since), time.Now()))
		}
		return errors.Join(failure, j.queryOrdersSince(ctx, since))
	})
}

// queryOrdersSince continues after an API's failure, and returns the first one.
func (j *job) queryOrdersSince(ctx context.Context, since time.Time) (failure error) {
	for page := (store.Page{Limit: checkBatchSize}); ; {
		orders, err := j.Store.Orders(ctx, store.OrderFilter{Statuses: awaitingPayment, Created: store.Span{Since: since}}, page)
		if err != nil || len(orders) == 0 {
			return cmp.Or(err, failure)
		}
		for _, o := range orders {
			q, err := j.newOrderQuery(ctx, o.ID)
			if err == nil && slices.Contains(awaitingPayment, q.order.Status) {
				err = q.run(ctx)
			}
			if err != nil && !errors.Is(err, ErrProvider) {
				return err
			}
			failure, page.Before, page.BeforeID = cmp.Or(failure, err), o.CreatedAt, o.ID
		}
	}
}

// A Result is what an operator's request did, or would do.
type Result struct {
	Endpoints []string // those whose APIs were queried
	Events    int
	Orders    []order.NetChange
}

func (r *Reconciler) request(dryRun bool, work func(*job) error) (result Result, err error) {
	eng := r.Engine
	if dryRun {
		eng = eng.DryRun()
	}
	changes := order.NetChanges{}
	j := r.newJob(eng, func(committed event.Work) {
		result.Events += len(committed.Entries)
		changes.Add(committed.Derivations)
	})
	err = work(j)
	result.Endpoints, result.Orders = slices.Sorted(maps.Keys(j.failures)), changes.List()
	return result, err
}
