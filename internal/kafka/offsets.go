package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Log is what a topic holds at one moment.
type Log struct {
	TopicID    string // changes when the topic is deleted and created again
	Partitions map[int32]Span

	metadata kmsg.MetadataResponseTopic
}

// A Span is the offsets from Start up to, but not including, End.
type Span struct{ Start, End int64 }

// Ends returns each partition's end offset.
func (l Log) Ends() map[int32]int64 {
	ends := make(map[int32]int64, len(l.Partitions))
	for partition, span := range l.Partitions {
		ends[partition] = span.End
	}
	return ends
}

// RawLog reads the raw topic's id, and the start and end offsets of its partitions.
func (c *Cluster) RawLog(ctx context.Context) (Log, error) { return c.readLog(ctx, c.Raw) }

// StatusLog is [Cluster.RawLog] for the status topic. It needs no right to read the topic.
func (c *Cluster) StatusLog(ctx context.Context) (Log, error) { return c.readLog(ctx, c.Status) }

// StatusTopicID returns the status topic's id.
func (c *Cluster) StatusTopicID(ctx context.Context) (string, error) {
	metadata, err := c.describeTopic(ctx, c.Status)
	if err != nil {
		return "", fmt.Errorf("describe %s: %w", c.Status, err)
	}
	return kadm.TopicID(metadata.TopicID).String(), nil
}

func (c *Cluster) readLog(ctx context.Context, topic string) (Log, error) {
	metadata, err := c.describeTopic(ctx, topic)
	if err != nil {
		return Log{}, fmt.Errorf("describe %s: %w", topic, err)
	}
	starts, startErr := c.admin.ListStartOffsets(ctx, topic)
	ends, endErr := c.admin.ListEndOffsets(ctx, topic)
	if err := errors.Join(startErr, endErr, starts.Error(), ends.Error()); err != nil {
		if errors.Is(err, kerr.UnknownTopicID) {
			c.client.PurgeTopicsFromClient(topic)
		}
		// A broker that has just started, or lost a partition, may not know the topic. That does not make it deleted.
		return Log{}, fmt.Errorf("list the offsets of %s: %s", topic, err.Error())
	}

	log := Log{TopicID: kadm.TopicID(metadata.TopicID).String(), Partitions: map[int32]Span{}, metadata: metadata}
	ends.Each(func(end kadm.ListedOffset) {
		start, _ := starts.Lookup(topic, end.Partition)
		log.Partitions[end.Partition] = Span{Start: start.Offset, End: end.Offset}
	})
	return log, nil
}

// OldestTimestamp returns the earliest timestamp among [Cluster.FirstRecords], or the zero time for no offsets.
func (c *Cluster) OldestTimestamp(ctx context.Context, offsets map[int32]int64) (oldest time.Time, err error) {
	records, err := c.FirstRecords(ctx, offsets)
	for _, record := range records {
		if oldest.IsZero() || record.Timestamp.Before(oldest) {
			oldest = record.Timestamp
		}
	}
	return oldest, err
}

// FirstRecords reads the raw topic's first record at or after each given offset. It waits for those records,
// so each offset must be before the end.
func (c *Cluster) FirstRecords(ctx context.Context, offsets map[int32]int64) (map[int32]*kgo.Record, error) {
	if len(offsets) == 0 {
		return nil, nil
	}
	from := map[int32]kgo.Offset{}
	for partition, offset := range offsets {
		from[partition] = kgo.NewOffset().At(offset)
	}
	client, err := c.NewConsumer(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{c.Raw: from}),
		kgo.FetchMaxPartitionBytes(16<<10), // a broker always sends at least one batch, whatever its size
	)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	first := map[int32]*kgo.Record{}
	for len(first) < len(offsets) {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("read %s: %w", c.Raw, err)
		}
		for record := range fetches.RecordsAll() {
			if first[record.Partition] == nil {
				first[record.Partition] = record
				client.PauseFetchPartitions(map[string][]int32{c.Raw: {record.Partition}})
			}
		}
	}
	return first, nil
}
