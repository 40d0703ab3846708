package order_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/test/harness/permute"
)

const (
	source  = "psp"
	orderID = "A-1"
	total   = 5000
)

var now = time.Date(2027, 1, 5, 10, 0, 0, 0, time.UTC)

func attempt(stage payment.Stage, amount, captured, at int64) payment.Fact {
	return payment.Fact{Kind: payment.KindAttempt, Stage: stage, Amount: amount, Captured: captured, At: at, Currency: "USD"}
}

func succeeded(amount int64) payment.Fact { return attempt(payment.StageSucceeded, amount, amount, 5) }

func refund(id string, stage payment.Stage, amount, began, at int64) payment.Fact {
	return payment.Fact{Kind: payment.KindRefund, ID: id, Stage: stage, Amount: amount, Began: began, At: at, Currency: "USD"}
}

func amountOf(kind payment.Kind, amount, at int64) payment.Fact {
	return payment.Fact{Kind: kind, Amount: amount, At: at, Currency: "USD"}
}

func dispute(stage payment.Stage, at int64) payment.Fact {
	return payment.Fact{Kind: payment.KindDispute, ID: "dp", Stage: stage, Amount: total, At: at, Currency: "USD"}
}

func in(currency string, fact payment.Fact) payment.Fact {
	fact.Currency = currency
	return fact
}

// about is an event that names the order, and unnamed one that does not.
func about(id string, facts ...payment.Fact) payment.Report {
	return unnamed(id, append(facts, payment.OrderRef(orderID))...)
}

func unnamed(id string, facts ...payment.Fact) payment.Report {
	return payment.Report{Payment: id, Facts: facts}
}

// shop is a working set with one order, and that order's history.
type shop struct {
	*WorkingSet
	history []Change
}

func newShop(policy Policy) *shop { return &shop{WorkingSet: NewWorkingSet(policy, Rows{})} }

func registeredShop() *shop {
	s := newShop(Policy{})
	if err := s.register(total); err != nil {
		panic(err)
	}
	return s
}

func (s *shop) order() *Order { return s.Order(orderID) }

func (s *shop) derive() {
	for _, derivation := range s.Derive(now) {
		if derivation.Order.ID == orderID {
			s.history = append(s.history, derivation.Changes...)
		}
	}
}

func (s *shop) receive(reports ...payment.Report) {
	for _, report := range reports {
		s.Merge(source, report)
		s.derive()
	}
}

func (s *shop) state(terms *Terms, err error) error {
	if terms != nil {
		s.SetTerms(orderID, *terms)
		s.derive()
	}
	return err
}

func (s *shop) register(amount int64) error {
	return s.state(s.order().Register(Registration{Amount: amount, Currency: "USD"}, s.Reserved(orderID, now), now))
}

func (s *shop) types() string {
	var types []string
	for _, change := range s.history {
		types = append(types, strings.TrimPrefix(change.Type, "order."))
	}
	return strings.Join(types, " ")
}

// outcome is the status of an order, with a forbidden move counted as made.
type outcome struct {
	status             Status
	captured, refunded int64
	reviews            string
}

func outcomeOf(order *Order) outcome {
	got := outcome{status: order.Status, captured: order.Captured, refunded: order.Refunded}
	var reasons []string
	for _, review := range order.Reviews {
		if review.Reason == ForbiddenTransition {
			got.status = review.Proposed
		} else {
			reasons = append(reasons, string(review.Reason))
		}
	}
	got.reviews = strings.Join(reasons, " ")
	return got
}

