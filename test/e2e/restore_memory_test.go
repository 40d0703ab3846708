package e2e

// A restore gives back what consumers were told, also where the facts alone would not.

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// keyedBy is the config of a sender whose order id is in a field.
func keyedBy(field string) string {
	return "endpoints: {hmac: {provider: hmac, secrets: [{env: SECRET}], order_id_key: " + field + "}}"
}

// report sends an event of the generic payload, whose further fields are given.
func (s *system) report(id, eventType, paymentID, fields string) {
	s.t.Helper()
	body := fmt.Sprintf(`{"id":%q,"type":%q,"payment_id":%q,"currency":"USD",%s}`, id, eventType, paymentID, fields)
	Equal(s.t, "the answer to "+id, s.post("hmac", s.signedAs(signature.HMAC{}, body)).status, http.StatusOK)
}

// verdict returns an order's status and the causes of its open reviews.
func (s *system) verdict(id string) string {
	s.t.Helper()
	order := s.order(id)
	var causes []string
	for _, review := range order.Reviews {
		causes = append(causes, review.Cause)
	}
	slices.Sort(causes)
	return strings.Join(append([]string{string(order.Status)}, causes...), " ")
}

// restoreWhileStopped stops the processor, runs a restore, and starts one with a config.
func (s *system) restoreWhileStopped(restore func(), config string) {
	s.t.Helper()
	s.awaitPublished()
	s.processor.stop()
	restore()
	s.Config = config
	s.startProcessor()
}

// awaitPublished waits until the group's commits say that all is applied and published.
func (s *system) awaitPublished() {
	s.t.Helper()
	s.drain()
	cluster, err := kafka.Connect(s.parsedConfig(), s.Env, slog.New(slog.DiscardHandler))
	Must(s.t, err)
	defer cluster.Close()
	Eventually(s.t, "the published offsets are at the end", func() bool {
		log, logErr := cluster.RawLog(s.t.Context())
		committed, err := cluster.Committed(s.t.Context())
		for partition, end := range log.Ends() {
			if committed[partition].PublishedTo < end {
				return false
			}
		}
		return logErr == nil && err == nil
	})
}

func (s *system) restoreToNothing() { s.Env[config.DatabaseURL] = Database(s.t) }

// historyThatFactsCannotGiveBack leaves four orders at statuses that rest on the order of arrival.
func (s *system) historyThatFactsCannotGiveBack() {
	s.t.Helper()
	s.register("reversed", "late", "first", "second", "plain")
	s.report("r1", "payment.succeeded", "r", `"order_id":"reversed","amount":5000,"version":1`)
	s.report("l1", "payment.cancelled", "l", `"order_id":"late","amount":5000`)
	s.report("f1", "payment.succeeded", "f", `"order_id":"first","amount":5000`)
	s.report("p1", "payment.succeeded", "p", `"order_id":"plain","amount":5000`)
	s.drain()
	s.report("r2", "payment.failed", "r", `"order_id":"reversed","amount":5000,"version":2`)
	s.report("l2", "payment.succeeded", "l", `"order_id":"late","amount":5000`)
	s.report("f2", "payment.succeeded", "f", `"order_id":"second","amount":5000`)
	s.drain()
}

func TestARestoreKeepsAStatusThatRestsOnTheOrderOfArrival(t *testing.T) {
	s := newSystem(t).start()
	restore := s.backUp()
	s.historyThatFactsCannotGiveBack()
	s.restoreWhileStopped(restore, s.Config)
	s.awaitCatchUp()

	Equal(t, "the reversed payment", s.verdict("reversed"), "paid no_transition")
	Equal(t, "the late money", s.verdict("late"), "cancelled cancelled_payment")
	Equal(t, "the order named first", s.verdict("first"), "paid names_another_order")
	Equal(t, "the order named second", s.verdict("second"), "pending counts_for_another_order")
	Equal(t, "history", s.story("plain"), "paid updated")
	Equal(t, "shipped", strings.Join(s.consume(0).shipped, " "), "first plain reversed")
}

