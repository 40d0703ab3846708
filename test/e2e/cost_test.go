package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// ships counts the distinct events that told consumers to ship an order.
func (s *system) ships(order string) int {
	ids := map[string]bool{}
	for _, event := range s.published(order) {
		if event.Data.Ship {
			ids[event.ID] = true
		}
	}
	return len(ids)
}

func TestAmendmentsDepositsAndMovesAreAuditedAndSurviveARestore(t *testing.T) {
	s := newSystem(t).start()
	s.register("raised", "twice", "other", "wrong", "right")
	s.tillwire("orders register deposit 5000 USD --partial-payments")
	s.send("hmac", paid("raised"), part("deposit", "1", 2000), paid("twice"), part("twice", "2", total), paid("wrong"))
	s.drain()

	s.tillwire("orders amend raised 6500 --by dilnoza --note chair").says("Outstanding 15.00 USD", "50.00 USD 65.00 USD dilnoza chair")
	s.tillwire("payments attach hmac pay_wrong right").failsWith("say that it is to be moved")
	s.tillwire("payments attach hmac pay_wrong right --move")
	_, err := s.API.AttachPayment(t.Context(), "hmac", "pay_twice2", admin.Attachment{OrderID: "other", Move: true})
	Must(t, err)
	Equal(t, "a negative amount", s.admin(http.MethodPost, "/v1/orders/raised/amend", `{"amount": -1}`).status, http.StatusUnprocessableEntity)

	check := func() {
		t.Helper()
		for id, want := range map[string]string{
			"raised": "paid", "deposit": "pending", "wrong": "paid no_transition", "right": "paid", "twice": "paid payment_moved", "other": "paid",
		} {
			Equal(t, id, s.verdict(id), want)
			Equal(t, "ships of "+id, s.ships(id), map[bool]int{true: 1}[id != "deposit"])
		}
		Equal(t, "the amendment's note", s.order("raised").Amendments[0].Note, "chair")
		Equal(t, "the decision on the order that lost", s.order("twice").Decisions[0].Action, "detach")
		listed, err := s.API.Orders(t.Context(), admin.OrderFilter{Status: "pending"}, admin.Page{})
		Must(t, err)
		Equal(t, "the listed deposit", fmt.Sprint(*listed.Data[0].Due, listed.Data[0].Outstanding), "5000 3000")
	}
	check()
	s.restoreWhileStopped(s.restoreToNothing, s.Config)
	s.awaitCatchUp()
	check()
}

func TestAnOrderWhoseSmallRefundCameBeforeItsRegistrationShips(t *testing.T) {
	s := newSystem(t).start()
	refund := step(provider.RefundSucceeded, "A")
	refund.Amount = 300
	s.send("hmac", paid("A"), refund)
	s.drain()
	s.register("A")
	first := s.published("A")[0]
	Equal(t, "the first event", fmt.Sprint(first.Type, " ", first.Data.FinalStatus, " ", first.Data.Ship), "order.paid partially_refunded true")
	Equal(t, "its cause", first.Data.Cause.Source, "tillwire")

	s.send("hmac", step(provider.DisputeLost, "A"))
	events := s.published("A")
	last := events[len(events)-1].Data
	Equal(t, "the last event", fmt.Sprint(*last.Due, last.Lost, last.Ship), "5000 5000 false")
	Equal(t, "its cause", *last.Cause, orderstatus.Cause{Source: "hmac", EventID: "evt_A_dispute.lost"})
}

func TestAnAttachedPaymentThatTurnsOutToNameAnotherOrderIsAConflict(t *testing.T) {
	s := newSystem(t)
	s.Config = keyedBy("typo")
	s.start().register("A", "B")
	s.report("1", "payment.succeeded", "pay", `"order_id":"A","amount":5000`)
	s.drain()
	s.tillwire("payments attach hmac pay B")
	s.redeploy(keyedBy("order_id"))
	s.tillwire("replay --reprocess")
	Equal(t, "the order that it names", s.verdict("A"), "pending counts_for_another_order")
	Equal(t, "the order that has it", s.verdict("B"), "paid names_another_order")

	s.tillwire("payments attach hmac pay A --move")
	Equal(t, "the order that it names, after the move", s.verdict("A"), "paid")
	Equal(t, "the order that had it", s.verdict("B"), "paid no_transition")
}
