package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store/format"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestACommandThatLeavesItsScopeStillSeesWhatIsStored(t *testing.T) {
	f := newFixture(t)
	f.register("A")
	f.apply(about("1", "pay", captured(100), payment.OrderRef("A")))
	_, err := f.Execute(t.Context(), order.Scope{}, func(view *order.View, now time.Time) ([]event.Event, error) {
		_, err := view.Order("A").Cancel(now)
		return nil, err
	})
	ErrorIs(t, "cancelling", err, order.ErrAlreadyPaid)
}

func TestReadsAndDryRunsWaitForNoLock(t *testing.T) {
	f := newFixture(t)
	f.register("A")
	f.apply(about("1", "pay", captured(100), payment.OrderRef("A")))
	_, err := harness.Connect(t, f.url).Exec(t.Context(), `BEGIN; SELECT FROM orders, payments FOR UPDATE`)
	Must(t, err)

	Must(t, f.View(t.Context(), order.Scope{Orders: []string{"A"}}, func(view *order.View, _ time.Time) {
		Equal(t, "status", view.Order("A").Status, order.Paid)
	}))
	result, err := f.DryRun().Backfill(t.Context(), []event.Event{about("2", "pay", refunded("r", 100))})
	Must(t, err)
	Equal(t, "status in the dry run", result.Derivations[0].Order.Status, order.Refunded)
}

func TestADryRunForecastsTheRealOne(t *testing.T) {
	f := newFixture(t)
	chance := rand.New(rand.NewPCG(1, 0))
	anyEvent := func() event.Event {
		id, orderID := fmt.Sprint(chance.IntN(40)), fmt.Sprint("A", chance.IntN(4))
		intent, charge := orderID+"intent"+fmt.Sprint(chance.IntN(2)), orderID+"charge"
		e := []event.Event{
			about(id, intent, captured(50), payment.OrderRef(orderID)),
			about(id, orderID+"intent0", payment.Alias(charge)),
			about(id, charge, refunded(id, 25)),
		}[chance.IntN(3)]
		e.ReceivedAt = time.Unix(int64(chance.IntN(1e9)), 0)
		return e
	}
	for i := range 3 { // the fourth order is not registered
		f.register(fmt.Sprint("A", i))
	}
	for range 15 {
		f.apply(anyEvent())
	}
	records := make([]engine.ReplayRecord, 60) // ids repeat with other contents, so events are withdrawn too
	for i := range records {
		e := anyEvent()
		records[i] = engine.ReplayRecord{Endpoint: e.Endpoint, ReceivedAt: e.ReceivedAt, Events: []event.Event{e}}
	}

	run := func(eng *engine.Engine) (steps []string, withdrawn int) {
		for batch := range slices.Chunk(records, 2) { // each builds on what the last would have written
			replay := eng.NewReplay(true)
			Must(t, replay.Compare(t.Context(), batch))
			err := replay.Apply(t.Context(), func(result engine.Result) {
				changes := order.NetChanges{}
				changes.Add(result.Derivations)
				for _, c := range changes.List() {
					steps = append(steps, fmt.Sprint(c.OrderID, c.From, c.To, len(c.Opened), len(c.Closed)))
				}
				steps, withdrawn = append(steps, fmt.Sprint(len(result.Entries), len(result.Outbox))), withdrawn+len(result.Withdrawn)
			})
			Must(t, err)
		}
		return steps, withdrawn
	}
	before := harness.Count(t, f.url, "events") + harness.Count(t, f.url, "outbox")
	forecast, _ := run(f.DryRun())
	Equal(t, "rows after the dry run", harness.Count(t, f.url, "events")+harness.Count(t, f.url, "outbox"), before)
	actual, withdrawn := run(f.Engine)
	Equal(t, "the forecast", forecast, actual)
	True(t, "some events were withdrawn", withdrawn > 10)
}

func TestARowThatCannotBeReadWholeIsNeverRewritten(t *testing.T) {
	for name, newer := range map[string]string{
		"an order's field":    `UPDATE orders SET memory = memory::jsonb || '{"coupon": 5}'`,
		"an order's version":  `UPDATE orders SET format = 99`,
		"a fact's field":      `UPDATE payments SET facts = jsonb_set(facts::jsonb, '{0,tip}', '5')`,
		"a kind of fact":      `UPDATE payments SET facts = facts::jsonb || '[{"kind": "tip"}]'`,
		"a payment's version": `UPDATE payments SET format = 99`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.apply(about("1", "pay", captured(100), payment.OrderRef("A")))
			harness.Exec(t, f.url, newer)
			_, err := f.Apply(t.Context(), engine.Batch{Events: []event.Event{about("2", "pay", refunded("r", 1))}})
			want := format.ErrUnreadable
			if strings.HasSuffix(name, "version") {
				want = format.ErrNewer
			}
			ErrorIs(t, "applying", err, want)
			Equal(t, "dedup records", harness.Count(t, f.url, "events"), 1)
		})
	}
}

