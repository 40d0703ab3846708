package order_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

func TestAmendmentsEndTheSameBeforeAndAfterTheMoney(t *testing.T) {
	type events = []payment.Report
	paid, tax := about("a", succeeded(total)), func(size int64) sizes { return sizes{payment.Tax: size} }
	for name, c := range map[string]struct {
		first   events // they cover the order
		amounts []int64
		later   events
		want    string
	}{
		"a top-up":                 {events{paid}, []int64{6500}, events{paying("b", 1500, nil)}, "paid [] due 6500 outstanding 0"},
		"a part of a top-up":       {events{paid}, []int64{6500}, events{paying("b", 1000, nil)}, "paid [] due 6500 outstanding 500"},
		"a tip that came late":     {events{about("a", succeeded(5600))}, []int64{5600}, nil, "paid [] due 5600 outstanding 0"},
		"lowered, and raised back": {events{paid}, []int64{4000, total}, nil, "paid [] due 5000 outstanding 0"},
		"one top-up, two raises":   {events{paid}, []int64{6000, 6500}, events{paying("b", 1500, tax(85))}, "paid [{tax 85}] due 6585 outstanding 0"},
		"a raise is corrected":     {events{paid}, []int64{7000, 6500}, events{paying("b", 1500, tax(85))}, "paid [{tax 85}] due 6585 outstanding 0"},
		"parts, and one of two top-ups": {
			events{paying("a", 2500, tax(100)), paying("b", 2500, tax(100))}, []int64{6000, 6500}, events{paying("c", 1000, tax(40))},
			"paid [{tax 240}] due 6740 outstanding 500"},
		"parts of a final price": {events{paying("a", 2000, tax(500)), paying("b", 2000, tax(500))}, []int64{4000}, nil, "paid [] due 4000 outstanding 0 overpaid"},
	} {
		t.Run(name, func(t *testing.T) {
			for early := range len(c.later) + 1 {
				s := registeredShop()
				s.receive(c.first...)
				s.receive(c.later[:early]...)
				for _, amount := range c.amounts {
					expect(t, "amending", s.amend(amount), nil)
				}
				s.receive(c.later[early:]...)
				expect(t, fmt.Sprint("with ", early, " before the amendments"), s.bill(), c.want)
				expect(t, "ships", s.ships(), 1)
			}
		})
	}
}

func TestARefundFallsShortOfATopUpThatCameBeforeItsAmendment(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", succeeded(total)), about("b", succeeded(1500)))
	expect(t, "amending", s.amend(6500), nil)
	s.receive(refunded("a", 300))
	expect(t, "the order", s.bill(), "partially_refunded [] due 6500 outstanding 0")
}

func TestARaisedOrderStaysCoveredWhenAnEarlyTopUpFails(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", succeeded(total)), about("b", succeeded(1500).WithVersion(1)))
	expect(t, "amending", s.amend(6500), nil)
	s.receive(about("b", attempt(payment.StageFailed, 1500, 0, 9).WithVersion(2)))
	expect(t, "the order", s.bill(), "paid [] due 6500 outstanding 1500")
}

func TestEachMoveOpensAReviewOnTheOrderThatLoses(t *testing.T) {
	s, at := registeredShop(), now
	s.receive(about("a", succeeded(total)))
	s.SetTerms("B", s.order().Terms)
	s.derive()
	move := func(to string) {
		at = at.Add(time.Second)
		a, err := s.Attach(payment.Key{Source: source, ID: "a"}, to, true, operator, at)
		expect(t, "moving", err, nil)
		s.AddDecision(a.Decision.OtherOrder, a.Detachment)
		s.receive(a.Report)
	}
	move("B")
	dismissal, err := s.order().Resolve(s.order().Reviews[0].ID, Dismiss, operator, at.Add(time.Millisecond))
	expect(t, "dismissing", err, nil)
	s.AddDecision(orderID, dismissal)
	move(orderID)
	expect(t, "reviews once it is back", len(s.order().Reviews), 0)
	move("B")
	expect(t, "reviews after the second move", len(s.order().Reviews), 1)
}

func TestAShipEventWithoutASealCountsAsShipped(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", succeeded(total), dispute(payment.StageOpen, 8)))
	s.Merge(source, unnamed("a", dispute(payment.StageWon, 9)))
	s.Restore(Published{OrderID: orderID, Change: Change{Type: TypeRestored, To: Paid, Sequence: s.order().Sequence + 1, Ship: true}})
	s.derive()
	expect(t, "history", s.types(), "paid disputed restored")
	expect(t, "ships again", s.ships(), 0)
}

func TestALoweringWhoseEventWasLostEndsAPartialRefundAfterARestore(t *testing.T) {
	events := []payment.Report{paying("a", total, sizes{payment.Tax: 284}), refunded("a", 200)}
	live := registeredShop()
	live.receive(events...)
	told := Published{OrderID: orderID, Change: live.history[1], Currency: "USD", Checkpoint: &Checkpoint{Terms: live.order().Terms, WasPaid: true}}
	expect(t, "amending", live.amend(4800), nil)

	restored := newShop(Policy{})
	for _, event := range events {
		restored.Merge(source, event)
	}
	restored.SetTerms(orderID, live.order().Terms)
	restored.Restore(told)
	restored.derive()
	expect(t, "history", restored.types(), "restored")
	expect(t, "reviews", len(restored.order().Reviews), 0)
	expect(t, "ships again", restored.ships(), 0)
}