func TestARestoreUnderAnotherConfigOpensReviewsAndShipsNothing(t *testing.T) {
	s := newSystem(t)
	s.Config = keyedBy("order_id")
	s.start().register("A", "B")
	restore := s.backUp()
	s.report("1", "payment.succeeded", "pay", `"order_id":"A","cart":"B","amount":5000`)

	for range 2 { // the second restore finds the first one's result on the status topic
		s.restoreWhileStopped(restore, keyedBy("cart"))
		s.awaitRecovered()
		Equal(t, "the order that was paid", s.verdict("A"), "paid no_transition")
		Equal(t, "the order that was not", s.verdict("B"), "pending changed_by_restore")
	}
	s.report("2", "refund.succeeded", "pay", `"cart":"B","refund_id":"re","amount":1`)
	Equal(t, "after a refund", s.verdict("B"), "pending changed_by_restore")
	Equal(t, "shipped", strings.Join(s.consume(0).shipped, " "), "A")
	s.resolve(s.review("B"), "accept")
	Equal(t, "after the decision", s.verdict("B"), "partially_refunded")
}

func TestALaterEventDoesNotLetAnOrderShipOnAPastThatReadsDifferently(t *testing.T) {
	s := newSystem(t)
	s.Config = keyedBy("order_id")
	s.start().register("A", "B", "C")
	restore := s.backUp()
	s.report("1", "payment.succeeded", "pay", `"order_id":"A","cart":"B","amount":5000`)
	s.restoreWhileStopped(func() {
		restore()
		s.report("2", "payment.failed", "other", `"cart":"B","amount":5000`)
		s.report("3", "payment.succeeded", "new", `"cart":"C","amount":5000`)
	}, keyedBy("cart"))
	s.awaitCatchUp()
	Equal(t, "the order with an old payment", s.verdict("B"), "pending changed_by_restore")
	Equal(t, "the order with a new one", s.verdict("C"), "paid")
}

func TestAnEmptyDatabaseReadsTheWholeStatusTopic(t *testing.T) {
	s := newSystem(t).start()
	s.register("A", "B", "C", "D", "E", "F", "G", "H")
	s.send("hmac", paid("A"), paid("B"), paid("C"), paid("D"), paid("E"), paid("F"), paid("G"), paid("H"))
	s.drain()
	// A repeat that was written minutes after all status events, which a backup of that age would not need.
	repeat := s.records(RawTopic)[0]
	repeat.Timestamp = time.Now().Add(10 * time.Minute)
	Must(t, s.kafka().ProduceSync(t.Context(), repeat).FirstErr())
	s.restoreWhileStopped(s.restoreToNothing, s.Config)
	s.awaitCatchUp()
	Equal(t, "orders with their history", Count(t, s.Env[config.DatabaseURL], "history WHERE type = 'order.paid'"), 8)
	Equal(t, "reviews", Count(t, s.Env[config.DatabaseURL], "reviews"), 0)
}

func TestAPaymentWhoseEventWasLostWithTheOutboxShipsAfterARestore(t *testing.T) {
	s := newSystemOnEmbeddedBroker(t).start()
	s.register("A")
	s.drain()
	restore := s.backUp()
	mend := s.broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: s.Prefix + StatusTopic, Err: kerr.NotEnoughReplicas, Count: -1}).Remove
	s.send("hmac", paid("A"))
	s.awaitStatus("the event waits in the outbox", func(status admin.Status) bool { return status.Backlog == 0 && status.Outbox == 1 })
	s.processor.stop()
	restore()
	mend()
	s.startProcessor()
	s.awaitCatchUp()
	Equal(t, "the order", s.verdict("A"), "paid")
	Equal(t, "shipped", strings.Join(s.consume(0).shipped, " "), "A")
}

func TestARestoreThatLosesOnlyAReplayIsNoticed(t *testing.T) {
	s := newSystem(t)
	s.Config = keyedBy("order_id")
	s.start().register("A", "B")
	s.report("1", "payment.succeeded", "pay", `"order_id":"typo","cart":"B","amount":5000`)
	s.redeploy(keyedBy("cart"))
	restore := s.backUp()
	s.tillwire("replay --reprocess").says("B")
	s.restoreWhileStopped(restore, s.Config)
	s.awaitCatchUp()
	Equal(t, "after the restore", s.verdict("B"), "paid no_transition")
	s.tillwire("replay --reprocess").says("B")
	Equal(t, "after the replay is run again", s.verdict("B"), "paid")
}

