package replay_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	. "github.com/tillwire/tillwire/internal/processor/processortest"
	"github.com/tillwire/tillwire/internal/processor/replay"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { harness.Main(m) }

// run replays, and sums up the report.
func run(t *testing.T, f *Fixture, selection replay.Selection, options replay.Options) string {
	replayer := replayerOf(f)
	report, err := replayer.Replay(t.Context(), selection, options)
	Must(t, err)
	summary := fmt.Sprintf("%d records, %d applied, %d replaced, %d cleared", report.Records, report.Entered, report.Replaced, report.Cleared)
	for _, change := range report.Orders {
		summary += fmt.Sprintf("; %s %s", change.Order, change.To.Status)
	}
	return summary
}

func TestAReplayChangesNothingAndNeverOvertakesTheConsumer(t *testing.T) {
	f := New(t)
	f.Register("A", "B")
	f.Apply(f.Produce(0, "shop", Paid("A")))
	f.Produce(0, "shop", Paid("B"))
	Equal(t, "the report", run(t, f, replay.Selection{}, replay.Options{Reprocess: true}), "1 records, 0 applied, 0 replaced, 0 cleared")
}

func TestAQuarantinedRecordIsAppliedOnceTheConfigCanReadIt(t *testing.T) {
	f := New(t)
	f.Register("A")
	f.Apply(f.Produce(0, "shop", strings.Replace(Paid("A"), "order_id", "ref", 1)))
	f.Configure("order_id_key: ref")

	const want = "1 records, 1 applied, 0 replaced, 1 cleared; A paid"
	Equal(t, "the dry run", run(t, f, replay.Selection{Quarantined: true}, replay.Options{DryRun: true}), want)
	Equal(t, "quarantined after the dry run", f.Count("rejections"), 1)
	Equal(t, "the real run", run(t, f, replay.Selection{Quarantined: true}, replay.Options{}), want)
	Equal(t, "quarantined", f.Count("rejections"), 0)
}

func TestOnlyAReprocessReplacesAnEventAndOnlyForTheSelectedOrder(t *testing.T) {
	f := New(t)
	f.Register("A", "B")
	for i, id := range []string{"A", "B"} {
		f.Apply(f.Produce(int32(i), "shop", strings.Replace(Paid(id), "order_id", fmt.Sprintf(`payment_id":"pay_%s","ref`, id), 1)))
	}
	f.Configure("order_id_key: ref")

	onlyA := replay.Selection{Orders: []string{"A"}}
	Equal(t, "a plain replay", run(t, f, onlyA, replay.Options{}), "1 records, 0 applied, 0 replaced, 0 cleared")
	Equal(t, "a reprocess", run(t, f, onlyA, replay.Options{Reprocess: true}), "1 records, 1 applied, 1 replaced, 0 cleared; A paid")
	Equal(t, "a second one", run(t, f, onlyA, replay.Options{Reprocess: true}), "1 records, 0 applied, 0 replaced, 0 cleared")
	Equal(t, "paid orders", f.Count("orders WHERE status = 'paid'"), 1)
}

// mapping returns the config of a sender whose event id and payment id are at some paths.
func mapping(id, paymentID string) string {
	return "mapping: {paths: {id: " + id + ", payment_id: " + paymentID + `, order_id: order_id,
 type: type, refund_id: refund_id, amount: amount, currency: currency},
 types: {payment.succeeded: payment.succeeded, payment.failed: payment.failed, refund.succeeded: refund.succeeded}}`
}

// half is a webhook about a charge that pays half of order A.
func half(event int) string {
	return fmt.Sprintf(`{"id":"evt_%d","ref":"ref_%[1]d","type":"payment.succeeded","order_id":"A","charge":"ch_1","amount":50,"currency":"USD"}`, event)
}

func TestAReprocessThatChangesAnEventsIDCountsItOnce(t *testing.T) {
	for name, selection := range map[string]replay.Selection{"all": {}, "one order": {Orders: []string{"A"}}} {
		t.Run(name, func(t *testing.T) {
			f := New(t)
			f.Register("A")
			f.Apply(f.Produce(0, "shop", half(1)))
			f.Apply(f.Produce(0, "shop", half(1))) // a repeated delivery
			f.Configure(mapping("ref", "charge"))
			Equal(t, "a plain replay", run(t, f, selection, replay.Options{}), "2 records, 0 applied, 0 replaced, 0 cleared")
			Equal(t, "the report", run(t, f, selection, replay.Options{Reprocess: true}), "2 records, 1 applied, 1 replaced, 0 cleared; A pending")
			Equal(t, "orders with half", f.Count("orders WHERE (status, captured) = ('pending', 50)"), 1)
		})
	}
}

