package outbox_test

import (
	"crypto/rand"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tillwire/tillwire/internal/processor/processortest"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const parked = "outbox WHERE parked_at IS NOT NULL"

// enqueue adds a message of random bytes, which no compression makes smaller.
func enqueue(t *testing.T, f *processortest.Fixture, local bool, key string, size int) {
	body := make([]byte, size)
	rand.Read(body)
	conn := harness.Connect(t, f.Database)
	defer conn.Close(t.Context())
	_, err := conn.Exec(t.Context(), `INSERT INTO outbox (created_at, local, key, body) VALUES (now(), $1, $2, $3)`, local, key, body)
	Must(t, err)
}

// sizes returns the sizes of a topic's messages, by key.
func sizes(t *testing.T, f *processortest.Fixture, topic string) string {
	records, err := f.Records(t.Context(), topic)
	Must(t, err)
	byKey := map[string][]int{}
	for _, r := range records {
		byKey[string(r.Key)] = append(byKey[string(r.Key)], len(r.Value))
	}
	return fmt.Sprint(byKey)
}

func admin(t *testing.T, f *processortest.Fixture) *kadm.Client {
	client, err := f.KafkaClient()
	Must(t, err)
	t.Cleanup(client.Close)
	return kadm.NewClient(client)
}

func TestARefusedStatusEventHoldsOnlyItsOwnOrderUntilItIsResent(t *testing.T) {
	f := processortest.New(t)
	brokers := admin(t, f)
	f.Cluster.Status += ".small"
	_, err := brokers.CreateTopic(t.Context(), 1, 1, map[string]*string{"max.message.bytes": new("20000")}, f.Cluster.Status)
	Must(t, err)
	enqueue(t, f, false, "A", 1)
	enqueue(t, f, false, "B", 2)
	enqueue(t, f, false, "B", 30000)
	enqueue(t, f, false, "B", 3)
	enqueue(t, f, false, "C", 15000) // these two are too large only together
	enqueue(t, f, false, "D", 15000)
	start(f)
	f.Await("outbox", 2)
	enqueue(t, f, false, "B", 4)
	enqueue(t, f, false, "A", 5)
	f.Await("outbox", 3)
	topic := harness.StatusTopic + ".small"
	Equal(t, "published", sizes(t, f, topic), "map[A:[1 5] B:[2] C:[15000] D:[15000]]")

	progress, err := f.Store.Progress(t.Context())
	Must(t, err)
	Equal(t, "waiting, parked and whose", fmt.Sprintf("%d %d %s", progress.Outbox.Count, progress.Parked, progress.OldestParked[0].Key), "0 1 B")
	rejections, err := f.Store.Rejections(t.Context(), store.Page{Limit: 10})
	Must(t, err)
	Equal(t, "the rejection", rejections[0].Kind()+" "+rejections[0].Reason, "parked message_too_large")

	_, err = brokers.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("100000")}}, f.Cluster.Status)
	Must(t, err)
	Eventually(t, "the new limit holds, and the outbox is empty", func() bool {
		_, err := f.Store.Unpark(t.Context())
		Must(t, err)
		return f.Count("outbox") == 0
	})
	Equal(t, "published", sizes(t, f, topic), "map[A:[1 5] B:[2 30000 3 4] C:[15000] D:[15000]]")
}

func TestARefusedLocalCopyHoldsNothing(t *testing.T) {
	f := processortest.New(t)
	enqueue(t, f, true, "A", 2<<20)
	f.Register("A", "B")
	start(f)
	f.Await("outbox", 1)
	Equal(t, "parked", f.Count(parked+" AND length(body) > 1e6"), 1)

	resent, err := f.Store.Unpark(t.Context())
	Must(t, err)
	Equal(t, "resent", resent, 1)
	f.Await(parked, 1)
}

func TestOnlyAnErrorAboutTheRecordParksIt(t *testing.T) {
	for refusal, want := range map[*kerr.Error]int{kerr.InvalidRecord: 1, kerr.TopicAuthorizationFailed: 0, kerr.InvalidTimestamp: 0} {
		t.Run(refusal.Message, func(t *testing.T) {
			t.Parallel()
			broker := harness.EmbeddedBroker(t)
			f := processortest.NewOn(t, broker.ListenAddrs()[0])
			broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: refusal})
			enqueue(t, f, false, "A", 1)
			start(f)
			f.Await("outbox WHERE parked_at IS NULL", 0)
			Equal(t, "parked", f.Count(parked), want)
		})
	}
}

func TestEventsWaitForADeletedStatusTopicToBeCreatedAgain(t *testing.T) {
	f := processortest.New(t)
	enqueue(t, f, false, "A", 1)
	start(f)
	f.Await("outbox", 0)
	_, err := admin(t, f).DeleteTopic(t.Context(), f.Cluster.Status)
	Must(t, err)
	Eventually(t, "the topic is missing", func() bool { return f.Cluster.IsMissing(t.Context(), f.Cluster.Status) })

	enqueue(t, f, false, "A", 2)
	f.Register("B")
	f.Await("outbox WHERE local", 0)
	Eventually(t, "the topic is created", func() bool {
		_, err := f.Cluster.EnsureTopics(t.Context(), []string{f.Cluster.Status})
		return err == nil
	})
	f.Await("outbox", 0)
	Equal(t, "published", sizes(t, f, harness.StatusTopic), "map[A:[2]]")
	copies, err := f.Records(t.Context(), harness.RawTopic)
	Must(t, err)
	Equal(t, "records on the raw topic", len(copies), 1)
}
