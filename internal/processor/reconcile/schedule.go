package reconcile

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	// Each check comes when the order is this many times as old as at the previous one.
	ageGrowth = 3
	// A row's created_at can precede its commit by up to this, so consecutive scans overlap by as much.
	commitDelay = time.Minute
	// A catch-up inserts orders with old creation times, which an incremental scan misses. So the whole range is
	// scanned again at this interval.
	rescanInterval = time.Hour
	// One statement scans this much time, so that millions of orders do not make it time out.
	scanWindow = 3 * time.Hour

	checkBatchSize = 100
	maxCheckRetry  = time.Hour
)

// A schedule adds unpaid orders to the checks table, and runs the checks that are due. A pass reads only the orders
// that are new since the previous pass and the due checks, however many others are waiting.
type schedule struct{ scanned, rescanned time.Time }

func (s *schedule) pass(ctx context.Context, j *job) error {
	now := time.Now()
	if err := s.addNewOrders(ctx, j, now); err != nil {
		*s = schedule{} // the database may be catching up
		return err
	}
	// A pass stops after one interval. The remaining checks stay due for the next.
	var failure error
	for first := true; first || time.Since(now) < j.Settings.Interval.Duration; first = false {
		checks, err := j.Store.DueChecks(ctx, now, checkBatchSize)
		if err != nil || len(checks) == 0 {
			return cmp.Or(err, failure)
		}
		for _, check := range checks {
			due, err := j.check(ctx, check)
			if err != nil {
				failure, due = cmp.Or(failure, err), retryAt(j.Settings.Interval.Duration, maxCheckRetry, check.Failures)
				check.Failures++
			} else {
				check.Failures = 0
			}
			if err := j.Store.RescheduleCheck(ctx, check, due); err != nil {
				return err
			}
		}
	}
	return failure
}

func (s *schedule) addNewOrders(ctx context.Context, j *job, now time.Time) error {
	if err := j.engine.CheckRecovered(ctx); err != nil {
		return err
	}
	// An order that has had its last check is older than from, or it would be scheduled again.
	from, until := now.Add(-j.Settings.GiveUpAfter.Duration), now.Add(-j.Settings.StuckAfter.Duration)
	if now.Sub(s.rescanned) >= rescanInterval {
		s.rescanned = now
	} else {
		from = later(from, s.scanned.Add(-commitDelay))
	}
	s.scanned = until
	for ; from.Before(until); from = from.Add(scanWindow) {
		if err := j.Store.ScheduleChecks(ctx, awaitingPayment, from, from.Add(min(scanWindow, until.Sub(from))), now); err != nil {
			return err
		}
	}
	return nil
}

// check queries an order if it is still unpaid and idle. It returns the time of the next check, or the zero time for
// none.
func (j *job) check(ctx context.Context, check store.Check) (due time.Time, err error) {
	q, err := j.newOrderQuery(ctx, check.Order)
	if err != nil || !q.awaitsPayment() {
		return time.Time{}, err
	}
	since := later(check.Since, q.lastEventAt())
	if first := since.Add(j.Settings.StuckAfter.Duration); q.startedAt.Before(first) {
		return first, nil
	}
	j.metrics.checks.Inc()
	return nextCheck(j.Settings, since, q.startedAt), q.run(ctx)
}

// nextCheck returns the time of the check after one at now, or the zero time if that was the last.
func nextCheck(settings config.Reconcile, since, now time.Time) time.Time {
	age := now.Sub(since)
	if age >= settings.GiveUpAfter.Duration {
		return time.Time{}
	}
	return since.Add(min(age*ageGrowth, settings.GiveUpAfter.Duration))
}

// retryAt is exponential backoff with jitter. The jitter separates work that failed together, so that none stays
// queued behind an item that always fails.
func retryAt(first, longest time.Duration, failures int) time.Time {
	pause := min(first<<min(failures, 16), max(first, longest))
	return time.Now().Add(pause/2 + rand.N(pause/2))
}
