package order_test

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/tillwire/tillwire/internal/core/money"
	. "github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/test/harness/permute"
)

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestHistoryNamesEachChange(t *testing.T) {
	s := registeredShop()
	s.receive(
		about("a", attempt(payment.StageAuthorized, total, 0, 1)),
		about("a", succeeded(total)),
		unnamed("a", amountOf(payment.KindRefundTotal, 100, 10)),
		unnamed("a", amountOf(payment.KindRefundTotal, 200, 11)),
		unnamed("a", dispute(payment.StageOpen, 20)),
		unnamed("a", dispute(payment.StageLost, 30)),
		unnamed("a", dispute(payment.StageWon, 40)),
		unnamed("a", dispute(payment.StageLost, 50)),
	)
	expect(t, "history", s.types(), "authorized paid partially_refunded updated disputed charged_back restored charged_back")
	expect(t, "id of order.paid", s.history[1].ID, "A-1:paid")
	expect(t, "first version", s.history[0].Version, 2)
	expect(t, "first sequence", s.history[0].Sequence, now.UnixMicro())
	expect(t, "second sequence, on a clock that stands still", s.history[1].Sequence, now.UnixMicro()+1)
	expect(t, "the two chargebacks share an id", s.history[5].ID == s.history[7].ID, false)
}

func TestAChangeKeepsItsIDHoweverItWasReported(t *testing.T) {
	singly, inTotal := registeredShop(), registeredShop()
	singly.receive(unnamed("a", refund("1", payment.StageSucceeded, total, 9, 9)), about("a", succeeded(total)))
	inTotal.receive(about("b", attempt(payment.StageFailed, total, 0, 1)), about("a", succeeded(total)), unnamed("a", amountOf(payment.KindRefundTotal, total, 10)))

	expect(t, "history when the refund came first", singly.types(), "paid refunded")
	expect(t, "id", singly.history[1].ID, inTotal.history[2].ID)
	// Consumers remember ids, so this one must never change.
	expect(t, "id", singly.history[1].ID, "A-1:refunded:ad8c4c3e2d45970647f0")
}

func TestOnlyNewsIsApplied(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", succeeded(total).WithVersion(2)))
	for name, report := range map[string]payment.Report{
		"the same fact":            about("a", succeeded(total).WithVersion(2)),
		"an older version":         about("a", attempt(payment.StageFailed, total, 0, 99).WithVersion(1)),
		"an earlier stage":         about("a", attempt(payment.StageAuthorized, total, 0, 99), amountOf(payment.KindApproval, total, 99)),
		"that nothing is refunded": about("a", amountOf(payment.KindRefundTotal, 0, 1), payment.Alias("b")),
	} {
		expect(t, name+" is news", s.Merge(source, report), false)
	}
	expect(t, "an older refund is news", s.Merge(source, about("a", refund("1", payment.StageSucceeded, 1, 0, 0).WithVersion(1))), true)
}

func TestACancelledOrderRevivesOnlyThroughAnotherPayment(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", attempt(payment.StageCancelled, total, 0, 1)), about("a", succeeded(total)))
	expect(t, "status", s.order().Status, Cancelled)
	expect(t, "outcome", outcomeOf(s.order()), outcome{Paid, total, 0, ""})

	s.receive(about("b", succeeded(total)))
	expect(t, "history", s.types(), "cancelled updated paid")
}

func TestTheShopsCancellationIsFinal(t *testing.T) {
	s := registeredShop()
	expect(t, "cancelling", s.state(s.order().Cancel(now)), nil)
	s.receive(about("a", attempt(payment.StageFailed, total, 0, 1)))
	expect(t, "reviews after a decline", len(s.order().Reviews), 0)

	s.receive(about("b", succeeded(total)))
	expect(t, "status", s.order().Status, Cancelled)
	expect(t, "proposed", outcomeOf(s.order()).status, Paid)
}

