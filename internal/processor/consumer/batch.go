package consumer

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/tracing"
)

// decoded is a record's reading, with what it takes to advance its partition's offset.
type decoded struct {
	decode.Reading
	leaderEpoch int32
	writtenAt   time.Time
}

// apply commits the records, up to the first in each partition that stops it.
func (s *session) apply(ctx context.Context, records []*kgo.Record) error {
	batch := make([]decoded, 0, len(records))
	stops := map[*partition]store.Stop{}
	for _, record := range records {
		p := s.partitions[record.Partition]
		if _, stopping := stops[p]; p == nil || p.Stop.Reason != "" || stopping {
			continue
		}
		reading := s.Decoder.Decode(record)
		if stop, stopped := p.stopBy(reading); stopped {
			stops[p] = stop
			continue
		}
		batch = append(batch, decoded{reading, record.LeaderEpoch, record.Timestamp})
	}

	readings := make([]*decode.Reading, len(batch))
	for i := range batch {
		readings[i] = &batch[i].Reading
	}
	// The claim needs no part in the batch's transaction: a record that is read again finds its own body there.
	if err := decode.RefuseReused(ctx, readings, s.Store.ClaimTransmissions); err != nil {
		return err
	}
	if err := s.commitIsolatingFaults(ctx, batch); err != nil {
		return err
	}
	for p, stop := range stops {
		if p.Stop.Reason != "" { // an earlier record has stopped it
			continue
		}
		if err := s.stop(ctx, p, stop); err != nil {
			return err
		}
	}
	return nil
}

// stopBy returns the stop that a record causes, unless an operator has waived it.
func (p *partition) stopBy(reading decode.Reading) (stop store.Stop, stopped bool) {
	if reading.Fault == nil || !reading.Fault.Stops() {
		return stop, false
	}
	stop = store.Stop{Reason: reading.Fault.Reason, Subject: reading.Fault.Subject, Detail: reading.Fault.Detail}
	return stop, reading.Position.Offset >= p.Waivers[stop.Cause()]
}

// advancePast moves a record's partition from where it is to just after the record.
func (s *session) advancePast(r decoded) store.Advance {
	from := s.partitions[r.Position.Partition].Offset
	to := from
	to.Next, to.LeaderEpoch, to.LastAt = r.Position.Offset+1, r.leaderEpoch, r.writtenAt
	return store.Advance{From: from.Next, To: to}
}

func (s *session) commitBatch(ctx context.Context, records []decoded) error {
	var batch engine.Batch
	readings := make([]decode.Reading, len(records))
	advances := map[int32]store.Advance{}
	trace := batchTrace{Batch: tracing.Batch{Tracer: s.Tracer, Name: "apply batch", Size: len(records)}}
	for i, r := range records {
		s.traceRecord(&trace, r)
		readings[i] = r.Reading
		batch.Events = append(batch.Events, r.Events...)
		if r.Fault != nil {
			batch.Quarantined = append(batch.Quarantined,
				store.Quarantined(r.Position, r.Record.Endpoint, r.Fault.Reason, r.Fault.Detail, time.Now()))
		}
		advances[r.Position.Partition] = s.advancePast(r)
	}
	for _, partition := range slices.Sorted(maps.Keys(advances)) {
		batch.Advances = append(batch.Advances, advances[partition])
	}

	result, err := s.Engine.Apply(ctx, batch)
	s.endTrace(&trace, result, err == nil)
	if err != nil {
		return err
	}
	for _, advance := range batch.Advances {
		s.partitions[advance.To.Partition].Offset = advance.To
	}
	for _, record := range batch.Quarantined {
		s.logQuarantined(record, trace.records[*record.Position].Parent())
	}
	s.report(readings, result)
	return nil
}

func (c *Consumer) logQuarantined(record store.Rejection, trace string) {
	tracing.Log(c.Log, trace).Warn("record quarantined", "partition", record.Position.Partition, "offset", record.Position.Offset,
		"endpoint", record.Endpoint, "reason", record.Reason, "detail", record.Detail)
}

// report counts what a transaction has committed.
func (c *Consumer) report(readings []decode.Reading, result engine.Result) {
	c.rules.Committed(result)
	for _, over := range result.OverLimit {
		c.logQuarantined(store.Rejection{Position: over.Position, Endpoint: over.Endpoint, Reason: decode.Unreadable, Detail: over.Why}, over.Trace)
		c.metrics.quarantined.WithLabelValues(decode.Unreadable).Inc()
	}
	c.metrics.observe(readings)
	c.Metrics.Observe(result.Entries)
	if c.Observer != nil {
		c.observing.Lock()
		defer c.observing.Unlock()
		c.Observer(readings, result)
	}
}
