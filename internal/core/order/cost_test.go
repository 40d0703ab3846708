package order_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/core/money"
	. "github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/test/harness/permute"
)

type sizes = map[payment.AdjustmentKind]int64

func priced(before int64, adjustments sizes) []payment.Fact {
	return payment.Priced(money.Amount{Units: before, Currency: "USD"}, adjustments, 5)
}

func refunded(id string, amount int64) payment.Report {
	return unnamed(id, refund(fmt.Sprint(amount), payment.StageSucceeded, amount, 9, 9))
}

// bill describes the order in one line, with a forbidden move counted as made.
func (s *shop) bill() string {
	got, bill := outcomeOf(s.order()), s.order().Bill(s.PaymentsOf(orderID))
	return strings.TrimSpace(fmt.Sprintf("%s %v due %d outstanding %d %s", got.status, bill.Adjustments, *bill.Due, bill.Outstanding, got.reviews))
}

func (s *shop) amend(amount int64) error { return s.state(s.Amend(orderID, amount, operator, now)) }

// ships counts the changes that told consumers to ship.
func (s *shop) ships() (n int) {
	for _, change := range s.history {
		if change.Ship {
			n++
		}
	}
	return n
}

func TestAdjustedPricesEndTheSameInEveryOrder(t *testing.T) {
	coupon, taxed := about("a", priced(total, sizes{payment.Discount: 1500})...), about("a", priced(total, sizes{payment.Tax: 284})...)
	free := about("a", succeeded(0))
	for name, story := range map[string]struct {
		registered int64
		events     []payment.Report
		want       string
	}{
		"a coupon":           {total, []payment.Report{coupon, about("a", succeeded(3500))}, "paid [{discount -1500}] due 3500 outstanding 0"},
		"a coupon on a hold": {total, []payment.Report{coupon, about("a", attempt(payment.StageAuthorized, 3500, 0, 1))}, "authorized [{discount -1500}] due 3500 outstanding 0"},
		"an abandoned coupon": {total, []payment.Report{coupon, about("a", attempt(payment.StageCancelled, 3500, 0, 1)), about("b", succeeded(3500))},
			"cancelled [] due 5000 outstanding 1500 underpaid"},
		"a coupon and a credit": {total, []payment.Report{coupon, about("a", priced(total, sizes{payment.Credit: 500})...), about("a", succeeded(3000))},
			"paid [{discount -2000}] due 3000 outstanding 0"},
		"one coupon, used twice": {total, []payment.Report{coupon, about("a", succeeded(3500)), about("b", append(priced(total, sizes{payment.Discount: 1500}), succeeded(3500))...)},
			"paid [{discount -1500}] due 3500 outstanding 0 overpaid"},
		"a coupon on the wrong price": {6000, []payment.Report{coupon, about("a", succeeded(3500))}, "pending [] due 6000 outstanding 2500 underpaid"},
		"less than the lowered price": {total, []payment.Report{coupon, about("a", succeeded(3000))}, "pending [{discount -1500}] due 3500 outstanding 500 underpaid"},
		"tax":                         {total, []payment.Report{taxed, about("a", succeeded(5284))}, "paid [{tax 284}] due 5284 outstanding 0"},
		"tax that was registered":     {5284, []payment.Report{taxed, about("a", succeeded(5284))}, "paid [] due 5284 outstanding 0"},
		"the tax is refunded":         {total, []payment.Report{taxed, about("a", succeeded(5284)), refunded("a", 284)}, "partially_refunded [{tax 284}] due 5284 outstanding 0"},
		"the taxed one of two payments is refunded": {total, []payment.Report{taxed, about("a", succeeded(5284)), about("b", succeeded(total)), refunded("a", 5284)},
			"paid [] due 5000 outstanding 0"},
		"two halves, each with a tip": {total, []payment.Report{
			about("a", append(priced(2500, sizes{payment.Tip: 100}), succeeded(2600))...), about("b", append(priced(2500, sizes{payment.Tip: 200}), succeeded(2700))...),
		}, "paid [{tip 300}] due 5300 outstanding 0"},
		"a code for the whole price":      {total, []payment.Report{about("a", priced(total, sizes{payment.Discount: total})...), free}, "paid [{discount -5000}] due 0 outstanding 0"},
		"a free price of another order":   {total, []payment.Report{about("a", priced(10, sizes{payment.Discount: 10})...), free}, "pending [] due 5000 outstanding 5000 underpaid"},
		"a trial that the shop named":     {total, []payment.Report{about("a", payment.Trial(orderID)), free}, "paid [{discount -5000}] due 0 outstanding 0"},
		"a trial that the buyer named":    {total, []payment.Report{free}, "pending [] due 5000 outstanding 5000 underpaid"},
		"a trial for an order of 0":       {0, []payment.Report{free}, "paid [] due 0 outstanding 0"},
		"a renewal names the first order": {total, []payment.Report{about("a", succeeded(total)), about("b", succeeded(total)), unnamed("b", payment.Renewal())}, "paid [] due 5000 outstanding 0"},
		"a forged coupon": {total, []payment.Report{coupon.RequireConfirmation(), about("a", succeeded(3500), payment.Confirmation(succeeded(3500), orderID)).RequireConfirmation()},
			"pending [] due 5000 outstanding 1500 underpaid"},
	} {
		t.Run(name, func(t *testing.T) {
			for i, events := range permute.All(story.events) {
				s := newShop(Policy{})
				expect(t, "registering", s.register(story.registered), nil)
				s.receive(events...)
				expect(t, fmt.Sprint("ordering ", i), s.bill(), story.want)
			}
		})
	}
}