func TestAReprocessPublishesNothingMidway(t *testing.T) {
	f := New(t)
	f.Register("A")
	f.Apply(f.Produce(0, "shop", half(0)))
	var others []string
	for i := range 1100 { // more than one transaction's worth, and read differently too
		others = append(others, fmt.Sprintf(`{"id":"o%d","type":"payment.failed","order_id":"O%[1]d","charge":"c%[1]d"}`, i))
	}
	f.Apply(f.ProduceAll(0, "shop", others...)...)
	f.Apply(f.Produce(0, "shop", half(1)))
	f.Configure(mapping("id", "charge"))
	published := f.Count("history")

	Equal(t, "the report", run(t, f, replay.Selection{}, replay.Options{Reprocess: true}), "1102 records, 1102 applied, 1102 replaced, 0 cleared; A pending")
	Equal(t, "changes", f.Count("history"), published)
}

func TestAReprocessWithdrawsAndQuarantinesWhatTheConfigCannotRead(t *testing.T) {
	f := New(t)
	f.Register("A")
	f.Apply(f.Produce(0, "shop", half(1)), f.Produce(0, "shop", strings.Replace(half(2), `"ref"`, `"other"`, 1)))
	f.Configure(mapping("ref", "charge"))
	Equal(t, "the report", run(t, f, replay.Selection{}, replay.Options{Reprocess: true}), "2 records, 1 applied, 2 replaced, 0 cleared; A pending")
	Equal(t, "quarantined", f.Count(`rejections WHERE "offset" = 1`), 1)
}

func TestAReprocessKeepsWhatPrunedEventsSaid(t *testing.T) {
	f := New(t)
	f.Register("A")
	f.Apply(f.Produce(1, "shop", Paid("A")))
	harness.Exec(t, f.Database, `DELETE FROM events; DELETE FROM offsets`) // as retention does, once the topic has lost the record
	f.Apply(f.Produce(0, "shop", `{"id":"r","type":"refund.succeeded","order_id":"A","refund_id":"r","amount":30,"currency":"USD"}`))
	f.Configure("event_types: [payment.succeeded]")
	Equal(t, "the report", run(t, f, replay.Selection{}, replay.Options{Reprocess: true}), "1 records, 0 applied, 1 replaced, 0 cleared; A partially_refunded")
	Equal(t, "orders with their money", f.Count("orders WHERE (captured, refunded) = (100, 0)"), 1)
}

func TestAReprocessBringsBackAPrunedFactThatTheMisreadEventOverwrote(t *testing.T) {
	f := New(t)
	f.Register("A")
	f.Apply(f.Produce(1, "shop", Paid("A")))
	harness.Exec(t, f.Database, `DELETE FROM events; DELETE FROM offsets`)
	right := mapping("id", "order_id")
	f.Configure(strings.Replace(right, "refund.succeeded: refund.succeeded", "refund.succeeded: payment.succeeded", 1))
	f.Apply(f.Produce(0, "shop", `{"id":"r","type":"refund.succeeded","order_id":"A","refund_id":"r","amount":130,"currency":"USD"}`))
	Equal(t, "orders with the misread amount", f.Count("orders WHERE captured = 130"), 1)
	f.Configure(right)
	run(t, f, replay.Selection{}, replay.Options{Reprocess: true})
	Equal(t, "orders with their money", f.Count("orders WHERE (captured, refunded) = (100, 130)"), 1)
}

