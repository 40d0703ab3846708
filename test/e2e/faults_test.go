package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// failRequests makes the broker answer one kind of request with an error, until the returned function is called.
func (s *system) failRequests(key kmsg.Key, err *kerr.Error) (mend func()) {
	return s.broker.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: err, Count: -1}).Remove
}

func TestAFailureAfterTheDedupInsertLeavesNothing(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.drain()
	mend := FailWrites(t, s.Database, "orders", "true", "53100")
	s.send("hmac", paid("A"))
	s.awaitLog("planted failure")

	Equal(t, "dedup records", Count(t, s.Database, "events WHERE source = 'hmac'"), 0)
	Equal(t, "payments", Count(t, s.Database, "payments"), 0)
	Equal(t, "history", len(s.order("A").History), 0)
	s.awaitStatus("the event still waits", func(status admin.Status) bool { return status.Backlog == 1 })

	mend()
	Equal(t, "history", s.story("A"), "paid")
	Equal(t, "events published", len(s.published("A")), 1)
}

func TestStoppingBeforeTheKafkaCommitAppliesNothingTwice(t *testing.T) {
	s := newSystemOnEmbeddedBroker(t)
	mend := s.failRequests(kmsg.OffsetCommit, kerr.GroupAuthorizationFailed)
	s.start().register("A")
	s.send("hmac", paid("A"))
	s.drain()
	s.processor.stop()
	committed, _ := kadm.NewClient(s.kafka()).FetchOffsets(t.Context(), s.Prefix+"tillwire-processor")
	Equal(t, "offsets that Kafka knows", len(committed.Offsets()), 0)

	mend()
	s.startProcessor()
	s.send("hmac", step(provider.RefundSucceeded, "A"))
	Equal(t, "history", s.story("A"), "paid refunded")
	Equal(t, "events published", len(s.published("A")), 2)
	Equal(t, "records read again", s.processor.metric("tillwire_events_duplicate_total"), 0)
}

func TestReadingEverythingAgainAppliesNothingTwice(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.send("hmac", paid("A"))
	s.drain()
	s.processor.stop()
	Exec(t, s.Database, "DELETE FROM offsets")
	_, err := kadm.NewClient(s.kafka()).DeleteGroup(t.Context(), s.Prefix+"tillwire-processor")
	Must(t, err)

	s.startProcessor().awaitMetric("tillwire_events_duplicate_total", 1)
	Equal(t, "history", s.story("A"), "paid")
	Equal(t, "events published", len(s.published("A")), 1)
}

func TestADatabaseOutageDelaysAndLosesNothing(t *testing.T) {
	s := newSystem(t)
	proxy, err := s.ProxyDatabase(t.Context())
	Must(t, err)
	s.start().register("A")
	s.drain()

	proxy.Stop()
	s.send("stripe", paid("A"))
	Equal(t, "ingest's readiness", s.ingest.get("/readyz").status, http.StatusOK)
	Equal(t, "the processor's readiness", s.processor.get("/readyz").status, http.StatusServiceUnavailable)
	Equal(t, "the processor's health", s.processor.get("/healthz").status, http.StatusOK)
	Equal(t, "the admin API", s.admin(http.MethodGet, "/v1/orders/A", "").status, http.StatusServiceUnavailable)

	// Even a processor that has never reached the database knows how long the event has waited.
	newcomer := s.launch(processorRole)
	for _, p := range []*service{s.processor, newcomer} {
		Eventually(t, "the event's age shows", func() bool { return p.metric("tillwire_oldest_unprocessed_age_seconds") > 0 })
		Equal(t, "backlog", p.metric("tillwire_backlog_records"), 1)
	}

	Must(t, proxy.Start())
	Equal(t, "history", s.story("A"), "paid")
	s.processor.awaitMetric("tillwire_oldest_unprocessed_age_seconds", 0)
}

func TestASilentBrokerMeansNoAcknowledgement(t *testing.T) {
	s := newSystemOnEmbeddedBroker(t)
	s.Config += "ingest: {ack_timeout: 300ms}"
	s.startIngest()
	s.broker.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		s.broker.KeepControl()
		return nil, nil, true
	})
	got := s.post("stripe", s.message("stripe", paid("A")))
	Equal(t, "answer", got.status, http.StatusServiceUnavailable)
	Equal(t, "Retry-After", got.header.Get("Retry-After"), "5")
}