func TestTheAPIConfirmsACoupon(t *testing.T) {
	s, webhook := registeredShop(), about("a", append(priced(total, sizes{payment.Discount: 1500}), succeeded(3500))...)
	s.receive(webhook.RequireConfirmation())
	s.receive(unnamed("a", s.NewFacts(source, webhook, true)...))
	expect(t, "the order", s.bill(), "paid [{discount -1500}] due 3500 outstanding 0")
	expect(t, "it still waits", s.PaymentsOf(orderID)[0].NeedsAPICheck(), false)
}

func TestARenewalCanBeAnOrderOfItsOwn(t *testing.T) {
	events := []payment.Report{about("a", succeeded(900)), unnamed("a", payment.RenewalOrder("in_2", money.Amount{Units: 900, Currency: "USD"}, 5))}
	for _, events := range permute.All(events) {
		s := registeredShop()
		s.receive(events...)
		expect(t, "the first order", s.bill(), "pending [] due 5000 outstanding 5000")
		expect(t, "the renewal", outcomeOf(s.Order("in_2")), outcome{Paid, 900, 0, ""})
		expect(t, "its total", *s.Order("in_2").Amount, 900)
	}
}

func TestARaisedOrderKeepsItsStatusAndTakesATopUp(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", append(priced(total, sizes{payment.Discount: 1000}), succeeded(4000))...))
	expect(t, "amending", s.amend(6500), nil)
	expect(t, "raised", s.bill(), "paid [{discount -1000}] due 5500 outstanding 1500")
	expect(t, "a repeat of the registration", s.register(total), nil)
	s.receive(about("b", append(priced(1500, sizes{payment.Tax: 85}), succeeded(1585))...))
	expect(t, "topped up", s.bill(), "paid [{discount -1000} {tax 85}] due 5585 outstanding 0")
	s.receive(refunded("b", 1))
	expect(t, "history", s.types(), "paid updated updated partially_refunded")
	expect(t, "ships", s.ships(), 1)
}

func TestARaisedOrderIsRefundedAndDisputedAsUsual(t *testing.T) {
	for want, report := range map[Status]payment.Report{
		Refunded: refunded("a", total), PartiallyRefunded: refunded("a", 1), ChargedBack: unnamed("a", dispute(payment.StageLost, 9)),
	} {
		s := registeredShop()
		s.receive(about("a", succeeded(total)))
		expect(t, "amending", s.amend(6500), nil)
		s.receive(report)
		expect(t, "status", s.order().Status, want)
		expect(t, "reviews", len(s.order().Reviews), 0)
	}
}

func TestALoweredOrderIsPaidOnceItsSurplusIsRefunded(t *testing.T) {
	first, second := registeredShop(), registeredShop()
	first.receive(about("a", succeeded(total)))
	expect(t, "amending", first.amend(4000), nil)
	expect(t, "before the refund", first.bill(), "paid [] due 4000 outstanding 0 overpaid")
	first.receive(refunded("a", 1000))

	second.receive(about("a", succeeded(total)), refunded("a", 1000))
	expect(t, "amending", second.amend(4000), nil)
	expect(t, "history when the refund came first", second.types(), "paid partially_refunded restored")
	for _, s := range []*shop{first, second} {
		expect(t, "status", s.order().Status, Paid)
		expect(t, "reviews", len(s.order().Reviews), 0)
		expect(t, "ships", s.ships(), 1)
	}
}

