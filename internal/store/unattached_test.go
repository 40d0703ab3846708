package store_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/storetest"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

var (
	price    = money.Amount{Units: 100, Currency: "USD"}
	captured = payment.Attempt(payment.StageSucceeded, price, 100, 1)
)

func report(t *testing.T, db *store.Store, paymentID string, facts ...payment.Fact) {
	t.Helper()
	key := event.Key{Source: "shop", ID: fmt.Sprint(paymentID, facts)}
	e := event.OfReport(key, "test", "shop", payment.Report{Payment: paymentID, Facts: facts})
	_, err := engine.New(db, order.Policy{}).Apply(t.Context(), engine.Batch{Events: []event.Event{e}})
	Must(t, err)
}

func unattached(t *testing.T, db *store.Store) string {
	t.Helper()
	found, err := db.Unattached(t.Context())
	Must(t, err)
	return fmt.Sprint(found.Count, found.Sources, " recent=", !found.OldestRecent.IsZero())
}

func TestOnlyMoneyForNoOrderIsUnattached(t *testing.T) {
	db, url := storetest.New(t)
	refund := func(units int64) payment.Fact {
		return payment.Refund("r", payment.StageSucceeded, money.Amount{Units: units, Currency: "USD"}, 0, 2)
	}
	report(t, db, "pending", payment.Attempt(payment.StagePending, price, 0, 1))
	report(t, db, "failed", append(payment.UnusedKeys([]string{"not_counted"}), payment.Attempt(payment.StageFailed, price, 0, 1))...)
	report(t, db, "free", payment.Attempt(payment.StageSucceeded, money.Amount{Currency: "USD"}, 0, 1))
	report(t, db, "refunded", captured, refund(100))
	report(t, db, "lost", captured, payment.Dispute("d", payment.StageLost, price, 2))
	report(t, db, "renewal", captured, payment.Renewal(), payment.OrderRef("first"))
	report(t, db, "unregistered", captured, payment.OrderRef("A"))
	Equal(t, "none of those", unattached(t, db), "0 [] recent=false")

	report(t, db, "kept", append(payment.UnusedKeys([]string{"cart", "ref"}), captured, refund(99))...)
	report(t, db, "held", append(payment.UnusedKeys([]string{"ref"}), payment.Attempt(payment.StageAuthorized, price, 0, 1))...)
	report(t, db, "charge", captured, payment.MayBeAlias("charge"))
	report(t, db, "intent", captured, payment.Alias("charge"))
	Equal(t, "with money", unattached(t, db), "3 [{shop [ref cart]}] recent=true")

	listed, err := db.PaymentsWithoutOrder(t.Context(), store.Page{Limit: 100})
	Must(t, err)
	var ids []string
	for _, p := range listed {
		ids = append(ids, p.Key.ID)
	}
	slices.Sort(ids)
	Equal(t, "listed", fmt.Sprint(ids), "[failed free held intent kept lost pending refunded]")

	report(t, db, "held", payment.OrderRef("B"))
	report(t, db, "charge", payment.Renewal())
	Exec(t, url, `UPDATE payments SET created_at = now() - interval '30 days', unattached_at = unattached_at - interval '8 days'`)
	Equal(t, "once two are explained, and the third is old", unattached(t, db), "1 [{shop [cart ref]}] recent=false")

	report(t, db, "pending", captured)
	Equal(t, "once an old payment gets its money", unattached(t, db), "2 [{shop [cart ref]}] recent=true")
}

func TestRowsOfAnEarlierVersionAreCountedBeforeAndAfterTheirTotalsAreFilledIn(t *testing.T) {
	db, url := storetest.New(t)
	report(t, db, "refunded since", captured)
	const paid = `{"kind":"attempt","stage":"succeeded","amount":100,"captured":100,"currency":"USD"}`
	Exec(t, url, `UPDATE payments SET facts = '[`+paid+`,{"kind":"reversal","id":"r"}]'`)
	Exec(t, url, `INSERT INTO payments (source, payment_id, created_at, order_id, facts) VALUES
		('old', 'paid', now(), NULL, '[`+paid+`]'), ('old', 'attached', now(), 'A', '[`+paid+`,{"kind":"claim","id":"A"}]'),
		('old', 'failed', now(), NULL, '[{"kind":"attempt","stage":"failed"}]'), ('old', 'damaged', now(), NULL, '{}'),
		('old', 'undated', 'infinity', NULL, '[]')`)
	Equal(t, "before", unattached(t, db), "1 [{old []}] recent=true")

	_, err := db.OpenMovements(t.Context(), 100)
	Must(t, err)
	Equal(t, "rows left", Count(t, url, "payments WHERE unattached IS NULL AND isfinite(created_at)"), 0)
	Equal(t, "after", unattached(t, db), "1 [{old []}] recent=true")
}

func TestCountingAndListingReadNoRenewal(t *testing.T) {
	db, url := storetest.New(t)
	Exec(t, url, `INSERT INTO payments (source, payment_id, created_at, facts, format, renewal, unattached, unattached_at)
		SELECT 'shop', n::text, now() - n * interval '1 second', '[{"kind":"delayed"}]', 2, n < 5000, n = 5000, CASE n WHEN 5000 THEN now() END
		FROM generate_series(1, 5000) n`)
	Exec(t, url, `ANALYZE payments`)
	Equal(t, "counted", unattached(t, db), "1 [{shop []}] recent=true")
	listed, err := db.PaymentsWithoutOrder(t.Context(), store.Page{Limit: 100})
	Must(t, err)
	Equal(t, "listed", len(listed), 1)

	db.Close() // a backend flushes its statistics when it exits
	const scans = `pg_stat_user_indexes WHERE indexrelname IN ('payments_unattached', 'payments_to_attach') AND idx_scan > 0`
	Eventually(t, "the reads are counted", func() bool { return Count(t, url, scans) == 2 })
	Equal(t, "few rows were read", Count(t, url, `pg_stat_user_tables WHERE relname = 'payments' AND seq_tup_read + idx_tup_fetch < 20`), 1)
}
