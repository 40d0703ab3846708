// Package replay reads the raw topic again, beside running processors. Each batch is a transaction that
// changes nothing the second time, so a replay may be interrupted and run again.
package replay

import (
	"context"
	"maps"
	"slices"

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

// Batches end at fixed places, so that a dry run and the real one derive orders at the same moments.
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
	report := &Report{DryRun: options.DryRun, changes: order.NetChanges{}}
	defer report.finish()
	if err := r.Engine.CheckRecovered(ctx); err != nil {
		return report, err
	}
	chosen, err := r.choose(ctx, selection)
	if err != nil {
		return report, err
	}
	eng := r.Engine
	if options.DryRun {
		eng = eng.DryRun()
	}
	run := eng.NewReplay(options.Reprocess)
	var batch []decode.Reading
	flush := func() error {
		defer func() { batch = batch[:0] }()
		return apply(ctx, run, batch, chosen, report)
	}
	if err := r.read(ctx, chosen.spans, func(reading decode.Reading) error {
		if !chosen.takes(&reading) {
			return nil
		}
		report.Records++
		if reading.Fault != nil {
			report.Unreadable++
			return nil
		}
		batch = append(batch, reading)
		if len(batch) < batchSize {
			return nil
		}
		return flush()
	}); err != nil {
		return report, err
	}
	return report, flush()
}

func (r Replayer) read(ctx context.Context, spans map[int32]kafka.Span, each func(decode.Reading) error) error {
	var done, total int64
	for _, span := range spans {
		total += span.End - span.Start
	}
	for _, partition := range slices.Sorted(maps.Keys(spans)) {
		if err := r.Cluster.Read(ctx, partition, spans[partition], func(sealed *kgo.Record) error {
			if done++; done%batchSize == 0 || done == total {
				r.Progress(done, total)
			}
			return each(r.Decoder.Decode(sealed))
		}); err != nil {
			return err
		}
	}
	return nil
}

// apply runs a batch. If the database refuses a value, it goes on one record at a time.
func apply(ctx context.Context, run *engine.Replay, batch []decode.Reading, chosen *choice, report *Report) error {
	if len(batch) == 0 {
		return nil
	}
	var parsed engine.ReplayBatch
	for _, reading := range batch {
		// The consumer has applied every other local event. If one has no dedup record, a replay withdrew it.
		if reading.Record.Kind == record.Local && !chosen.quarantined[reading.Position] {
			continue
		}
		parsed.Events = append(parsed.Events, reading.Events...)
		for _, ignored := range reading.Ignored {
			if payment.CheckID(ignored.ID) == nil {
				key := event.Key{Source: reading.Record.Source, ID: ignored.ID}
				parsed.Ignored = append(parsed.Ignored, event.Event{Key: key, Endpoint: reading.Record.Endpoint, ReceivedAt: reading.Record.ReceivedAt})
			}
		}
		if chosen.quarantined[reading.Position] {
			parsed.Cleared = append(parsed.Cleared, reading.Position)
		}
	}
	done, err := run.Apply(ctx, parsed)
	switch {
	case err == nil:
		report.add(done, len(parsed.Cleared))
	case !store.IsBadData(err):
		return err
	case len(batch) == 1:
		report.Unreadable++
	default:
		for i := range batch {
			if err := apply(ctx, run, batch[i:i+1], chosen, report); err != nil {
				return err
			}
		}
	}
	return nil
}
