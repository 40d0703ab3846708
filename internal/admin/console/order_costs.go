package console

import "github.com/tillwire/tillwire/internal/core/order"

// A costLine is one of the amounts that add up to what an order costs.
type costLine struct {
	Name, Why, Amount string
}

// costLines returns the registered total and all that has changed it, or nothing for an order without a total.
func costLines(o *order.Order, bill order.Bill) []costLine {
	if o.Amount == nil {
		return nil
	}
	first := costLine{Name: "Registered total", Amount: formatMoney(*o.Amount, o.Currency)}
	if o.Terms.Amount == nil {
		first.Name, first.Why = "Renewal", "as the provider billed it"
	} else if len(o.Terms.Amendments) > 0 {
		first.Amount = formatMoney(o.Terms.Amendments[0].From, o.Currency)
	}
	lines := []costLine{first}
	for _, a := range o.Terms.Amendments {
		lines = append(lines, costLine{"Amended", "by " + a.By, formatChange(a.To-a.From, o.Currency)})
	}
	for _, a := range bill.Adjustments {
		lines = append(lines, costLine{label(string(a.Kind)), "at checkout", formatChange(a.Amount, o.Currency)})
	}
	return lines
}

// Shortfall returns the latest decision that takes less than the order's present total as enough, or nil.
func (d orderDetail) Shortfall() (latest *order.Decision) {
	for i, decision := range d.Order.Decisions {
		if s := decision.Shortfall; s != nil && d.Order.Amount != nil && s.Of == *d.Order.Amount && s.Currency == d.Order.Currency {
			latest = &d.Order.Decisions[i]
		}
	}
	return latest
}
