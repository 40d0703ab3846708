package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// sellWithACoupon registers an order twice, pays it with a coupon and tax, and amends it.
func (s *system) sellWithACoupon(order string) {
	_, err := s.API.RegisterOrder(s.t.Context(), order, admin.Registration{Amount: 4000, Currency: "EUR"})
	Must(s.t, err)
	s.register(order)
	sale := part(order, "", 3784)
	sale.Adjustments, sale.At = map[payment.AdjustmentKind]int64{payment.Discount: 1500, payment.Tax: 284}, time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	s.send("hmac", sale)
	s.drain()
	s.tillwire("orders amend " + order + " 6000 --note wrapping").says(order)
}

func TestAnOrdersPageSaysWhatItCostsAndWhy(t *testing.T) {
	s := newSystem(t).withTokens().start()
	s.sellWithACoupon("A")
	costs := []string{
		"Due 47.84 USD Outstanding 10.00 USD Captured 37.84 USD", "What it costs Registered total 50.00 USD Amended by admin +10.00 USD",
		"Discount at checkout -15.00 USD Tax at checkout +2.84 USD Due 47.84 USD",
	}
	v := s.signIn(s.API.Token)
	page := v.get("order?back=%2Fconsole%2Forders%3Fstatus%3Dpaid&id=A").says(http.StatusOK, costs...).says(http.StatusOK, "Timeline",
		"with a total of 40.00 EUR", "with a total of 50.00 USD", "Provider's time: 4 Mar 2026, 05:06:07", "Pending to Paid",
		"admin amended the total from 50.00 USD to 60.00 USD wrapping", "Updated")
	NotContains(t, "the amendment's own event", page.text(), "shop.amended")
	for action, title := range map[string]string{"Amend the total": "Amend the total of A", "Move to another order": "This payment counts for order A"} {
		opened := v.get(page.find(`href="/console/([^"]+)">`+action)).says(http.StatusOK, title)
		Equal(t, "the way back from "+action, opened.find(`class="back" href="/console/([^"]+)"`), page.address)
	}
	reader := s.signIn(tokenOf("support")).get("order?id=A").text()
	NotContains(t, "a reader's page", reader, "Amend the total")
	NotContains(t, "a reader's page", reader, "Move to")

	Exec(t, s.Database, `DELETE FROM events`)
	v.get("order?id=A").says(http.StatusOK, costs...).says(http.StatusOK, "admin amended the total")
}

func TestAnOrdersPageKeepsEveryAmountThatWentBack(t *testing.T) {
	s := newSystem(t).start()
	s.register("won", "lost", "kept")
	bare := func(stepType, order string) provider.Step {
		without := step(stepType, order)
		without.Amount = 0
		return without
	}
	s.send("hmac", paid("won"), step(provider.DisputeOpened, "won"), paid("lost"), step(provider.DisputeLost, "lost"),
		paid("kept"), bare(provider.RefundFailed, "kept"))
	s.drain()
	s.send("hmac", bare(provider.DisputeWon, "won"), step(provider.RefundSucceeded, "kept"))
	s.drain()
	v := s.signIn(s.API.Token)
	v.get("order?id=won").says(http.StatusOK, "Dispute of 50.00 USD", "Won", "A dispute of 50.00 USD was won")
	v.get("order?id=kept").says(http.StatusOK, "Refund of 50.00 USD", "Failed", "A refund of 50.00 USD failed")
	v.get("order?id=lost").says(http.StatusOK, "Charged back", "Refunded 0.00 USD Lost to disputes 50.00 USD Created")
}

func TestAnOrdersPageSaysWhyItIsUnpaidAndWhereItsMoneyIs(t *testing.T) {
	s := newSystem(t).start()
	s.register("short", "D-5", "first", "second")
	both := paid("second")
	both.Payment = "pay_first"
	s.send("hmac", part("short", "", 4900), paid("D-6"), paid("first"))
	s.drain()
	s.send("hmac", both)
	s.drain()
	s.tillwire("reviews dismiss " + s.review("short")).says()
	s.tillwire("payments attach hmac pay_D-6 D-5").says()

	v := s.signIn(s.API.Token)
	v.get("order?id=short").says(http.StatusOK, "Left unpaid. Only 49.00 USD of the total of 50.00 USD was approved", "admin dismissed the review on")
	v.get("order?id=first").says(http.StatusOK, "Payment pay_first counts for this order, and also names order second", "Timeline", "It names order second")
	v.get("order?id=second").says(http.StatusOK, "Payment pay_first of 50.00 USD counts for order first", "events name both", "Timeline", "It names order first")
	v.get("order?id=D-6").says(http.StatusOK, "Payment pay_D-6 of 50.00 USD counts for order D-5", "admin took it from this order", "No payment is held for it")
	v.get("order?id=D-5").says(http.StatusOK, "It names order D-6")

	s.send("hmac", part("short", "2", 100))
	s.drain()
	NotContains(t, "the paid order", v.get("order?id=short").says(http.StatusOK, "short Paid").text(), "Left ")
}

func TestAskingSaysWhichProviderCannotBeAsked(t *testing.T) {
	s := newSystem(t)
	s.withStripeAPI(idleRunner, "")
	s.start().register("A", "B")
	s.send("hmac", step(provider.PaymentPending, "A"))
	s.drain()
	v := s.signIn(s.API.Token)
	v.get("order?id=A").says(http.StatusOK, "Tillwire cannot ask hmac")
	asked := v.post("order?id=A&back=%2Fconsole%2Forders%3Fstatus%3Dpending").says(http.StatusOK, "Tillwire cannot ask hmac", "Queried stripe", "A Pending")
	Equal(t, "the way back", asked.find(`class="back" href="([^"]+)"`), "/console/orders?status=pending")
	NotContains(t, "an order with no payment", v.post("order?id=B").text(), "cannot ask")
}
