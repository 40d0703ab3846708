package order_test

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"

	. "github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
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

func TestAChangeKeepsItsIDHoweverItWasTold(t *testing.T) {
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
	s.receive(about("a", numbered(succeeded(total), 2)))
	for name, report := range map[string]payment.Report{
		"the same word":            about("a", numbered(succeeded(total), 2)),
		"an older version":         about("a", numbered(attempt(payment.StageFailed, total, 0, 99), 1)),
		"an earlier stage":         about("a", attempt(payment.StageAuthorized, total, 0, 99), amountOf(payment.KindApproval, total, 99)),
		"that nothing is refunded": about("a", amountOf(payment.KindRefundTotal, 0, 1), payment.Fact{Kind: payment.KindAlias, ID: "b"}),
	} {
		expect(t, name+" is news", s.Merge(source, report), false)
	}
	expect(t, "an older refund is news", s.Merge(source, about("a", numbered(refund("1", payment.StageSucceeded, 1, 0, 0), 1))), true)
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

func TestAnOrderOfZeroStillNeedsAPayment(t *testing.T) {
	s := newShop(Policy{})
	expect(t, "registering", s.register(0), nil)
	expect(t, "status", s.order().Status, Pending)
	s.receive(about("a", succeeded(0)))
	expect(t, "status", s.order().Status, Paid)
}

func TestAPaymentStaysWithTheFirstOrderItNames(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", succeeded(total)), unnamed("a", claim("0-other")))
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

func TestValidate(t *testing.T) {
	for want, report := range map[string]payment.Report{
		"payment id is missing":                  unnamed(""),
		"payment id is longer than 255 bytes":    unnamed(strings.Repeat("x", 256)),
		"payment id is not UTF-8":                unnamed("\xff"),
		"order id is longer than 200 bytes":      unnamed("a", claim(strings.Repeat("x", 201))),
		"order id holds a control character":     unnamed("a", claim("a\x00")),
		`order id is ".", ".." or "/"`:           unnamed("a", claim("..")),
		"refund id is missing":                   unnamed("a", refund("", payment.StageFailed, 1, 0, 0)),
		"refund has no valid stage":              unnamed("a", refund("1", payment.StageWon, 1, 0, 0)),
		"attempt amount is outside 0 to 2^53-1":  unnamed("a", succeeded(payment.MaxAmount+1)),
		"attempt has an amount but no currency":  unnamed("a", in("", succeeded(1))),
		"approval amount is outside 0 to 2^53-1": unnamed("a", amountOf(payment.KindApproval, -1, 0)),
	} {
		if err := report.Validate(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	expect(t, "a report at the limits", about(strings.Repeat("я", 127), succeeded(payment.MaxAmount)).Validate(), nil)
}
