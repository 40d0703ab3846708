package e2e

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

var formField = regexp.MustCompile(`<input (?:type="hidden" )?name="(\w+)" value="([^"]*)"`)

// press submits a page's decision form as a browser would: with the fields that it showed, and some that the user changed.
func (v *visitor) press(page webPage, action string, changed ...string) webPage {
	page.t.Helper()
	target := page.find(`<form class="(?:card|batch)" method="post" action="/console/([^"]+)"`)
	_, form, _ := strings.Cut(page.body, "<main")
	fields := []string{"action", action}
	for _, field := range formField.FindAllStringSubmatch(form, -1) {
		fields = append(fields, field[1], html.UnescapeString(field[2]))
	}
	return v.post(target, append(fields, changed...)...)
}

func paymentPage(order string) string { return "payment?source=hmac&id=pay_" + order }

func TestAcceptingDoesWhatItsPreviewSays(t *testing.T) {
	s := newSystem(t).start()
	s.register("plain", "refunded", "disputed", "cancelled")
	refund, dispute := step(provider.RefundSucceeded, "refunded"), step(provider.DisputeOpened, "disputed")
	refund.Amount, dispute.Amount = 300, 4900
	s.send("hmac", part("plain", "", 4900), part("refunded", "", 4900), refund, part("disputed", "", 4900), dispute, part("cancelled", "", 4900))
	s.drain()
	v := s.signIn(s.API.Token)
	cancelled := v.get("review?id="+s.review("cancelled")).says(http.StatusOK, "goes from pending to paid")
	Equal(t, "cancelling", s.admin(http.MethodPost, "/v1/orders/cancelled/cancel", "").status, http.StatusOK)
	v.press(cancelled, "accept", "note", "a coupon").says(http.StatusConflict, "Nothing was done", "changed after the preview", "a coupon", "stays cancelled")
	Equal(t, "decisions after the refusal", len(s.order("cancelled").Decisions), 0)

	for id, want := range map[string]struct {
		preview, status string
		ships           int
	}{
		"plain":     {"goes from pending to paid . Your services are told to ship it.", "paid", 1},
		"refunded":  {"goes from pending to partially refunded . Your services are told to ship it.", "partially_refunded", 1},
		"disputed":  {"goes from pending to disputed . Your services are told of the change, but not to ship it.", "disputed", 0},
		"cancelled": {"stays cancelled . Your services are told nothing. A review opens: Money for a cancelled order.", "cancelled", 0},
	} {
		review := s.review(id)
		s.tillwire("reviews show "+review).says("If it is accepted, the order", want.status)
		page := v.get("review?id="+review).says(http.StatusOK, "Total 50.00 USD", "If you accept", want.preview, "Accept 49.00 USD as enough for order "+id)
		Equal(t, "decisions after a preview", len(s.order(id).Decisions), 0)
		v.press(page, "accept").says(http.StatusOK, "Closed", "admin accepted")
		s.drain()
		Equal(t, "the status of "+id, string(s.order(id).Status), want.status)
		Equal(t, "shipments of "+id, s.ships(id), want.ships)
	}
}

func TestWhoeverComesSecondIsToldAndKeepsTheirNote(t *testing.T) {
	s := newSystem(t).withTokens().start()
	s.register("A", "B", "C")
	s.send("hmac", part("A", "", 4900), part("B", "", 100), paid("typo"))
	dana, second := s.signIn(tokenOf("dana")), s.signIn(s.API.Token)

	page := "review?id=" + s.review("A")
	first, late := dana.get(page), second.get(page)
	second.post(page, "action", "accept", "note", "unseen").says(http.StatusConflict, "Nothing was done", "unseen")
	dana.press(first, "accept", "note", "a coupon").says(http.StatusOK, "dana accepted")
	NotContains(t, "a double click", dana.press(first, "accept", "note", "a coupon").says(http.StatusOK, "dana had already accepted").text(), "not saved")
	for _, action := range []string{"accept", "dismiss"} {
		second.press(late, action, "note", "mine").says(http.StatusConflict, "dana had already accepted this review on", "a coupon", "not saved", "mine")
	}

	second.post("review?id=rev_0", "action", "accept", "note", "mine").says(http.StatusNotFound, "Your note", "mine")

	late = second.get("review?id=" + s.review("B"))
	s.send("hmac", part("B", "2", 100))
	s.drain()
	refused := second.press(late, "accept", "note", "mine").says(http.StatusConflict, "the review has closed", "mine", "Take the note")
	second.post(refused.find(`formaction="/console/([^"]+)"`), "note", "mine").says(http.StatusOK, "Only 2.00 USD", "mine", "Accept 2.00 USD")

	page = "review?id=" + s.review("typo")
	late, latePayment := second.get(page+"&to=B"), second.get(paymentPage("typo")+"&to=B")
	dana.press(dana.get(page+"&to=C"), "attach")
	second.press(late, "attach", "note", "mine").says(http.StatusConflict, "dana had already attached this money to order C", "mine")
	second.press(latePayment, "attach", "note", "mine").says(http.StatusConflict, "dana attached this payment to order C", "mine")
	Equal(t, "captured for B", s.order("B").Captured, 200)
}

