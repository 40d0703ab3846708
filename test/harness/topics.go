package harness

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

// The topics, without an installation's prefix.
const (
	RawTopic      = "payments.raw"
	RejectedTopic = "payments.rejected"
	StatusTopic   = "orders.status"
)

// KafkaClient returns a new client of the installation's brokers.
func (in *Installation) KafkaClient(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options, kgo.SeedBrokers(in.Brokers...))...)
}

// ReadTopic passes on each record that one of the topics holds now, in order within each partition.
func (in *Installation) ReadTopic(ctx context.Context, topic string, each func(*kgo.Record) error) error {
	topic = in.Prefix + topic
	ctx, cancel := context.WithTimeout(ctx, in.Poll.Limit)
	defer cancel()
	client, err := in.KafkaClient(kgo.ConsumeTopics(topic))
	if err != nil {
		return err
	}
	defer client.Close()
	var starts, ends kadm.ListedOffsets
	if err := in.Poll.Until(ctx, topic+" has its leaders", func() error {
		var startsErr, endsErr error
		starts, startsErr = kadm.NewClient(client).ListStartOffsets(ctx, topic)
		ends, endsErr = kadm.NewClient(client).ListEndOffsets(ctx, topic)
		return errors.Join(startsErr, endsErr, starts.Error(), ends.Error())
	}); err != nil {
		return err
	}

	var unread int64
	ends.Each(func(end kadm.ListedOffset) { unread += end.Offset - starts[topic][end.Partition].Offset })
	for unread > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("read %s: %w", topic, err)
		}
		for record := range fetches.RecordsAll() {
			if record.Offset < ends[topic][record.Partition].Offset {
				unread--
			}
			if err := each(record); err != nil {
				return fmt.Errorf("%s, partition %d, offset %d: %w", topic, record.Partition, record.Offset, err)
			}
		}
	}
	return nil
}

// Records returns all that one of the topics holds.
func (in *Installation) Records(ctx context.Context, topic string) (records []*kgo.Record, err error) {
	err = in.ReadTopic(ctx, topic, func(record *kgo.Record) error {
		records = append(records, record)
		return nil
	})
	return records, err
}

// StatusEvents returns what a consumer of the status topic has been told, by the records' keys, which are order ids.
func (in *Installation) StatusEvents(ctx context.Context) (map[string][]orderstatus.Event, error) {
	events := map[string][]orderstatus.Event{}
	return events, in.ReadTopic(ctx, StatusTopic, func(record *kgo.Record) error {
		event, err := orderstatus.Parse(record.Value)
		events[string(record.Key)] = append(events[string(record.Key)], event)
		return err
	})
}

// AwaitWorkers waits out the rebalances of a processor's start, which go on after it is ready.
func (in *Installation) AwaitWorkers(ctx context.Context) error { return in.AwaitWorkersOf(ctx, 1) }

// AwaitWorkersOf is [Installation.AwaitWorkers] for several processors.
func (in *Installation) AwaitWorkersOf(ctx context.Context, processors int) error {
	cfg, err := in.ParsedConfig()
	if err != nil {
		return err
	}
	client, err := in.KafkaClient()
	if err != nil {
		return err
	}
	defer client.Close()
	name, want := in.Prefix+"tillwire-processor", min(processors*cfg.Processor.Workers, int(in.Partitions))
	return in.Poll.Until(ctx, "each worker has its partitions", func() error {
		groups, err := kadm.NewClient(client).DescribeGroups(ctx, name)
		group, working := groups[name], 0
		for _, member := range group.Members {
			if assigned, ok := member.Assigned.AsConsumer(); ok && len(assigned.Topics) > 0 {
				working++
			}
		}
		return errors.Join(err, poll.Require(group.State == "Stable" && working >= want, "the group is %s, with %d at work", group.State, working))
	})
}

// DeleteTopics deletes the installation's topics.
func (in *Installation) DeleteTopics(ctx context.Context) error {
	client, err := in.KafkaClient()
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = kadm.NewClient(client).DeleteTopics(ctx, in.Prefix+RawTopic, in.Prefix+RejectedTopic, in.Prefix+StatusTopic)
	return err
}