func TestTermsChangeOnlyWhileUnpaid(t *testing.T) {
	s := newShop(Policy{})
	expect(t, "cancelling an unknown order", errors.Is(s.state(s.order().Cancel(now)), ErrNoSuchOrder), true)
	expect(t, "registering", s.register(6000), nil)
	stale := s.order().Terms
	s.receive(about("a", succeeded(total)))
	expect(t, "lowering the total", s.register(total), nil)
	expect(t, "history", s.types(), "updated paid")

	expect(t, "older terms are news", s.SetTerms(orderID, stale), false)
	expect(t, "repeating", s.register(total), nil)
	expect(t, "changing", errors.Is(s.register(1), ErrAlreadyPaid), true)
	expect(t, "cancelling", errors.Is(s.state(s.order().Cancel(now)), ErrAlreadyPaid), true)
}

func TestMoneyForAnUnknownOrderIsHeld(t *testing.T) {
	s := newShop(Policy{})
	s.receive(about("a", succeeded(total)))
	expect(t, "before registration", outcomeOf(s.order()), outcome{reviews: "unknown_order"})
	expect(t, "registering", s.register(total), nil)
	expect(t, "after it", outcomeOf(s.order()), outcome{Paid, total, 0, ""})
}

func TestAnUnknownOrderCanBeMadeFromItsPayment(t *testing.T) {
	s := newShop(Policy{CreateUnknownOrders: true})
	s.receive(about("a", attempt(payment.StageAuthorized, 70, 0, 1)), about("a", succeeded(70)), unnamed("a", amountOf(payment.KindRefundTotal, 20, 9)))
	expect(t, "history", s.types(), "authorized paid partially_refunded")
	expect(t, "total", s.order().Amount, nil)
	expect(t, "reviews", len(s.order().Reviews), 0)
}

func TestAnOrderThatIsMadeFromItsPaymentsTakesTheCurrencyOfItsMoney(t *testing.T) {
	declined := about("a", in("EUR", attempt(payment.StageFailed, 70, 0, 1)))
	held := about("b", in("GBP", attempt(payment.StageAuthorized, 70, 0, 2)))
	for _, reports := range permute.All([]payment.Report{declined, held, about("c", succeeded(70))}) {
		s := newShop(Policy{CreateUnknownOrders: true})
		s.receive(reports...)
		expect(t, "the order", s.order().Snapshot(), Snapshot{Status: Paid, Currency: "USD", Captured: 70})
		expect(t, "reviews", len(s.order().Reviews), 0)
	}
}

func TestACreatedOrderIsNotRefundedWhileItKeepsMoneyInAnyCurrency(t *testing.T) {
	s := newShop(Policy{CreateUnknownOrders: true})
	s.receive(about("b", in("EUR", succeeded(100))), about("a", succeeded(200)), unnamed("a", amountOf(payment.KindRefundTotal, 200, 9)))
	expect(t, "the order", s.order().Snapshot(), Snapshot{Status: Paid, Currency: "EUR", Captured: 100})
}

func TestARebuildDoesNotGuessALinkThatWouldPayAnOrder(t *testing.T) {
	s := registeredShop()
	pruned, misread := unnamed("a", attempt(payment.StageAuthorized, total, 0, 1)), about("a")
	s.receive(pruned, misread)
	s.Rebuild([]payment.Key{misread.Key(source)}, []StoredReport{{Source: source, Report: misread, Withdrawn: true}})
	s.receive(unnamed("a", succeeded(total), payment.OrderRef("another")))
	expect(t, "the payment's order", s.Payment(misread.Key(source)).OrderID, "another")
}

func TestADisputeThatIsWonTwiceGivesTwoIDs(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", succeeded(total)))
	for at, stage := range []payment.Stage{payment.StageLost, payment.StageWon, payment.StageLost, payment.StageWon} {
		s.receive(unnamed("a", dispute(stage, int64(10+at))))
	}
	expect(t, "history", s.types(), "paid charged_back restored charged_back restored")
	expect(t, "both wins have one id", s.history[2].ID == s.history[4].ID, false)
}