// An event has no seal if an earlier version published it, or if its key is gone. The test makes such events by
// emptying the outbox's checkpoints.
func TestAnOrderPaidWithoutASealCountsAsShippedAndProvesNothingElse(t *testing.T) {
	s := newSystem(t).start()
	Exec(t, s.Database, `CREATE FUNCTION unseal() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.checkpoint := NULL; RETURN NEW; END';
		CREATE TRIGGER unseal BEFORE INSERT ON outbox FOR EACH ROW EXECUTE FUNCTION unseal()`)
	s.historyThatFactsCannotGiveBack()
	s.restoreWhileStopped(s.restoreToNothing, s.Config)
	s.awaitCatchUp()

	Equal(t, "an ordinary order", s.verdict("plain"), "paid")
	Equal(t, "the reversed payment", s.verdict("reversed"), "failed shipped_unpaid")
	Equal(t, "the late money", s.verdict("late"), "pending changed_by_restore")
	Equal(t, "shipped", strings.Join(s.consume(0).shipped, " "), "first plain reversed")
}

func TestAForgedStatusEventDoesNotComeBackWithARestore(t *testing.T) {
	s := newSystem(t).start()
	s.register("A", "B")
	s.send("hmac", paid("A"))
	s.drain()
	genuine := s.records(StatusTopic)[0]
	forged := &kgo.Record{Topic: genuine.Topic, Key: []byte("B"), Headers: genuine.Headers, Value: []byte(strings.ReplaceAll(string(genuine.Value), `"A`, `"B`))}
	Must(t, s.kafka().ProduceSync(t.Context(), forged, &kgo.Record{Topic: genuine.Topic, Value: []byte("no event")}).FirstErr())
	s.restoreWhileStopped(s.restoreToNothing, s.Config)
	s.awaitCatchUp()
	Equal(t, "the forged order", s.verdict("B"), "pending shipped_unpaid")
}

func TestWithoutTheStatusTopicACatchUpStopsAndShipsNothingOnAGuess(t *testing.T) {
	deleteRecords := func(s *system) {
		brokers := kadm.NewClient(s.kafka())
		ends, err := brokers.ListEndOffsets(s.t.Context(), s.Prefix+StatusTopic)
		Must(s.t, err)
		_, err = brokers.DeleteRecords(s.t.Context(), ends.Offsets())
		Must(s.t, err)
	}
	deleteTopic := func(s *system) {
		brokers := kadm.NewClient(s.kafka())
		_, err := brokers.DeleteTopic(s.t.Context(), s.Prefix+StatusTopic)
		Must(s.t, err)
		Eventually(s.t, "the topic is gone", func() bool {
			topics, err := kadm.NewClient(s.kafka()).ListTopics(s.t.Context())
			return err == nil && !topics.Has(s.Prefix+StatusTopic)
		})
	}
	for name, c := range map[string]struct {
		lose          func(*system)
		empty         bool
		config, plain string
	}{
		"records expired":                   {deleteRecords, false, "order_id", "paid"},
		"topic deleted, and no backup":      {deleteTopic, true, "order_id", "paid"},
		"topic deleted, and another config": {deleteTopic, false, "order_id, tolerance: 6m", "pending changed_by_restore"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t)
			s.Config = keyedBy("order_id")
			s.start()
			// If a partition moves before its first commit, its new owner cannot know which config applied its records.
			Must(t, s.AwaitWorkers(t.Context()))
			Eventually(t, "the database knows the topic", func() bool { return Count(t, s.Database, "status_topic WHERE topic_id <> ''") == 1 })
			restore := s.backUp()
			if c.empty {
				restore = s.restoreToNothing
			}
			s.historyThatFactsCannotGiveBack()
			s.restoreWhileStopped(func() { restore(); c.lose(s) }, keyedBy(c.config))

			Equal(t, "the stop's partition", s.awaitStop("status_topic_lost").Partition, admin.CatchUpPartition)
			s.tillwire("status").says("the catch-up", StatusTopic)
			s.processor.awaitMetric("tillwire_stopped_partitions", 1)
			Equal(t, "a registration", s.admin(http.MethodPut, "/v1/orders/C", `{"amount":1,"currency":"USD"}`).status, http.StatusServiceUnavailable)
			s.tillwire("resume --catch-up").says("The catch-up is resumed")
			s.awaitCatchUp()

			Equal(t, "an ordinary order", s.verdict("plain"), c.plain)
			Equal(t, "the late money", s.verdict("late"), "pending changed_by_restore")
			Equal(t, "the reversed payment", s.verdict("reversed"), "failed shipped_unpaid")
			Equal(t, "the order named first", s.verdict("first"), "pending changed_by_restore names_another_order")
		})
	}
}