func TestAPaymentsTotalsAreInItsRowOrNull(t *testing.T) {
	f := newFixture(t)
	lost := payment.Dispute("d", payment.StageLost, money.Amount{Units: 20, Currency: "USD"}, 0)
	f.apply(about("1", "pay", captured(100), payment.Alias("charge")))
	f.apply(about("2", "charge", refunded("r", 30), lost))
	const right = `payments WHERE (stage, currency, approved, captured, refunded, lost) = ('succeeded', 'USD', 100, 100, 30, 20)`
	Equal(t, "payments with these totals", harness.Count(t, f.url, right), 1)
	Equal(t, "aliases with totals", harness.Count(t, f.url, "payments WHERE joined_to IS NOT NULL AND captured IS NOT NULL"), 0)

	harness.Exec(t, f.url, `UPDATE payments SET facts = facts`) // as a process from before migration 5 writes
	Equal(t, "payments with totals after that", harness.Count(t, f.url, "payments WHERE captured IS NOT NULL"), 0)
	for _, want := range []int{2, 0} {
		filled, err := f.store.OpenMovements(t.Context(), 10)
		Must(t, err)
		Equal(t, "rows filled in", filled, want)
	}
	Equal(t, "payments with these totals again", harness.Count(t, f.url, right), 1)
	Equal(t, "movements, of which none was added", harness.Count(t, f.url, "movements"), 3)
}

func TestABatchOfSeveralDaysBooksEachOnItsOwn(t *testing.T) {
	f := newFixture(t)
	failed := payment.Refund("r", payment.StageFailed, money.Amount{Units: 30, Currency: "USD"}, 0, 0)
	events := []event.Event{about("1", "pay", captured(100)), about("2", "pay", refunded("r", 30)), about("3", "pay", failed)}
	for i := range events {
		events[i].ReceivedAt = time.Date(2026, 1, 1+i, 12, 0, 0, 0, time.UTC)
	}
	f.apply(events...)
	Equal(t, "movements on their days", harness.Count(t, f.url,
		`movements WHERE (extract(day FROM booked_at AT TIME ZONE 'UTC'), amount) IN ((1, 100), (2, -30), (3, 30))`), 3)
}

func TestWhatAnEarlierVersionWroteGetsItsMovementsOnce(t *testing.T) {
	f := newFixture(t)
	f.apply(about("1", "touched", captured(100), refunded("r", 30)), about("2", "untouched", captured(100), refunded("r", 30)))
	harness.Exec(t, f.url, `UPDATE payments SET facts = facts; DELETE FROM movements WHERE kind = 'refund'`) // as if it had applied the refunds
	f.apply(about("3", "touched", refunded("s", 5)))
	filled, err := f.store.OpenMovements(t.Context(), 10)
	Must(t, err)
	Equal(t, "rows that were left to the background", filled, 1)
	Equal(t, "movements", harness.Count(t, f.url, "movements"), 5)
	Equal(t, "accounts whose movements are not their totals", harness.Count(t, f.url, harness.Unbalanced), 0)
}

func TestAChainOfAliasesIsFlattened(t *testing.T) {
	f := newFixture(t)
	for i := range 30 {
		f.apply(about(fmt.Sprint(i), fmt.Sprint("x", i+1), refunded(fmt.Sprint(i), 1), payment.Alias(fmt.Sprint("x", i))))
	}
	f.apply(about("last", "x0", refunded("last", 1)))
	Equal(t, "aliases of the last payment", harness.Count(t, f.url, "payments WHERE joined_to = 'x30'"), 30)
	Equal(t, "payments with all refunds", harness.Count(t, f.url, "payments WHERE refunded = 31"), 1)
}

func TestAnEventThatTakesItsPaymentPastALimitIsQuarantined(t *testing.T) {
	for name, link := range map[string]func(string) payment.Fact{"orders": payment.OrderRef, "aliases": payment.Alias} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.register("A")
			var events []event.Event
			for i := range 105 {
				events = append(events, about(fmt.Sprint(i), "0", link(fmt.Sprint("x", i))))
				events[i].Position = &event.Position{Offset: int64(i)}
			}
			f.apply(append(events, about("known", "0", link("x7")), about("other", "pay", captured(100), payment.OrderRef("A")))...)
			Equal(t, "quarantined", harness.Count(t, f.url, `rejections WHERE "offset" >= 100 AND detail LIKE '%more than 100%'`), 5)
			Equal(t, "events of that payment", harness.Count(t, f.url, "events WHERE subject = '0'"), 101)
			Equal(t, "another order", f.summary("A"), justPaid)
		})
	}
}

func TestDeclinedTriesDoNotShutOutTheOneThatSucceeds(t *testing.T) {
	f := newFixture(t)
	f.register("A")
	try := func(i int, outcome payment.Fact) event.Event {
		e := about(fmt.Sprint(i), "intent", outcome, payment.OrderRef("A"), payment.Alias(fmt.Sprint("charge", i)))
		e.Position = &event.Position{Offset: int64(i)}
		return e
	}
	var declines, successes []event.Event
	for i := range 150 {
		declines = append(declines, try(i, payment.Attempt(payment.StageFailed, captured(100).Money(), 0, 0)))
		successes = append(successes, try(150+i, captured(100)))
	}
	f.apply(append(declines, successes[0])...)
	Equal(t, "the order", f.summary("A"), justPaid)

	f.apply(successes[1:]...)
	Equal(t, "aliases", harness.Count(t, f.url, "payments WHERE joined_to = 'intent'"), 200)
	Equal(t, "quarantined", harness.Count(t, f.url, "rejections"), 100)
}
