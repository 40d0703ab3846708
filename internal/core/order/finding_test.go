package order_test

import (
	"strings"
	"testing"

	. "github.com/tillwire/tillwire/internal/core/order"
)

func TestWhatAnAPIsAnswerAdds(t *testing.T) {
	paidLater := attempt(StageSucceeded, total, total, 99)
	known := about("a", succeeded(total), refund("r", StageSucceeded, 1, 6, 6))
	for name, test := range map[string]struct {
		known   []Report
		found   Report
		confirm bool
		want    string
	}{
		"the same, later":      {[]Report{known}, about("a", paidLater, refund("r", StageSucceeded, 1, 6, 99)), false, ""},
		"an earlier stage":     {[]Report{known}, about("a", attempt(StageAuthorized, total, 0, 99)), false, ""},
		"an idle alias":        {[]Report{known}, about("a", paidLater, Fact{Kind: Alias, ID: "b"}), false, ""},
		"an alias with facts":  {[]Report{known, unnamed("b", dispute(StageOpen, 7))}, about("a", Fact{Kind: Alias, ID: "b"}), false, "alias"},
		"a failed refund":      {[]Report{known}, about("a", paidLater, refund("r", StageFailed, 1, 6, 99)), false, "refund"},
		"a smaller capture":    {[]Report{known}, about("a", attempt(StageSucceeded, 1, 1, 99)), false, "attempt"},
		"ahead of the webhook": {nil, unnamed("a", paidLater), true, "confirmation attempt"},
		"agreement":            {[]Report{known.Unconfirmed()}, about("a", paidLater), false, "confirmation"},
		"disagreement":         {[]Report{known.Unconfirmed()}, about("a", attempt(StageSucceeded, 1, 1, 99)), true, "confirmation"},
	} {
		book := NewBook(Policy{})
		for _, report := range test.known {
			book.Report("source", report)
		}
		news := book.News("source", test.found, test.confirm)
		var kinds []string
		for _, word := range news {
			kinds = append(kinds, string(word.Kind))
		}
		expect(t, name, strings.Join(kinds, " "), test.want)

		book.Report("source", Report{Payment: "a", Facts: news})
		expect(t, name+", asked again", len(book.News("source", test.found, test.confirm)), 0)
	}
}

func TestNoUnconfirmedWordMakesRealMoneyCoverAnOrder(t *testing.T) {
	capture := amountOf(Capture, total, 1)
	capture.ID, capture.Stage = "c", StageSucceeded
	for name, test := range map[string]struct{ forged, real Report }{
		"an approval":  {about("a", amountOf(Approval, total, 1)), about("a", succeeded(1))},
		"a capture":    {about("a", capture), about("a", succeeded(1))},
		"a conversion": {about("a", amountOf(Conversion, total, 0)), about("a", in("EUR", succeeded(1)))},
		"a claim":      {about("a", attempt(StagePending, total, 0, 1)), unnamed("a", succeeded(total))},
	} {
		for _, forgedFirst := range []bool{true, false} {
			s := registeredShop()
			if forgedFirst {
				s.receive(test.forged.Unconfirmed())
			}
			s.receive(unnamed("a", s.News(source, test.real, true)...))
			s.receive(test.forged.Unconfirmed())
			expect(t, name, s.order().Status, Pending)
		}
	}
}

func TestAConfirmationCarriesTheAPIsOwnApproval(t *testing.T) {
	s := registeredShop()
	partial := about("a", succeeded(1), amountOf(Approval, total, 1))
	s.receive(partial.Unconfirmed())
	s.receive(unnamed("a", s.News(source, partial, true)...))
	expect(t, "the order", outcomeOf(s.order()), outcome{Paid, 1, 0, ""})
}
