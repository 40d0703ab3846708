package order_test

import (
	"fmt"
	"testing"

	. "github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/test/harness/permute"
)

// paying is a payment of a price with its adjustments.
func paying(id string, before int64, adjustments sizes) payment.Report {
	amount := before
	for kind, size := range adjustments {
		if kind.Lowers() {
			size = -size
		}
		amount += size
	}
	return about(id, append(priced(before, adjustments), succeeded(amount))...)
}

func paidAt(id string, amount, at int64) payment.Report {
	return about(id, attempt(payment.StageSucceeded, amount, amount, at))
}

func shopWithDeposits(t *testing.T, amount int64) *shop {
	s := newShop(Policy{})
	expect(t, "registering", s.state(s.order().Register(Registration{Amount: amount, Currency: "USD", PartialPayments: new(true)}, false, now)), nil)
	return s
}

func TestPartsEndTheSameInEveryOrder(t *testing.T) {
	type events = []payment.Report
	free := sizes{payment.Discount: 2500}
	for name, story := range map[string]struct {
		events events
		want   string
	}{
		"a deposit whose tax takes it past the total": {events{paying("a", 4500, sizes{payment.Tax: 900})}, "pending [{tax 900}] due 5900 outstanding 500"},
		"that deposit, and the rest": {
			events{paying("a", 4500, sizes{payment.Tax: 900}), paying("b", 500, sizes{payment.Tax: 100})}, "paid [{tax 1000}] due 6000 outstanding 0"},
		"parts of a total that has its tax": {
			events{paying("a", 2000, sizes{payment.Tax: 500}), paying("b", 2000, sizes{payment.Tax: 500})}, "paid [] due 5000 outstanding 0"},
		"a deposit is refunded": {events{paying("a", 2000, sizes{payment.Tax: 100}), refunded("a", 2100)}, "pending [] due 5000 outstanding 5000"},
		"a deposit is refunded, and paid again": {
			events{paying("a", 2000, sizes{payment.Tax: 100}), refunded("a", 2100), paying("b", 2000, sizes{payment.Tax: 100}), paying("c", 3000, sizes{payment.Tax: 150})},
			"paid [{tax 250}] due 5250 outstanding 0"},
		"two free halves": {events{paying("a", 2500, free), paying("b", 2500, free)}, "pending [] due 5000 outstanding 5000 underpaid"},
	} {
		t.Run(name, func(t *testing.T) {
			for i, events := range permute.All(story.events) {
				s := shopWithDeposits(t, total)
				s.receive(events...)
				expect(t, fmt.Sprint("ordering ", i), s.bill(), story.want)
			}
		})
	}
}

func TestAPartThatWasRefundedBeforeTheRestCameShipsNothing(t *testing.T) {
	type events = []payment.Report
	deposit, undated := paidAt("a", 2000, 5), unnamed("a", refund("1", payment.StageSucceeded, 2000, 0, 0))
	for name, c := range map[string]struct {
		events events // the refunds are at 9
		ships  int
	}{
		"the deposit went back":           {events{deposit, refunded("a", 2000), paidAt("b", 3000, 10)}, 0},
		"by a running total":              {events{deposit, unnamed("a", amountOf(payment.KindRefundTotal, 2000, 9)), paidAt("b", 3000, 10)}, 0},
		"most of it went back":            {events{deposit, refunded("a", 1999), paidAt("b", 3000, 10)}, 0},
		"all went back, then a cent came": {events{paidAt("a", total, 5), refunded("a", total), paidAt("b", 1, 10)}, 0},
		"the rest is disputed":            {events{deposit, refunded("a", 2000), paidAt("b", 3000, 10), unnamed("b", dispute(payment.StageOpen, 11))}, 0},
		"paid in full first":              {events{deposit, paidAt("b", 3000, 8), refunded("a", 2000)}, 1},
		"a refund without a time":         {events{deposit, paidAt("b", 3000, 10), undated}, 1},
		"the deposit came again":          {events{deposit, refunded("a", 2000), paidAt("b", 3000, 10), paidAt("c", 2000, 11), refunded("c", 300)}, 1},
		"one payment is enough":           {events{paidAt("a", total, 5), refunded("a", 300), paidAt("b", 100, 10)}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(Policy{})
			s.receive(c.events...)
			expect(t, "registering", s.register(total), nil)
			expect(t, "ships", s.ships(), c.ships)
			expect(t, "reviews", len(s.order().Reviews), 1-c.ships)
			s.expectRebuilt(t, c.events...)
			for i, events := range permute.All(c.events) {
				other := registeredShop()
				other.receive(events...)
				expect(t, fmt.Sprint("ordering ", i), outcomeOf(other.order()), outcomeOf(s.order()))
			}
		})
	}
}

