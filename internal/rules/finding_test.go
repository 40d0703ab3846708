package rules_test

import (
	"strings"
	"testing"

	. "github.com/tillwire/tillwire/internal/rules"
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

func TestAnUnconfirmedConversionCannotMakeACentWorthTheTotal(t *testing.T) {
	s := registeredShop()
	cent := in("EUR", succeeded(1))
	confirmed := cent
	confirmed.Kind, confirmed.ID = Confirmation, orderID
	s.receive(about("a", cent, amountOf(Conversion, total, 0)).Unconfirmed(), unnamed("a", confirmed))
	expect(t, "the order", outcomeOf(s.order()), outcome{Pending, 0, 0, "currency_mismatch"})
}
