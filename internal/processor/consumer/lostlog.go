package consumer

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

// lastApplied returns the offsets of the last applied records that the log should still have.
func lastApplied(offsets []store.Offset, log kafka.Log) map[int32]int64 {
	last := map[int32]int64{}
	for _, offset := range offsets {
		if span := log.Partitions[offset.Partition]; knowsLastRecord(offset) && span.Start < offset.Next && offset.Next <= span.End {
			last[offset.Partition] = offset.Next - 1
		}
	}
	return last
}

func knowsLastRecord(offset store.Offset) bool {
	return offset.Next > 0 && offset.LeaderEpoch >= 0 && !offset.LastAt.IsZero()
}

// lostRecords returns a stop if reading on from an offset would miss records. Last is what the log has in the
// place of the last applied record, or nil.
func lostRecords(offset store.Offset, log kafka.Log, last *kgo.Record) store.Stop {
	span := log.Partitions[offset.Partition]
	found := last != nil && last.Offset == offset.Next-1
	switch {
	case !offset.BelongsTo(log.TopicID):
		return store.TopicRecreated(span.Start)
	case offset.Stop.Reason == store.StopTruncated && (!found || wasReplaced(offset, last)):
		return offset.Stop // only the return of the last applied record proves that nothing is lost
	case offset.Next < span.Start:
		return store.Stop{Reason: store.StopGap, Resume: span.Start,
			Detail: fmt.Sprintf("the topic no longer holds offsets %d to %d, which the database has not applied", offset.Next, span.Start-1)}
	case offset.Next > span.End:
		return store.Stop{Reason: store.StopTruncated, Resume: span.Start,
			Detail: fmt.Sprintf("the log ends at offset %d, before the database's %d", span.End, offset.Next)}
	case found && wasReplaced(offset, last):
		return replacedStop(offset)
	default:
		return store.Stop{}
	}
}

// wasReplaced goes by the timestamp: a record that took the offset of a lost one was written later.
func wasReplaced(offset store.Offset, last *kgo.Record) bool {
	return last.Offset == offset.Next-1 && last.Timestamp.UnixMilli() != offset.LastAt.UnixMilli()
}

// replacedStop resumes from the start of the log, since nothing shows where the loss began. What was applied
// before is then skipped as a duplicate.
func replacedStop(offset store.Offset) store.Stop {
	return store.Stop{Reason: store.StopTruncated,
		Detail: fmt.Sprintf("offset %d holds another record than the one that was applied, so the brokers have lost records", offset.Next-1)}
}

// A connectionCounter counts a client's connections to brokers.
type connectionCounter struct{ atomic.Int64 }

func (c *connectionCounter) OnBrokerConnect(kgo.BrokerMetadata, time.Duration, net.Conn, error) {
	c.Add(1)
}

// checkLogAfterReconnect stops the partitions of some fetched records whose logs were replaced. A broker that comes
// back on an older disk can be refilled before the next fetch, which then succeeds. Only the new connection shows it.
func (s *session) checkLogAfterReconnect(ctx context.Context, records []*kgo.Record) error {
	connections, last := s.connections.Load(), map[int32]int64{}
	for _, record := range records {
		if p := s.partitions[record.Partition]; p != nil && p.checkedAt != connections && p.Stop.Reason == "" {
			p.checkedAt = connections
			if knowsLastRecord(p.Offset) {
				last[p.Partition] = p.Next - 1
			}
		}
	}
	found, err := s.Cluster.FirstRecords(ctx, last)
	if err != nil {
		return err
	}
	for partition, record := range found {
		if p := s.partitions[partition]; wasReplaced(p.Offset, record) {
			if err := s.stop(ctx, p, replacedStop(p.Offset)); err != nil {
				return err
			}
		}
	}
	return nil
}
