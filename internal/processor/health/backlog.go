package health

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

// A Backlog is what is not yet applied.
type Backlog struct {
	// Size counts the records, and the orders that a catch-up has yet to derive.
	Size int64
	next map[int32]int64 // of the partitions that still hold a record which waits
}

// MeasureBacklog compares the log with the progress. If the log was read first, a Size of 0 means that all that was
// acknowledged before then is applied.
func MeasureBacklog(log kafka.Log, progress store.Progress) Backlog {
	applied := map[int32]int64{}
	for _, offset := range progress.Offsets {
		if offset.TopicID == log.TopicID {
			applied[offset.Partition] = offset.Next
		}
	}
	b := Backlog{Size: progress.OrdersToDerive, next: map[int32]int64{}}
	for partition, span := range log.Partitions {
		b.Size += max(span.End-applied[partition], 0)
		if next := max(applied[partition], span.Start); next < span.End {
			b.next[partition] = next
		}
	}
	return b
}

// Oldest returns when the oldest record that waits was written, or the zero time if none does.
func (b Backlog) Oldest(ctx context.Context, cluster *kafka.Cluster) (oldest time.Time, err error) {
	first, err := cluster.FirstRecords(ctx, b.next)
	for _, record := range first {
		if oldest.IsZero() || record.Timestamp.Before(oldest) {
			oldest = record.Timestamp
		}
	}
	return oldest, err
}
