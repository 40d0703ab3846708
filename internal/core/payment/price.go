package payment

import (
	"fmt"
	"slices"

	"github.com/tillwire/tillwire/internal/core/money"
)

// AdjustmentKind says why a provider changed a price.
type AdjustmentKind string

// The kinds of adjustment. A discount and a credit lower the price, and the others raise it.
const (
	Discount AdjustmentKind = "discount"
	Credit   AdjustmentKind = "credit" // from the customer's balance; an order shows it as a discount
	Tax      AdjustmentKind = "tax"
	Shipping AdjustmentKind = "shipping"
	Tip      AdjustmentKind = "tip"
	Fee      AdjustmentKind = "fee"
)

// AdjustmentKinds lists them.
var AdjustmentKinds = []AdjustmentKind{Discount, Credit, Tax, Shipping, Tip, Fee}

// Lowers reports whether an adjustment of this kind lowers the price.
func (k AdjustmentKind) Lowers() bool { return k == Discount || k == Credit }

// An Adjustment is one change of a price. Its amount is negative if it lowers the price.
type Adjustment struct {
	Kind   AdjustmentKind
	Amount int64
}

// Priced says that the provider had a price, and then changed it. Each size is at least 0, whichever way its kind
// goes, and the price with them all must come to what the buyer is asked to pay. It returns nothing if all are 0.
//
// Report only a price that is final, from fields that the signature covers. Each kind merges by itself, so a later
// report cannot take one away.
func Priced(before money.Amount, sizes map[AdjustmentKind]int64, at int64) (facts []Fact) {
	for _, kind := range AdjustmentKinds {
		if size := sizes[kind]; size != 0 {
			facts = append(facts, Fact{Kind: KindAdjustment, ID: string(kind), At: at, Amount: size, Currency: before.Currency})
		}
	}
	if facts == nil {
		return nil
	}
	return append(facts, Fact{Kind: KindPrice, At: at}.of(before))
}

// Trial says that the payment, if it is for 0, begins a free trial that pays an order whatever its amount. Report it
// only for an order id that the shop has set, and that the buyer cannot choose.
func Trial(orderID string) Fact { return Fact{Kind: KindTrial, ID: orderID} }

// A Price is what a payment was for, before the provider changed it.
type Price struct {
	Before      int64 // what was approved, if there are no adjustments
	Adjustments []Adjustment
	Trial       bool
}

// Final returns the price with its adjustments.
func (p Price) Final() int64 { return p.Before + Sum(p.Adjustments) }

// Sum adds adjustments up.
func Sum(adjustments []Adjustment) (sum int64) {
	for _, adjustment := range adjustments {
		sum += adjustment.Amount // each is below 2^53
	}
	return sum
}

// price returns the price in a currency as events report it, with no adjustments if they report none.
func (f *Facts) price(currency, orderID string) (price Price) {
	price.Trial = orderID != "" && f.current(KindTrial, orderID).Kind != ""
	before := f.current(KindPrice, "")
	if before.Kind == "" || before.Currency != currency {
		return price
	}
	price.Before = before.Amount
	for _, kind := range AdjustmentKinds {
		fact := f.current(KindAdjustment, string(kind))
		if fact.Amount == 0 || fact.Currency != currency {
			continue
		}
		if kind.Lowers() {
			fact.Amount = -fact.Amount
		}
		price.Adjustments = append(price.Adjustments, Adjustment{kind, fact.Amount})
	}
	return price
}

// confirmedPrice returns the fact which says that the provider's API reports a price. Its id is a trial's order.
func confirmedPrice(price Price, currency, orderID string, at int64) Fact {
	if !price.Trial {
		orderID = ""
	}
	return Fact{Kind: KindConfirmedPrice, ID: orderID, Amount: price.Before, Captured: max(price.Final(), 0), Currency: currency, At: at}
}

// countedPrice returns the price that the totals are based on. Where money must be confirmed, a forged discount
// must not make a cent pay for any order.
func (p *Payment) countedPrice(currency string) (price Price, awaitsConfirmation bool) {
	price = p.Facts.price(currency, p.OrderID)
	if price.Adjustments == nil && !price.Trial || !p.mustBeConfirmed() {
		return price, false
	}
	want := confirmedPrice(price, currency, p.OrderID, 0)
	if slices.ContainsFunc(p.Facts.currentOfKind(KindConfirmedPrice), func(got Fact) bool {
		return got.Money() == want.Money() && got.Captured == want.Captured && (want.ID == "" || got.ID == want.ID)
	}) {
		return price, false
	}
	return Price{}, true
}

// priceConfirmation returns the confirmation of the price in an API's answer, if it has one.
func (r Report) priceConfirmation(attempt Fact) []Fact {
	var facts Facts
	facts.Merge(r.Facts)
	orderID := slices.Max(append(idsOf(r.Facts, KindTrial), ""))
	if price := facts.price(attempt.Currency, orderID); price.Adjustments != nil || price.Trial {
		return []Fact{confirmedPrice(price, attempt.Currency, orderID, attempt.At)}
	}
	return nil
}

func describeAdjustment(f Fact, format money.Formatter) string {
	if AdjustmentKind(f.ID).Lowers() {
		return fmt.Sprintf("The price is lowered by %s (%s)", format(f.Amount, f.Currency), f.ID)
	}
	return fmt.Sprintf("The price is raised by %s (%s)", format(f.Amount, f.Currency), f.ID)
}
