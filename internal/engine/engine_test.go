package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/storetest"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { Main(m) }

type fixture struct {
	*engine.Engine
	t     *testing.T
	url   string
	store *store.Store
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	db, url := storetest.New(t)
	return &fixture{engine.New(db, order.Policy{}), t, url, db}
}

func (f *fixture) apply(events ...event.Event) {
	if _, err := f.Apply(f.t.Context(), engine.Batch{Events: events}); err != nil {
		f.t.Error(err)
	}
}

func (f *fixture) register(orderID string) {
	if _, err := f.Register(f.t.Context(), orderID, order.Registration{Amount: 100, Currency: "USD"}); err != nil {
		f.t.Error(err)
	}
}

// race runs writers so that none writes before all have read, or wait for a lock.
func (f *fixture) race(writers ...func()) {
	releaseAt := HoldWrites(f.t, f.url, "events")
	var running sync.WaitGroup
	for _, writer := range writers {
		running.Go(writer)
	}
	releaseAt(len(writers))
	running.Wait()
}

func (f *fixture) summary(orderID string) string {
	view, err := f.store.Order(f.t.Context(), orderID)
	Must(f.t, err)
	paid := 0
	for _, change := range view.History {
		if change.Type == order.TypePaid {
			paid++
		}
	}
	return fmt.Sprintf("%s, %d captured, %d refunded, %d order.paid, %d reviews", view.Order.Status, view.Order.Captured, view.Order.Refunded, paid, len(view.Reviews))
}

func about(id, paymentID string, facts ...payment.Fact) event.Event {
	e := event.OfReport(event.Key{Source: "psp", ID: id}, "test", "psp", payment.Report{Payment: paymentID, Facts: facts})
	e.ReceivedAt = time.Now()
	return e
}

func captured(amount int64) payment.Fact {
	return payment.Fact{Kind: payment.KindAttempt, Stage: payment.StageSucceeded, Amount: amount, Captured: amount, Currency: "USD"}
}

func refunded(id string, amount int64) payment.Fact {
	return payment.Fact{Kind: payment.KindRefund, ID: id, Stage: payment.StageSucceeded, Amount: amount, Currency: "USD"}
}

const (
	justPaid    = "paid, 100 captured, 0 refunded, 1 order.paid, 0 reviews"
	allRefunded = "refunded, 100 captured, 100 refunded, 1 order.paid, 0 reviews"
)

func TestAWebhookRacesItsRegistration(t *testing.T) {
	f := newFixture(t)
	f.race(func() { f.register("A") }, func() { f.apply(about("1", "pay", captured(100), payment.OrderRef("A"))) })
	Equal(t, "the order", f.summary("A"), justPaid)
}

func TestARefundRacesItsPayment(t *testing.T) {
	f := newFixture(t)
	f.register("A")
	f.race(func() { f.apply(about("1", "pay", captured(100), payment.OrderRef("A"))) }, func() { f.apply(about("2", "pay", refunded("r", 100))) })
	Equal(t, "the order", f.summary("A"), allRefunded)
}

func TestARefundRacesTheEventThatJoinsItsAlias(t *testing.T) {
	f := newFixture(t)
	f.register("A")
	f.race(
		func() { f.apply(about("1", "intent", captured(100), payment.Alias("charge"), payment.OrderRef("A"))) },
		func() { f.apply(about("2", "charge", refunded("r1", 60))) },
	)
	f.apply(about("3", "charge", refunded("r2", 40)))
	Equal(t, "the order", f.summary("A"), allRefunded)
	view, err := f.store.Order(t.Context(), "A")
	Must(t, err)
	events, err := f.store.OrderEvents(t.Context(), view, store.Page{Limit: 10})
	Must(t, err)
	Equal(t, "events, with the registration", len(events), 4)
}

func TestTwoHalvesRace(t *testing.T) {
	f := newFixture(t)
	f.register("A")
	f.race(func() { f.apply(about("1", "a", captured(50), payment.OrderRef("A"))) }, func() { f.apply(about("2", "b", captured(50), payment.OrderRef("A"))) })
	Equal(t, "the order", f.summary("A"), justPaid)
}

func TestOneIDRacesItself(t *testing.T) {
	f := newFixture(t)
	f.race(func() { f.apply(about("1", "a", captured(100))) }, func() { f.apply(about("1", "b", captured(100))) })
	Equal(t, "payments", Count(t, f.url, "payments"), 1)
}

func TestAnEvictedConsumerIsFencedOff(t *testing.T) {
	f := newFixture(t)
	offsets, err := f.store.ClaimPartitions(t.Context(), "topic", []int32{0})
	Must(t, err)
	next := offsets[0]
	next.Next = 10
	batch := engine.Batch{Advances: []store.Advance{{From: 0, To: next}}}
	_, err = f.Apply(t.Context(), batch)
	Must(t, err)

	batch.Events = []event.Event{about("1", "pay", captured(100))}
	_, err = f.Apply(t.Context(), batch)
	ErrorIs(t, "fenced", err, store.ErrFenced)
	Equal(t, "dedup records", Count(t, f.url, "events"), 0)
}

func TestConcurrentShuffledBatchesEndTheSame(t *testing.T) {
	f := newFixture(t)
	const orders, writers = 150, 4
	var events []event.Event
	for i := range orders {
		order := fmt.Sprint("A", i)
		events = append(events,
			about(order+"1", order+"intent", captured(60), payment.OrderRef(order)),
			about(order+"2", order+"intent", captured(60), payment.Alias(order+"charge")),
			about(order+"3", order+"other", captured(40), payment.OrderRef(order)),
			about(order+"4", order+"charge", refunded("r1", 60)),
			about(order+"5", order+"other", refunded("r2", 40)),
		)
	}

	var running sync.WaitGroup
	for seed := range uint64(writers) { // each sends everything, in an order of its own
		running.Go(func() {
			chance, mine := rand.New(rand.NewPCG(seed, 0)), slices.Clone(events)
			chance.Shuffle(len(mine), func(i, j int) { mine[i], mine[j] = mine[j], mine[i] })
			for batch := range slices.Chunk(mine, 20) {
				f.apply(batch...)
			}
		})
	}
	for i := range orders {
		f.register(fmt.Sprint("A", i))
	}
	running.Wait()

	for i := range orders {
		Equal(t, fmt.Sprint("order ", i), f.summary(fmt.Sprint("A", i)), allRefunded)
	}
	Equal(t, "dedup records", Count(t, f.url, "events"), len(events)+orders)
	Equal(t, "order-status events", Count(t, f.url, "outbox WHERE NOT local"), Count(t, f.url, "history"))
}

// `tillwire reconcile --since` does not talk to Kafka, so its store has no group offsets.
func TestAWriterThatKnowsNoTopicStillWaitsForACatchUp(t *testing.T) {
	f := newFixture(t)
	Must(t, f.CheckRecovered(t.Context()))
	_, err := f.store.BeginCatchUp(t.Context(), store.CatchUp{
		GroupOffsets: store.GroupOffsets{TopicID: "topic", Offsets: map[int32]int64{0: 5}}, Partitions: []store.CatchUpTarget{{End: 5}},
	})
	Must(t, err)
	ErrorIs(t, "it is refused", f.CheckRecovered(t.Context()), engine.ErrRecovering)
}
