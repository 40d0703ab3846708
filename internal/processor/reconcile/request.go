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
	"github.com/tillwire/tillwire/internal/store"
)

// Order asks about one order now, whatever its status and age. It needs no lease. The result tells what was
// applied, also when there is an error.
func (r *Reconciler) Order(ctx context.Context, id string, dryRun bool) (Result, error) {
	return r.request(dryRun, func(j *job) error {
		q, err := j.openOrder(ctx, id)
		if err != nil {
			return err
		}
		if !q.order.Exists() {
			return order.ErrNoSuchOrder
		}
		return q.run(ctx)
	})
}

// Since applies the events that were missed from a time on, and then asks about each order from that time on
// that still waits for its money. It leaves the runner's cursors and schedule alone, and is otherwise like
// [Reconciler.Order].
func (r *Reconciler) Since(ctx context.Context, since time.Time, dryRun bool) (Result, error) {
	return r.request(dryRun, func(j *job) (failure error) {
		for _, name := range j.listers() {
			at := j.Endpoints[name]
			failure = errors.Join(failure, j.sweep(ctx, at, j.withinList(at, since), time.Now()))
		}
		return errors.Join(failure, j.askAboutOrdersSince(ctx, since))
	})
}

// askAboutOrdersSince goes on past a provider's failure, and returns the first.
func (j *job) askAboutOrdersSince(ctx context.Context, since time.Time) (failure error) {
	for page := (store.Page{Limit: checksAtOnce}); ; {
		orders, err := j.Store.Orders(ctx, waiting, page)
		if err != nil || len(orders) == 0 {
			return cmp.Or(err, failure)
		}
		for _, order := range orders {
			if order.CreatedAt.Before(since) {
				return failure
			}
			q, err := j.openOrder(ctx, order.ID)
			if err == nil && slices.Contains(waiting, q.order.Status) {
				err = q.run(ctx)
			}
			if err != nil && !errors.Is(err, ErrProvider) {
				return err
			}
			failure, page.Before, page.BeforeID = cmp.Or(failure, err), order.CreatedAt, order.ID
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
	j := r.newJob(eng, func(done event.Work) {
		result.Events += len(done.Entries)
		changes.Add(done.Derivations)
	})
	err = work(j)
	result.Endpoints, result.Orders = slices.Sorted(maps.Keys(j.failures)), changes.List()
	return result, err
}
