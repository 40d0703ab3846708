package check

// checkMovements: under each payment, order and currency, the movements add up to the payment's totals. Those of an order
// that a payment has left add up to nothing.
func (c *checker) checkMovements() {
	sums := map[Account]Money{}
	for account := range c.Payments {
		sums[account] = Money{}
	}
	for _, m := range c.Movements {
		sum := sums[m.Account]
		switch m.Kind {
		case "capture":
			sum.Captured += m.Amount
		case "refund":
			sum.Refunded -= m.Amount
		default:
			sum.Lost -= m.Amount
		}
		sums[m.Account] = sum
	}
	for account, sum := range sums {
		if totals := c.Payments[account]; sum != totals {
			c.report(Unbalanced, account.Order, "the movements of %s in %s add up to %+v, not %+v", account.Payment, account.Currency, sum, totals)
		}
	}
}

// An Account is what movements add up under.
type Account struct{ Payment, Order, Currency string }

// Money is a payment's totals.
type Money struct{ Captured, Refunded, Lost int64 }

// A Movement is a row of the money record.
type Movement struct {
	Account
	Kind   string
	Amount int64
}
