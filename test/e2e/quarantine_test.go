package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const otherSealKey = "a-new-seal-key-0123456789-0123456789"

func (s *system) awaitStop(reason string) admin.Stop {
	s.t.Helper()
	return s.awaitStatus("a partition has stopped for "+reason, func(status admin.Status) bool {
		return len(status.Stopped) > 0 && status.Stopped[0].Reason == reason
	}).Stopped[0]
}

// purge deletes all that the raw topic holds, as its retention would.
func (s *system) purge() {
	s.t.Helper()
	kafka := kadm.NewClient(s.kafka())
	ends, err := kafka.ListEndOffsets(s.t.Context(), s.Prefix+RawTopic)
	Must(s.t, err)
	deleted, err := kafka.DeleteRecords(s.t.Context(), ends.Offsets())
	Must(s.t, err)
	Must(s.t, deleted.Error())
}

func TestWriteAccessToTheTopicCannotPayAnOrder(t *testing.T) {
	s := newSystem(t).start()
	s.send("hmac", paid("A"))
	genuine := s.records(RawTopic)[0]
	s.register("B")

	body := bytes.ReplaceAll(genuine.Value, []byte(`A"`), []byte(`B"`))
	body = bytes.ReplaceAll(body, []byte("evt_A"), []byte("evt_B"))
	Must(t, s.kafka().ProduceSync(t.Context(),
		&kgo.Record{Topic: genuine.Topic, Key: []byte("B"), Value: body, Headers: genuine.Headers},
		&kgo.Record{Topic: genuine.Topic, Key: []byte("B"), Value: body},
	).FirstErr())
	Equal(t, "history after the forgeries", s.story("B"), "")
	Equal(t, "kind", s.awaitRejections("bad_seal", 2)[0].Kind, "quarantined")

	s.send("hmac", paid("B")) // under the id that the forgeries claimed
	Equal(t, "history", s.story("B"), "paid")
}

func TestAnUnreadableEventBlocksNothing(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	body := string(s.message("stripe", paid("A")).Body)
	Equal(t, "answer", s.post("stripe", s.signed(strings.ReplaceAll(body, "5000", "-5000"))).status, http.StatusOK)
	s.send("stripe", paid("A"))
	Equal(t, "history", s.story("A"), "paid")
	Equal(t, "detail", s.awaitRejections("unreadable", 1)[0].Detail, "data.object.amount is not an integer from 0 to 2^53-1")
}

func TestAValueThatTheDatabaseRefusesIsIsolated(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.processor.stop()
	FailWrites(t, s.Database, "events", "NEW.type = 'payment.failed'", "22021")
	s.send("hmac", step(provider.PaymentPending, "A"), step(provider.PaymentFailed, "A"), paid("A"))

	s.startProcessor()
	Equal(t, "history", s.story("A"), "paid")
	Equal(t, "outcomes", s.outcomes(), "applied applied")
	s.awaitRejections("unreadable", 1)
}

func TestIngestDeployedFirstStopsAPartitionUntilTheProcessorFollows(t *testing.T) {
	for reason, deploy := range map[string]func(*system){
		"unknown_key":      func(s *system) { s.Env[config.SealKeys] = otherSealKey + "," + sealKey },
		"unknown_endpoint": func(s *system) { s.Config = defaultEndpoints },
	} {
		t.Run(reason, func(t *testing.T) {
			s := newSystem(t)
			if reason == "unknown_endpoint" {
				s.Config = "endpoints: {stripe: {provider: stripe, secrets: [{env: SECRET}]}}"
			}
			s.start().register("A", "B")
			s.drain()
			old := s.ingest
			deploy(s)
			s.startIngest()
			s.send("hmac", paid("A"))
			s.awaitStop(reason)
			s.processor.awaitMetric("tillwire_stopped_partitions", 1)

			s.ingest = old
			s.send("stripe", step(provider.PaymentFailed, "A"), paid("B"))
			Eventually(t, "another partition goes on", func() bool { return s.order("B").Status == orderstatus.Paid })
			Equal(t, "the order behind the stop", s.order("A").Status, orderstatus.Pending)

			s.processor.stop()
			s.startProcessor()
			Equal(t, "history", s.story("A"), "paid")
			s.processor.awaitMetric("tillwire_stopped_partitions", 0)
		})
	}
}

