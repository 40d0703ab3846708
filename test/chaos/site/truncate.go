package site

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tillwire/tillwire/internal/local/kafka"
	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/harness"
)

// A destroyedWebhook may have a row of events that still points at its offset, which another record now has.
type destroyedWebhook struct {
	fingerprint string
	receivedAt  time.Time
}

// SetReplicas moves a partition of the raw topic to some brokers, and waits until that is done.
func (s *Site) SetReplicas(ctx context.Context, partition int32, brokers ...int32) error {
	topic := s.Prefix + harness.RawTopic
	return s.Poll.Until(ctx, "the partition has its replicas", func() error {
		topics, err := s.KafkaAdmin.ListTopics(ctx, topic)
		detail := topics[topic].Partitions[partition]
		if err == nil && slices.Equal(detail.Replicas, brokers) && len(detail.ISR) == len(brokers) {
			return nil
		}
		var request kadm.AlterPartitionAssignmentsReq
		request.Assign(topic, partition, brokers)
		answers, alterErr := s.KafkaAdmin.AlterPartitionAssignments(ctx, request)
		return errors.Join(err, alterErr, answers.Error(), fmt.Errorf("it has %v, and %v in sync", detail.Replicas, detail.ISR))
	})
}

// ElectUncleanly makes the only replica of a partition its leader again. Kafka does not trust a broker that was killed.
func (s *Site) ElectUncleanly(ctx context.Context, partition int32) error {
	topic := s.Prefix + harness.RawTopic
	return s.Poll.Until(ctx, "the partition has a leader", func() error {
		results, err := s.KafkaAdmin.ElectLeaders(ctx, kadm.ElectLiveReplica, kadm.TopicsSet{topic: {partition: {}}})
		result, found := results[topic][partition]
		if !found {
			return errors.Join(err, errors.New("the answer lacks the partition"))
		}
		if errors.Is(result.Err, kerr.ElectionNotNeeded) { // it has a leader: the new one, or the killed one until that is fenced
			_, err := endOffsetsOnce(ctx, s.KafkaAdmin, topic)
			return err
		}
		return result.Err
	})
}

// RawEnd returns the next offset of a partition of the raw topic.
func (s *Site) RawEnd(ctx context.Context, partition int32) (int64, error) {
	ends, err := endOffsets(ctx, s.Installation, harness.RawTopic)
	return ends[partition], err
}

// TruncateLog cuts a partition's file on a broker that has ended, from the first batch at or after an offset, as a
// loss of power would. It returns the fingerprints of the webhooks that are gone.
func (s *Site) TruncateLog(node *kafka.Node, partition int32, from int64) (fingerprints []string, err error) {
	path := filepath.Join(node.PartitionDir(s.Prefix+harness.RawTopic, partition), fmt.Sprintf("%020d.log", 0))
	log, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// Each batch begins with its first offset, and the length of the rest.
	const prefix = 8 + 4
	kept := 0
	for kept+prefix <= len(log) && int64(binary.BigEndian.Uint64(log[kept:])) < from {
		kept += prefix + int(binary.BigEndian.Uint32(log[kept+8:]))
	}
	if kept >= len(log) {
		return nil, fmt.Errorf("%s has no batch from offset %d", path, from)
	}
	gone, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: from, Partition: partition},
		&kmsg.FetchResponseTopicPartition{Partition: partition, RecordBatches: log[kept:]}, kgo.DefaultDecompressor(), nil)
	s.truncated, err = append(s.truncated, partition), gone.Err
	for _, record := range gone.Records {
		if isWebhook(record) {
			receivedAt, malformed := time.Parse(time.RFC3339Nano, header(record, "tillwire-received-at"))
			webhook := destroyedWebhook{check.Fingerprint(record.Value), receivedAt}
			s.destroyed[position{partition, record.Offset}] = webhook
			fingerprints, err = append(fingerprints, webhook.fingerprint), errors.Join(err, malformed)
		}
	}
	return fingerprints, errors.Join(err, os.Truncate(path, int64(kept)))
}