func TestStoriesEndTheSameInEveryOrder(t *testing.T) {
	paid := about("a", succeeded(total))
	hold := about("a", attempt(payment.StageAuthorized, total, 0, 1))
	for name, story := range map[string]struct {
		events []payment.Report
		want   outcome
	}{
		"a decline, then a good card": {
			[]payment.Report{about("a", attempt(payment.StageFailed, total, 0, 9)), paid}, outcome{Paid, total, 0, ""}},
		"the later ending names the status": {
			[]payment.Report{about("a", attempt(payment.StageCancelled, total, 0, 1)), about("b", attempt(payment.StageFailed, total, 0, 2))},
			outcome{Failed, 0, 0, ""}},
		"endings that tie are a cancellation": {
			[]payment.Report{about("a", attempt(payment.StageCancelled, total, 0, 2)), about("b", attempt(payment.StageFailed, total, 0, 2))},
			outcome{Cancelled, 0, 0, ""}},
		"versions outrank stages": {
			[]payment.Report{about("a", attempt(payment.StageAuthorized, total, 0, 0).WithVersion(0)), about("a", attempt(payment.StageFailed, total, 0, 0).WithVersion(1))},
			outcome{Failed, 0, 0, ""}},
		"a partial capture of a full hold": {
			[]payment.Report{hold, about("a", attempt(payment.StageSucceeded, total, 3000, 5))}, outcome{Paid, 3000, 0, ""}},
		"only the older event tells what was approved": {
			[]payment.Report{about("a", amountOf(payment.KindApproval, total, 1)), about("a", succeeded(3000))}, outcome{Paid, 3000, 0, ""}},
		"single captures add up, less a failed one": {
			[]payment.Report{
				hold,
				unnamed("a", payment.Fact{Kind: payment.KindCapture, ID: "1", Stage: payment.StageSucceeded, Amount: 1000, Currency: "USD"}),
				unnamed("a", payment.Fact{Kind: payment.KindCapture, ID: "2", Stage: payment.StageSucceeded, Amount: 4000, Currency: "USD"}),
				unnamed("a", payment.Fact{Kind: payment.KindCapture, ID: "1", Stage: payment.StageFailed, Amount: 1000, Currency: "USD"}),
			}, outcome{Paid, 4000, 0, ""}},
		"one of two holds is captured": {
			[]payment.Report{about("a", attempt(payment.StageAuthorized, 2500, 0, 1)), about("b", succeeded(2500))},
			outcome{Authorized, 2500, 0, ""}},
		"too small a hold": {[]payment.Report{about("a", attempt(payment.StageAuthorized, 10, 0, 1))}, outcome{Pending, 0, 0, "underpaid"}},
		"too little":       {[]payment.Report{about("a", succeeded(4999))}, outcome{Pending, 4999, 0, "underpaid"}},
		"too little, refunded": {
			[]payment.Report{about("a", succeeded(4999)), unnamed("a", amountOf(payment.KindRefundTotal, 4999, 9))}, outcome{Pending, 4999, 4999, ""}},
		"two halves":       {[]payment.Report{about("a", succeeded(2500)), about("b", succeeded(2500))}, outcome{Paid, total, 0, ""}},
		"paid twice":       {[]payment.Report{paid, about("b", succeeded(total))}, outcome{Paid, 2 * total, 0, "overpaid"}},
		"another currency": {[]payment.Report{about("a", in("JPY", succeeded(total)))}, outcome{Pending, 0, 0, "currency_mismatch"}},
		"a converted payment, half refunded": {
			[]payment.Report{
				unnamed("a", in("EUR", succeeded(4600))),
				about("a", amountOf(payment.KindConversion, total, 5)),
				unnamed("a", in("EUR", refund("1", payment.StageSucceeded, 2300, 9, 9))),
			}, outcome{PartiallyRefunded, total, 2500, ""}},
		"a refund in another currency": {
			[]payment.Report{paid, unnamed("a", in("EUR", refund("1", payment.StageSucceeded, 100, 9, 9)))}, outcome{Paid, total, 0, "conflict"}},
		"one refund, reported singly and in a total": {
			[]payment.Report{paid, unnamed("a", refund("1", payment.StagePending, 1000, 20, 20)), unnamed("a", amountOf(payment.KindRefundTotal, 1000, 20))},
			outcome{PartiallyRefunded, total, 1000, ""}},
		"a refund fails after the total that held it": {
			[]payment.Report{paid, unnamed("a", amountOf(payment.KindRefundTotal, 3000, 20)), unnamed("a", refund("1", payment.StageFailed, 1000, 20, 90))},
			outcome{PartiallyRefunded, total, 2000, ""}},
		"a total after the failure no longer holds the refund": {
			[]payment.Report{
				paid,
				unnamed("a", refund("1", payment.StageFailed, 1000, 20, 30)),
				unnamed("a", amountOf(payment.KindRefundTotal, 2000, 40)),
				unnamed("a", refund("1", payment.StageFailed, 1000, 20, 50)),
			}, outcome{PartiallyRefunded, total, 2000, ""}},
		"a released hold is no refund, but a second of its amount is": {
			[]payment.Report{
				about("a", attempt(payment.StageSucceeded, total, 3000, 5), amountOf(payment.KindRelease, 2000, 5)),
				unnamed("a", refund("release", payment.StageSucceeded, 2000, 5, 5)),
				unnamed("a", refund("real", payment.StageSucceeded, 2000, 9, 9)),
				unnamed("a", amountOf(payment.KindRefundTotal, 4000, 9)),
			}, outcome{PartiallyRefunded, 3000, 2000, ""}},
		"a total below the release cannot hold it": {
			[]payment.Report{about("a", attempt(payment.StageSucceeded, total, 3000, 5), amountOf(payment.KindRelease, 2000, 5)), unnamed("a", amountOf(payment.KindRefundTotal, 500, 9))},
			outcome{PartiallyRefunded, 3000, 500, ""}},
		"more refunded than captured": {
			[]payment.Report{paid, unnamed("a", refund("1", payment.StageSucceeded, 6000, 9, 9))}, outcome{Refunded, total, 6000, "conflict"}},
		"an inquiry":      {[]payment.Report{paid, unnamed("a", dispute(payment.StageInquiry, 9))}, outcome{Paid, total, 0, ""}},
		"an open dispute": {[]payment.Report{paid, unnamed("a", dispute(payment.StageOpen, 9)), unnamed("a", dispute(payment.StageInquiry, 10))}, outcome{Disputed, total, 0, ""}},
		"a late win":      {[]payment.Report{paid, unnamed("a", dispute(payment.StageLost, 9)), unnamed("a", dispute(payment.StageWon, 10))}, outcome{Paid, total, 0, ""}},
		"won and lost in one second": {
			[]payment.Report{paid, unnamed("a", dispute(payment.StageLost, 9)), unnamed("a", dispute(payment.StageWon, 9))}, outcome{ChargedBack, total, 0, ""}},
		"the second of two payments is charged back": {
			[]payment.Report{paid, about("b", succeeded(total)), unnamed("b", dispute(payment.StageLost, 9))}, outcome{Paid, 2 * total, 0, ""}},
		"a payment known by two ids counts once": {
			[]payment.Report{
				about("charge", succeeded(total), payment.MayBeAlias("charge")),
				about("intent", succeeded(total), payment.Alias("charge")),
				unnamed("charge", refund("1", payment.StageSucceeded, 700, 9, 9)),
			}, outcome{PartiallyRefunded, total, 700, ""}},
		"two payments that share an alias stay two": {
			[]payment.Report{about("a", succeeded(total), payment.Alias("x")), about("b", succeeded(total), payment.Alias("x"))},
			outcome{Paid, 2 * total, 0, "conflict conflict overpaid"}},
		"a payment is named as another's alias": {
			[]payment.Report{about("a", succeeded(total), payment.Alias("b")), about("b", succeeded(total))}, outcome{Paid, total, 0, "conflict"}},
		"a refund links two payments": {
			[]payment.Report{paid, unnamed("b", succeeded(total)), unnamed("a", refund("1", payment.StageSucceeded, 1, 9, 9), payment.Alias("b"))},
			outcome{PartiallyRefunded, total, 1, "conflict"}},
	} {
		t.Run(name, func(t *testing.T) {
			for i, events := range permute.All(story.events) {
				s := registeredShop()
				s.receive(events...)
				if got := outcomeOf(s.order()); got != story.want {
					t.Errorf("ordering %d ends at %+v, want %+v", i, got, story.want)
				}
				if i == 0 && s.order().Status != story.want.status {
					t.Errorf("in their true order the events end at %s, want %s with no review", s.order().Status, story.want.status)
				}
			}
		})
	}
}
