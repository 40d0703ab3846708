package check

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka"
)

const grantACLs = "Grant this Kafka user the rights that docs/operations/connections.md lists."

// kafka also reports whether a broker answers.
func (c *checker) kafka(ctx context.Context) (findings []Finding, answers bool) {
	r := newReport("kafka", "brokers")
	cluster, err := kafka.Connect(c.config, c.Env, discardLog)
	if r.failed(err, "Set "+config.KafkaBrokers+" to HOST:PORT,HOST:PORT. docs/operations/connections.md has the variables for TLS and SASL.") {
		return r.findings, false
	}
	defer cluster.Close()
	if c.Offline {
		return r.skip("offline"), false
	}
	var brokers int
	if err = cluster.Ping(ctx); err == nil {
		brokers, err = cluster.Brokers(ctx)
	}
	switch {
	case errors.Is(err, kafka.ErrSecurityMismatch):
		r.problem(oneLine(err), "Make those variables agree with the brokers' listener; see docs/operations/connections.md.")
	case err != nil:
		r.problem("none answers: "+oneLine(err), "See that Kafka runs, and that this host reaches "+config.KafkaBrokers+" and the addresses that the brokers advertise.")
	}
	findings = r.orOK(fmt.Sprintf("the cluster answers, and has %d", brokers))
	if err != nil {
		return append(findings, newReport("kafka", "topics").skip("needs a broker")...), false
	} else if !c.configured() {
		return append(findings, newReport("kafka", "topics").skip("needs the config")...), false
	}

	topics := []string{cluster.Raw, cluster.Rejected}
	if c.Processor {
		topics = append(topics, cluster.Status)
	}
	for _, name := range topics {
		findings = append(findings, c.topic(ctx, cluster, name, brokers)...)
	}
	if c.Processor {
		findings = append(findings, c.deliveryGroups(ctx, cluster)...)
	}
	return findings, true
}

func (c *checker) topic(ctx context.Context, cluster *kafka.Cluster, name string, brokers int) []Finding {
	r := newReport("kafka", name)
	topic, err := cluster.Inspect(ctx, name)
	switch wanted := int(c.config.Kafka.ReplicationFactor); {
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		r.problem("this Kafka user has no rights on it", grantACLs)
	case err != nil:
		r.problem(oneLine(err), "See that the cluster is healthy, and that this host reaches the addresses that the brokers advertise.")
	case !topic.Exists && wanted > brokers:
		r.problem(fmt.Sprintf("it does not exist, and cannot be created with %d replicas on %d brokers", wanted, brokers),
			"Add brokers, or lower kafka.replication_factor.")
	case !topic.Exists:
		r.warn("it does not exist yet", "A service creates it when it starts, if its Kafka user may. If it should be there, look at kafka.topic_prefix.")
	}
	if !topic.Exists {
		return r.findings
	}

	if topic.Unfit != nil {
		r.problem(topic.Unfit.Problem, "No service starts on it: "+topic.Unfit.Fix+".")
	}
	if topic.Leaderless > 0 {
		r.problem(fmt.Sprintf("%d of its partitions have no leader", topic.Leaderless), "Bring back the brokers that hold them.")
	}
	if topic.UnderReplicated > 0 {
		r.warn(fmt.Sprintf("%d of its partitions have a replica out of sync", topic.UnderReplicated), "Find the broker that is down or behind.")
	}
	if grant := "Grant the processors' Kafka user Read on " + name + "."; topic.ReadDenied && name == cluster.Status {
		if len(c.config.Destinations) > 0 {
			r.problem("this Kafka user may not read it, so no destination gets its events", grant)
		}
		r.warn("this Kafka user may not read it, so after a restore the catch-up would stop, and GET /v1/changes fails",
			grant+" A catch-up reads there what consumers were told.")
	}
	if topic.ConfigDenied {
		r.warn("its settings are unchecked, since this Kafka user lacks DescribeConfigs", grantACLs)
	}
	if len(topic.Risks) > 0 && c.config.Live() {
		r.warn("a broker's failure can lose acknowledged events: "+strings.Join(topic.Risks, "; "),
			"Give it 3 replicas, min.insync.replicas=2 and unclean.leader.election.enable=false.")
	}
	if wanted := c.config.Kafka.Retention.Duration; name == cluster.Raw && topic.Retention > 0 && topic.Retention < wanted {
		r.warn(fmt.Sprintf("it keeps records for %s, not the %s of kafka.retention", model.Duration(topic.Retention), model.Duration(wanted)),
			fmt.Sprintf("Set its retention.ms to %d. Tillwire cannot recover from an outage, or a backup, that is older than the retention.", wanted.Milliseconds()))
	}
	return r.orOK(fmt.Sprintf("partitions: %d, replicas: %d", topic.Partitions, topic.Replicas))
}
