package testenv

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

// EmbeddedBroker starts a broker in this process that speaks Kafka's protocol and can be told to misbehave.
func EmbeddedBroker(t testing.TB) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1))
	Must(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}