func TestAnOrderOfZeroStillNeedsAPayment(t *testing.T) {
	s := newShop(Policy{})
	expect(t, "registering", s.register(0), nil)
	expect(t, "status", s.order().Status, Pending)
	s.receive(about("a", succeeded(0)))
	expect(t, "status", s.order().Status, Paid)
}

func TestAPaymentStaysWithTheFirstOrderItNames(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", succeeded(total)), unnamed("a", payment.OrderRef("0-other")))
	expect(t, "the first order", outcomeOf(s.order()), outcome{Paid, total, 0, "conflict"})
	expect(t, "the second order", outcomeOf(s.Order("0-other")), outcome{reviews: "conflict"})
}

func TestAReviewKeepsItsIDUntilItsFactsChange(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", succeeded(6000)))
	first := s.order().Reviews[0].ID
	s.receive(about("b", attempt(payment.StageFailed, total, 0, 9)))
	expect(t, "id after a decline", s.order().Reviews[0].ID, first)

	s.Merge(source, unnamed("a", amountOf(payment.KindRefundTotal, 500, 9)))
	derivation := s.Derive(now)[0]
	expect(t, "closed", derivation.Closed[0].ID, first)
	expect(t, "opened", derivation.Opened[0].Reason, Overpaid)
}

func TestHugeSumsDoNotWrap(t *testing.T) {
	s := registeredShop()
	for i := range 1100 {
		s.Merge(source, about(strconv.Itoa(i), succeeded(payment.MaxAmount)))
	}
	s.derive()
	expect(t, "outcome", outcomeOf(s.order()), outcome{Paid, math.MaxInt64, 0, "overpaid"})
}

func TestAKeyThatWasNotLoadedIsReportedAsMissing(t *testing.T) {
	key := func(id string) payment.Key { return payment.Key{Source: source, ID: id} }
	set := NewWorkingSet(Policy{}, Rows{
		Scope:    Scope{Payments: []payment.Key{key("new"), key("charge")}, Orders: []string{orderID}},
		Payments: []*payment.Payment{{Key: key("charge"), AliasOf: "intent"}},
	})
	set.Merge(source, about("new", succeeded(total)))
	expect(t, "nothing is missing for a new payment of a new order", set.Missing().IsEmpty(), true)

	set.Merge(source, unnamed("charge", payment.OrderRef("other")))
	expect(t, "missing", fmt.Sprint(set.Missing()), "{[{psp intent}] [other]}")
}

func TestAReviewsCauseFollowsFromThePayments(t *testing.T) {
	for want, reports := range map[string][]payment.Report{
		"underpaid: only 49.00 USD of the total of 50.00 USD was approved, which is 1.00 USD short": {about("a", succeeded(4900))},
		"over_refunded: payment a has 60.00 USD refunded of 50.00 USD captured": {
			about("a", succeeded(total), refund("1", payment.StageSucceeded, 6000, 9, 9))},
		"other_currency: payment a is in JPY and the order in USD": {about("a", in("JPY", succeeded(total)))},
		"cancelled_payment: the payments say paid, but through a payment that was cancelled": {
			about("a", attempt(payment.StageCancelled, total, 0, 1)), about("a", succeeded(total))},
	} {
		s := registeredShop()
		s.receive(reports...)
		cause, _ := s.order().CauseOf(s.order().Reviews[0].ID, s.PaymentsOf(orderID))
		expect(t, "cause", string(cause.Code)+": "+cause.Text(money.Format), want)
	}
}

func TestAReviewThatOpensAndClosesAgainIsNoNetChange(t *testing.T) {
	s, changes := registeredShop(), NetChanges{}
	for _, half := range []string{"a", "b"} {
		s.Merge(source, about(half, succeeded(total/2)))
		changes.Add(s.Derive(now))
	}
	expect(t, "net changes", fmt.Sprint(changes.List()), "[{A-1 {pending USD 0 0} {paid USD 5000 0} [] []}]")
}
