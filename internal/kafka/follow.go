package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// A broker sends at least one batch, whatever its size.
	partitionFetchBytes = 64 << 10
	statusPollInterval  = 100 * time.Millisecond
	statusPollTimeout   = 5 * time.Second
)

// ErrReadDenied means that this Kafka user lacks Read on the status topic.
var ErrReadDenied = errors.New("the processors' Kafka user may not read the status topic")

// StatusAfter returns up to limit records that follow a cursor, and the cursor after them. It returns a [GapError]
// rather than skip one. It keeps no state, so any process can go on from any cursor.
//
// The partitions are merged by timestamp, which keeps an order's events in order when added partitions move its key.
func (c *Cluster) StatusAfter(ctx context.Context, from Cursor, limit int) ([]*kgo.Record, Cursor, error) {
	log, err := c.StatusLog(ctx)
	if err != nil {
		return nil, from, err
	}
	if err := c.findGap(ctx, log, from); err != nil {
		return nil, from, err
	}
	var records []*kgo.Record
	next, fetched, partitions := from.Clone(), map[int32][]*kgo.Record{}, log.sortedPartitions()
	for len(records) < limit {
		var oldest *kgo.Record
		for _, partition := range partitions {
			if len(fetched[partition]) == 0 {
				if fetched[partition], err = c.fetchAfter(ctx, log, next, partition); errors.Is(err, errReplaced) {
					return nil, from, c.truncated(ctx, log, from, partition)
				} else if err != nil {
					return nil, from, fmt.Errorf("read partition %d of %s: %w", partition, c.Status, err)
				}
			}
			if first := fetched[partition]; len(first) > 0 && (oldest == nil || first[0].Timestamp.Before(oldest.Timestamp)) {
				oldest = first[0]
			}
		}
		if oldest == nil {
			break
		}
		records, fetched[oldest.Partition] = append(records, oldest), fetched[oldest.Partition][1:]
		next.Positions[oldest.Partition] = After(oldest)
	}
	return records, next, nil
}

func (l Log) sortedPartitions() []int32 { return slices.Sorted(maps.Keys(l.Partitions)) }

var errReplaced = errors.New("another record has the offset of the last one that was read")

// fetchAfter returns a partition's next records, or none at the log's end. It begins one record early, to see that
// this is still the one that was read. It moves the cursor only over offsets that hold no record.
func (c *Cluster) fetchAfter(ctx context.Context, log Log, cursor Cursor, partition int32) ([]*kgo.Record, error) {
	at, span := cursor.Positions[partition], log.Partitions[partition]
	if at.Next >= span.End {
		return nil, nil
	}
	offset := at.Next
	if at.LastMilli != 0 && at.Next > span.Start {
		offset--
	}
	for offset < span.End {
		records, following, err := c.fetch(ctx, log, partition, offset, -1)
		if err != nil {
			return nil, err
		}
		if len(records) > 0 && records[0].Offset < at.Next {
			if records[0].Timestamp.UnixMilli() != at.LastMilli {
				return nil, errReplaced
			}
			records = records[1:]
		}
		// What was written since the log was read must wait, or it could overtake an older record of another partition.
		if records = slices.DeleteFunc(records, func(r *kgo.Record) bool { return r.Offset >= span.End }); len(records) > 0 {
			return records, nil
		}
		offset = following
	}
	cursor.Positions[partition] = Position{Next: span.End}
	return nil, nil
}

// fetch asks a partition's leader for the records from an offset on. A broker whose leader epoch is below minEpoch refuses.
func (c *Cluster) fetch(ctx context.Context, log Log, partition int32, offset int64, minEpoch int32) (records []*kgo.Record, following int64, err error) {
	at := slices.IndexFunc(log.metadata.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition == partition })
	if at < 0 || log.metadata.Partitions[at].Leader < 0 {
		return nil, 0, kerr.LeaderNotAvailable
	}
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = partition, offset, partitionFetchBytes
	wanted.CurrentLeaderEpoch = max(log.metadata.Partitions[at].LeaderEpoch, minEpoch)
	request := kmsg.NewPtrFetchRequest()
	request.MaxBytes = partitionFetchBytes
	request.Topics = []kmsg.FetchRequestTopic{{Topic: c.Status, TopicID: log.metadata.TopicID, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	answer, err := c.client.Broker(int(log.metadata.Partitions[at].Leader)).RetriableRequest(ctx, request)
	if err != nil {
		return nil, 0, err
	}
	response := answer.(*kmsg.FetchResponse)
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, 0, cmp.Or(kerr.ErrorForCode(response.ErrorCode), errNothingFetched)
	}
	options := kgo.ProcessFetchPartitionOpts{Topic: c.Status, Partition: partition, Offset: offset}
	decompressor := c.client.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	fetched, following := kgo.ProcessFetchPartition(options, &response.Topics[0].Partitions[0], decompressor, nil)
	switch {
	case errors.Is(fetched.Err, kerr.TopicAuthorizationFailed):
		return nil, 0, ErrReadDenied
	case fetched.Err == nil && following <= offset:
		return nil, 0, errNothingFetched
	default:
		return fetched.Records, following, fetched.Err
	}
}

var errNothingFetched = errors.New("the broker sent no record")

// AwaitStatus returns once [Cluster.StatusAfter] may have something to say about a cursor, or ctx has ended. However
// many wait, the process asks the brokers only once in each interval.
func (c *Cluster) AwaitStatus(ctx context.Context, from Cursor) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(statusPollInterval / 2):
		}
		if log, known := c.recentStatus.get(ctx, c); known && !log.endsAt(from) {
			return
		}
	}
}

// A recentLog is the status topic's log as of a moment ago.
type recentLog struct {
	mu  sync.Mutex
	log Log // zero after an error, which no cursor is at the end of
	at  time.Time
}

// get reports false while another caller is asking the brokers.
func (r *recentLog) get(ctx context.Context, c *Cluster) (log Log, known bool) {
	if !r.mu.TryLock() {
		return Log{}, false
	}
	defer r.mu.Unlock()
	if time.Since(r.at) >= statusPollInterval {
		ctx, cancel := context.WithTimeout(ctx, statusPollTimeout)
		defer cancel()
		r.log, _ = c.StatusLog(ctx) // the read that follows meets the error too, and reports it
		r.at = time.Now()
	}
	return r.log, true
}