func TestAnOrderWithARefundedPartShipsOnceItIsPaidOrAccepted(t *testing.T) {
	events := []payment.Report{paidAt("a", 2000, 5), refunded("a", 2000), paidAt("b", 3000, 10)}
	paid, accepted := shopWithDeposits(t, total), shopWithDeposits(t, total)
	paid.receive(events...)
	expect(t, "status", paid.order().Status, Pending)
	expect(t, "the cause", paid.order().Reviews[0].Cause.Code, "refunded_part")
	expect(t, "outstanding", paid.order().Bill(paid.PaymentsOf(orderID)).Outstanding, 2000)
	paid.receive(paidAt("c", 2000, 11))
	expect(t, "paid", paid.bill(), "paid [] due 5000 outstanding 0")

	accepted.receive(events...)
	accepted.resolve(t, Accept)
	expect(t, "accepted", accepted.order().Status, PartiallyRefunded)
	accepted.expectRebuilt(t, events...)
	expect(t, "ships", paid.ships()*accepted.ships(), 1)
}

func TestMoneyPaysNothingWithoutItsClearance(t *testing.T) {
	type events = []payment.Report
	waiting := about("a", attempt(payment.StagePending, total, 0, 1), payment.Clearance(payment.StagePending))
	captured := unnamed("a", payment.Fact{Kind: payment.KindCapture, ID: "1", Stage: payment.StageSucceeded, Amount: total, Currency: "USD"})
	cleared, refused := unnamed("a", payment.Clearance(payment.StageSucceeded)), unnamed("a", payment.Clearance(payment.StageFailed))
	for name, c := range map[string]struct {
		events events
		want   outcome
		ships  int
	}{
		"captured":              {events{waiting, captured}, outcome{Pending, total, 0, ""}, 0},
		"cleared":               {events{waiting, captured, cleared}, outcome{Paid, total, 0, ""}, 1},
		"refused":               {events{waiting, captured, refused}, outcome{Cancelled, total, 0, "underpaid"}, 0},
		"refused, and refunded": {events{waiting, captured, refused, refunded("a", total)}, outcome{Cancelled, total, total, ""}, 0},
		"never decided":         {events{waiting, captured, unnamed("a", attempt(payment.StageCancelled, total, 0, 9))}, outcome{Cancelled, total, 0, "underpaid"}, 0},
		"paid another way too":  {events{waiting, captured, about("b", succeeded(total))}, outcome{Paid, 2 * total, 0, "overpaid"}, 1},
		"the other way is refunded": {
			events{waiting, captured, about("b", succeeded(total), refund("1", payment.StageSucceeded, total, 9, 9))}, outcome{Refunded, 2 * total, total, ""}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			for i, events := range permute.All(c.events) {
				s := registeredShop()
				s.receive(events...)
				expect(t, fmt.Sprint("ordering ", i), outcomeOf(s.order()), c.want)
				expect(t, fmt.Sprint("ships in ordering ", i), s.ships(), c.ships)
			}
		})
	}
}

func TestWithheldMoneyIsNoPartOfAnOrderWithoutATotal(t *testing.T) {
	s := newShop(Policy{CreateUnknownOrders: true})
	s.receive(about("a", succeeded(total), payment.Clearance(payment.StageFailed)), refunded("a", total))
	expect(t, "refused", outcomeOf(s.order()), outcome{Cancelled, total, total, ""})
	s.receive(about("b", succeeded(100)))
	expect(t, "paid another way", outcomeOf(s.order()), outcome{Paid, total + 100, total, ""})
}
