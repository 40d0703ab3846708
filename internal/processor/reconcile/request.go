package reconcile

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

// Order asks about one order now, whatever its status and age. It needs no lease. The result tells what was
// applied, also when there is an error.
func (r *Reconciler) Order(ctx context.Context, id string, dryRun bool) (admin.Reconciliation, error) {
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
func (r *Reconciler) Since(ctx context.Context, since time.Time, dryRun bool) (admin.Reconciliation, error) {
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

func (r *Reconciler) request(dryRun bool, work func(*job) error) (admin.Reconciliation, error) {
	var b books = r.Ledger
	if dryRun {
		b = r.Ledger.Rehearse()
	}
	result := admin.Reconciliation{DryRun: dryRun, Asked: []string{}, Orders: []admin.Correction{}}
	changes := map[string]*change{}
	j := r.newJob(b, func(done store.Work) {
		result.Events += len(done.Entries)
		for _, settlement := range done.Settlements {
			id := settlement.Order.ID
			changes[id] = cmp.Or(changes[id], &change{from: settlement.From})
			changes[id].add(settlement)
		}
	})
	err := work(j)

	result.Asked = append(result.Asked, slices.Sorted(maps.Keys(j.failures))...)
	for _, id := range slices.Sorted(maps.Keys(changes)) {
		if c := changes[id]; c.from != c.to || len(c.opened)+len(c.closed) > 0 {
			result.Orders = append(result.Orders, admin.Correction{
				OrderID: id, From: orderstatus.Status(c.from.Status), To: orderstatus.Status(c.to.Status),
				Currency: c.to.Currency, Captured: c.to.Captured, Refunded: c.to.Refunded,
				Opened: reasons(c.opened), Closed: reasons(c.closed),
			})
		}
	}
	return result, err
}

// A change is what several settlements of one order come to.
type change struct {
	from, to       order.Position
	opened, closed []order.Review
}

func (c *change) add(settlement order.Settlement) {
	c.to = settlement.Order.Position()
	// A review that opens and closes again, or the other way round, is no change.
	offset := func(review order.Review, same, opposite *[]order.Review) {
		if at := slices.IndexFunc(*opposite, func(other order.Review) bool { return other.ID == review.ID }); at >= 0 {
			*opposite = slices.Delete(*opposite, at, at+1)
		} else {
			*same = append(*same, review)
		}
	}
	for _, review := range settlement.Closed {
		offset(review, &c.closed, &c.opened)
	}
	for _, review := range settlement.Opened {
		offset(review, &c.opened, &c.closed)
	}
}

func reasons(reviews []order.Review) []string {
	all := make([]string, len(reviews))
	for i, review := range reviews {
		all[i] = string(review.Reason)
	}
	return all
}
