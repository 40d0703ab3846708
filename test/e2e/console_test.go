package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestTheQueueGivesEachCauseInItsCurrency(t *testing.T) {
	s := newSystem(t).start()
	s.register("twice", "euros", "excess", "revived")
	_, err := s.API.RegisterOrder(t.Context(), "yen", admin.Registration{Amount: 125000, Currency: "JPY"})
	Must(t, err)
	yen, euros, excess := part("yen", "", 120000), paid("euros"), step(provider.RefundSucceeded, "excess")
	yen.Currency, euros.Currency, excess.Amount = "JPY", "EUR", 7000
	s.send("hmac", yen, euros, paid("excess"), excess, paid("twice"), part("twice", "2", total), paid("revived"), step(provider.RefundSucceeded, "revived"))
	s.drain()
	s.send("hmac", step(provider.RefundFailed, "revived"), paid("nobody"))
	s.drain()
	v := s.signIn(s.API.Token)
	for reason, cause := range map[string]string{
		"underpaid":            "Only 120,000 JPY of the total of 125,000 JPY was approved, which is 5,000 JPY short.",
		"overpaid":             "100.00 USD is kept for a total of 50.00 USD, which is 50.00 USD too much.",
		"conflict":             "Payment pay_excess has 70.00 USD refunded of 50.00 USD captured.",
		"currency_mismatch":    "Payment pay_euros is in EUR and the order in USD.",
		"forbidden_transition": "The order is refunded, but by its payments it would be paid.",
		"unknown_order":        "Payment pay_nobody is for an order that is not registered.",
	} {
		Equal(t, "rows of "+reason, strings.Count(v.get("reviews?reason="+reason).says(http.StatusOK, "Reviews 6", cause).body, "/console/review?"), 1)
	}
}

func TestAnOrderIsFoundByAnyOfItsIDsAndTellsItsStory(t *testing.T) {
	s := newSystem(t).start()
	const order = "A/../1 &?#%2F"
	s.register(order, "A/2")
	refund := step(provider.RefundSucceeded, order)
	refund.Amount = 1250
	for _, next := range []provider.Step{paid(order), step(provider.PaymentPending, order), refund} {
		s.send("hmac", next)
		s.drain()
	}
	v := s.signIn(s.API.Token)
	for _, id := range []string{order, " " + order + " ", "pay_" + order, refund.EventID} {
		v.get("search?q="+url.QueryEscape(id)).says(http.StatusOK, order+" Partially refunded", "Payments", "Refund of 12.50 USD", "shop.registered",
			"The payment of 50.00 USD succeeded.", "Pending to Paid", "Stale", "This changed nothing",
			"A refund of 12.50 USD succeeded.", "Paid to Partially refunded")
	}
	v.get("search?q=A/").says(http.StatusOK, "Orders whose id begins with this", order, "A/2")
	v.get("search?q=%25").says(http.StatusOK, "Nothing has that id")
	for page, status := range map[string]int{
		"order?id=B": http.StatusNotFound, "review?id=B": http.StatusNotFound, "payment?id=B": http.StatusNotFound, "other": http.StatusNotFound,
		"search?q=%00": http.StatusBadRequest, "order?id=%ff": http.StatusBadRequest, "orders?before=never": http.StatusBadRequest,
	} {
		v.get(page).says(status, "Back to the console")
	}
}

func TestTheConsolesListsLoseNoRowBetweenPages(t *testing.T) {
	s := newSystem(t)
	s.startProcessor()
	var orders []string // registered together, so they share their time
	for i := range 50 {
		orders = append(orders, fmt.Sprintf(`{"id": "o&%02d", "amount": 1, "currency": "USD"}`, i))
	}
	Equal(t, "registering", s.admin(http.MethodPost, "/v1/orders", `{"orders": [`+strings.Join(orders, ",")+`]}`).status, http.StatusOK)
	v := s.signIn(s.API.Token)
	first := v.get("orders?status=pending").says(http.StatusOK, "o&49", "o&25", "Older")
	second := v.get(first.find(`rel="next" href="/console/([^"]+)"`)).says(http.StatusOK, "o&24", "o&00", "Newest")
	Equal(t, "rows", strings.Count(first.body+second.body, "console/order?"), 50)
	Equal(t, "the previous page", second.find(`rel="prev" href="/console/([^"]+)"`), first.address)
	opened := v.get(second.find(`href="/console/(order\?[^"]+)"`)).says(http.StatusOK, "o&24 Pending")
	Equal(t, "the way back", opened.find(`class="back" href="/console/([^"]+)"`), second.address)
	NotContains(t, "a third page", second.body, `rel="next"`)
	v.get("orders?status=paid").says(http.StatusOK, "No order has this status")
}

func TestTheConsoleAsksTheProvider(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	s.start().register("A")
	v := s.signIn(s.API.Token)
	v.post("order?id=A").says(http.StatusOK, "Queried stripe, and found nothing new", "A Pending")
	api.SimulateUnlisted(paid("A"))
	v.post("order?id=A").says(http.StatusOK, "Queried stripe, and added 1 event", "A Paid")
	api.Fail(http.StatusUnauthorized, 100)
	v.post("order?id=A").says(http.StatusBadGateway, "The query failed", "A Paid")
}

func TestTheConsoleTellsOfAProviderThatAsks(t *testing.T) {
	s := newUzbekSystem(t).start()
	s.registerSoum("A")
	s.twice("CreateTransaction", creation("1", "A", tiyin, 0), 1)
	s.twice("PerformTransaction", named("1"), 2)
	s.drain()
	s.processor.stop() // which writes its counts
	s.startProcessor()
	v := s.signIn(s.API.Token)
	v.get("").says(http.StatusOK, "payme", "ago 2 0 0 0 0")
	v.get("order?id=A").says(http.StatusOK, "The order is reserved for it", "1,000.00 UZS is pending", "1,000.00 UZS succeeded", "Pending to Paid")
}
