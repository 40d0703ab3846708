package kafka_test

import (
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/test/harness"
	"github.com/tillwire/tillwire/test/harness/assert"
)

func connect(t *testing.T, broker string) *kafka.Cluster {
	t.Helper()
	cluster, err := kafka.Connect(new(config.Default()), config.Env{config.KafkaBrokers: broker}, slog.New(slog.DiscardHandler))
	assert.Must(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

func TestAMemberLeavesAGroupThatDoesNotAnswer(t *testing.T) {
	broker := harness.EmbeddedBroker(t)
	joining := make(chan struct{})
	joined := sync.OnceFunc(func() { close(joining) })
	for _, key := range []kmsg.Key{kmsg.JoinGroup, kmsg.LeaveGroup} {
		broker.ControlKey(int16(key), func(kmsg.Request) (kmsg.Response, error, bool) {
			broker.KeepControl()
			joined()
			return nil, nil, true
		})
	}
	cluster := connect(t, broker.ListenAddrs()[0])
	client, leave, err := cluster.NewMember("group", kgo.ConsumeTopics("topic"))
	assert.Must(t, err)
	_, err = kadm.NewClient(client).CreateTopic(t.Context(), 1, 1, nil, "topic")
	assert.Must(t, err)
	client.ForceMetadataRefresh()
	<-joining

	left := make(chan struct{})
	go func() {
		leave()
		close(left)
	}()
	select {
	case <-left:
	case <-time.After(30 * time.Second):
		t.Fatal("it still waits for the group, and an orchestrator would have killed it by now")
	}
}
