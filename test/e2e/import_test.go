package e2e

// An existing shop moves in: imports, the cut-over, and the comparison with its old system.

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const importHeader = "order_id,amount,currency,source,payment_id,captured,refunded,paid_at\n"

// file saves a text, and returns its path.
func (s *system) file(text string) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, "orders.csv")
	Must(s.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// shipped returns those of some orders that a consumer would ship, by either rule.
func (s *system) shipped(orders ...string) string {
	s.t.Helper()
	var shipped []string
	for _, id := range orders {
		for _, event := range s.published(id) {
			if event.Data.Ship || event.Type == orderstatus.TypePaid {
				shipped = append(shipped, id)
				break
			}
		}
	}
	return strings.Join(shipped, " ")
}

func TestImportedOrdersMeetTheirWebhooksNeverShipAndSurviveARestore(t *testing.T) {
	s := newSystem(t).start()
	s.send("stripe", step(provider.DisputeOpened, "disputed")) // it names only its payment
	path := s.file(importHeader + `old,5000,USD,stripe,pay_old,5000,1000,2023-05-01
twice,5000,USD,stripe,first,5000,5000,2023-05-01
deposit,5000,USD,stripe,pay_deposit0,2000,0,2023-05-01
disputed,5000,USD,Stripe,pay_disputed,5000
unpaid,5000,USD
cash,700,EUR,till,receipt 7,700
twice,5000,USD,stripe,second,5000,0,2023-05-02
`)
	command := "import " + path + " --other-sources till --as-of " + time.Now().Add(-time.Minute).Format(time.RFC3339)
	before := s.tables()
	s.tillwire(command+" --dry-run").says("nothing was written", "6 created")
	Equal(t, "the tables after a dry run", s.tables(), before)
	s.tillwire(command).says("Imported 6 of 6 orders", "6 orders with 6 payments: 6 created", "4 are paid", "USD 5 250.00 USD 220.00 USD 60.00 USD")
	Equal(t, "the metric", s.processor.metric(`tillwire_imported_orders_total{outcome="created"}`), 6)

	oldRefund, newRefund := step(provider.RefundSucceeded, "old"), justNow(step(provider.RefundSucceeded, "old"))
	oldRefund.Amount, newRefund.Amount, newRefund.EventID, newRefund.Item = 1000, 700, "evt_new", "re_new"
	s.send("stripe", paid("old"), oldRefund, newRefund, justNow(part("deposit", "1", 3000)), justNow(paid("unpaid")))

	check := func() {
		t.Helper()
		Equal(t, "shipped", s.shipped("old", "twice", "deposit", "disputed", "unpaid", "cash"), "deposit unpaid")
		for id, want := range map[string]string{"old": "partially_refunded", "twice": "paid", "deposit": "paid", "disputed": "disputed", "cash": "paid"} {
			Equal(t, id, s.verdict(id), want)
		}
		old := s.order("old")
		Equal(t, "the old order", fmt.Sprint(old.Historical, old.Captured, old.Refunded), "true 5000 1700")
		before := s.tables()
		s.tillwire(command).says("0 created, 0 updated, 6 unchanged")
		s.tillwire("import " + path + " --other-sources till").says("6 unchanged")
		Equal(t, "the tables after a repeat", s.tables(), before)
	}
	check()
	s.restoreWhileStopped(s.restoreToNothing, s.Config)
	s.awaitCatchUp()
	s.Database = s.Env["TILLWIRE_DATABASE_URL"]
	check()
}

func TestAnImportWritesNothingIfAnyRowIsWrong(t *testing.T) {
	s := newSystem(t).start()
	s.register("live")
	s.send("stripe", paid("live"))
	var good strings.Builder
	for i := range 2000 { // several requests
		fmt.Fprintf(&good, "%d,5000,USD,stripe,pi_%[1]d,5000\n", i)
	}
	before := s.tables()
	for row, want := range map[string]string{
		"z,50.00,USD":                        "line 2002, column amount",
		"live,4000,USD":                      "line 2002, column amount: the order is registered with 50.00 USD",
		"z,5000,USD,stripe,pay_live,5000":    "line 2002, column payment_id: the payment counts for the order live",
		"z,5000,USD,strpe,pi_z,5000":         "line 2002, column source: it is none of hmac, standard, stripe",
		"z,5000,USD,hmac,z,5000,,2999-01-01": "line 2002, column paid_at",
	} {
		s.tillwire("import " + s.file(importHeader+good.String()+row)).failsWith(want)
	}
	path := s.file(importHeader + good.String())
	s.tillwire("import " + path + " --as-of 2999-01-01T00:00:00Z").failsWith("as_of")
	s.tillwire("import " + path + " --as-of 2026-01-01").failsWith("takes an exact time")
	Equal(t, "the tables", s.tables(), before)

	s.tillwire("import " + s.file("order_id,amount,currency,already_shipped\ninvoiced,5000,USD,yes")).says("1 created")
	True(t, "an order that has shipped and is not paid is historical", s.order("invoiced").Historical)

	s.tillwire("import " + s.file(importHeader+"7,5000,USD,stripe,pi_7,5000")).says("1 created") // as an interrupted import leaves it
	s.tillwire("import "+s.file(importHeader+good.String())+" --json").says(`"created":1999`, `"unchanged":1`)
	Equal(t, "paid orders", Count(t, s.Database, "orders WHERE status = 'paid'"), 2001)
}

func TestOrdersPaidBeforeTheCutOverStayHistoricalWithoutIt(t *testing.T) {
	s := newSystem(t)
	s.Config = "orders: {cut_over: " + time.Now().Add(-time.Minute).Format(time.RFC3339) + "}" + defaultEndpoints
	s.start().register("old", "held", "new")
	restore := s.backUp()
	Equal(t, "registering as shipped", s.admin(http.MethodPut, "/v1/orders/marked", `{"amount":5000,"currency":"USD","shipped":true}`).status, http.StatusCreated)
	s.send("stripe", paid("old"), step(provider.PaymentAuthorized, "held"), justNow(paid("held")))
	s.send("hmac", justNow(paid("new")), justNow(paid("marked")), step(provider.DisputeOpened, "marked"))
	Equal(t, "shipped", s.shipped("old", "held", "new", "marked"), "held new")
	Equal(t, "the old order's history", s.story("old"), "updated")

	s.restoreWhileStopped(restore, defaultEndpoints)
	s.awaitCatchUp()
	s.send("hmac", step(provider.DisputeWon, "marked"))
	Equal(t, "shipped after a restore", s.shipped("old", "marked"), "")
	Equal(t, "the orders", fmt.Sprint(s.verdict("old"), " ", s.verdict("marked"), " ", s.order("old").Historical), "paid paid true")
}

func TestAnOldPaymentThatASearchFindsDoesNotShip(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	for id, at := range map[string]time.Time{"old": time.Now().AddDate(-3, 0, 0), "older": time.Now().AddDate(-4, 0, 0), "recent": anHourAgo} {
		lost := paid(id)
		lost.At = at
		api.SimulateUnlisted(lost)
	}
	s.start().register("old", "older", "recent")
	s.reconcile("old", false)
	s.reconcile("recent", false)
	Equal(t, "without a cut-over", s.verdict("old"), "pending may_be_historical")
	s.tillwire("orders register old 5000 USD --shipped").says("paid", "It is historical")

	s.redeploy("orders: {cut_over: " + time.Now().AddDate(0, 0, -1).Format(time.RFC3339) + "}" + s.Config)
	s.reconcile("older", false)
	Equal(t, "with a cut-over", s.verdict("older"), "paid")
	Equal(t, "shipped", s.shipped("old", "older", "recent"), "recent")
}

func TestCompareListsTheOrdersThatDiffer(t *testing.T) {
	s := newSystem(t).start()
	s.register("same", "status", "amount", "only-here", "cancelled")
	s.send("stripe", paid("same"), paid("amount"))
	_, err := s.API.CancelOrder(t.Context(), "cancelled")
	Must(t, err)
	var many []admin.OrderRegistration
	agreeing := "Status;Order ID;captured\nPAID;same;5000\nCanceled;cancelled;\npaid;same;5000\n"
	for i := range 1000 { // more than one request
		many = append(many, admin.OrderRegistration{ID: fmt.Sprint(i), Registration: admin.Registration{Amount: 1, Currency: "USD"}})
		agreeing += fmt.Sprintf("pending;%d;0\n", i)
	}
	_, err = s.API.RegisterOrders(t.Context(), many)
	Must(t, err)
	s.drain()
	s.tillwire("compare " + s.file(agreeing)).says("Orders in the file: 1002. Differences: 0.")
	s.tillwire("compare " + s.file(agreeing+"shipped;status")).failsWith("line 1005, column status")
	s.tillwire("compare " + s.file(agreeing+"failed;same")).failsWith("line 1005, column order_id: line 2 says something else")

	path := s.file(agreeing + "paid;status;\npaid;amount;4000\npaid;only-there;\n")
	s.tillwire("compare " + path).failsWith("orders that differ: 3")
	all := s.tillwire("compare --all " + path)
	all.failsWith("orders that differ: 4")
	Contains(t, "the table", strings.Join(strings.Fields(all.stdout), " "), "amount amount paid, 4000 captured paid, 5000 captured, 0 refunded "+
		"only-here missing_there none pending, 0 captured, 0 refunded only-there missing_here paid none status status paid pending")
}
