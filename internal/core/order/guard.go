package order

// A Guard limits one derivation at the end of a catch-up. It is for an order whose events had all been applied before
// the restore, and whose changes had all been published. If its status would move now, the past was read differently.
type Guard int

// The guards.
const (
	NoGuard    Guard = iota
	KeepUnpaid       // what consumers were told is not known for sure, so only paying the order needs a review
	KeepStatus       // any move needs a review
)

// Guard sets the guard of an order's next derivation.
func (w *WorkingSet) Guard(orderID string, guard Guard) { w.guards[orderID] = guard }

// block sets or clears [Internal.Blocked]. A block ends when the payments give another status, except that an
// order which must not be paid yet does not become so through a refund or a dispute.
func (o *Order) block(target Status, guard Guard, sum *tally) {
	pays := o.Status.Unpaid() && !target.Unpaid()
	stays := o.Blocked == target || pays && o.Blocked != "" && !o.Blocked.Unpaid()
	o.Blocked = ""
	if target == o.Status || !o.mayMove(o.Status.stepTowards(target), sum) {
		return
	}
	if stays || guard == KeepStatus || guard == KeepUnpaid && pays && !o.Shipped {
		o.Blocked = target
	}
}