func TestARefusedWriteIsRetriedByTheProviderAndAppliedOnce(t *testing.T) {
	s := newSystemOnEmbeddedBroker(t)
	s.Config += "ingest: {ack_timeout: 2s}"
	s.start().register("A")
	s.drain()
	mend := s.failRequests(kmsg.Produce, kerr.NotEnoughReplicasAfterAppend) // the record is stored all the same
	Equal(t, "answer", s.post("stripe", s.message("stripe", paid("A"))).status, http.StatusServiceUnavailable)
	mend()
	Eventually(t, "the retry is acknowledged", func() bool { return s.post("stripe", s.message("stripe", paid("A"))).status == http.StatusOK })
	Equal(t, "history", s.story("A"), "paid")
}

func TestTheOutboxWaitsForTheBroker(t *testing.T) {
	s := newSystemOnEmbeddedBroker(t).start()
	s.send("hmac", paid("A"))
	s.drain()
	mend := s.failRequests(kmsg.Produce, kerr.TopicAuthorizationFailed)
	s.register("A")
	Eventually(t, "the outbox's age shows", func() bool { return s.processor.metric("tillwire_outbox_age_seconds") > 0 })
	Equal(t, "rows", s.processor.metric("tillwire_outbox_rows"), 2)
	mend()
	Equal(t, "events published", len(s.published("A")), 1)
}

// startThreeProcessors starts them together, with ingest, and returns one that the test may stop.
func (s *system) startThreeProcessors() *service {
	s.t.Helper()
	first, second := s.launch(processorRole), s.launch(processorRole)
	s.start()
	first.whenReady()
	second.whenReady()
	Equal(s.t, "times migrated", strings.Count(s.logs.String(), "migrated the database"), 1)
	return first
}

// raceRefunds sends each order's payment and refund at once, and checks how they end. The two have different
// keys, so they race in different partitions and processors.
func (s *system) raceRefunds(orders int, halfway func()) {
	s.t.Helper()
	var senders sync.WaitGroup
	for i := range orders {
		order := fmt.Sprint("A", i)
		for _, message := range []provider.Message{s.message("stripe", paid(order)), s.message("stripe", step(provider.RefundSucceeded, order))} {
			senders.Go(func() { Equal(s.t, "answer", s.post("stripe", message).status, http.StatusOK) })
		}
		s.register(order)
		if i == orders/2 {
			halfway()
		}
	}
	senders.Wait()
	for i := range orders {
		Equal(s.t, "history", s.story(fmt.Sprint("A", i)), "paid refunded")
	}
	Equal(s.t, "events published", len(s.records(StatusTopic)), 2*orders)
}

func TestProcessorsThatStartTogetherShareTheWork(t *testing.T) {
	s := newSystem(t)
	first := s.startThreeProcessors()
	s.raceRefunds(60, first.stop)
}

func TestStoppingIngestFinishesTheRequestsInFlight(t *testing.T) {
	s := newSystem(t)
	s.startIngest()
	message := s.message("stripe", paid("A"))
	conn := s.dial(head(message, fmt.Sprint("Expect: 100-continue\r\nContent-Length: ", len(message.Body))))
	Equal(t, "the handler is reading", statusOn(t, conn), http.StatusContinue)

	s.ingest.Cancel()
	Eventually(t, "it is not ready", func() bool { return s.ingest.get("/readyz").status == http.StatusServiceUnavailable })
	_, err := conn.Write(message.Body)
	Must(t, err)
	Equal(t, "answer", statusOn(t, conn), http.StatusOK)
	s.ingest.stop()
	Equal(t, "records", len(s.records(RawTopic)), 1)
}

func TestAnUnfitTopicStopsTheStart(t *testing.T) {
	for setting, value := range map[string]string{"cleanup.policy": "compact", "max.message.bytes": "1000000"} {
		t.Run(setting, func(t *testing.T) {
			s := newSystem(t)
			_, err := kadm.NewClient(s.kafka()).CreateTopic(t.Context(), 1, 1, map[string]*string{setting: &value}, s.Prefix+RawTopic)
			Must(t, err)
			ingest := s.launch(ingestRole)
			<-ingest.Stopped
			if ingest.Err == nil || !strings.Contains(ingest.Err.Error(), setting+"="+value) {
				t.Errorf("got %v", ingest.Err)
			}
		})
	}
}
