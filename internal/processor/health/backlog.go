package health

import (
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

// A Backlog is what is not yet applied.
type Backlog struct {
	// Size counts the records, deferred ones too, and the orders that a catch-up has yet to derive.
	// It is above 0 until a catch-up has ended.
	Size int64
	// Next is the first unapplied offset of each partition that has one.
	Next map[int32]int64
}

// MeasureBacklog compares Kafka's end offsets with the database offsets. If the log was read first, a Size of 0 means
// that every record acknowledged before then is applied.
func MeasureBacklog(log kafka.Log, progress store.Progress) Backlog {
	applied := map[int32]int64{}
	for _, offset := range progress.Offsets {
		if offset.BelongsTo(log.TopicID) {
			applied[offset.Partition] = offset.Next
		}
	}
	b := Backlog{Size: progress.OrdersToDerive + progress.Deferred.Count, Next: map[int32]int64{}}
	for partition, span := range log.Partitions {
		b.Size += max(span.End-applied[partition], 0)
		if next := max(applied[partition], span.Start); next < span.End {
			b.Next[partition] = next
		}
	}
	if progress.StatusTopic.Due {
		b.Size = max(b.Size, 1)
	}
	return b
}
