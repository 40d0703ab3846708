package consumer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/format"
)

// decoded is a record's reading, with what it takes to advance its partition's offset.
type decoded struct {
	decode.Reading
	leaderEpoch int32
	writtenAt   time.Time
}

// If a constraint or a trigger refuses more records than this, with none applied in between, the fault is taken to
// be the database's. The records then wait, and are not quarantined.
const maxRuleFaults = 20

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

// commitIsolatingFaults handles the faults that show only when a record is applied: the database refuses one of
// its values, or it needs a row that is unreadable or that a newer version wrote. It halves the batch until that record is alone.
func (s *session) commitIsolatingFaults(ctx context.Context, batch []decoded) error {
	batch = slices.DeleteFunc(batch, func(r decoded) bool { return s.partitions[r.Position.Partition].Stop.Reason != "" })
	if len(batch) == 0 {
		return nil
	}
	err := s.commitBatch(ctx, batch)
	var fault decode.Fault
	switch {
	case store.BreaksRule(err) && len(batch) == 1 && s.ruleFaults.Add(1) > maxRuleFaults:
		return err
	case engine.IsRecordFault(err):
		fault = decode.Fault{Reason: decode.Unreadable, Detail: store.Explain(err)}
	case errors.Is(err, format.ErrNewer):
		fault = decode.Fault{Reason: decode.UnknownFormat, Subject: "row", Detail: err.Error()}
	default:
		return err
	}
	if half := len(batch) / 2; half > 0 {
		if err := s.commitIsolatingFaults(ctx, batch[:half]); err != nil {
			return err
		}
		return s.commitIsolatingFaults(ctx, batch[half:])
	}
	batch[0].Events, batch[0].Fault = nil, &fault
	p := s.partitions[batch[0].Position.Partition]
	if stop, stopped := p.stopBy(batch[0].Reading); stopped {
		return s.stop(ctx, p, stop)
	}
	return s.commitBatch(ctx, batch)
}

func (s *session) commitBatch(ctx context.Context, records []decoded) error {
	var batch engine.Batch
	readings := make([]decode.Reading, len(records))
	advances := map[int32]store.Advance{}
	for i, r := range records {
		readings[i] = r.Reading
		batch.Events = append(batch.Events, r.Events...)
		if r.Fault != nil {
			batch.Quarantined = append(batch.Quarantined,
				store.Quarantined(r.Position, r.Record.Endpoint, r.Fault.Reason, r.Fault.Detail, time.Now()))
		}
		from := s.partitions[r.Position.Partition].Offset
		to := from
		to.Next, to.LeaderEpoch, to.LastAt = r.Position.Offset+1, r.leaderEpoch, r.writtenAt
		advances[from.Partition] = store.Advance{From: from.Next, To: to}
	}
	for _, partition := range slices.Sorted(maps.Keys(advances)) {
		batch.Advances = append(batch.Advances, advances[partition])
	}

	result, err := s.Engine.Apply(ctx, batch)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(result.Entries, func(e event.Entry) bool { return e.Outcome != event.Duplicate }) {
		s.ruleFaults.Store(0)
	}
	for _, advance := range batch.Advances {
		s.partitions[advance.To.Partition].Offset = advance.To
	}
	for _, record := range batch.Quarantined {
		s.Log.Warn("record quarantined", "partition", record.Position.Partition, "offset", record.Position.Offset,
			"endpoint", record.Endpoint, "reason", record.Reason, "detail", record.Detail)
	}
	for _, over := range result.OverLimit {
		s.Log.Warn("record quarantined", "partition", over.Position.Partition, "offset", over.Position.Offset,
			"endpoint", over.Endpoint, "reason", decode.Unreadable, "detail", over.Why)
		s.metrics.quarantined.WithLabelValues(decode.Unreadable).Inc()
	}
	s.metrics.observe(readings)
	s.Metrics.Observe(result.Entries)
	if s.Observer != nil {
		s.observing.Lock()
		defer s.observing.Unlock()
		s.Observer(readings, result)
	}
	return nil
}
