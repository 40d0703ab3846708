package replay_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	. "github.com/tillwire/tillwire/internal/processor/processortest"
	"github.com/tillwire/tillwire/internal/processor/replay"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func replayerOf(f *Fixture) replay.Replayer {
	return replay.Replayer{Cluster: f.Cluster, Store: f.Store, Engine: f.Engine, Decoder: f.Decoder, Progress: func(int64, int64) {}}
}

func TestADamagedEventLeavesOutOnlyItsOwnOrder(t *testing.T) {
	for _, damage := range []string{`facts = '{"stray": 5}'`, `facts = NULL`, `kind = 'newer'`} {
		t.Run(damage, func(t *testing.T) {
			f := New(t)
			f.Register("A", "B")
			f.Apply(f.Produce(0, "shop", half(1)))
			f.Apply(f.Produce(0, "shop", half(2)))
			f.Apply(f.Produce(0, "shop", `{"id":"b","type":"payment.succeeded","ref":"B","charge":"ch_b","amount":100,"currency":"USD"}`))
			harness.Exec(t, f.Database, `UPDATE events SET `+damage+` WHERE event_id = 'evt_1'`)
			f.Configure(`mapping: {paths: {id: id, payment_id: charge, order_id: ref, type: type, amount: amount, currency: currency},
 types: {payment.succeeded: payment.succeeded}}`)

			report, err := replayerOf(f).Replay(t.Context(), replay.Selection{}, replay.Options{Reprocess: true})
			Must(t, err)
			Equal(t, "records left out", len(report.Skipped), 2)
			Contains(t, "the cause", report.Skipped[0].Detail, `event "evt_1"`)
			Equal(t, "B is paid", f.Count("orders WHERE (id, status) = ('B', 'paid')"), 1)
			Equal(t, "new readings of A's charge", f.Count("payments WHERE payment_id = 'ch_1'"), 0)
		})
	}
}

func TestADamagedOrderFailsAloneInARepublishAndABulkRegistration(t *testing.T) {
	f := New(t)
	f.Register("A", "B", "C")
	harness.Exec(t, f.Database, `UPDATE orders SET memory = '{"terms": 5}' WHERE id = 'B'`)

	published, err := replayerOf(f).Republish(t.Context(), replay.Selection{}, false)
	Equal(t, "republished", published, 2)
	Contains(t, "the error", fmt.Sprint(err), `"B" was left out`)

	var registrations []engine.OrderRegistration
	for _, id := range []string{"A", "B", "new"} {
		registrations = append(registrations, engine.OrderRegistration{OrderID: id, Registration: order.Registration{Amount: 7, Currency: "USD"}})
	}
	results, err := f.Engine.RegisterAll(t.Context(), registrations)
	Must(t, err)
	Equal(t, "registered", f.Count("orders WHERE amount = 7"), 2)
	Contains(t, "the refusal", fmt.Sprint(results[1].Refusal), `order "B"`)
	True(t, "the results are in the order of the request", results[0].Changed && !results[0].First && results[2].First)
}

func TestADamagedPaymentHoldsUpNeitherTheListNorTheTotals(t *testing.T) {
	f := New(t)
	for _, id := range []string{"a", "b", "c"} {
		f.Apply(f.Produce(0, "shop", fmt.Sprintf(`{"id":%q,"type":"payment.succeeded","payment_id":%[1]q,"amount":1,"currency":"USD"}`, id)))
	}
	harness.Exec(t, f.Database, `
		UPDATE payments SET facts = CASE payment_id WHEN 'a' THEN '{"stray": 5}' ELSE facts END;
		UPDATE payments SET created_at = 'infinity' WHERE payment_id = 'b'`)
	listed, err := f.Store.PaymentsWithoutOrder(t.Context(), store.Page{Limit: 10})
	Must(t, err)
	Equal(t, "listed", len(listed), 2)
	_, err = f.Store.OpenMovements(t.Context(), 10)
	Must(t, err)
	Equal(t, "the sound payment has totals", f.Count("payments WHERE (payment_id, captured) = ('c', 1)"), 1)
}

func TestAnInterruptedReprocessPublishesNothingWrongAndCanBeRunAgain(t *testing.T) {
	const waiting = "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
	const orders = 300 // of four changes each, which is more than one transaction takes
	for _, interruption := range []string{"cancelled", "killed"} {
		t.Run(interruption, func(t *testing.T) {
			f := New(t)
			// The first config counts each order's one charge twice, which leaves it a third short. One more reading would pay it.
			var registrations []engine.OrderRegistration
			var bodies []string
			for i := range 2 * orders {
				bodies = append(bodies, fmt.Sprintf(
					`{"id":"e%d","ref":"r%[1]d","type":"payment.succeeded","order_id":"O%d","charge":"c%[2]d","amount":50,"currency":"USD"}`, i, i%orders))
			}
			for i := range orders {
				registrations = append(registrations, engine.OrderRegistration{OrderID: fmt.Sprint("O", i), Registration: order.Registration{Amount: 150, Currency: "USD"}})
			}
			_, err := f.Engine.RegisterAll(t.Context(), registrations)
			Must(t, err)
			f.Configure(mapping("id", "ref"))
			f.Apply(f.ProduceAll(0, "shop", bodies...)...)
			f.Configure(mapping("ref", "charge"))

			holder := harness.Connect(t, f.Database)
			_, err = holder.Exec(t.Context(), fmt.Sprintf(`BEGIN; SELECT FROM orders WHERE id = 'O%d' FOR UPDATE`, orders-1))
			Must(t, err)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := make(chan error, 1)
			go func() {
				_, err := replayerOf(f).Replay(ctx, replay.Selection{}, replay.Options{Reprocess: true})
				ended <- err
			}()
			f.Await(waiting, 1)
			if interruption == "cancelled" {
				cancel()
			} else {
				harness.Exec(t, f.Database, "SELECT pg_terminate_backend(pid) FROM "+waiting)
			}
			True(t, "the replay fails", <-ended != nil)
			Must(t, holder.Close(t.Context()))
			done, untouched := f.Count("orders WHERE captured = 50"), f.Count("orders WHERE captured = 100")
			True(t, "it stopped midway", done > 0 && untouched > 0)
			Equal(t, "orders that are wholly old or wholly new", done+untouched, orders)

			run(t, f, replay.Selection{}, replay.Options{Reprocess: true})
			Equal(t, "orders that end right", f.Count("orders WHERE (status, captured) = ('pending', 50)"), orders)
			Equal(t, "events of a wrong amount", f.Count(`outbox WHERE NOT local AND convert_from(body, 'UTF8')::json #>> '{data,captured}' NOT IN ('50', '100')`), 0)
			Equal(t, "orders that were ever paid", f.Count("history WHERE to_status = 'paid'"), 0)
		})
	}
}
