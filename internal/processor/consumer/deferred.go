package consumer

import (
	"context"
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	retryInterval = time.Second
	// A record is quarantined once it has failed this often with the full timeout, if others were applied within evidenceWindow.
	maxFailures    = 3
	evidenceWindow = time.Minute
	longestPause   = 30 * time.Second
)

// A retrier applies the deferred records of one reason. Facts merge in any order, so it does not matter what has overtaken them.
type retrier struct {
	*Consumer
	reason   string
	limit    int
	lease    time.Duration
	timeouts store.Timeouts
}

// retriers returns one for each reason, so that a record which takes long to fail does not hold up those that waited for a lock.
func (c *Consumer) retriers() []retrier {
	const lockedAtOnce = 100
	return []retrier{
		{c, store.RowLocked, lockedAtOnce, retryInterval, partTimeouts(lockedAtOnce)},
		{c, store.Failing, 1, batchTimeout, store.Timeouts{Lock: batchTimeouts.Lock}},
	}
}

func (r retrier) run(ctx context.Context) {
	retry.Every(ctx, r.Log, "apply the deferred records", retryInterval, func(ctx context.Context) error {
		for {
			if claimed, err := r.pass(ctx); err != nil || claimed < r.limit {
				return err
			}
		}
	})
}

func (r retrier) pass(ctx context.Context) (claimed int, err error) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	records, err := r.Store.ClaimDeferred(ctx, r.reason, r.limit, r.lease)
	if err != nil || len(records) == 0 {
		return 0, err
	}
	return len(records), engine.IsolateWith(r.isolation(), records,
		func(part []store.DeferredRecord) error { return r.apply(ctx, part) },
		func(record store.DeferredRecord, why error) error { return r.failed(ctx, record, why) })
}

func (r retrier) apply(ctx context.Context, records []store.DeferredRecord) error {
	var batch engine.Batch
	for _, record := range records {
		events, err := record.Events()
		if err != nil {
			return err
		}
		batch.Events = append(batch.Events, events...)
	}
	result, err := r.Engine.Apply(store.WithTimeouts(ctx, r.timeouts), batch)
	if err != nil {
		return err
	}
	r.report(nil, result)
	r.Log.Info("applied deferred records", "records", len(records))
	return r.Store.EndDeferral(ctx, records)
}

// failed never quarantines a record for a lock, however long that is held.
func (r retrier) failed(ctx context.Context, record store.DeferredRecord, why error) error {
	events, _ := record.Events() // if they are unreadable, why says so
	record.Reason, record.Detail = explainDeferral(events, why)
	if record.Reason == store.Failing && r.reason == store.Failing {
		record.Failures++
	}
	hopeless := engine.IsRecordFault(why)
	if !hopeless && record.Reason == store.Failing && record.Failures >= maxFailures {
		var err error
		if hopeless, err = r.Store.OthersAppliedSince(ctx, record, evidenceWindow); err != nil {
			return err
		}
	}
	if !hopeless {
		return r.Store.DeferAgain(ctx, record, min(time.Duration(max(record.Failures, 1))*retryInterval, longestPause))
	}
	rejection := store.Quarantined(record.Position, record.Endpoint, decode.Unreadable, record.Detail, time.Now())
	if err := r.Store.EndDeferral(ctx, []store.DeferredRecord{record}, rejection); err != nil {
		return err
	}
	r.logQuarantined(rejection, "")
	r.metrics.quarantined.WithLabelValues(decode.Unreadable).Inc()
	return nil
}

// explainDeferral names what the record's first event is about, so that an operator can find the row.
func explainDeferral(events []event.Event, why error) (reason, detail string) {
	reason, detail = store.Failing, store.Explain(why)
	if store.IsLockTimeout(why) {
		reason = store.RowLocked
	}
	if len(events) == 0 || events[0].Report == nil {
		return reason, detail
	}
	about := fmt.Sprintf("payment %q", events[0].Report.Payment)
	if orders := events[0].Report.Orders(); len(orders) > 0 {
		about += fmt.Sprintf(" of order %q", orders[0])
	}
	return reason, about + ": " + detail
}
