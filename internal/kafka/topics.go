package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// An UnfitError is a fault in the topics or their ACLs that a retry cannot fix, so a service does not start.
type UnfitError struct {
	Problem string
	Fix     string // what to change; empty if the problem is the broker's own error
}

func (e *UnfitError) Error() string {
	return strings.TrimSuffix("the topics cannot be used as they are: "+e.Problem+"; "+e.Fix, "; ")
}

// EnsureTopics creates those of the topics that are missing, and checks them. It returns the settings
// under which an acknowledged event could be lost.
func (c *Cluster) EnsureTopics(ctx context.Context, names []string) (risks []string, err error) {
	if err := c.Ping(ctx); err != nil { // Ping does not retry, so it returns the cause at once
		return nil, fmt.Errorf("reach Kafka: %w", err)
	}
	// Not through kadm, which caches metadata, and whose authorisation error does not name the topic.
	request := kmsg.NewPtrMetadataRequest()
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	metadata, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return nil, fmt.Errorf("describe topics: %w", err)
	}
	replicas := map[string]int{}
	for _, topic := range metadata.Topics {
		name, err := *topic.Topic, kerr.ErrorForCode(topic.ErrorCode)
		switch {
		case errors.Is(err, kerr.UnknownTopicOrPartition):
			replicas[name], err = c.createTopic(ctx, name, len(metadata.Brokers))
		case errors.Is(err, kerr.TopicAuthorizationFailed):
			err = fmt.Errorf("this Kafka user has no rights on it: %w", err)
		case len(topic.Partitions) > 0:
			replicas[name] = len(topic.Partitions[0].Replicas)
		}
		if kafkaErr, ok := errors.AsType[*kerr.Error](err); ok && !kafkaErr.Retriable {
			return nil, &UnfitError{Problem: name + ": " + err.Error()}
		} else if err != nil {
			return nil, fmt.Errorf("topic %s: %w", name, err)
		}
	}
	delete(replicas, c.Rejected) // it holds only counts, so its durability does not matter
	return c.checkTopics(ctx, replicas)
}

// describeTopic sends its own metadata request. A cached one could name a deleted topic or miss a new partition.
func (c *Cluster) describeTopic(ctx context.Context, name string) (kmsg.MetadataResponseTopic, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &name}}
	request.IncludeTopicAuthorizedOperations = true
	metadata, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return kmsg.MetadataResponseTopic{}, err
	}
	return metadata.Topics[0], kerr.ErrorForCode(metadata.Topics[0].ErrorCode)
}

// createTopic returns how many replicas the new topic has.
func (c *Cluster) createTopic(ctx context.Context, topic string, brokers int) (int, error) {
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
	switch {
	case err == nil:
		c.log.Info("created topic", "topic", topic, "partitions", partitions, "replicas", replicas)
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return 0, fmt.Errorf("it does not exist, and this Kafka user may not create it: %w", err)
	case !errors.Is(err, kerr.TopicAlreadyExists): // another process may have created it first
		return 0, fmt.Errorf("create it: %w", err)
	}
	return int(replicas), nil
}

func (c *Cluster) checkTopics(ctx context.Context, replicas map[string]int) (risks []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(replicas)) {
		settings, err := c.topicConfig(ctx, name)
		if errors.Is(err, kerr.TopicAuthorizationFailed) {
			risks = append(risks, name+": its settings are unchecked, since this Kafka user lacks DescribeConfigs")
		} else if err != nil {
			return nil, fmt.Errorf("describe the settings of %s: %w", name, err)
		}
		if name == c.Raw {
			if unfit := c.checkFit(settings); unfit != nil {
				return nil, unfit
			}
		}
		for _, risk := range durabilityRisks(settings, replicas[name]) {
			risks = append(risks, name+": "+risk)
		}
	}
	return risks, nil
}

func (c *Cluster) topicConfig(ctx context.Context, name string) (map[string]string, error) {
	// A broker learns of a new topic a moment after the controller creates it, so an unknown topic is retried briefly.
	topic, err := backoff.Retry(ctx, func() (kadm.ResourceConfig, error) {
		described, describeErr := c.admin.DescribeTopicConfigs(ctx, name)
		topic, missing := described.On(name, nil)
		if errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
			return topic, topic.Err
		}
		return topic, backoff.Permanent(cmp.Or(describeErr, missing, topic.Err))
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxElapsedTime(5*time.Second))
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for _, setting := range topic.Configs {
		settings[setting.Key] = setting.MaybeValue()
	}
	return settings, nil
}

func (c *Cluster) checkFit(raw map[string]string) *UnfitError {
	if policy := raw["cleanup.policy"]; policy != "" && policy != "delete" {
		return &UnfitError{fmt.Sprintf("%s has cleanup.policy=%s, which keeps one event per order", c.Raw, policy), "set it to delete"}
	}
	if limit, err := strconv.Atoi(raw["max.message.bytes"]); err == nil && limit < int(c.maxRecordBytes) {
		return &UnfitError{
			fmt.Sprintf("%s has max.message.bytes=%d", c.Raw, limit),
			fmt.Sprintf("raise it to %d, or lower ingest.max_body_bytes to %d", c.maxRecordBytes, limit-recordOverheadBytes),
		}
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
