package e2e

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// A warehouse is a consumer that keeps the contract's two rules.
type warehouse struct {
	status  map[string]orderstatus.Status
	shipped []string
}

// consume reads the status topic, leaving out the events whose sequence is up to a number.
func (s *system) consume(after int64) (w warehouse) {
	s.t.Helper()
	s.drain()
	w.status = map[string]orderstatus.Status{}
	consumer := orderstatus.Consumer{
		Memory: &orderstatus.InMemory{},
		OnState: func(_ context.Context, event orderstatus.Event) error {
			w.status[event.Data.OrderID] = event.Data.Status
			return nil
		},
		OnEffect: func(_ context.Context, event orderstatus.Event) error {
			if event.Data.Ship {
				w.shipped = append(w.shipped, event.Data.OrderID)
			}
			return nil
		},
	}
	for _, record := range s.records(StatusTopic) {
		event, err := orderstatus.Parse(record.Value)
		if Must(s.t, err); event.Data.Sequence > after {
			Must(s.t, consumer.Handle(s.t.Context(), event))
		}
	}
	slices.Sort(w.shipped)
	return w
}

var busyDaysOrders = []string{"before", "paid", "refunded", "short", "twice", "given-up", "repriced", "found", "payme", "payme-open", "click"}

// busyDay does one of everything that can change an order.
func (s *system) busyDay() {
	s.t.Helper()
	s.register("paid", "refunded", "short", "twice", "given-up", "repriced", "found")
	s.registerSoum("payme", "payme-open", "click")
	s.send("stripe", paid("before"), paid("paid"), paid("refunded"), part("short", "1", 1), paid("twice"), part("twice", "2", total), paid("typo"))
	s.resolve(s.review("short"), "accept")
	s.resolve(s.review("twice"), "dismiss")
	_, err := s.API.AttachReview(s.t.Context(), s.review("typo"), admin.Attachment{OrderID: "found"})
	Must(s.t, err)
	_, err = s.API.CancelOrder(s.t.Context(), "given-up")
	Must(s.t, err)
	s.send("stripe", step(provider.RefundSucceeded, "refunded"), paid("given-up"))
	_, err = s.API.RegisterOrder(s.t.Context(), "repriced", admin.Registration{Amount: 1, Currency: "EUR"})
	Must(s.t, err)
	s.twice("CreateTransaction", creation("a", "payme", tiyin, 0), 1)
	s.twice("PerformTransaction", named("a"), 2)
	s.twice("CreateTransaction", creation("b", "payme-open", tiyin, 0), 1)
	Equal(s.t, "the Complete", s.click(s.prepare(1, "click")), "0")
	_, err = s.API.SetRefundable(s.t.Context(), "payme", false)
	Must(s.t, err)
}

func (s *system) awaitCatchUp() {
	s.t.Helper()
	s.awaitLog("caught up")
	s.awaitRecovered()
}

func (s *system) awaitRecovered() {
	s.t.Helper()
	Eventually(s.t, "the database decides again", func() bool {
		return Count(s.t, s.Env[config.DatabaseURL], "vouched WHERE incarnation = incarnation()") == 1
	})
	s.drain()
}

func TestRunbookARestoredDatabase(t *testing.T) {
	for _, how := range []string{"under running services", "while they are stopped", "empty"} {
		t.Run(how, func(t *testing.T) {
			s := newUzbekSystem(t).start()
			s.register("before")
			s.drain()
			restore := s.backUp()
			s.busyDay()
			const statement = `"from":0,"to":9999999999999`
			described, told := s.describeOrders(busyDaysOrders...), s.payme("GetStatement", statement)
			published := len(s.records(StatusTopic))

			if how == "under running services" {
				s.awaitGroupAtEnd()
				restore()
			} else {
				s.ingest.stop()
				s.processor.stop()
				if restore(); how == "empty" {
					s.Env[config.DatabaseURL] = Database(t)
				}
				s.start()
			}
			s.awaitCatchUp()

			Equal(t, "the orders", s.describeOrders(busyDaysOrders...), described)
			Equal(t, "Payme's statement", s.payme("GetStatement", statement), told)
			True(t, "the orders were restated", len(s.records(StatusTopic)) > published)
			w := s.consume(0)
			Equal(t, "shipped", strings.Join(w.shipped, " "), "before click found paid payme refunded short twice")
			for _, id := range busyDaysOrders {
				Equal(t, "the consumer's status of "+id, w.status[id], s.order(id).Status)
			}

			s.registerSoum("next")
			Equal(t, "the reservation", s.payme("CreateTransaction", creation("c", "payme-open", tiyin, 0)), "-31099")
			highest := max(gjson.Get(told, "transactions.1.transaction").Int(), gjson.Parse(s.ask("click", nil, clickAttempt{id: 1, order: "click"}.form().Encode()).Get("merchant_prepare_id").Raw).Int())
			True(t, "the next number is new", s.twice("CreateTransaction", creation("d", "next", tiyin, 0), 1).Get("transaction").Int() > highest)
		})
	}
}

