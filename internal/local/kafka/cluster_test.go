//go:build integration

package kafka_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/local/kafka"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestThreeNodesBehindProxiesOutliveALeader(t *testing.T) {
	cluster, err := kafka.Start(t.Context(), kafka.Options{
		Dir: t.TempDir(), Nodes: 3, HeapMiB: 256,
		Properties: map[string]string{"broker.session.timeout.ms": "4000"},
		Advertise: func(_ int, addr string) (string, error) {
			proxy, err := Proxy(t.Context(), addr)
			if err != nil {
				return "", err
			}
			t.Cleanup(proxy.Stop)
			return proxy.Listen, nil
		},
	})
	Must(t, err)
	defer cluster.Stop()
	client, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(cluster.Brokers(), ",")...), kgo.UnknownTopicRetries(100)) // a broker may learn of the topic late
	Must(t, err)
	defer client.Close()
	_, err = kadm.NewClient(client).CreateTopic(t.Context(), 1, 3, nil, "t")
	Must(t, err)
	produce := func() int64 {
		record, err := client.ProduceSync(t.Context(), &kgo.Record{Topic: "t"}).First()
		Must(t, err)
		return record.Offset
	}
	describe := func() (kadm.Metadata, kadm.PartitionDetail) {
		fresh, err := kgo.NewClient(kgo.SeedBrokers(cluster.Nodes[0].Addr)) // with nothing cached
		Must(t, err)
		defer fresh.Close()
		metadata, err := kadm.NewClient(fresh).Metadata(t.Context(), "t")
		Must(t, err)
		return metadata, metadata.Topics["t"].Partitions[0]
	}

	Equal(t, "the first offset", produce(), 0)
	Must(t, cluster.WaitInSync(t.Context()))
	metadata, partition := describe()
	for _, broker := range metadata.Brokers {
		Equal(t, "advertised", fmt.Sprint(broker.Host, ":", broker.Port), cluster.Nodes[broker.NodeID].Addr)
	}
	leader := cluster.Nodes[partition.Leader]
	leader.End(syscall.SIGKILL)
	Equal(t, "the offset under the next leader", produce(), 1)

	Must(t, leader.Restart())
	Must(t, cluster.WaitInSync(t.Context()))
	_, partition = describe()
	Equal(t, "replicas in sync", len(partition.ISR), 3)
}
