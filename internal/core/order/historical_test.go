package order_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/test/harness/permute"
)

const (
	cutOver = 100
	asOf    = 100
)

func importOf(id string, captured, refunded int64) ImportedPayment {
	return ImportedPayment{Key: payment.Key{Source: source, ID: id}, Captured: captured, Refunded: refunded, AsOf: asOf}
}

func (s *shop) importChange(amount int64, payments ...ImportedPayment) (ImportChange, error) {
	return s.Import(Import{OrderID: orderID, Registration: Registration{Amount: amount, Currency: "USD"}, Payments: payments}, now)
}

// imported is the report that an import makes of a payment.
func imported(id string, captured, refunded int64) payment.Report {
	change, err := newShop(Policy{}).importChange(total, importOf(id, captured, refunded))
	if err != nil {
		panic(err)
	}
	return change.Reports[0].Report
}

func succeededAt(amount, at int64) payment.Fact {
	return attempt(payment.StageSucceeded, amount, amount, at)
}

// fate says whether the order has shipped, and how it stands.
func (s *shop) fate() string {
	o := s.order()
	words := []string{string(o.Status), fmt.Sprint(o.Captured, "/", o.Refunded)}
	if o.Historical {
		words = append(words, "historical")
	}
	if s.ships() > 0 || strings.Contains(" "+s.types(), " paid") {
		words = append(words, "shipped")
	}
	for _, review := range o.Reviews {
		words = append(words, string(review.Cause.Code))
	}
	return strings.Join(words, " ")
}

func TestAnImportedPaymentMeetsItsEventsInAnyOrder(t *testing.T) {
	refundAt := func(id string, amount, at int64) payment.Report {
		return unnamed("a", refund(id, payment.StageSucceeded, amount, at, at))
	}
	captureAt := func(id string, amount, at int64) payment.Report {
		fact := amountOf(payment.KindCapture, amount, at)
		fact.ID, fact.Stage = id, payment.StageSucceeded
		return unnamed("a", fact)
	}
	for name, story := range map[string]struct {
		first  payment.Report
		events []payment.Report
		want   string
	}{
		"old webhooks again": {imported("a", total, 0), []payment.Report{
			about("a", attempt(payment.StageFailed, total, 0, 1)), about("a", attempt(payment.StageAuthorized, total, 0, 2)), about("a", succeeded(total)),
		}, "paid 5000/0 historical"},
		"an old refund again, and a new one": {imported("a", total, 1000), []payment.Report{refundAt("1", 1000, 50), refundAt("2", 700, 150)},
			"partially_refunded 5000/1700 historical"},
		"a new refund, also in a running total": {imported("a", total, 1000),
			[]payment.Report{refundAt("2", 700, 150), unnamed("a", amountOf(payment.KindRefundTotal, 1700, 150))}, "partially_refunded 5000/1700 historical"},
		"an old refund that is updated today": {imported("a", total, 1000), []payment.Report{unnamed("a", refund("1", payment.StageSucceeded, 1000, 50, 150))},
			"partially_refunded 5000/1000 historical"},
		"old refunds that sum to more": {imported("a", total, 1000), []payment.Report{refundAt("1", 1000, 50), refundAt("2", 200, 60), refundAt("3", 50, 150)},
			"partially_refunded 5000/1250 historical"},
		"an undated refund":        {imported("a", total, 1000), []payment.Report{refundAt("1", 1000, 0)}, "partially_refunded 5000/1000 historical"},
		"an old refund that fails": {imported("a", total, 1000), []payment.Report{unnamed("a", refund("1", payment.StageFailed, 400, 50, 150))}, "partially_refunded 5000/600 historical"},
		"a dispute":                {imported("a", total, 0), []payment.Report{unnamed("a", dispute(payment.StageOpen, 150)), unnamed("a", dispute(payment.StageWon, 160))}, "paid 5000/0 historical"},
		"under the id of an alias": {imported("charge", total, 0), []payment.Report{about("a", succeeded(total), payment.Alias("charge")), refundAt("1", 700, 150)},
			"partially_refunded 5000/700 historical"},
		"an old coupon":                    {imported("a", 3500, 0), []payment.Report{about("a", priced(total, sizes{payment.Discount: 1500})...), about("a", succeeded(3500))}, "paid 3500/0 historical"},
		"a file that has too little":       {imported("a", 3500, 0), []payment.Report{about("a", succeeded(total))}, "paid 5000/0 historical"},
		"a webhook that must be confirmed": {imported("a", total, 0), []payment.Report{about("a", succeeded(total)).RequireConfirmation()}, "paid 5000/0 historical"},

		"the old hold of a partial capture": {imported("a", 4000, 0), []payment.Report{about("a", attempt(payment.StageAuthorized, total, 0, 1))}, "paid 4000/0 historical"},
		"a subscription's renewal":          {imported("a", total, 0), []payment.Report{unnamed("a", payment.Renewal()), unnamed("a", payment.OrderRef("first"))}, "paid 5000/0 historical"},

		"a deposit, and the rest":               {imported("a", 2000, 0), []payment.Report{about("b", succeededAt(3000, 150))}, "paid 5000/0 shipped"},
		"a deposit, and the rest under its id":  {imported("a", 2000, 0), []payment.Report{about("a", succeededAt(total, 150))}, "paid 5000/0 shipped"},
		"a deposit, and a capture of the rest":  {imported("a", 2000, 0), []payment.Report{captureAt("2", 3000, 150)}, "paid 5000/0 shipped"},
		"a deposit whose capture is told again": {imported("a", 2000, 0), []payment.Report{captureAt("1", 2000, 50)}, "pending 2000/0 underpaid"},
		"a hold that is captured": {imported("a", 0, 0), []payment.Report{about("a", attempt(payment.StageAuthorized, total, 0, 1)), about("a", succeededAt(total, 150))},
			"paid 5000/0 shipped"},
	} {
		for _, events := range permute.All(story.events) {
			s := registeredShop()
			s.receive(append([]payment.Report{story.first}, events...)...)
			expect(t, name, s.fate(), story.want)
		}
	}
}

