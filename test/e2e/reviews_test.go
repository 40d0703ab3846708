package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// part is a payment of its own for a part of an order.
func part(order, name string, amount int64) provider.Step {
	step := paid(order)
	step.EventID, step.Payment, step.Amount = step.EventID+name, step.Payment+name, amount
	return step
}

func (s *system) resolve(review, action string) int {
	s.t.Helper()
	return s.admin(http.MethodPost, "/v1/reviews/"+review+"/resolve", fmt.Sprintf(`{"action": %q}`, action)).status
}

func TestAnAcceptedReviewIsCarriedOutAndRemembered(t *testing.T) {
	s := newSystem(t).start()
	s.register("short", "revived")
	s.send("hmac", part("short", "1", 4900), paid("revived"), step(provider.RefundSucceeded, "revived"))
	s.drain()
	s.send("hmac", step(provider.RefundFailed, "revived"))

	review := s.review("short")
	Equal(t, "cause", s.order("short").Reviews[0].Cause, "underpaid")
	s.tillwire("reviews show "+review).says("only 4900 of the total of 5000", "pay_short1", "If it is accepted")
	for range 2 {
		s.tillwire("reviews accept "+review+" --by dilnoza --note a\x1b[2Jcoupon").says("accept underpaid dilnoza", `a\x1b[2Jcoupon`)
	}
	s.tillwire("reviews dismiss " + review).failsWith("no longer open")
	Equal(t, "history", s.story("short"), "updated paid")
	Equal(t, "decisions", len(s.order("short").Decisions), 1)
	s.tillwire("events short").says("operator.accepted", "dilnoza:")

	Equal(t, "accepting", s.resolve(s.review("revived"), "accept"), http.StatusOK)
	Equal(t, "the last change", s.published("revived")[len(s.order("revived").History)-1].Type, "order.restored")
	Equal(t, "the author", s.order("revived").Decisions[0].By, "admin")
}

func TestADismissedReviewReturnsOnlyWithNewFacts(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.send("hmac", paid("A"), part("A", "2", total))
	first := s.review("A")
	Equal(t, "accepting an overpayment", s.resolve(first, "accept"), http.StatusUnprocessableEntity)
	Equal(t, "another action", s.resolve(first, "ignore"), http.StatusUnprocessableEntity)
	Equal(t, "an unknown review", s.resolve("rev_0", "dismiss"), http.StatusNotFound)
	Equal(t, "one with a NUL", s.resolve("rev_%00", "dismiss"), http.StatusUnprocessableEntity)
	Equal(t, "dismissing it", s.resolve(first, "dismiss"), http.StatusOK)
	s.send("hmac", step(provider.PaymentPending, "A"))
	s.drain()
	Equal(t, "reviews", len(s.order("A").Reviews), 0)

	s.send("hmac", part("A", "3", total))
	second := s.review("A")
	s.send("hmac", part("A", "4", total))
	True(t, "the review has changed", s.review("A") != second)
	Equal(t, "deciding on the old facts", s.resolve(second, "dismiss"), http.StatusConflict)
}

func TestTwoOperatorsCannotBothDecide(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.send("hmac", part("A", "1", 1))
	review := s.review("A")
	answers := race(8, func(i int) string { return fmt.Sprint(s.resolve(review, []string{"accept", "dismiss"}[i%2])) })
	Equal(t, "answers", fmt.Sprint(answers), "map[200:4 409:4]")
	Equal(t, "decisions", len(s.order("A").Decisions), 1)
}

func TestMoneyWithoutAnOrderCanBeAttachedToOne(t *testing.T) {
	s := newSystem(t).start()
	s.register("A", "B", "C")
	nameless := paid("")
	nameless.Payment = "pi/1"
	s.send("stripe", paid("A-typo"), nameless)

	review := s.review("A-typo")
	s.tillwire("reviews attach " + review + " unregistered").failsWith("not registered")
	for range 2 {
		s.tillwire("reviews attach "+review+" A --note mistyped").says("A paid", "attach pay_A-typo")
	}
	s.tillwire("reviews attach " + review + " B").failsWith("no longer open")
	s.send("stripe", step(provider.RefundSucceeded, "A-typo"))
	Equal(t, "history", s.story("A"), "paid refunded")
	s.tillwire("reviews").says("None.")

	s.tillwire("payments").says("pi/1 stripe succeeded 50.00 USD")
	s.tillwire("payments attach stripe pi/2 B").failsWith("no such payment")
	s.tillwire("payments attach stripe pi/1 B").says("B paid")
	s.tillwire("payments attach stripe pi/1 C").failsWith("already counts for a registered order")
	s.tillwire("payments").says("None.")
	s.tillwire("payments find pi/1").says("B pi/1")
	events, err := s.API.Events(t.Context(), "B", admin.Page{Limit: 1})
	Must(t, err)
	Equal(t, "the timeline's last", events.Data[0].Decision.PaymentID, "pi/1")
}