// awaitGroupAtEnd waits until Kafka has been told of all that the database has applied.
func (s *system) awaitGroupAtEnd() {
	s.t.Helper()
	Eventually(s.t, "the group is at the end", func() bool {
		kafka := kadm.NewClient(s.kafka())
		defer kafka.Close()
		lags, err := kafka.Lag(s.t.Context(), s.Prefix+"tillwire-processor")
		return err == nil && len(lags[s.Prefix+"tillwire-processor"].Lag) > 0 && lags[s.Prefix+"tillwire-processor"].Lag.Total() == 0
	})
}

func TestHalfRebuiltStateDecidesNothingAndTellsNobody(t *testing.T) {
	s := newUzbekSystem(t)
	s.Env[config.SealKeys] = sealKey + "," + otherSealKey
	s.start().register("A")
	s.registerSoum("B")
	s.drain()
	restore := s.backUp()
	s.send("stripe", paid("A"))
	s.twice("CreateTransaction", creation("b", "B", tiyin, 0), 1)
	s.stopPartitionOf("elsewhere")
	s.send("stripe", step(provider.RefundSucceeded, "A"))
	s.drain()
	s.ingest.stop()
	s.processor.stop()
	published := len(s.records(StatusTopic))
	restore()

	refusesAll := func() {
		t.Helper()
		for _, method := range []string{"CheckPerformTransaction", "CreateTransaction", "CheckTransaction", "GetStatement"} {
			Equal(t, method, s.payme(method, creation("b", "B", tiyin, 0)+`,"from":0,"to":1`), "-32400")
		}
		Equal(t, "Prepare", s.click(clickAttempt{id: 1, order: "B"}), "-7")
	}
	s.startIngest()
	refusesAll() // before any processor has noticed
	s.send("hmac", paid("C"))

	s.Env[config.SealKeys] = sealKey // so that one partition cannot reach its target
	s.startProcessor()
	s.awaitStop("unknown_key")
	Eventually(t, "the payment is back", func() bool { return Count(t, s.Database, "unsettled WHERE order_id = 'A'") == 1 })
	refusesAll()
	Equal(t, "a registration", s.admin(http.MethodPut, "/v1/orders/C", `{"amount":1,"currency":"USD"}`).status, http.StatusServiceUnavailable)
	s.tillwire("replay").failsWith("catching up")
	s.tillwire("reconcile --order A --dry-run").failsWith("catching up")
	s.tillwire("status").says("catching up")
	s.processor.awaitMetric("tillwire_catching_up", 1)
	Equal(t, "the order", s.order("A").Status, orderstatus.Pending)
	Equal(t, "events published meanwhile", len(s.records(StatusTopic)), published)

	// A second restore, in the middle of the first one's catch-up.
	s.processor.stop()
	restore()
	s.Env[config.SealKeys] = sealKey + "," + otherSealKey
	s.startProcessor()
	s.awaitCatchUp()
	Equal(t, "history", s.story("A"), "paid refunded updated")
	s.twice("PerformTransaction", named("b"), 2)
}

func TestARestoreThatLosesOnlyUnreadLocalEventsDecidesNothingTwice(t *testing.T) {
	s := newUzbekSystem(t).start()
	s.registerSoum("A")
	s.drain()
	s.processor.stop()
	restore := s.backUp()
	created := s.twice("CreateTransaction", creation("a", "A", tiyin, 0), 1)
	restore() // the database's offsets are still the group's

	Equal(t, "the repeat", s.payme("CreateTransaction", creation("a", "A", tiyin, 0)), "-32400")
	Equal(t, "a second reservation", s.payme("CreateTransaction", creation("b", "A", tiyin, 0)), "-32400")
	s.startProcessor()
	var answer string
	Eventually(t, "the database decides again", func() bool {
		answer = s.payme("CreateTransaction", creation("a", "A", tiyin, 0))
		return answer != "-32400"
	})
	Equal(t, "the repeat", answer, created.Raw)
}

func TestAStoppedPartitionDoesNotKeepARestartedDatabaseFromDeciding(t *testing.T) {
	s := newSystem(t).start()
	s.stopPartitionOf("elsewhere")
	s.awaitStop("unknown_key")
	Exec(t, s.Database, `UPDATE vouched SET incarnation = 'an earlier one'`)
	Eventually(t, "a registration is taken", func() bool {
		return s.admin(http.MethodPut, "/v1/orders/A", `{"amount":1,"currency":"USD"}`).status == http.StatusCreated
	})
}

func TestAnEmptyDatabaseOnALogThatHasLostItsStartWaitsForAnOperator(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.drain()
	s.purge()
	s.send("hmac", paid("A"))
	s.drain()
	s.processor.stop()
	s.Env[config.DatabaseURL] = Database(t)
	s.startProcessor()
	s.awaitStop("gap")
	s.tillwire("resume --all").says("may go back to the first order", "Register")
	s.awaitCatchUp()
	s.register("A")
	Equal(t, "shipped", strings.Join(s.consume(0).shipped, " "), "A")
}
