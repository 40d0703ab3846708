package fault

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tillwire/tillwire/internal/local/kafka"
	"github.com/tillwire/tillwire/test/chaos/site"
	"github.com/tillwire/tillwire/test/harness"
)

// CutKafka outlasts ingest's wait for an acknowledgement.
var CutKafka = Fault{"cut off all brokers", func(ctx context.Context, t *turn) error {
	t.Target = "all brokers"
	return t.cut(ctx, 5*time.Second, 7*time.Second, t.site.BrokerLinks...)
}}

const addsPartitions = "add partitions" // which cannot be undone, and so is never repeated

// Each waits until all replicas are in sync again, so no two brokers are ever down together.
var kafkaFaults = []Fault{
	{"kill a partition's leader", onLeader(func(ctx context.Context, t *turn, node *kafka.Node) error {
		node.End(syscall.SIGKILL)
		t.hold(ctx, 0, 3*time.Second)
		return node.Restart()
	})},
	{"pause a partition's leader", onLeader(func(ctx context.Context, t *turn, node *kafka.Node) error {
		node.Signal(syscall.SIGSTOP)
		defer node.Signal(syscall.SIGCONT)
		t.hold(ctx, 3*time.Second, 9*time.Second)
		return nil
	})},
	{"cut off a broker", onLeader(func(ctx context.Context, t *turn, node *kafka.Node) error {
		return t.cut(ctx, 0, 3*time.Second, t.site.BrokerLinks[node.ID])
	})},
	{"silence a broker", onLeader(func(ctx context.Context, t *turn, node *kafka.Node) error {
		return t.silence(ctx, t.site.BrokerLinks[node.ID])
	})},
	{"slow the brokers", func(ctx context.Context, t *turn) error {
		t.Target = "all brokers"
		return t.slow(ctx, t.site.BrokerLinks...)
	}},
	CutKafka,
	{addsPartitions, addPartitions},
}

// onLeader aims a fault at the broker that leads one of the raw topic's partitions.
func onLeader(inject func(context.Context, *turn, *kafka.Node) error) func(context.Context, *turn) error {
	return func(ctx context.Context, t *turn) error {
		node, err := t.leader(ctx, t.random.Int32N(site.Partitions))
		if err != nil {
			return err
		}
		t.Target = fmt.Sprint("broker-", node.ID)
		if err := inject(ctx, t, node); err != nil {
			return err
		}
		return t.site.Kafka.WaitInSync(ctx)
	}
}

func (t *turn) leader(ctx context.Context, partition int32) (node *kafka.Node, err error) {
	topic := t.site.Prefix + harness.RawTopic
	err = t.site.Poll.Until(ctx, "the partition has a leader", func() error {
		topics, err := t.site.KafkaAdmin.ListTopics(ctx, topic)
		detail, found := topics[topic].Partitions[partition]
		if !found || detail.Leader < 0 {
			return errors.Join(err, fmt.Errorf("partition %d has no leader", partition))
		}
		node = t.site.Kafka.Nodes[detail.Leader]
		return nil
	})
	return node, err
}

// addPartitions moves most orders to another partition, at a different moment for each producer.
func addPartitions(ctx context.Context, t *turn) error {
	total := site.Partitions + 1 + t.random.IntN(3)
	t.Target = fmt.Sprint(total, " in all")
	return t.site.Poll.Until(ctx, "the partitions are added", func() error {
		answers, err := t.site.KafkaAdmin.UpdatePartitions(ctx, total, t.site.Prefix+harness.RawTopic)
		if err = errors.Join(err, answers.Error()); errors.Is(err, kerr.InvalidPartitions) {
			return nil // an earlier try had worked
		}
		return err
	})
}
