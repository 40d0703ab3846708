package broker

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// ErrUnfit is wrapped by the errors of [Cluster.EnsureTopics] that waiting will not mend.
var ErrUnfit = errors.New("the topics cannot be used as they are")

// EnsureTopics creates the topics that are missing and checks all of them. It returns the settings
// under which an acknowledged event could be lost.
func (c *Cluster) EnsureTopics(ctx context.Context) (risks []string, err error) {
	metadata, err := c.admin.Metadata(ctx, c.Raw, c.Rejected, c.Status)
	if err != nil {
		return nil, fmt.Errorf("describe topics: %w", err)
	}
	for _, topic := range metadata.Topics.Sorted() {
		err := topic.Err
		if errors.Is(err, kerr.UnknownTopicOrPartition) {
			err = c.createTopic(ctx, topic.Topic, len(metadata.Brokers))
		}
		if refusal := (*kerr.Error)(nil); errors.As(err, &refusal) && !refusal.Retriable {
			return nil, fmt.Errorf("%w: %s: %w", ErrUnfit, topic.Topic, err)
		} else if err != nil {
			return nil, fmt.Errorf("topic %s: %w", topic.Topic, err)
		}
	}
	return c.checkTopics(ctx)
}

func (c *Cluster) createTopic(ctx context.Context, topic string, brokers int) error {
	replicas := c.settings.ReplicationFactor
	if replicas == 0 {
		replicas = int16(min(3, brokers))
	}
	partitions := c.settings.Partitions
	if topic == c.Rejected {
		partitions = 1
	}
	_, err := c.admin.CreateTopic(ctx, partitions, replicas, map[string]*string{
		"cleanup.policy":                 new("delete"),
		"retention.ms":                   new(strconv.FormatInt(c.settings.Retention.Milliseconds(), 10)),
		"max.message.bytes":              new(strconv.Itoa(int(c.maxRecordBytes))),
		"min.insync.replicas":            new(strconv.Itoa(int(min(2, replicas)))),
		"unclean.leader.election.enable": new("false"),
	}, topic)
	if errors.Is(err, kerr.TopicAlreadyExists) { // another process was quicker
		return nil
	}
	if err != nil {
		return fmt.Errorf("create it: %w", err)
	}
	c.log.Info("created topic", "topic", topic, "partitions", partitions, "replicas", replicas)
	return nil
}

func (c *Cluster) checkTopics(ctx context.Context) (risks []string, err error) {
	topics, err := c.admin.ListTopics(ctx, c.Raw, c.Status)
	if err = errors.Join(err, topics.Error()); err != nil {
		return nil, fmt.Errorf("describe topics: %w", err)
	}
	described, err := c.admin.DescribeTopicConfigs(ctx, c.Raw, c.Status)
	if err != nil {
		return nil, fmt.Errorf("describe topic settings: %w", err)
	}
	for _, topic := range described {
		if errors.Is(topic.Err, kerr.TopicAuthorizationFailed) {
			risks = append(risks, topic.Name+": its settings may not be read, so they are unchecked")
			continue
		} else if topic.Err != nil {
			return nil, fmt.Errorf("describe the settings of %s: %w", topic.Name, topic.Err)
		}
		settings := settingsOf(topic)
		if topic.Name == c.Raw {
			if err := c.checkFit(settings); err != nil {
				return nil, err
			}
		}
		for _, risk := range durabilityRisks(settings, topics[topic.Name].Partitions.NumReplicas()) {
			risks = append(risks, topic.Name+": "+risk)
		}
	}
	return risks, nil
}

func settingsOf(topic kadm.ResourceConfig) map[string]string {
	settings := map[string]string{}
	for _, setting := range topic.Configs {
		settings[setting.Key] = setting.MaybeValue()
	}
	return settings
}

func (c *Cluster) checkFit(raw map[string]string) error {
	if policy := raw["cleanup.policy"]; policy != "" && policy != "delete" {
		return fmt.Errorf("%w: %s has cleanup.policy=%s, which keeps one event per order; set it to delete", ErrUnfit, c.Raw, policy)
	}
	if limit, err := strconv.Atoi(raw["max.message.bytes"]); err == nil && limit < int(c.maxRecordBytes) {
		return fmt.Errorf("%w: %s has max.message.bytes=%d; raise it to %d, or lower ingest.max_body_bytes to %d",
			ErrUnfit, c.Raw, limit, c.maxRecordBytes, limit-recordOverheadBytes)
	}
	return nil
}

func durabilityRisks(settings map[string]string, replicas int) []string {
	var risks []string
	if replicas < 3 {
		risks = append(risks, fmt.Sprintf("it has %d of the 3 replicas that it should", replicas))
	}
	if settings["min.insync.replicas"] == "1" {
		risks = append(risks, "min.insync.replicas is 1, not 2")
	}
	if settings["unclean.leader.election.enable"] == "true" {
		risks = append(risks, "unclean.leader.election.enable is true")
	}
	return risks
}
