package console

import (
	"maps"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A moneySum has an amount for each currency.
type moneySum map[string]int64

func (s moneySum) add(other moneySum) {
	for code, amount := range other {
		s[code] = money.Add(s[code], amount)
	}
}

func (s moneySum) String() string {
	if len(s) == 0 {
		return "no money"
	}
	var amounts []string
	for _, code := range slices.Sorted(maps.Keys(s)) {
		amounts = append(amounts, formatMoney(s[code], code))
	}
	return strings.Join(amounts, " and ")
}

// moneyIn adds up what some payments keep, or have on hold.
func moneyIn(payments []payment.Totals) moneySum {
	sum := moneySum{}
	for _, p := range payments {
		amount := p.Kept()
		if p.IsAuthorized() {
			amount = p.Approved - p.Refunded
		}
		if amount > 0 {
			sum[p.Currency] = money.Add(sum[p.Currency], amount)
		}
	}
	return sum
}

// amountOf returns an order's total, or the money in its payments if it has none.
func amountOf(o *order.Order, payments []payment.Totals) moneySum {
	if o.Amount != nil {
		return moneySum{o.Currency: *o.Amount}
	}
	return moneyIn(payments)
}