func TestTheCutOverGoesByTheTimeOfTheSuccess(t *testing.T) {
	hold := about("a", attempt(payment.StageAuthorized, total, 0, 1))
	refundedToday := about("a", succeededAt(total, 200), amountOf(payment.KindRefundTotal, 700, 200), payment.SucceededBetween(1, 200))
	exactly := func(at int64) payment.Report { return about("a", succeededAt(total, at), payment.SucceededAt(at)) }
	for name, story := range map[string]struct {
		events []payment.Report
		want   string
	}{
		"just before":                       {[]payment.Report{hold, exactly(cutOver - 1)}, "paid 5000/0 historical"},
		"an old hold, captured at the time": {[]payment.Report{hold, exactly(cutOver)}, "paid 5000/0 shipped"},
		"by the attempt's own time":         {[]payment.Report{about("a", succeededAt(total, cutOver-1))}, "paid 5000/0 historical"},
		"without any time":                  {[]payment.Report{about("a", succeededAt(total, 0))}, "paid 5000/0 shipped"},
		"today's refund alone":              {[]payment.Report{refundedToday}, "pending 5000/700 may_be_historical"},
		"today's refund of an old payment":  {[]payment.Report{refundedToday, exactly(50)}, "partially_refunded 5000/700 historical"},
		"today's refund of a new payment":   {[]payment.Report{refundedToday, exactly(150)}, "partially_refunded 5000/700 shipped"},
		"it began afterwards":               {[]payment.Report{about("a", succeededAt(total, 200), payment.SucceededBetween(150, 200))}, "paid 5000/0 shipped"},
		"an old deposit, and the rest":      {[]payment.Report{about("a", succeededAt(2000, 50)), about("b", succeededAt(3000, 150))}, "paid 5000/0 shipped"},
	} {
		for _, events := range permute.All(story.events) {
			s := newShop(Policy{CutOver: cutOver})
			expect(t, "registering", s.register(total), nil)
			s.receive(events...)
			expect(t, name, s.fate(), story.want)
		}
	}
}

func (s *shop) registerShipped() error {
	return s.state(s.order().Register(Registration{Amount: total, Currency: "USD", Shipped: true}, false, now))
}

func (s *shop) resolveFirst(t *testing.T, action Action) {
	t.Helper()
	decision, err := s.order().Resolve(s.order().Reviews[0].ID, action, operator, now)
	expect(t, "deciding", err, nil)
	s.AddDecision(orderID, decision)
	s.derive()
}

