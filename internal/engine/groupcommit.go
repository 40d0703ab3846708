package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/format"
	"github.com/tillwire/tillwire/internal/tracing"
)

const (
	maxGroupSize = 1000
	// The next group starts beside one that takes longer than this, so that a hung connection holds up only its own.
	slowGroup = 100 * time.Millisecond
	// A group that waits this long for a lock is halved, until the request that needs the lock waits alone.
	groupLockTimeout = 100 * time.Millisecond
	groupTimeout     = 30 * time.Second
)

// A request is a command that changes one order, or one payment and its order.
type request struct {
	orderID string       // for a call, set only if it may open a provider transaction
	call    *payment.Key // nil unless it is a synchronous provider's
	command func(*order.View, event.ProviderTxn, time.Time) ([]event.Event, error)

	trace     string // its caller's, since a group runs in a context of its own
	abandoned <-chan struct{}
	done      chan outcome
}

// An outcome is what came of a request. The result has only its own entries.
type outcome struct {
	Result
	err error
}

// A groupCommitter puts the requests that arrive during one transaction into the next. So a lone request starts at once, and
// many share one commit. It is safe for concurrent use.
type groupCommitter struct {
	engine *Engine

	mu      sync.Mutex
	waiting []*request
	running bool
}

// submit returns after the request's commit. If ctx ends first, the request may still take effect.
func (e *Engine) submit(ctx context.Context, r *request) (Result, error) {
	if e.dryRun != nil || store.HasTimeouts(ctx) { // an overlay and timeouts are one caller's
		outcomes, err := e.runGroup(ctx, []*request{r})
		if err != nil {
			return Result{}, err
		}
		return outcomes[0].Result, outcomes[0].err
	}
	r.trace, r.abandoned, r.done = tracing.From(ctx).Parent(), ctx.Done(), make(chan outcome, 1)
	e.groups.enqueue(r)
	select {
	case o := <-r.done:
		return o.Result, o.err
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
}

func (g *groupCommitter) enqueue(requests ...*request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = append(g.waiting, requests...)
	if !g.running && len(g.waiting) > 0 {
		g.running = true
		go g.run()
	}
}

// run commits groups until none waits, or one is slow.
func (g *groupCommitter) run() {
	for group := g.take(); group != nil; group = g.take() {
		handOver := time.AfterFunc(slowGroup, g.run)
		g.commit(group)
		if !handOver.Stop() {
			return
		}
	}
}

func (g *groupCommitter) take() (group []*request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = slices.DeleteFunc(g.waiting, (*request).isAbandoned)
	size := min(len(g.waiting), maxGroupSize)
	if g.running = size > 0; g.running {
		group, g.waiting = slices.Clone(g.waiting[:size]), slices.Delete(g.waiting, 0, size)
	}
	return group
}

func (r *request) isAbandoned() bool {
	select {
	case <-r.abandoned:
		return true
	default:
		return false
	}
}

// commit halves a group whose transaction was certainly rolled back for what may be one request's fault. Any other error, which
// leaves the commit in doubt, goes to all.
func (g *groupCommitter) commit(group []*request) {
	ctx, cancel := context.WithTimeout(context.Background(), groupTimeout)
	defer cancel()
	go func() { // once nobody waits, it need not hold a connection
		for _, r := range group {
			select {
			case <-r.abandoned:
			case <-ctx.Done():
			}
		}
		cancel()
	}()
	var timeouts store.Timeouts
	if len(group) > 1 {
		timeouts.Lock = groupLockTimeout
	}
	outcomes, err := g.engine.runGroup(store.WithTimeouts(ctx, timeouts), group)
	if half := len(group) / 2; half > 0 && (IsRecordFault(err) || errors.Is(err, format.ErrNewer) || store.MayComeFromRecord(err) || store.IsLostRace(err)) {
		go g.commit(group[:half])
		go g.commit(group[half:])
		return
	}
	var again []*request
	for i, r := range group {
		switch {
		case err != nil:
			r.done <- outcome{err: err}
		case errors.Is(outcomes[i].err, errOrderTaken):
			again = append(again, r)
		default:
			r.done <- outcomes[i]
		}
	}
	g.enqueue(again...)
}

// errOrderTaken sends a request on to the next group. All of a group's commands see the state before it, so a second one that
// changed the same order would decide on a stale one.
var errOrderTaken = errors.New("an earlier request of the group changes the order")

// runGroup runs requests in one transaction. A command's own error is in its outcome, and keeps no other from committing.
func (e *Engine) runGroup(ctx context.Context, group []*request) (_ []outcome, err error) {
	defer catchPanic(&err) // no server's handler is above this to do it
	var scope order.Scope
	var calls []store.TxnRequest
	for _, r := range group {
		if r.orderID != "" {
			scope.Orders = append(scope.Orders, r.orderID)
		}
		if r.call != nil {
			scope.Payments, calls = append(scope.Payments, *r.call), append(calls, store.TxnRequest{Payment: *r.call, Order: r.orderID})
		}
	}
	outcomes, counts := make([]outcome, len(group)), make([]int, len(group))
	result, err := e.run(ctx, op{scope: scope, local: true,
		plan: func(ctx context.Context, tx transaction, view *order.View, now time.Time) (all []event.Event, _ []string, _ error) {
			txns, err := tx.ProviderTxns(ctx, calls)
			if err != nil {
				return nil, nil, err
			}
			changed := make(map[node]bool, len(group))
			for i, r := range group {
				var txn event.ProviderTxn
				if r.call != nil {
					txn, txns = txns[0], txns[1:]
				}
				events, err := r.runUnlessTaken(view, txn, now, changed)
				outcomes[i].err, counts[i], all = err, len(events), append(all, events...)
			}
			return all, nil, nil
		}})
	if err != nil {
		return nil, err
	}
	entries := result.Entries
	for i := range group {
		outcomes[i].Result, entries = Result{event.Work{Entries: entries[:counts[i]], At: result.At}, result.view, result.Epoch}, entries[counts[i]:]
	}
	return outcomes, nil
}

// runUnlessTaken runs the command, and notes what it changes.
func (r *request) runUnlessTaken(view *order.View, txn event.ProviderTxn, now time.Time, changed map[node]bool) ([]event.Event, error) {
	// Its caller may have sent a newer one since, which has committed. Any that it sends from now on waits for this group's locks.
	if r.isAbandoned() {
		return nil, context.Canceled
	}
	needed := []node{{order: r.orderID}, {order: txn.Order}}
	if r.call != nil {
		p := view.Payment(*r.call)
		needed = append(needed, node{payment: p.Key}, node{order: p.OrderID})
	}
	if slices.ContainsFunc(needed, func(n node) bool { return n != node{} && changed[n] }) {
		return nil, errOrderTaken
	}
	events, err := r.command(view, txn, now)
	if err != nil {
		return nil, err
	}
	for i := range events {
		events[i].Trace = r.trace
	}
	for _, n := range needed {
		changed[n] = changed[n] || len(events) > 0
	}
	return events, nil
}
