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
)

// A decoded record is one that the batch moves past.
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
		if fault := reading.Fault; fault != nil && fault.Stops() && (record.Offset >= p.Waiver.To || fault.Detail != p.Waiver.Detail) {
			stops[p] = store.Stop{Reason: fault.Reason, Detail: fault.Detail}
			continue
		}
		batch = append(batch, decoded{reading, record.LeaderEpoch, record.Timestamp})
	}

	if err := s.commitIsolatingBadData(ctx, batch); err != nil {
		return err
	}
	for p, why := range stops {
		if err := s.stop(ctx, p, why); err != nil {
			return err
		}
	}
	return nil
}

// commitIsolatingBadData is the net under the adapters' own checks. If the database refuses a value, it
// halves the batch until the record at fault stands alone, and quarantines that one.
func (s *session) commitIsolatingBadData(ctx context.Context, batch []decoded) error {
	if len(batch) == 0 {
		return nil
	}
	err := s.commitBatch(ctx, batch)
	switch {
	case !store.IsBadData(err):
		return err
	case len(batch) == 1:
		batch[0].Events = nil
		batch[0].Fault = &decode.Fault{Reason: decode.Unreadable, Detail: "the database refuses one of its values"}
		return s.commitBatch(ctx, batch)
	}
	half := len(batch) / 2
	if err := s.commitIsolatingBadData(ctx, batch[:half]); err != nil {
		return err
	}
	return s.commitIsolatingBadData(ctx, batch[half:])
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
		to.Next, to.LeaderEpoch = r.Position.Offset+1, r.leaderEpoch
		advances[from.Partition] = store.Advance{From: from.Next, To: to, LastAt: r.writtenAt}
	}
	for _, partition := range slices.Sorted(maps.Keys(advances)) {
		batch.Advances = append(batch.Advances, advances[partition])
	}

	result, err := s.Ledger.Apply(ctx, batch)
	if err != nil {
		return err
	}
	for _, advance := range batch.Advances {
		s.partitions[advance.To.Partition].Offset = advance.To
	}
	for _, record := range batch.Quarantined {
		s.Log.Warn("record quarantined", "partition", record.Position.Partition, "offset", record.Position.Offset,
			"endpoint", record.Endpoint, "reason", record.Reason, "detail", record.Detail)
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
