// Package replay reads the raw topic again, beside running processors. A replay changes nothing the second
// time, so it may be interrupted and run again.
package replay

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/store"
)

const batchSize = 1000

// A Replayer works on one installation.
type Replayer struct {
	Cluster *kafka.Cluster
	Store   *store.Store
	Engine  *engine.Engine
	Decoder decode.Decoder
	// Progress gets the amount of work that is done. The total is -1 where it is not known.
	Progress func(done, total int64)
}

// Options say how to replay.
type Options struct {
	// Reprocess replaces the stored events that today's code and config parse differently.
	Reprocess bool
	// DryRun writes nothing.
	DryRun bool
}

// Replay applies the selected records that the processors have passed. After an error, the report says
// what was done until then.
func (r Replayer) Replay(ctx context.Context, selection Selection, options Options) (*Report, error) {
	report := &Report{DryRun: options.DryRun, Skipped: []SkippedRecord{}, changes: order.NetChanges{}}
	defer report.finish()
	if err := r.Engine.CheckRecovered(ctx); err != nil {
		return report, err
	}
	chosen, err := r.choose(ctx, selection)
	if err != nil {
		return report, err
	}
	deferred, err := r.Store.DeferredPositions(ctx) // after the offsets, so that none below them is missed
	if err != nil {
		return report, err
	}
	eng := r.Engine
	if options.DryRun {
		eng = eng.DryRun()
	}
	run := eng.NewReplay(options.Reprocess)
	var batch []engine.ReplayRecord
	var unreadable []store.Rejection
	cleared := map[event.Position]bool{}
	if err := r.read(ctx, chosen.spans, func(reading decode.Reading) error {
		if !chosen.takes(&reading) {
			return nil
		}
		report.Records++
		if err := decode.RefuseReused(ctx, []*decode.Reading{&reading}, r.Store.ReusedTransmissions); err != nil {
			return err
		}
		at, fault := reading.Position, reading.Fault
		if deferred[at] { // the processors will apply its earlier reading, and today's might count beside that
			report.Skipped = append(report.Skipped, SkippedRecord{at.Partition, at.Offset, "it is deferred, and the processors are trying it"})
			return nil
		}
		if fault != nil {
			report.Unreadable++
		}
		switch {
		case fault == nil && chosen.quarantined[at]:
			cleared[at] = true
		case reading.Record.Kind != record.Webhook:
			return nil // the consumer has applied every other local event. If one has no dedup record, a replay withdrew it
		case fault != nil && (fault.Stops() || !options.Reprocess):
			return nil
		case fault != nil: // what it gave before is withdrawn, as if this config had read it first
			unreadable = append(unreadable, store.Quarantined(at, reading.Record.Endpoint, fault.Reason, fault.Detail, time.Now()))
		}
		batch = append(batch, parsed(reading))
		if len(batch) < batchSize {
			return nil
		}
		defer func() { batch = nil }()
		return run.Compare(ctx, batch)
	}); err != nil {
		return report, err
	}
	if err := run.Compare(ctx, batch); err != nil {
		return report, err
	}

	report.NeedReprocess = int64(run.NeedReprocess())
	if err := run.Apply(ctx, report.add); err != nil {
		return report, err
	}
	for at, why := range run.Skipped() {
		delete(cleared, at)
		report.Unreadable++
		report.Skipped = append(report.Skipped, SkippedRecord{at.Partition, at.Offset, why.Error()})
	}
	report.Cleared = int64(len(cleared))
	return report, eng.UpdateQuarantine(ctx, unreadable, slices.Collect(maps.Keys(cleared)))
}

func parsed(reading decode.Reading) engine.ReplayRecord {
	r := reading.Record
	replayed := engine.ReplayRecord{
		Position: reading.Position, Local: r.Kind == record.Local, Endpoint: r.Endpoint, ReceivedAt: r.ReceivedAt, Events: reading.Events,
	}
	for _, ignored := range reading.Ignored {
		if payment.CheckID(ignored.ID) == nil {
			replayed.Ignored = append(replayed.Ignored, event.Key{Source: r.Source, ID: ignored.ID})
		}
	}
	return replayed
}

func (r Replayer) read(ctx context.Context, spans map[int32]kafka.Span, each func(decode.Reading) error) error {
	var done, total int64
	for _, span := range spans {
		total += span.End - span.Start
	}
	for _, partition := range slices.Sorted(maps.Keys(spans)) {
		if err := r.Cluster.Read(ctx, partition, spans[partition], func(sealed *kgo.Record) error {
			done++
			if done%batchSize == 0 || done == total {
				r.Progress(done, total)
			}
			return each(r.Decoder.Decode(sealed))
		}); err != nil {
			return err
		}
	}
	return nil
}