func TestASecondReprocessBringsBackNoFactThatTheFirstWithdrew(t *testing.T) {
	f := New(t)
	f.Register("A")
	body := func(id, eventType string, amount, right int) string {
		return fmt.Sprintf(`{"id":%q,"type":%q,"order_id":"A","amount":%d,"right":%d,"currency":"USD"}`, id, eventType, amount, right)
	}
	config := strings.Replace(mapping("id", "order_id"), "payment.failed: payment.failed", "again: payment.succeeded", 1)
	f.Configure(config)
	f.Apply(f.Produce(0, "shop", body("1", "payment.succeeded", 900, 100)))
	f.Apply(f.Produce(0, "shop", body("2", "again", 950, 950)))
	config = strings.Replace(config, "amount: amount", "amount: right", 1)
	for _, config := range []string{config, strings.Replace(config, "again:", "never:", 1)} {
		f.Configure(config)
		run(t, f, replay.Selection{}, replay.Options{Reprocess: true})
	}
	Equal(t, "orders with their money", f.Count("orders WHERE captured = 100"), 1)
}

// Whatever the first config got wrong, the reprocess ends as an installation that had the right one, and it
// derives each order at most once.
func TestAReprocessEndsAsARightFirstReadingWould(t *testing.T) {
	right := mapping("id", "charge")
	const money = `(SELECT payment_id, order_id, facts::text FROM payments WHERE stage IS NOT NULL
		UNION ALL SELECT id, '', concat(captured, ' ', refunded) FROM orders WHERE status IS NOT NULL) money`
	for seed, wrong := range []string{
		mapping("ref", "charge"), mapping("charge", "ref"), mapping("id", "order_id"), mapping("shifted", "charge"),
		strings.Replace(right, "order_id: order_id", "order_id: cart", 1), right + ", event_types: [payment.succeeded]",
	} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			repaired := New(t)
			fresh := NewOn(t, harness.Kafka(t))
			chance := rand.New(rand.NewPCG(uint64(seed), 0))
			var bodies []string
			for i := range 60 {
				charge := chance.IntN(12)
				bodies = append(bodies, fmt.Sprintf(
					`{"id":"e%d","shifted":"e%d","ref":"r%d","type":%q,"order_id":"A%d","cart":"A%d","charge":"c%d","refund_id":"re%d","amount":%d,"currency":"USD"}`,
					i, i+1, chance.IntN(40), []string{"payment.succeeded", "payment.failed", "refund.succeeded"}[chance.IntN(3)],
					charge%6, chance.IntN(6), charge, i, 10*(1+chance.IntN(10))))
			}
			bodies = append(bodies, bodies[:10]...) // repeated deliveries
			for f, config := range map[*Fixture]string{repaired: wrong, fresh: right} {
				f.Register("A0", "A1", "A2", "A3", "A4", "A5")
				f.Configure(config)
				f.Apply(f.ProduceAll(0, "shop", bodies...)...)
			}

			repaired.Configure(right)
			harness.Exec(t, repaired.Database, `DELETE FROM history`)
			forecast := run(t, repaired, replay.Selection{}, replay.Options{Reprocess: true, DryRun: true})
			Equal(t, "the real run", run(t, repaired, replay.Selection{}, replay.Options{Reprocess: true}), forecast)
			Equal(t, "orders that were derived twice", repaired.Count(`(SELECT FROM history GROUP BY order_id HAVING count(DISTINCT at) > 1) twice`), 0)
			var got, want string
			const all = `SELECT string_agg(money::text, E'\n' ORDER BY money::text) FROM ` + money
			Must(t, harness.Connect(t, repaired.Database).QueryRow(t.Context(), all).Scan(&got))
			Must(t, harness.Connect(t, fresh.Database).QueryRow(t.Context(), all).Scan(&want))
			Equal(t, "the money", got, want)
			Equal(t, "accounts whose movements are not their totals", repaired.Count(harness.Unbalanced), 0)
			Contains(t, "a second run", run(t, repaired, replay.Selection{}, replay.Options{Reprocess: true}), "0 applied, 0 replaced")
		})
	}
}

func TestEachFlagNarrowsARepublish(t *testing.T) {
	f := New(t)
	f.Register("A", "B", "no webhook")
	f.Apply(f.ProduceAll(0, "shop", Paid("A"), Paid("B"))...)
	replayer := replayerOf(f)
	orders := []string{"A", "no webhook"}
	for want, selection := range []replay.Selection{
		{Orders: orders, Span: store.Span{Since: time.Now().Add(time.Hour)}}, {Orders: orders, Endpoint: "shop"}, {Orders: orders}, {},
	} {
		got, err := replayer.Republish(t.Context(), selection, true)
		Must(t, err)
		Equal(t, fmt.Sprintf("orders of %+v", selection), got, int64(want))
	}
}