// stopPartitionOf puts a record under a seal key that no processor has before an order's later events.
func (s *system) stopPartitionOf(order string) {
	s.t.Helper()
	Must(s.t, s.AwaitWorkers(s.t.Context())) // a rebalance would lift the stop for a moment
	ingest, keys := s.ingest, s.Env[config.SealKeys]
	s.Env[config.SealKeys] = otherSealKey
	s.startIngest()
	s.send("hmac", step(provider.PaymentPending, order), step(provider.PaymentAuthorized, order))
	s.ingest, s.Env[config.SealKeys] = ingest, keys
}

func TestRecordsThatExpiredUnreadStopTheirPartition(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.drain()
	s.processor.stop()
	s.send("hmac", paid("A"))
	s.purge()
	s.send("hmac", step(provider.PaymentFailed, "A"))

	s.startProcessor()
	stop := s.awaitStop("gap")
	Equal(t, "detail", stop.Detail, "the topic no longer holds offsets 1 to 1, which the database has not applied")
	Equal(t, "status", s.order("A").Status, orderstatus.Pending)
	Equal(t, "resuming elsewhere", s.admin(http.MethodPost, fmt.Sprintf("/v1/stops/%d/0/resume", stop.Partition), "").status, http.StatusConflict)

	s.tillwire(fmt.Sprint("resume --partition ", stop.Partition)).says("tillwire reconcile --since 20")
	Equal(t, "history", s.story("A"), "failed")
}

func TestARecreatedTopicStopsItsPartitions(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.drain()
	_, err := kadm.NewClient(s.kafka()).DeleteTopic(t.Context(), s.Prefix+RawTopic)
	Must(t, err)
	Eventually(t, "the topic is gone", func() bool { // or the new ingest would find it, and not make it again
		topics, err := kadm.NewClient(s.kafka()).ListTopics(t.Context())
		return err == nil && !topics.Has(s.Prefix+RawTopic)
	})
	s.startIngest()
	s.send("hmac", paid("A"))
	s.awaitStatus("all have stopped", func(status admin.Status) bool { return len(status.Stopped) == partitions })
	s.awaitStop("topic_recreated")

	s.tillwire("resume --all").says("tillwire reconcile --since")
	Equal(t, "history", s.story("A"), "paid")
}

func TestRecordsUnderAnUnknownKeyCanBeQuarantinedAndReplayedLater(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.stopPartitionOf("A")
	s.send("hmac", step(provider.PaymentFailed, "A"))
	s.awaitStop("unknown_key")
	s.tillwire("status").says("unknown_key", "tillwire resume")
	s.tillwire("resume --all").says("tillwire replay --quarantined")
	Equal(t, "history", s.story("A"), "failed")
	s.awaitRejections("unknown_key", 2)
	s.tillwire("resume --all").failsWith("no such partition is stopped")
	s.tillwire("replay --quarantined").says("Still unreadable 2")

	s.Env[config.SealKeys] += "," + otherSealKey
	s.tillwire("replay --quarantined").says("Records selected 2", "Out of quarantine 2")
	Equal(t, "history", s.story("A"), "failed authorized")
	s.awaitRejections("unknown_key", 0)

	s.Env[config.SealKeys] = sealKey
	s.stopPartitionOf("A") // the waiver was for the records that were there
	s.awaitStop("unknown_key")
}

func TestAParkedMessageIsShownAndCanBeResent(t *testing.T) {
	s := newSystem(t).start()
	Exec(t, s.Database, `INSERT INTO outbox (created_at, local, key, body) VALUES (now(), true, 'huge', repeat('x', 2000000)::bytea)`)
	s.register("A")
	s.send("hmac", paid("A"))
	Equal(t, "history", s.story("A"), "paid")
	s.processor.awaitMetric("tillwire_parked_messages", 1)
	s.tillwire("status").says("Messages parked 1", "message_too_large", `"huge"`, "tillwire resend")
	s.tillwire("rejections").says("parked", "message_too_large", `"huge"`)

	Exec(t, s.Database, `UPDATE outbox SET body = '{}' WHERE key = 'huge'`)
	s.tillwire("resend").says("outbox: 1.")
	s.awaitStatus("it is published", func(status admin.Status) bool { return status.Parked == 0 && status.Outbox == 0 })
}
