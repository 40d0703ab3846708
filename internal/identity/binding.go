package identity

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/store"
)

const fixSettings = "Correct " + config.DatabaseURL + ", " + config.KafkaBrokers + " or kafka.topic_prefix. " +
	"To move the installation on purpose, see docs/operations/runbook.md#moving-to-other-topics."

// differ reports whether two ids are both known, and are not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// otherOffsets returns the id of another topic that the offset of one of this topic's partitions belongs to, if any.
func (r reading) otherOffsets() string {
	for partition, id := range r.database.OffsetTopics {
		if int(partition) < r.topic.Partitions && differ(id, r.topic.TopicID) {
			return id
		}
	}
	return ""
}

// boundTopicID returns the id of the database's topic. Earlier versions keep it only with the offsets.
func (r reading) boundTopicID() string {
	other := r.otherOffsets()
	if other == "" && r.database.OffsetTopics[0] != "" {
		return r.database.OffsetTopics[0]
	}
	return cmp.Or(r.database.Binding.TopicID, other)
}

// bindingMismatch compares what the database belongs to with what this process has.
func (r reading) bindingMismatch(workedOn string) *Mismatch {
	refuse := func(format string, values ...any) *Mismatch {
		return &Mismatch{OtherInstallation, fmt.Sprintf(format, values...), fixSettings}
	}
	bound, topicID := r.database.Binding, r.boundTopicID()
	sharesKey := slices.ContainsFunc(r.keyIDs, func(id string) bool { return slices.Contains(bound.SealKeyIDs, id) })
	switch {
	case differ(bound.Topic, r.names.Raw):
		return refuse("the database belongs to the topic %s, and this process has %s", bound.Topic, r.names.Raw)
	case topicID != "" && topicID == r.topic.TopicID:
		return nil
	case bound.Topic != "" && len(r.keyIDs) > 0 && !sharesKey:
		return refuse("the database belongs to an installation with other seal keys, and nothing shows that the %s on these brokers is its topic", r.names.Raw)
	case !differ(topicID, r.topic.TopicID) && differ(bound.ClusterID, r.topic.ClusterID):
		return refuse("the database belongs to the Kafka cluster %s, and these brokers are %s", bound.ClusterID, r.topic.ClusterID)
	case !differ(topicID, r.topic.TopicID):
		return nil
	case workedOn != "" && workedOn == r.topic.ClusterID: // recreated under this process, whose workers stop its partitions
		return nil
	case r.database.InUse:
		return refuse("processors are working on this database with another topic (id %s) than the %s on these brokers (id %s)",
			topicID, r.names.Raw, r.topic.TopicID)
	case r.otherOffsets() == "": // nothing was read from the old topic
		return nil
	default:
		return &Mismatch{
			NewTopic, "the database's offsets belong to another topic than the " + r.names.Raw + " on these brokers",
			"If the topic was recreated or the brokers were replaced, run `tillwire resume --all`. " + fixSettings,
		}
	}
}

// binding returns the database's binding as a processor that may work on it leaves it.
func (r reading) binding() store.Binding {
	bound := r.database.Binding
	keys := slices.Concat(bound.SealKeyIDs, r.keyIDs)
	slices.Sort(keys)
	return store.Binding{
		Topic: r.names.Raw, TopicID: cmp.Or(r.topic.TopicID, bound.TopicID), ClusterID: cmp.Or(r.topic.ClusterID, bound.ClusterID),
		SealKeyIDs: slices.Compact(keys),
	}
}
