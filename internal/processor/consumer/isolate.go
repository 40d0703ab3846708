package consumer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/format"
	"github.com/tillwire/tillwire/internal/tracing"
)

// batchTimeouts are those of a batch's first attempt. They are short, since running into one costs only a retry.
var batchTimeouts = store.Timeouts{Lock: 2 * time.Second, Statement: 5 * time.Second}

// partLockTimeout is the wait for a lock once a batch has failed. Its first attempt has waited already.
const partLockTimeout = 25 * time.Millisecond

// partTimeouts are those of a part of a batch that has failed. They shrink with it, so that halving takes seconds.
func partTimeouts(records int) store.Timeouts {
	return store.Timeouts{Lock: partLockTimeout, Statement: 500*time.Millisecond + time.Duration(records)*2*time.Millisecond}
}

// If this many records time out or fail with no quick success in between, the database is taken to be slow or broken.
// The session then defers no more, and gives its batches the full timeouts.
const maxFailingStreak = 10

// commitIsolatingFaults handles the faults that show only when a record is applied. It halves a batch that fails
// while the database answers, until the record at fault is alone.
func (s *session) commitIsolatingFaults(ctx context.Context, batch []decoded) error {
	first := true
	commit := func(part []decoded) error {
		part = slices.DeleteFunc(slices.Clone(part), func(r decoded) bool { return s.partitions[r.Position.Partition].Stop.Reason != "" })
		if len(part) == 0 {
			return nil
		}
		timeouts := partTimeouts(len(part))
		switch {
		case s.failingStreak >= maxFailingStreak:
			timeouts = store.Timeouts{}
		case first:
			timeouts = cmp.Or(s.BatchTimeouts, batchTimeouts)
		}
		first = false
		started := time.Now()
		err := s.commitBatch(store.WithTimeouts(ctx, timeouts), part)
		if err == nil && time.Since(started) < partTimeouts(len(part)).Statement {
			s.failingStreak = 0
		}
		return err
	}
	return engine.IsolateWith(s.isolation(), batch, commit, func(r decoded, why error) error { return s.setAside(ctx, r, why) })
}

func (c *Consumer) isolation() engine.Isolation {
	return engine.Isolation{Rules: &c.rules, Also: func(err error) bool { return errors.Is(err, format.ErrNewer) || store.MayComeFromRecord(err) }}
}

// setAside quarantines or defers a record that has failed alone, or stops its partition.
func (s *session) setAside(ctx context.Context, r decoded, why error) error {
	switch {
	case engine.IsRecordFault(why):
		r.Fault = &decode.Fault{Reason: decode.Unreadable, Detail: store.Explain(why)}
	case errors.Is(why, format.ErrNewer):
		r.Fault = &decode.Fault{Reason: decode.UnknownFormat, Subject: "row", Detail: why.Error()}
	default:
		return s.deferRecord(ctx, r, why)
	}
	r.Events = nil
	p := s.partitions[r.Position.Partition]
	if stop, stopped := p.stopBy(r.Reading); stopped {
		return s.stop(ctx, p, stop)
	}
	return s.commitBatch(ctx, []decoded{r})
}

func (s *session) deferRecord(ctx context.Context, r decoded, why error) error {
	// A local event is new only after a restore, and nothing may be decided without it.
	if r.Record.Kind != record.Webhook || len(r.Events) == 0 {
		return s.commitBatch(ctx, []decoded{r})
	}
	if s.failingStreak >= maxFailingStreak {
		return why
	}
	// A catch-up needs all facts before it derives an order, so it does without only a record that it cannot have by waiting.
	if r.Position.Offset < s.partitions[r.Position.Partition].CatchUpTo {
		why = s.commitBatch(ctx, []decoded{r})
		if !store.MayComeFromRecord(why) || store.IsLockTimeout(why) {
			return why
		}
	}
	deferred := store.DeferredRecord{Position: r.Position, Endpoint: r.Record.Endpoint}
	deferred.Reason, deferred.Detail = explainDeferral(r.Events, why)
	advance := s.advancePast(r)
	err := s.Store.Defer(store.WithTimeouts(ctx, store.Timeouts{Lock: partLockTimeout}), advance, deferred, r.Events)
	if store.IsLockTimeout(err) { // every record would wait for that lock
		return s.commitBatch(ctx, []decoded{r})
	} else if err != nil {
		return err
	}
	s.partitions[r.Position.Partition].Offset = advance.To
	if deferred.Reason == store.Failing {
		s.failingStreak++
	}
	tracing.Log(s.Log, r.Events[0].Trace).Warn("record deferred", "partition", r.Position.Partition, "offset", r.Position.Offset,
		"endpoint", deferred.Endpoint, "reason", deferred.Reason, "detail", deferred.Detail)
	s.report([]decode.Reading{r.Reading}, engine.Result{})
	return nil
}
