package order_test

import (
	"errors"
	"testing"
	"time"

	. "github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

var operator = Author{By: "ops"}

// resolve decides on the order's first open review.
func (s *shop) resolve(t *testing.T, action Action) {
	t.Helper()
	decision, err := s.order().Resolve(s.order().Reviews[0].ID, action, operator, now)
	expect(t, "deciding", err, nil)
	s.AddDecision(orderID, decision)
	s.derive()
}

// expectRebuilt checks that the order's terms, decisions and events, all read before anything is derived,
// give the same order.
func (s *shop) expectRebuilt(t *testing.T, events ...payment.Report) {
	t.Helper()
	rebuilt := newShop(Policy{})
	for _, decision := range s.order().Decisions {
		rebuilt.AddDecision(orderID, decision)
	}
	for _, event := range events {
		rebuilt.Merge(source, event)
	}
	rebuilt.SetTerms(orderID, s.order().Terms)
	rebuilt.derive()
	expect(t, "rebuilt", rebuilt.order().Snapshot(), s.order().Snapshot())
	expect(t, "reviews, rebuilt", len(rebuilt.order().Reviews), len(s.order().Reviews))
}

func TestAcceptingMakesTheForbiddenMove(t *testing.T) {
	s := registeredShop()
	events := []payment.Report{
		about("a", succeeded(total)),
		unnamed("a", refund("1", payment.StageSucceeded, total, 9, 9)),
		unnamed("a", refund("1", payment.StageFailed, total, 9, 20)),
	}
	s.receive(events...)
	s.resolve(t, Accept)
	expect(t, "history", s.types(), "paid refunded updated restored")
	expect(t, "reviews", len(s.order().Reviews), 0)
	s.expectRebuilt(t, events...)
}

func TestAcceptingLateMoneyOverrulesTheShopForGood(t *testing.T) {
	s := registeredShop()
	expect(t, "cancelling", s.state(s.order().Cancel(now)), nil)
	events := []payment.Report{about("a", succeeded(total)), unnamed("a", amountOf(payment.KindRefundTotal, 100, 9))}
	s.receive(events[0])
	s.resolve(t, Accept)
	s.receive(events[1])
	expect(t, "history", s.types(), "cancelled updated paid partially_refunded")
	s.expectRebuilt(t, events...)
}

func TestADismissedMoveIsNotMadeByARebuild(t *testing.T) {
	s := registeredShop()
	events := []payment.Report{about("a", attempt(payment.StageCancelled, total, 0, 1)), about("a", succeeded(total))}
	s.receive(events...)
	s.resolve(t, Dismiss)
	expect(t, "outcome", outcomeOf(s.order()), outcome{Cancelled, total, 0, ""})
	s.expectRebuilt(t, events...)
}

func TestAShortAmountIsEnoughForGood(t *testing.T) {
	s := registeredShop()
	events := []payment.Report{about("a", succeeded(4000)), about("b", succeeded(1000)), unnamed("b", amountOf(payment.KindRefundTotal, 1, 9))}
	s.receive(events[0])
	s.resolve(t, Accept)
	expect(t, "once accepted", outcomeOf(s.order()), outcome{Paid, 4000, 0, ""})
	s.receive(events[1])
	expect(t, "when the rest comes after all", outcomeOf(s.order()), outcome{Paid, total, 0, ""})
	s.receive(events[2])
	expect(t, "history", s.types(), "updated paid updated partially_refunded")
	s.expectRebuilt(t, events...)
}

func TestADismissedReviewReturnsOnlyWhenItsFactsChange(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", succeeded(6000)))
	seen := s.order().Reviews[0].ID
	_, err := s.order().Resolve(seen, Accept, operator, now)
	expect(t, "accepting an overpayment", errors.Is(err, ErrNothingToAccept), true)

	s.resolve(t, Dismiss)
	s.receive(about("b", attempt(payment.StageFailed, total, 0, 9)))
	expect(t, "after a decline", outcomeOf(s.order()).reviews, "")
	s.receive(about("c", succeeded(total)))
	expect(t, "after another payment", outcomeOf(s.order()).reviews, "overpaid")
	_, err = s.order().Resolve(seen, Dismiss, operator, now)
	expect(t, "deciding on the old facts", errors.Is(err, ErrReviewClosed), true)
}

func TestAnAttachedPaymentMovesWithoutAConflict(t *testing.T) {
	s := registeredShop()
	mistyped := unnamed("a", succeeded(total), payment.OrderRef("A1"))
	s.receive(mistyped)
	attachment, err := s.Attach(payment.Key{Source: source, ID: "a"}, orderID, false, operator, now)
	report, decision := attachment.Report, attachment.Decision
	expect(t, "attaching", err, nil)
	s.AddDecision(orderID, decision)
	s.receive(report)
	expect(t, "the order", outcomeOf(s.order()), outcome{Paid, total, 0, ""})
	expect(t, "the mistyped order", outcomeOf(s.Order("A1")), outcome{})
	s.expectRebuilt(t, report, mistyped)

	_, err = s.Attach(payment.Key{Source: source, ID: "a"}, orderID, false, operator, now)
	expect(t, "attaching again", errors.Is(err, ErrPaymentPlaced), true)
}

func TestAReservationFreezesTheTotalUntilItEnds(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", attempt(payment.StagePending, total, 0, 1), payment.Fact{Kind: payment.KindReservation, At: now.Add(time.Hour).UnixMicro()}))
	expect(t, "changing the total", errors.Is(s.register(1), ErrReserved), true)
	expect(t, "reserved once it has lapsed", s.Reserved(orderID, now.Add(time.Hour)), false)
	s.receive(about("a", attempt(payment.StageCancelled, total, 0, 2)))
	expect(t, "changing it after the attempt", s.register(1), nil)
}

func TestUnconfirmedMoneyCountsAsFarAsTheAPIAgrees(t *testing.T) {
	confirmation := func(order string, amount int64) payment.Report {
		return unnamed("a", payment.Confirmation(succeeded(amount), order))
	}
	s := registeredShop()
	s.receive(about("a", succeeded(total), payment.Unconfirmed()), confirmation("another order", total))
	expect(t, "unconfirmed", outcomeOf(s.order()), outcome{Pending, 0, 0, ""})
	s.receive(confirmation(orderID, 1), unnamed("a", payment.Fact{Kind: payment.KindStuck, Stage: payment.StageSucceeded}))
	expect(t, "confirmed for less", outcomeOf(s.order()), outcome{Pending, 1, 0, "underpaid stuck"})
	s.receive(confirmation(orderID, total))
	expect(t, "confirmed", outcomeOf(s.order()), outcome{Paid, total, 0, ""})
}

func TestAStuckReviewClosesWhenThePaymentMoves(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", attempt(payment.StagePending, total, 0, 1), payment.Fact{Kind: payment.KindStuck, Stage: payment.StagePending}))
	expect(t, "stuck", outcomeOf(s.order()).reviews, "stuck")
	s.receive(about("a", attempt(payment.StageFailed, total, 0, 2)))
	expect(t, "failed", outcomeOf(s.order()).reviews, "")
}

func TestARepublishedEventIsNewEachTime(t *testing.T) {
	s := registeredShop()
	for range 2 {
		s.Republish(orderID)
		s.derive()
	}
	expect(t, "history", s.types(), "updated updated")
	expect(t, "the ids are the same", s.history[0].ID == s.history[1].ID, false)
}