func TestAShippedOrderStaysHistorical(t *testing.T) {
	s := registeredShop()
	expect(t, "registering as shipped", s.registerShipped(), nil)
	expect(t, "registering without that", s.register(total), nil)
	s.receive(about("a", succeeded(total)), unnamed("a", dispute(payment.StageOpen, 8)), unnamed("a", dispute(payment.StageWon, 9)))
	expect(t, "the order", s.fate(), "paid 5000/0 historical")
	expect(t, "history", s.types(), "updated disputed restored")
}

func TestAHistoricalOrderThatIsPaidAnewGetsAReview(t *testing.T) {
	s := newShop(Policy{CutOver: cutOver})
	expect(t, "registering", s.register(total), nil)
	s.receive(about("a", succeeded(total).WithVersion(1)), about("a", attempt(payment.StageFailed, total, 0, 9).WithVersion(2)))
	s.resolveFirst(t, Accept)
	s.receive(about("b", succeededAt(total, 150)))
	expect(t, "the order", s.fate(), "paid 5000/0 historical paid_again")
}

func TestAnAcceptedShortfallOfOldMoneyShipsNothing(t *testing.T) {
	s := registeredShop()
	s.receive(imported("a", 3500, 0))
	s.resolveFirst(t, Accept)
	expect(t, "the order", s.fate(), "paid 3500/0 historical")
}

func TestAnOldPaymentThatOnlyASearchFoundWaitsForAPerson(t *testing.T) {
	found := func(daysAgo int) *shop {
		s := registeredShop()
		s.receive(about("a", succeeded(total), payment.Discovered(), payment.SucceededAt(now.AddDate(0, 0, -daysAgo).UnixMicro())))
		return s
	}
	expect(t, "a recent one", found(30).fate(), "paid 5000/0 shipped")

	s := found(31)
	expect(t, "an old one", s.fate(), "pending 5000/0 may_be_historical")
	s.resolveFirst(t, Accept)
	expect(t, "accepted", s.fate(), "paid 5000/0 shipped")

	s = found(31)
	s.resolveFirst(t, Dismiss)
	expect(t, "dismissed", s.fate(), "pending 5000/0")
	expect(t, "registering as shipped", s.registerShipped(), nil)
	expect(t, "then registered as shipped", s.fate(), "paid 5000/0 historical")
}

func TestAChargeCannotSucceedMonthsAfterItWasMade(t *testing.T) {
	ago := func(days int) int64 { return now.Add(-time.Duration(days) * 24 * time.Hour).UnixMicro() }
	for days, want := range map[int]payment.Answer{5: payment.No, 30: payment.Maybe, 71: payment.Yes} {
		p := new(payment.Payment).With([]payment.Fact{payment.ChargeSucceeded(ago(days), ago(0))})
		expect(t, fmt.Sprint(days, " days"), p.SucceededBefore(ago(10)), want)
	}
}

func TestAnImportAddsOnlyWhatIsNewAndContradictsNothing(t *testing.T) {
	s := registeredShop()
	undated := importOf("a", total, 1000)
	undated.AsOf = 0
	s.receive(imported("a", total, 1000), unnamed("a", refund("1", payment.StageSucceeded, 700, 150, 150), payment.Alias("charge")),
		unnamed("other", succeeded(total), payment.OrderRef("B")), unnamed("euros", in("EUR", succeeded(total))))
	newer := undated
	newer.Refunded = 1700
	dated := newer
	dated.AsOf = 200

	describe := func(change ImportChange, err error) string {
		if conflict, ok := errors.AsType[ImportConflict](err); ok {
			return fmt.Sprint("refused ", conflict.Payment, " ", conflict.Field)
		}
		return fmt.Sprint(change.Terms != nil, len(change.Reports), err)
	}
	expect(t, "a repeat", describe(s.importChange(total, undated)), "false 0 <nil>")
	expect(t, "another total", describe(s.importChange(4000, undated)), "refused -1 amount")
	expect(t, "another order's payment", describe(s.importChange(total, undated, importOf("other", total, 0))), "refused 1 id")
	expect(t, "another currency", describe(s.importChange(total, importOf("euros", total, 0))), "refused 0 id")
	expect(t, "one payment under two ids", describe(s.importChange(total, undated, importOf("charge", total, 0))), "refused 1 id")
	expect(t, "newer totals with no time", describe(s.importChange(total, newer)), "refused 0 refunded")

	change, err := s.importChange(total, dated)
	expect(t, "newer totals with their time", describe(change, err), "false 1 <nil>")
	s.receive(change.Reports[0].Report)
	expect(t, "the order", s.fate(), "partially_refunded 5000/1700 historical")
}
