package order

import (
	"cmp"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// maxDiscoveredAge is how long before its order's registration a discovered payment may have succeeded, and still ship
// the order without a review. It applies only where there is no cut-over time.
const maxDiscoveredAge = 30 * 24 * time.Hour

// markHistorical sets [Internal.Historical] and [Internal.MayBeHistorical]. The payments and their totals are in the same order.
func (o *Order) markHistorical(payments []*payment.Payment, totals []payment.Totals, policy Policy) {
	o.Historical = o.Historical || o.Terms.Shipped || o.coveredByOld(payments, totals, policy, payment.Yes)
	o.MayBeHistorical = !o.Historical && o.Status.Unpaid() && !o.shipped() && o.coveredByOld(payments, totals, policy, payment.Maybe)
}

// coveredByOld reports whether the order is covered by the money that is old with some certainty.
func (o *Order) coveredByOld(payments []*payment.Payment, totals []payment.Totals, policy Policy, certainty payment.Answer) bool {
	var old []payment.Totals
	for i, p := range payments {
		switch t, imported := totals[i], p.Imported(); {
		case !t.IsCaptured():
		case o.isOld(p, policy) >= certainty:
			old = append(old, t)
		case imported.Stage == payment.StageSucceeded:
			if p.Totals("").Captured > imported.Captured { // the rest of a deposit has come under the same id
				t.Approved, t.Captured = imported.Captured, imported.Captured
			}
			old = append(old, t)
		}
	}
	if len(old) == 0 {
		return false
	}
	sum := o.tally(old)
	return sum.covered() && !sum.restsOnRefundedPart()
}

// isOld says whether a payment succeeded while another system shipped the shop's orders.
func (o *Order) isOld(p *payment.Payment, policy Policy) payment.Answer {
	switch limit := cmp.Or(policy.CutOver, p.Imported().At); {
	case limit != 0:
		return p.SucceededBefore(limit)
	case p.IsDiscovered():
		return min(p.SucceededBefore(o.CreatedAt.Add(-maxDiscoveredAge).UnixMicro()), payment.Maybe)
	default:
		return payment.No
	}
}
