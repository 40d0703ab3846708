package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Topic is the state of one of the installation's topics.
type Topic struct {
	Exists               bool
	Partitions, Replicas int
	// Leaderless and UnderReplicated count partitions with no leader, and with a replica that is out of sync.
	Leaderless, UnderReplicated int
	ReadDenied                  bool // this Kafka user lacks Read
	// ConfigDenied means that this Kafka user lacks DescribeConfigs, so the fields below are incomplete.
	ConfigDenied bool
	Retention    time.Duration // 0 if it is unlimited or unknown
	Unfit        *UnfitError   // why a service would refuse to start on it
	Risks        []string      // the settings under which an acknowledged event could be lost
}

// Brokers returns how many brokers the cluster has.
func (c *Cluster) Brokers(ctx context.Context) (int, error) {
	metadata, err := c.admin.BrokerMetadata(ctx)
	return len(metadata.Brokers), addSettingsHint(err)
}

// IsMissing reports whether a broker says that a topic does not exist.
func (c *Cluster) IsMissing(ctx context.Context, name string) bool {
	_, err := c.describeTopic(ctx, name)
	return errors.Is(err, kerr.UnknownTopicOrPartition)
}

// Inspect checks a topic as [Cluster.EnsureTopics] would, but creates nothing.
func (c *Cluster) Inspect(ctx context.Context, name string) (Topic, error) {
	metadata, err := c.describeTopic(ctx, name)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return Topic{}, nil
	} else if err != nil {
		return Topic{}, fmt.Errorf("describe it: %w", err)
	}

	topic := Topic{Exists: true, Partitions: len(metadata.Partitions)}
	if rights := metadata.AuthorizedOperations; rights > 0 { // otherwise the broker does not say
		topic.ReadDenied = rights&(1<<kmsg.ACLOperationRead) == 0
	}
	for i, partition := range metadata.Partitions {
		if i == 0 || len(partition.Replicas) < topic.Replicas {
			topic.Replicas = len(partition.Replicas)
		}
		if partition.Leader < 0 {
			topic.Leaderless++
		} else if len(partition.ISR) < len(partition.Replicas) {
			topic.UnderReplicated++
		}
	}
	settings, err := c.topicConfig(ctx, name)
	topic.ConfigDenied = errors.Is(err, kerr.TopicAuthorizationFailed)
	if err != nil && !topic.ConfigDenied {
		return Topic{}, fmt.Errorf("describe its settings: %w", err)
	}
	if ms, err := strconv.ParseInt(settings["retention.ms"], 10, 64); err == nil && ms > 0 {
		topic.Retention = time.Duration(min(ms, maxRetention.Milliseconds())) * time.Millisecond
	}
	if name == c.Raw {
		topic.Unfit = c.checkFit(settings)
	}
	if name != c.Rejected {
		topic.Risks = durabilityRisks(settings, topic.Replicas)
	}
	return topic, nil
}

// Kafka accepts retentions that would overflow a Duration.
const maxRetention = 100 * 365 * 24 * time.Hour
