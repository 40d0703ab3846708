package order

import (
	"slices"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// A Guard limits one derivation at the end of a catch-up, where a move may only mean that the past is read differently.
type Guard int

// The guards.
const (
	NoGuard    Guard = iota
	KeepUnpaid       // paying the order needs a review
	KeepStatus       // any move needs a review
	Postpone         // the order is not derived at all
)

// Guard sets the guard of an order's next derivation.
func (w *WorkingSet) Guard(orderID string, guard Guard) { w.guards[orderID] = guard }

// block sets or clears [Internal.Blocked]. A block ends when the payments give another status, except that an
// order does not get round it to become paid: through a refund or a dispute, or by way of an authorization.
func (o *Order) block(target Status, guard Guard, sum *tally) {
	pays := o.Status.Unpaid() && !target.Unpaid()
	stays := o.Blocked == target || pays && o.Blocked != "" && (!o.Blocked.Unpaid() || o.Status == Cancelled)
	o.Blocked = ""
	if target == o.Status || !o.mayMove(o.Status.stepTowards(target), sum) {
		return
	}
	if stays || guard == KeepStatus || guard == KeepUnpaid && pays && !o.Shipped {
		o.Blocked = target
	}
}

// CoveredBy reports whether some reports alone cover an order.
func (v *View) CoveredBy(orderID string, reports []StoredReport) bool {
	if len(reports) == 0 {
		return false
	}
	scratch, o := NewWorkingSet(Policy{}, Rows{}), v.Order(orderID).Clone()
	for _, r := range reports {
		scratch.Merge(r.Source, r.Report)
	}
	o.adoptTerms(scratch.PaymentsOf(orderID), Policy{}, o.CreatedAt) // a catch-up has merged its terms, and not derived it
	sum := o.tally(o.totalsOf(scratch.PaymentsOf(orderID)))
	return sum.covered()
}

// DependsOnArrival reports whether the same reports can leave an order paid or unpaid: a payment that moved money for
// it names another order too, or was once reported as cancelled.
func (v *View) DependsOnArrival(orderID string, reports []StoredReport) bool {
	return slices.ContainsFunc(v.PaymentsOf(orderID), func(p *payment.Payment) bool {
		totals := p.Totals("")
		return totals.MovedMoney() && (p.NamesSeveralOrders() || reportsStage(reports, p, payment.StageCancelled))
	})
}

// PresumeShipped is for an order whose status events are lost, and takes the reports whose effects were published.
// Consumers were told to ship if it was covered then, unless it was cancelled or a guard doubts it. They may have been
// if a payment succeeded that has failed since.
func (w *WorkingSet) PresumeShipped(orderID string, wasCovered bool, reports []StoredReport) {
	wasPaid := wasCovered && w.guards[orderID] == NoGuard && !w.Order(orderID).CancelledByShop()
	if wasPaid || slices.ContainsFunc(w.PaymentsOf(orderID), func(p *payment.Payment) bool {
		return p.ReportedStage() != payment.StageSucceeded && reportsStage(reports, p, payment.StageSucceeded)
	}) {
		w.touch(orderID).Shipped = true
	}
}

func reportsStage(reports []StoredReport, p *payment.Payment, stage payment.Stage) bool {
	return slices.ContainsFunc(reports, func(r StoredReport) bool {
		return slices.Contains(p.Keys(), r.Report.Key(r.Source)) &&
			slices.ContainsFunc(r.Report.Facts, func(f payment.Fact) bool { return f.Kind == payment.KindAttempt && f.Stage == stage })
	})
}