func TestMoneyIsAttachedOnlyAsPreviewed(t *testing.T) {
	s := newSystem(t).start()
	s.register("C-9", "C-10", "paid", "cancelled")
	euros, declined := paid("euros"), step(provider.PaymentFailed, "declined")
	euros.Currency = "EUR"
	s.send("hmac", paid("D-6"), paid("paid"), paid("spare"), euros, declined)
	Equal(t, "cancelling", s.admin(http.MethodPost, "/v1/orders/cancelled/cancel", "").status, http.StatusOK)
	review, v := "review?id="+s.review("D-6"), s.signIn(s.API.Token)

	for page, want := range map[string][]string{
		paymentPage("euros") + "&to=C-9":       {"stays pending", "adds nothing", "A review opens: Paid in another currency", "Attach 50.00 EUR to order C-9"},
		paymentPage("declined") + "&to=C-9":    {"goes from pending to failed", "adds nothing", "Attach a payment of 50.00 USD that holds no money to order C-9"},
		paymentPage("spare") + "&to=cancelled": {"stays cancelled", "A review opens: Money for a cancelled order"},
		paymentPage("spare") + "&to=paid":      {"stays paid", "from 50.00 USD to 100.00 USD", "A review opens: Paid too much"},
		paymentPage("spare") + "&to=D-6":       {"No order D-6 is registered"},
		paymentPage("paid") + "&to=paid":       {"would change nothing"},
	} {
		NotContains(t, page, v.get(page).says(http.StatusOK, want...).text(), "are told to ship")
	}

	wrong := v.press(v.get(review), "preview", "to", " C-9 ").says(http.StatusOK, "told to ship it", "Attach 50.00 USD to order C-9")
	right := v.press(wrong, "attach", "to", "C-10", "note", "mistyped").says(http.StatusOK, "Nothing was done yet", "mistyped", "Attach 50.00 USD to order C-10")
	v.press(wrong, "attach", "to", "C-10", "previewed", "C-10").says(http.StatusConflict, "Nothing was done")
	Equal(t, "captured so far", s.order("C-9").Captured+s.order("C-10").Captured, 0)
	v.press(right, "attach", "note", "mistyped").says(http.StatusOK, "Closed", "admin attached payment pay_D-6 to order C-10", "mistyped")
	Equal(t, "the stories", s.story("C-9")+"|"+s.story("C-10"), "|paid")
	v.get("order?id=D-6").says(http.StatusOK, "admin attached payment pay_D-6 to order C-10")
	v.get(paymentPage("D-6")).says(http.StatusOK, "counts for order C-10", "admin attached it to order C-10 , taking it from order D-6", "mistyped")
	s.register("D-6")
	Equal(t, "the mistyped order, once it is registered", s.story("D-6"), "")

	stale := v.get(paymentPage("spare") + "&to=C-9")
	s.send("hmac", paid("C-9"))
	s.drain()
	v.press(stale, "attach", "note", "mine").says(http.StatusConflict, "changed after the preview", "mine", "Paid too much")
}