// Each seed has many orders with random histories. The backup falls in the middle of them, or there is none.
func TestARestoreAtAnyPointGivesBackStatusesAndReviews(t *testing.T) {
	const orders, rounds = 40, 6
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			chance, s := rand.New(rand.NewPCG(seed, 0)), newSystem(t)
			s.Config = keyedBy("order_id")
			s.start()
			var ids []string
			for i := range orders {
				ids = append(ids, fmt.Sprint("A", i))
			}
			restore, backupAt := s.restoreToNothing, int(seed)*2-1
			for round := range rounds {
				if round == backupAt {
					restore = s.backUp()
				}
				for _, id := range ids {
					s.randomStep(chance, ids, id, round)
				}
				s.drain()
			}
			s.register(ids...)
			before, shipped := s.describeOrders(ids...), s.consume(0).shipped
			s.expectBalancedMovements()
			told := s.consume(0).status

			s.restoreWhileStopped(restore, s.Config)
			s.awaitRecovered()
			Equal(t, "the orders", s.describeOrders(ids...), before)
			s.expectBalancedMovements()

			// Under this config, each payment names the next order.
			s.restoreWhileStopped(restore, keyedBy("cart"))
			s.awaitRecovered()
			after := s.consume(0)
			Equal(t, "shipped", after.shipped, shipped)
			for id, status := range told {
				Equal(t, "the consumer's status of "+id, after.status[id], status)
			}
			True(t, "some order has a review for it", slices.ContainsFunc(ids, func(id string) bool {
				return strings.Contains(s.verdict(id), "changed_by_restore")
			}))

			s.tillwire(fmt.Sprint("payments attach hmac ", s.order(ids[slices.IndexFunc(ids, func(id string) bool { return s.order(id).Captured > 0 })]).Payments[0].ID, " ", ids[orders-1], " --move")).says()
			s.expectBalancedMovements()
			s.redeploy(keyedBy("order_id"))
			s.tillwire("replay --reprocess").says()
			s.expectBalancedMovements()
		})
	}
}

// randomStep is something that a provider, the shop or an operator does to an order. The API may refuse it.
func (s *system) randomStep(chance *rand.Rand, ids []string, id string, round int) {
	s.t.Helper()
	next := ids[(slices.Index(ids, id)+1)%len(ids)]
	switch roll := chance.IntN(12); {
	case round == 0 && roll < 10, roll == 0:
		s.admin(http.MethodPut, "/v1/orders/"+id, fmt.Sprintf(`{"amount":%d,"currency":"USD"}`, total))
	case roll == 1:
		s.admin(http.MethodPost, "/v1/orders/"+id+"/cancel", "")
	case roll == 2:
		action := []string{"accept", "dismiss"}[chance.IntN(2)]
		reviews, err := s.API.Reviews(s.t.Context(), admin.ReviewFilter{OrderID: id}, admin.Page{})
		Must(s.t, err)
		for _, review := range reviews.Data {
			s.resolve(review.ID, action)
		}
	default:
		types := []string{
			provider.PaymentSucceeded, provider.PaymentSucceeded, provider.PaymentSucceeded, provider.PaymentAuthorized, provider.PaymentFailed,
			provider.PaymentCancelled, provider.RefundSucceeded, provider.RefundFailed, provider.DisputeOpened, provider.DisputeWon, provider.DisputeLost,
		}
		named := []string{id, id, id, id, id, id, id, next}[chance.IntN(8)]
		s.report(fmt.Sprint(id, "-", round), types[chance.IntN(len(types))], fmt.Sprint(id, "-", chance.IntN(4)/3), fmt.Sprintf(
			`"order_id":%q,"cart":%q,"amount":%d,"version":%d,"refund_id":"re","dispute_id":"dp"`, named, next, total/(1+chance.IntN(4)/3), chance.IntN(6)))
	}
}