func TestAnOrderThatIsRaisedBeforeItIsPaidNeedsTheNewAmount(t *testing.T) {
	s := registeredShop()
	expect(t, "amending", s.amend(6500), nil)
	s.receive(about("a", succeeded(total)))
	expect(t, "the order", s.bill(), "pending [] due 6500 outstanding 1500 underpaid")
	expect(t, "amending again", s.amend(total), nil)
	expect(t, "history", s.types(), "updated updated paid")
}

func TestAnAmendmentIsRefusedWithItsCause(t *testing.T) {
	s := newShop(Policy{CreateUnknownOrders: true})
	expect(t, "an unknown order", errors.Is(s.amend(1), ErrNoSuchOrder), true)
	s.receive(about("a", succeeded(total)))
	expect(t, "an order without a total", errors.Is(s.amend(1), ErrNoTotal), true)
	expect(t, "registering", s.register(total), nil)
	for amount := range int64(MaxAmendments) {
		expect(t, "amending", s.amend(amount), nil)
	}
	expect(t, "one too many", errors.Is(s.amend(total), ErrTooManyAmendments), true)
}

func TestADepositOpensNoReviewUntilTheShopCancels(t *testing.T) {
	s := newShop(Policy{})
	expect(t, "registering", s.state(s.order().Register(Registration{Amount: total, Currency: "USD", PartialPayments: new(true)}, false, now)), nil)
	s.receive(about("a", append(priced(2000, sizes{payment.Tax: 100}), succeeded(2100))...))
	expect(t, "with the deposit", s.bill(), "pending [{tax 100}] due 5100 outstanding 3000")
	expect(t, "cancelling", s.state(s.order().Cancel(now)), nil)
	expect(t, "cancelled", s.bill(), "cancelled [{tax 100}] due 5100 outstanding 3000 underpaid")
}

func TestAnOrderShipsOnceWhateverTheTiming(t *testing.T) {
	paid := about("a", succeeded(total))
	for name, c := range map[string]struct {
		events []payment.Report
		ships  int
	}{
		"a small refund":        {[]payment.Report{paid, refunded("a", 300)}, 1},
		"a dispute that is won": {[]payment.Report{paid, unnamed("a", dispute(payment.StageOpen, 8)), unnamed("a", dispute(payment.StageWon, 9))}, 1},
	} {
		for i, events := range permute.All(c.events) {
			s := registeredShop()
			s.receive(events...)
			expect(t, fmt.Sprint(name, ", ordering ", i), s.ships(), c.ships)
		}
	}
	s := registeredShop()
	s.receive(refunded("a", total), paid)
	expect(t, "after a full refund that came first", s.ships(), 0)
}

func TestAnOrderThatAnEarlierVersionMadePaidNeverShips(t *testing.T) {
	stored := &Order{ID: orderID, Status: Disputed, Amount: new(int64(total)), Currency: "USD", Internal: Internal{WasPaid: true}}
	s := &shop{WorkingSet: NewWorkingSet(Policy{}, Rows{Orders: []*Order{stored}})}
	s.receive(about("a", succeeded(total), dispute(payment.StageWon, 9)))
	expect(t, "history", s.types(), "restored")
	expect(t, "ships", s.ships(), 0)
}

func TestAnOrderThatIsPaidAgainTellsAnOperatorAndDoesNotShip(t *testing.T) {
	s := registeredShop()
	s.receive(about("a", succeeded(total).WithVersion(1)), about("a", attempt(payment.StageFailed, total, 0, 9).WithVersion(2)))
	decision, err := s.order().Resolve(s.order().Reviews[0].ID, Accept, operator, now)
	expect(t, "accepting", err, nil)
	s.AddDecision(orderID, decision)
	s.derive()
	s.receive(about("b", succeeded(total)))
	expect(t, "history", s.types(), "paid updated failed restored")
	expect(t, "ships", s.ships(), 1)
	expect(t, "the review", s.order().Reviews[0].Cause.Code, CausePaidAgain)
}
