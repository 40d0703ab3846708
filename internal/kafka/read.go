package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A read that gets nothing for this long has lost its broker.
const readTimeout = time.Minute

// OffsetsSince returns, for each partition of the raw topic, the offset of the first record that was
// written at or after a time, or else the partition's end.
func (c *Cluster) OffsetsSince(ctx context.Context, since time.Time) (map[int32]int64, error) {
	return c.offsetsSince(ctx, c.Raw, since)
}

// StatusOffsetsSince is [Cluster.OffsetsSince] for the status topic.
func (c *Cluster) StatusOffsetsSince(ctx context.Context, since time.Time) (map[int32]int64, error) {
	return c.offsetsSince(ctx, c.Status, since)
}

func (c *Cluster) offsetsSince(ctx context.Context, topic string, since time.Time) (map[int32]int64, error) {
	listed, err := c.admin.ListOffsetsAfterMilli(ctx, max(since.UnixMilli(), 0), topic)
	if err = errors.Join(err, listed.Error()); err != nil {
		return nil, fmt.Errorf("find a time in %s: %w", topic, err)
	}
	offsets := map[int32]int64{}
	listed.Each(func(at kadm.ListedOffset) { offsets[at.Partition] = at.Offset })
	return offsets, nil
}

// Read calls each for the records in a span of one partition of the raw topic, in order. It joins no group.
func (c *Cluster) Read(ctx context.Context, partition int32, span Span, each func(*kgo.Record) error) error {
	return c.read(ctx, c.Raw, partition, span, each)
}

// ReadStatus is [Cluster.Read] for the status topic.
func (c *Cluster) ReadStatus(ctx context.Context, partition int32, span Span, each func(*kgo.Record) error) error {
	return c.read(ctx, c.Status, partition, span, each)
}

func (c *Cluster) read(ctx context.Context, topic string, partition int32, span Span, each func(*kgo.Record) error) error {
	if span.Start >= span.End {
		return nil
	}
	client, err := c.NewConsumer(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {partition: kgo.NewOffset().At(span.Start)}}),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
	)
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		pollCtx, cancel := context.WithTimeout(ctx, readTimeout)
		fetches := client.PollFetches(pollCtx)
		cancel()
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("read partition %d of %s: %w", partition, topic, err)
		}
		for record := range fetches.RecordsAll() {
			if record.Offset < span.End {
				err = each(record)
			}
			if err != nil || record.Offset >= span.End-1 {
				return err
			}
		}
	}
}
