package e2e

// The money record: movements, the report, and the SQL views.

import (
	"crypto/rand"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// on dates a step, in January 2026 and UTC.
func on(dayAndTime string, amount int64, step provider.Step) provider.Step {
	step.At, _ = time.Parse("2006-01-02 15:04:05", "2026-01-"+dayAndTime) // a mistake shows as the year 1
	step.Amount = amount
	return step
}

// movements pages through an order's, and returns them oldest first.
func (s *system) movements(order string) string {
	s.t.Helper()
	s.drain()
	var all []string
	for page := (admin.Page{Limit: 2}); ; {
		list, err := s.API.Movements(s.t.Context(), admin.MovementFilter{OrderID: order}, page)
		Must(s.t, err)
		for _, m := range list.Data {
			all = slices.Insert(all, 0, fmt.Sprint(m.Kind, " ", m.Amount))
		}
		if list.Next == nil {
			return strings.Join(all, ", ")
		}
		page.Cursor = *list.Next
	}
}

func (s *system) expectBalancedMovements() {
	s.t.Helper()
	Equal(s.t, "accounts whose movements are not their totals", Count(s.t, s.Env[config.DatabaseURL], Unbalanced), 0)
}

func TestTheReportGoesByTheProvidersDaysAlsoAfterARestore(t *testing.T) {
	s := newSystem(t).start()
	s.register("A", "=B", "C")
	yen := on("10 12:00:00", 700, paid("unregistered"))
	yen.Currency = "JPY"
	second := on("12 09:00:00", 300, step(provider.RefundSucceeded, "A"))
	second.EventID, second.Item = "evt_second", "re_second"
	for _, each := range []provider.Step{
		on("10 23:30:00", total, paid("A")), on("11 09:00:00", 700, step(provider.RefundSucceeded, "A")), second, yen,
		on("10 12:00:00", total, paid("C")), on("12 12:00:00", total, step(provider.DisputeLost, "C")),
	} {
		s.send("stripe", each, each)
		s.drain()
	}
	s.tillwire("payments attach stripe pay_C =B --move")
	s.tillwire("import " + s.file(importHeader+"old,5000,USD,hmac,old,5000,200,2026-01-02"))
	Equal(t, "the movements of A", s.movements("A"), "capture 5000, refund -700, refund -300")
	Equal(t, "the movements of C", s.movements("C"), "capture 5000, capture -5000, chargeback -5000, chargeback 5000")
	Equal(t, "the metric", s.processor.metric("tillwire_movements_total"), 12)
	s.tillwire("movements --order =B --csv").says("2026-01-12T12:00:00Z,chargeback,-50.00,USD,'=B,stripe,pay_C,2026-01-12T12:00:00Z")

	check := func() {
		t.Helper()
		s.expectBalancedMovements()
		Equal(t, "the report", s.tillwire("report --since 2025-12-01 --until 2026-02-01 --time-zone Asia/Kolkata --csv").says().stdout,
			`day,source,currency,captured,refunded,charged_back,net
2026-01-02,hmac,USD,50.00,2.00,0.00,48.00
2026-01-10,stripe,JPY,700,0,0,700
2026-01-10,stripe,USD,50.00,0.00,0.00,50.00
2026-01-11,stripe,USD,50.00,7.00,0.00,43.00
2026-01-12,stripe,USD,0.00,3.00,50.00,-53.00
`)
		s.tillwire("report --since 2026-01-10 --until 2026-01-11").says("Total 700 JPY 0 JPY 0 JPY 700 JPY Total 100.00 USD 0.00 USD 0.00 USD 100.00 USD")
	}
	check()
	s.restoreWhileStopped(s.restoreToNothing, s.Config)
	s.awaitCatchUp()
	check()

	s.send("stripe", on("20 09:00:00", 700, step(provider.RefundFailed, "A")))
	Equal(t, "after a refund has failed", s.movements("A"), "capture 5000, refund -700, refund -300, refund 700")
	s.tillwire("report --since 2026-01-20 --until 2026-01-21 --json").says(`"refunded":-700`, `"complete":true`)
	s.tillwire("report --since 2026-01-20 --time-zone Mars/Olympus").failsWith("IANA time zone")
}

func TestTheDocumentedGrantReadsTheViewsAndNoTable(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.send("stripe", paid("A"), paid("unregistered"))
	s.drain()
	page, err := os.ReadFile("../../docs/reference/database.md")
	Must(t, err)
	role := "finance_" + strings.ToLower(rand.Text())
	Exec(t, s.Database, strings.ReplaceAll(regexp.MustCompile("(?s)CREATE ROLE finance[^`]*").FindString(string(page)), "finance", role))

	conn := Connect(t, s.Database)
	_, err = conn.Exec(t.Context(), "SET ROLE "+role)
	Must(t, err)
	var got string
	Must(t, conn.QueryRow(t.Context(), `
		SELECT concat_ws(' ', o.status, p.status, m.kind, m.amount, o.updated_at = $1, (SELECT count(*) FROM report_orders), (SELECT count(*) FROM report_payments))
		FROM report_orders o JOIN report_payments p USING (order_id) JOIN report_movements m USING (source, payment_id)`, s.order("A").UpdatedAt).Scan(&got))
	Equal(t, "the views", got, "paid succeeded capture 5000 t 1 2")
	_, err = conn.Exec(t.Context(), "TABLE orders")
	Contains(t, "reading a table", fmt.Sprint(err), "permission denied")
	_, err = conn.Exec(t.Context(), "DELETE FROM report_movements")
	Contains(t, "writing to a view", fmt.Sprint(err), "permission denied")
}
