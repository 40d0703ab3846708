package order

import "slices"

// shipped reports whether consumers have been told to ship the order. An earlier version told them with order.paid alone.
func (o *Order) shipped() bool { return o.Shipped || o.WasPaid && !o.AwaitsShipping }

// decideShipping marks the change that tells consumers to ship, if there is one. It takes the order as it was before them.
func (o *Order) decideShipping(before *Order, changes []Change) {
	if before.shipped() || o.Historical {
		if before.WasPaid && before.Status.Unpaid() && !o.Status.Unpaid() {
			o.PaidAgain++
		}
		o.AwaitsShipping = false
		return
	}
	first := slices.IndexFunc(changes, func(c Change) bool { return !c.To.Unpaid() })
	ships := first >= 0 && (o.Status == Paid || o.Status == PartiallyRefunded)
	if ships {
		changes[first].Ship = true
	}
	o.AwaitsShipping = o.WasPaid && !ships
}
