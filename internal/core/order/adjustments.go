package order

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// adjustments returns those of the payments' adjustments that count for the order. A provider's adjustments count if its
// price before them is what the shop asked for, and only once for each amount that the shop asked for.
func (o *Order) adjustments(payments []payment.Totals) []payment.Adjustment {
	if o.Amount == nil || !slices.ContainsFunc(payments, func(p payment.Totals) bool { return p.Price.Adjustments != nil || p.Price.Trial }) {
		return nil
	}
	paying := slices.DeleteFunc(slices.Clone(payments), func(p payment.Totals) bool { return !p.Pays() })
	// Of two payments for one amount, the one that the shop keeps says what the order cost.
	slices.SortStableFunc(paying, func(a, b payment.Totals) int { return cmp.Compare(rankAsPrice(&a), rankAsPrice(&b)) })

	asked := o.Terms.amountsAsked(*o.Amount)
	unused := slices.Clone(paying)
	take := func(amount int64) (adjustments []payment.Adjustment, found bool) {
		for i, p := range unused {
			if adjustments, found = adjustmentsFor(&p, amount); found {
				unused = slices.Delete(unused, i, i+1)
				break
			}
		}
		return adjustments, found
	}
	for _, amount := range asked.first {
		counted, found := take(amount)
		if !found {
			continue
		}
		if topUps := priceOfParts(unused); slices.Contains(asked.later, money.Add(amount, topUps.before)) {
			return byKind(slices.Concat(counted, topUps.adjustments))
		}
		for _, raise := range asked.raises {
			more, _ := take(raise)
			counted = slices.Concat(counted, more)
		}
		return byKind(counted)
	}
	return byKind(o.adjustmentsOfParts(paying, slices.Concat(asked.first, asked.later)))
}

func rankAsPrice(p *payment.Totals) int {
	return slices.Index([]bool{p.IsCaptured() && p.Kept() >= p.Price.Final(), p.Kept() > 0, p.IsAuthorized(), true}, true)
}

// adjustmentsFor reports whether a payment was for an amount, and returns the adjustments that are not in that amount already.
func adjustmentsFor(p *payment.Totals, amount int64) ([]payment.Adjustment, bool) {
	switch {
	case p.Price.Trial && p.IsCaptured() && p.Approved == 0:
		return []payment.Adjustment{{Kind: payment.Discount, Amount: -amount}}, true
	case p.Price.Before == amount:
		return p.Price.Adjustments, true
	case p.Price.Final() == amount:
		return nil, true
	}
	// The buyer chooses credit and a tip, so a shop that registers the final price does not know of them.
	for _, kinds := range [][]payment.AdjustmentKind{{payment.Credit}, {payment.Tip}, {payment.Credit, payment.Tip}} {
		chosen := slices.DeleteFunc(slices.Clone(p.Price.Adjustments), func(a payment.Adjustment) bool { return !slices.Contains(kinds, a.Kind) })
		if p.Price.Final()-payment.Sum(chosen) == amount {
			return chosen, true
		}
	}
	return nil, false
}

// adjustmentsOfParts is for an order that several payments share. All their adjustments count if their prices add up to
// one of some amounts, or while an order with partial payments waits for the rest. A part that was paid again after its
// refund counts once.
func (o *Order) adjustmentsOfParts(paying []payment.Totals, amounts []int64) []payment.Adjustment {
	all := priceOfParts(paying)
	kept := priceOfParts(slices.DeleteFunc(paying, func(p payment.Totals) bool { return p.IsCaptured() && p.Kept() <= 0 }))
	for _, price := range []sharedPrice{all, kept} {
		for _, amount := range amounts {
			switch amount {
			case price.before:
				return price.adjustments
			case price.final:
				return nil
			}
		}
	}
	if o.Terms.PartialPayments && kept.before < *o.Amount {
		return kept.adjustments
	}
	return nil
}

// A sharedPrice is the prices of several payments, added up.
type sharedPrice struct {
	before, final int64
	adjustments   []payment.Adjustment
}

// priceOfParts leaves out free payments: a buyer must not pay a large order with several free small ones.
func priceOfParts(parts []payment.Totals) (sum sharedPrice) {
	for _, p := range parts {
		if p.Approved > 0 {
			sum.before, sum.final = money.Add(sum.before, p.Price.Before), money.Add(sum.final, max(p.Price.Final(), 0))
			sum.adjustments = append(sum.adjustments, p.Price.Adjustments...)
		}
	}
	return sum
}

// byKind adds adjustments up, with one for each kind that an order shows.
func byKind(adjustments []payment.Adjustment) (sums []payment.Adjustment) {
	for _, kind := range payment.AdjustmentKinds {
		var size int64
		for _, a := range adjustments {
			if a.Kind == kind && kind != payment.Credit || a.Kind == payment.Credit && kind == payment.Discount {
				size = min(size+max(a.Amount, -a.Amount), payment.MaxAmount)
			}
		}
		if kind.Lowers() {
			size = -size
		}
		if size != 0 {
			sums = append(sums, payment.Adjustment{Kind: kind, Amount: size})
		}
	}
	return sums
}

// A Bill is what an order costs, and how much of that is missing.
type Bill struct {
	Adjustments []payment.Adjustment
	Due         *int64 // the amount with its adjustments; nil if the order has no total
	Outstanding int64
	Lost        int64 // to disputes
}

// Bill returns the order's bill, given its payments.
func (o *Order) Bill(payments []*payment.Payment) Bill {
	sum := o.tally(o.totalsOf(sortedByKey(slices.Clone(payments))))
	bill := Bill{Adjustments: sum.adjustments, Outstanding: sum.outstanding(o.Status), Lost: sum.lost}
	if o.Amount != nil {
		bill.Due = &sum.total
	}
	return bill
}

// Due returns the order's amount with its adjustments as it was last derived, or nil if it has no total.
func (o *Order) Due() *int64 {
	if o.Amount == nil {
		return nil
	}
	return new(*o.Amount + o.Adjusted)
}
