package order_test

import (
	"strings"
	"testing"

	. "github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

func TestWhatAnAPIsAnswerAdds(t *testing.T) {
	paidLater := attempt(payment.StageSucceeded, total, total, 99)
	known := about("a", succeeded(total), refund("r", payment.StageSucceeded, 1, 6, 6))
	for name, test := range map[string]struct {
		known   []payment.Report
		found   payment.Report
		confirm bool
		want    string
	}{
		"the same, later":      {[]payment.Report{known}, about("a", paidLater, refund("r", payment.StageSucceeded, 1, 6, 99)), false, ""},
		"an earlier stage":     {[]payment.Report{known}, about("a", attempt(payment.StageAuthorized, total, 0, 99)), false, ""},
		"an idle alias":        {[]payment.Report{known}, about("a", paidLater, payment.Alias("b")), false, ""},
		"an alias with facts":  {[]payment.Report{known, unnamed("b", dispute(payment.StageOpen, 7))}, about("a", payment.Alias("b")), false, "alias"},
		"a failed refund":      {[]payment.Report{known}, about("a", paidLater, refund("r", payment.StageFailed, 1, 6, 99)), false, "refund"},
		"a smaller capture":    {[]payment.Report{known}, about("a", attempt(payment.StageSucceeded, 1, 1, 99)), false, "attempt"},
		"ahead of the webhook": {nil, unnamed("a", paidLater), true, "confirmation attempt"},
		"agreement":            {[]payment.Report{known.RequireConfirmation()}, about("a", paidLater), false, "confirmation"},
		"disagreement":         {[]payment.Report{known.RequireConfirmation()}, about("a", attempt(payment.StageSucceeded, 1, 1, 99)), true, "confirmation"},
	} {
		set := NewWorkingSet(Policy{}, Rows{})
		for _, report := range test.known {
			set.Merge("source", report)
		}
		news := set.NewFacts("source", test.found, test.confirm)
		var kinds []string
		for _, fact := range news {
			kinds = append(kinds, string(fact.Kind))
		}
		expect(t, name, strings.Join(kinds, " "), test.want)

		set.Merge("source", payment.Report{Payment: "a", Facts: news})
		expect(t, name+", asked again", len(set.NewFacts("source", test.found, test.confirm)), 0)
	}
}

func TestNoUnconfirmedFactMakesRealMoneyCoverAnOrder(t *testing.T) {
	capture := amountOf(payment.KindCapture, total, 1)
	capture.ID, capture.Stage = "c", payment.StageSucceeded
	for name, test := range map[string]struct{ forged, real payment.Report }{
		"an approval":        {about("a", amountOf(payment.KindApproval, total, 1)), about("a", succeeded(1))},
		"a capture":          {about("a", capture), about("a", succeeded(1))},
		"a conversion":       {about("a", amountOf(payment.KindConversion, total, 0)), about("a", in("EUR", succeeded(1)))},
		"an order reference": {about("a", attempt(payment.StagePending, total, 0, 1)), unnamed("a", succeeded(total))},
	} {
		for _, forgedFirst := range []bool{true, false} {
			s := registeredShop()
			if forgedFirst {
				s.receive(test.forged.RequireConfirmation())
			}
			s.receive(unnamed("a", s.NewFacts(source, test.real, true)...))
			s.receive(test.forged.RequireConfirmation())
			expect(t, name, s.order().Status, Pending)
		}
	}
}

func TestAConfirmationCarriesTheAPIsOwnApproval(t *testing.T) {
	s := registeredShop()
	partial := about("a", succeeded(1), amountOf(payment.KindApproval, total, 1))
	s.receive(partial.RequireConfirmation())
	s.receive(unnamed("a", s.NewFacts(source, partial, true)...))
	expect(t, "the order", outcomeOf(s.order()), outcome{Paid, 1, 0, ""})
}
