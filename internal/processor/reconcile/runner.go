package reconcile

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/retry"
)

// A runner that cannot renew its lease stops well before another can take it.
const (
	leaseName    = "reconciler"
	leaseTerm    = 15 * time.Second
	leaseRenewal = 3 * time.Second
	leaseTimeout = 5 * time.Second
)

// Run runs lookups until ctx ends, and the other tasks whenever this process has the lease.
func (r *Reconciler) Run(ctx context.Context) {
	var lookups sync.WaitGroup
	defer lookups.Wait()
	for _, queue := range r.lookupQueues() {
		lookups.Go(func() {
			r.repeat(ctx, lookupInterval, taskLookups, "run lookups", nil, func(ctx context.Context, j *job) error { return j.runLookups(ctx, queue) })
		})
	}

	holder := rand.Text()
	var stop func() // set while the work runs
	retry.Every(ctx, r.Log, "hold the reconciler's lease", leaseRenewal, func(ctx context.Context) error {
		attempt, cancel := context.WithTimeout(ctx, leaseTimeout)
		defer cancel()
		held, err := r.Store.HoldLease(attempt, leaseName, holder, leaseTerm)
		switch {
		case held && stop == nil:
			stop = r.start(ctx)
		case !held && stop != nil:
			stop()
			stop = nil
		}
		return err
	})
	if stop != nil {
		stop()
	}

	releaseCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = r.Store.ReleaseLease(releaseCtx, leaseName, holder) // if this fails, the lease expires
}

// start starts the runner's tasks. Each has its own loop, so that a slow one does not hold up the others.
func (r *Reconciler) start(ctx context.Context) (stop func()) {
	r.Log.Info("this processor now runs the reconciler")
	r.metrics.runner.Set(1)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	pace := newBackfillPace(r.Settings.Interval.Duration)
	var orders schedule
	running.Go(func() {
		r.repeat(ctx, r.Settings.Interval.Duration, taskOrders, "check unpaid orders", pace, orders.pass)
	})
	running.Go(func() {
		r.repeat(ctx, r.Settings.Interval.Duration, taskBackfill, "backfill missed events", pace,
			func(ctx context.Context, j *job) error { return j.backfillAll(ctx, pace) })
	})
	running.Go(func() {
		retry.Every(ctx, r.Log, "measure the reconciler's lag", leaseRenewal, func(ctx context.Context) error { return r.measureLag(ctx, pace) })
	})

	return func() {
		cancel()
		running.Wait()
		r.metrics.resetGauges()
	}
}

// repeat runs the passes of a task. The pace is nil for lookups, whose findings are routine and no sign of a lost webhook.
func (r *Reconciler) repeat(ctx context.Context, interval time.Duration, task, what string, pace *backfillPace, pass func(context.Context, *job) error) {
	retry.Every(ctx, r.Log, what, interval, func(ctx context.Context) error {
		err := pass(ctx, r.newJob(r.Engine, func(work event.Work) { r.recordFindings(task, work, pace) }))
		if err != nil && ctx.Err() == nil {
			r.metrics.failures.WithLabelValues(task).Inc()
		}
		return err
	})
}

// isOnlyPending reports whether an API's answer is about a payment that has not ended, of which many providers send no webhook.
func isOnlyPending(entry event.Entry) bool {
	return entry.Type == typeFound && slices.ContainsFunc(entry.Report.Facts, func(f payment.Fact) bool {
		return f.Kind == payment.KindAttempt && f.Stage == payment.StagePending
	})
}

func (r *Reconciler) recordFindings(task string, work event.Work, pace *backfillPace) {
	for _, entry := range work.Entries {
		if entry.Outcome == event.Stale || entry.Type == typeStuck || task == taskBackfill && isOnlyPending(entry) {
			continue
		}
		r.metrics.findings.WithLabelValues(entry.Endpoint, task).Inc()
		if pace != nil {
			pace.found(entry.Endpoint, work.At)
			r.Log.Info("found an event that no webhook delivered", "endpoint", entry.Endpoint, "type", entry.Type, "payment", entry.Subject())
		}
	}
}

func (r *Reconciler) measureLag(ctx context.Context, pace *backfillPace) error {
	now := time.Now().Truncate(time.Microsecond)
	endpoints := r.endpointsWithEventList()
	oldest, err := r.Store.OldestDue(ctx, endpoints, pace.lastSkips(endpoints), now)
	if err != nil {
		return err
	}
	for task, since := range map[string]time.Time{taskOrders: oldest.Check, taskLookups: oldest.Lookup, taskBackfill: oldest.Backfill} {
		r.metrics.lag.WithLabelValues(task).Set(now.Sub(since).Seconds())
	}
	return nil
}