func TestMoneyStaysReachableAfterItsReviewIsDismissed(t *testing.T) {
	s := newSystem(t).start()
	s.register("A", "B")
	nameless := paid("")
	nameless.Payment = "pi/1"
	s.send("hmac", paid("typo"), step(provider.PaymentFailed, "declined"))
	s.send("stripe", nameless)
	review, v := "review?id="+s.review("typo"), s.signIn(s.API.Token)
	v.press(v.get(review), "dismiss", "note", "not ours").says(http.StatusOK, "admin dismissed", "still counts for no order")
	v.get("decided").says(http.StatusOK, "Money for an unknown order · typo", "admin dismissed", "not ours")

	v.get("order?id=typo").says(http.StatusOK, "Not registered", "Held", "This counts once the order is registered")
	v.get("search?q="+nameless.EventID).says(http.StatusOK, "pi/1", "names no order")
	list := v.get("payments").says(http.StatusOK, "pay_typo No open review typo hmac 50.00 USD", "pi/1")
	NotContains(t, "the list", list.text(), "declined")
	for to, id := range map[string]string{"A": "pay_typo", "B": "pi%2F1"} {
		page := v.get(list.find(`href="/console/(payment\?[^"]*id=` + id + `[^"]*)"`))
		v.press(v.press(page, "preview", "to", to), "attach").says(http.StatusOK, "counts for order "+to, to+" Paid")
	}
	v.get("payments").says(http.StatusOK, "No money waits", "Every payment names an order")
	v.get(review).says(http.StatusOK, "admin dismissed", "admin attached payment pay_typo to order A")
}

func TestAPaymentIsMovedInTheConsole(t *testing.T) {
	s := newSystem(t).start()
	s.register("A", "B")
	s.send("hmac", paid("A"))
	s.drain()
	v := s.signIn(s.API.Token)
	preview := v.get(paymentPage("A")+"&to=B").says(http.StatusOK, "Order B goes from pending to paid",
		"Order A stays paid", "from 50.00 USD to 0.00 USD", "A review opens", "Move 50.00 USD to order B")
	v.press(preview, "attach").says(http.StatusConflict, "Nothing was done")
	v.press(preview, "move", "note", "wrong order").says(http.StatusOK, "counts for order B", "admin attached it to order B , taking it from order A")
	v.get("review?id="+s.review("A")).says(http.StatusOK, "admin moved payment pay_A to order B", "wrong order")
	Equal(t, "the other order", s.order("A").Decisions[0].OtherOrderID+s.order("B").Decisions[0].OtherOrderID, "BA")
}

func TestATotalIsAmendedInTheConsole(t *testing.T) {
	s := newSystem(t).withTokens().start()
	s.register("A")
	s.send("hmac", part("A", "", 4900))
	s.drain()
	v, dana := s.signIn(tokenOf("shop")), s.signIn(tokenOf("dana"))
	dana.get("amend?id=A").says(http.StatusOK, "needs the scope register")
	dana.post("amend?id=A", "action", "amend").says(http.StatusForbidden, "lacks the scope register")
	v.get("amend?id=B").says(http.StatusNotFound, "not registered")
	for typed, want := range map[string]string{
		"49,00": "like 1250.00", "-1": "like 1250.00", "49.001": "For USD, that total", "99999999999999999": "too large", "50": "would change nothing",
		"65": "The buyer then owes 16.00 USD",
	} {
		v.get("amend?id=A&total="+url.QueryEscape(typed)).says(http.StatusOK, want)
	}

	stale := v.get("amend?id=A&total=49")
	_, err := s.API.AmendOrder(t.Context(), "A", admin.Amendment{Amount: 6000, Remark: admin.Remark{By: "erik"}})
	Must(t, err)
	preview := v.press(stale, "amend", "note", "a coupon").says(http.StatusConflict, "erik made it 60.00 USD", "a coupon",
		"goes from pending to paid", "from 60.00 USD to 49.00 USD", "A review closes: Paid too little", "Amend the total of order A to 49.00 USD")
	v.press(preview, "amend", "total", "48").says(http.StatusOK, "Nothing was done yet", "to 48.00 USD")
	v.press(preview, "amend", "note", "a coupon").says(http.StatusOK, "A Paid")
	amendments := s.order("A").Amendments
	Equal(t, "the amendments", len(amendments), 2)
	Equal(t, "the latest", amendments[1], admin.Amended{From: 6000, To: 4900, By: "shop", Note: "a coupon", At: amendments[1].At})
}
