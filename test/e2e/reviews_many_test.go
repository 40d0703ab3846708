package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// underpay makes orders that each have an underpaid review.
func (s *system) underpay(count int) (orders []string) {
	var payments []provider.Step
	for i := range count {
		orders = append(orders, fmt.Sprintf("U-%02d", i))
		payments = append(payments, part(orders[i], "", 4900))
	}
	s.register(orders...)
	s.send("hmac", payments...)
	s.drain()
	return orders
}

func TestManyReviewsAreDecidedEachWithItsOutcome(t *testing.T) {
	s := newSystem(t).start()
	s.register("over")
	s.send("hmac", part("over", "", 6000))
	var ids []string
	for _, order := range append(s.underpay(6), "over") {
		ids = append(ids, s.review(order))
	}
	Equal(t, "an earlier decision", s.resolve(ids[1], "dismiss"), http.StatusOK)
	s.send("hmac", part("U-02", "rest", 100))
	s.drain()
	Exec(t, s.Database, `UPDATE orders SET memory = '{"unknown": 1}' WHERE id = 'U-03'`)

	accept := admin.Resolution{Action: "accept", Remark: admin.Remark{Note: "bank fee"}}
	resolved, err := s.API.ResolveReviews(t.Context(), admin.Resolutions{IDs: []string{ids[0], ids[1], ids[2], ids[3], ids[6], "rev_\x00", ids[0]}, Resolution: accept})
	Must(t, err)
	var outcomes []string
	for _, result := range resolved.Results {
		outcomes = append(outcomes, result.Outcome)
	}
	Equal(t, "outcomes", strings.Join(outcomes, " "), "accepted already_decided closed failed not_acceptable not_found accepted")
	Equal(t, "the earlier decision", resolved.Results[1].Decision.Action, "dismiss")
	Equal(t, "history", s.story("U-00"), "updated paid")
	Equal(t, "the note", s.order("U-00").Decisions[0].Note, "bank fee")

	s.tillwire("reviews accept "+ids[0]+" "+ids[4]).says("U-00 already_decided", "admin accepted it", "U-04 accepted")
	s.tillwire("reviews dismiss " + ids[0] + " " + ids[5]).failsWith("not dismissed: 1 of 2")
	Equal(t, "the one that could be dismissed", s.order("U-05").Decisions[0].Action, "dismiss")

	for count, want := range map[int]int{0: http.StatusUnprocessableEntity, 1000: http.StatusOK, 1001: http.StatusUnprocessableEntity} {
		body := `{"action": "dismiss", "ids": [` + strings.Join(slices.Repeat([]string{`"rev_0"`}, count), ",") + `]}`
		Equal(t, fmt.Sprint(count, " ids"), s.admin(http.MethodPost, "/v1/reviews/resolve", body).status, want)
	}
}

func TestAnIncidentsReviewsAreDecidedTogetherInTheConsole(t *testing.T) {
	s := newSystem(t).withTokens().start()
	s.register("over")
	s.send("hmac", part("over", "", 6000))
	s.underpay(30)
	v := s.signIn(tokenOf("dana"))
	v.get("reviews").says(http.StatusOK, "All 31 Paid too little 30 Paid too much 1")
	first := v.get("reviews?cause=underpaid").says(http.StatusOK, "Select all 30")
	second := v.get(first.find(`rel="next" href="/console/([^"]+)"`))

	// One by one, from the second page.
	review := v.get(second.find(`class="button" href="/console/(review\?[^"]+)"`))
	decided := v.press(review, "dismiss").says(http.StatusOK, "dana dismissed", "Next review")
	next := v.get(decided.find(`rel="next" href="/console/([^"]+)"`)).says(http.StatusOK, "Paid too little Open")
	Contains(t, "the rest of that page", second.body, next.find(`<span class="id">(rev_\w+)`))
	Equal(t, "the way back", next.find(`class="back" href="/console/([^"]+)"`), second.address)
	v.press(next, "dismiss")

	open, err := s.API.Reviews(t.Context(), admin.ReviewFilter{Reason: "underpaid"}, admin.Page{Limit: 2})
	Must(t, err)
	taken, cancelled := open.Data[0], open.Data[1]
	v.get("decide?action=accept").says(http.StatusOK, "No review is selected")
	v.get("decide?action=accept&id="+taken.ID+"&id="+s.review("over")).says(http.StatusOK, "Accept 1 review?", "cannot be accepted", "for order "+taken.OrderID)
	preview := v.get("decide?action=accept&all=1&back="+url.QueryEscape("/console/reviews?cause=underpaid")).says(http.StatusOK,
		"28 reviews: the order goes from pending to paid. Your services are told to ship it.", "Accept 28 reviews of 28 orders (1,400.00 USD)")

	Equal(t, "another operator", s.resolve(taken.ID, "dismiss"), http.StatusOK)
	Equal(t, "cancelling", s.admin(http.MethodPost, "/v1/orders/"+cancelled.OrderID+"/cancel", "").status, http.StatusOK)
	s.register("late")
	s.send("hmac", part("late", "", 1))
	s.drain()
	v.press(preview, "accept", "note", strings.Repeat("я", 2001)).says(http.StatusUnprocessableEntity, "2,000 characters", "яяя", "Accept 27 reviews")
	done := v.press(preview, "accept", "note", "bank fee").says(http.StatusOK,
		"Accepted 26 reviews", "admin had already dismissed", "changed after the preview", "bank fee")
	Equal(t, "the way back", done.find(`class="back" href="/console/([^"]+)"`), "reviews?cause=underpaid")
	v.press(done, "accept", "note", "bank fee").says(http.StatusOK, "Accept 1 review?", "stays cancelled", "bank fee")
	Equal(t, "the one that came after the preview", s.story("late"), "updated ?underpaid")
	v.get("reviews?cause=underpaid").says(http.StatusOK, "All 3 Paid too little 2")
	latest := v.get("decided").says(http.StatusOK, "dana accepted", "bank fee")
	older := v.get(latest.find(`rel="next" href="/console/([^"]+)"`)).says(http.StatusOK, "admin dismissed", "dana dismissed")
	Equal(t, "decided reviews", strings.Count(latest.text()+older.text(), "ed the review"), 29)
}

func TestTwoReviewsOfOneOrderAreDecidedTogetherAndOutliveARestore(t *testing.T) {
	s := newSystem(t).start()
	s.register("A", "B")
	euros := part("A", "euros", total)
	euros.Currency = "EUR"
	s.send("hmac", part("A", "", 6000), euros, paid("typo"))
	s.drain()
	v := s.signIn(s.API.Token)
	v.press(v.get("review?to=B&id="+s.review("typo")), "attach")
	preview := v.get("decide?action=dismiss&all=1").says(http.StatusOK, "Dismiss 2 reviews of 1 order (50.00 USD)")
	v.press(preview, "dismiss", "note", "refunded by hand").says(http.StatusOK, "Dismissed 2 reviews")
	s.drain()

	s.processor.stop()
	s.restoreToNothing()
	s.startProcessor()
	s.awaitRecovered()
	v = s.signIn(s.API.Token)
	v.get("reviews").says(http.StatusOK, "Nothing here needs you")
	decided := v.get("decided").says(http.StatusOK, "admin dismissed", "refunded by hand", "admin dismissed", "admin attached payment pay_typo to order B")
	v.get(decided.find(`class="button" href="/console/(review\?[^"]+)"`)).says(http.StatusOK, "Closed", "admin dismissed")
}
