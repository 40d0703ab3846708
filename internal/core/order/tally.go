package order

import (
	"slices"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A tally is an order's payments added up against its total.
type tally struct {
	counted []payment.Totals // in the order's currency
	foreign []payment.Totals

	adjustments   []payment.Adjustment
	total         int64 // what is due: the order's amount with those adjustments
	needed        int64 // what must be approved: the total, unless a shortfall was accepted or a paid order was raised
	waived        int64 // the accepted shortfall
	anyFree       bool  // some payment succeeded, for nothing
	anyPaid       bool  // some payment succeeded or captured something
	anyAuthorized bool  // some authorization is live
	approved      int64 // by the payments that succeeded or captured something
	repeated      int64 // what is left out of that, because it may be reported twice
	authorized    int64 // by live authorizations
	captured      int64
	refunded      int64
	lost          int64
	cleared       int64 // captured by the payments that may pay the order
	returned      int64 // of what was approved, by refunds and lost disputes
	withheld      int64 // captured and not returned, by payments that may not pay the order
	inReview      int64 // the part of that which may yet be cleared
}

// tally adds up the order's payments. An order that has no total is covered by any capture.
func (o *Order) tally(payments []payment.Totals) tally {
	t := sumOf(payments, o.Currency)
	t.total = t.cleared
	if o.Amount != nil {
		t.adjustments = o.adjustments(t.counted)
		t.total = min(max(*o.Amount+payment.Sum(t.adjustments), 0), payment.MaxAmount)
	}
	t.needed = t.total
	for _, decision := range o.Decisions {
		if s := decision.Shortfall; s != nil && o.Amount != nil && s.Of == *o.Amount && s.Currency == o.Currency {
			t.acceptShortfall(s.Amount)
		}
	}
	// An order that was covered stays so when it is raised, and each top-up then adds to what a refund can fall short of.
	if cover := o.Terms.lastCover(); cover != nil {
		t.needed = min(t.needed, money.Add(cover.Needed, max(t.approved-cover.Approved, 0)))
	}
	return t
}

func sumOf(payments []payment.Totals, currency string) (t tally) {
	for _, p := range payments {
		if p.Currency != currency && p.Currency != "" {
			t.foreign = append(t.foreign, p)
			continue
		}
		t.counted = append(t.counted, p)
		switch {
		case p.IsWithheld():
			t.withheld = money.Add(t.withheld, max(p.Kept(), 0))
			if p.Stage != payment.StageCancelled {
				t.inReview = money.Add(t.inReview, max(p.Kept(), 0))
			}
		case p.IsCaptured():
			t.anyPaid, t.approved = true, money.Add(t.approved, p.Approved)
			t.anyFree = t.anyFree || p.Approved == 0
			t.cleared, t.returned = money.Add(t.cleared, p.Captured), money.Add(t.returned, money.Add(p.Refunded, p.Lost))
		case p.IsAuthorized():
			t.anyAuthorized, t.authorized = true, money.Add(t.authorized, p.Approved)
		}
		t.captured = money.Add(t.captured, p.Captured)
		t.refunded = money.Add(t.refunded, p.Refunded)
		t.lost = money.Add(t.lost, p.Lost)
	}
	t.repeated = repeated(t.counted)
	t.approved -= t.repeated
	return t
}

// repeated adds up the payments whose link is pending, and that may be another of the payments under a second id.
func repeated(payments []payment.Totals) (sum int64) {
	type charge struct {
		source string
		amount int64
	}
	if !slices.ContainsFunc(payments, func(p payment.Totals) bool { return p.Link == payment.StagePending }) {
		return 0
	}
	unlinked := map[charge]int{}
	for _, p := range payments {
		if p.Link == "" && p.Pays() && p.IsCaptured() {
			unlinked[charge{p.Key.Source, p.Approved}]++
		}
	}
	for _, p := range payments {
		if same := (charge{p.Key.Source, p.Approved}); p.Link == payment.StagePending && p.Pays() && p.IsCaptured() && unlinked[same] > 0 {
			unlinked[same]--
			sum = money.Add(sum, p.Approved)
		}
	}
	return sum
}

// acceptShortfall takes less than the total as enough, once that much is promised.
func (t *tally) acceptShortfall(enough int64) {
	if t.promised() >= enough {
		t.needed = min(t.needed, max(enough, t.approved))
		t.waived = t.total - t.needed
	}
}

// held is all that the shop has of the buyer's money.
func (t *tally) held() int64 { return t.captured - money.Add(t.refunded, t.lost) }

// kept is the part of that which pays for the order.
func (t *tally) kept() int64 { return t.held() - t.withheld }

// surplus reports whether the shop has too much. Money that is withheld is too much only once other money covers the order.
func (t *tally) surplus() bool { return t.kept() > t.total || t.covered() && t.held() > t.total }

func (t *tally) covered() bool { return t.anyPaid && t.approved >= t.needed }

// promised is what was approved, whether captured yet or not. Capturing one of two holds does not lower it.
func (t *tally) promised() int64 { return money.Add(t.approved, t.authorized) }

// restsOnRefundedPart reports whether the payments cover the order only with money that was refunded before another of
// them was made. The order was then never paid in full. Where the provider's times do not show that, it was.
func (t *tally) restsOnRefundedPart() bool {
	if status := t.status(); status.Unpaid() || status == Refunded || t.kept() >= t.needed {
		return false
	}
	var lastPaidAt, early int64
	var last payment.Key
	for _, p := range t.counted {
		if p.Pays() && p.IsCaptured() && p.Attempt.At > lastPaidAt {
			lastPaidAt, last = p.Attempt.At, p.Key
		}
	}
	for _, p := range t.counted {
		switch {
		case !p.Pays():
		case p.Approved >= t.needed && p.Kept() > 0: // it needs no other
			return false
		case p.Key != last && p.FirstRefundAt != 0 && p.FirstRefundAt < lastPaidAt:
			early = money.Add(early, p.Refunded)
		}
	}
	return t.approved-early < t.needed
}

// outstanding is what the buyer has yet to pay or authorize. Money that went back is missing only from an unpaid order.
func (t *tally) outstanding(status Status) int64 {
	paid := max(t.approved-t.returned, 0)
	if t.covered() && !status.Unpaid() { // of a double payment, only what was needed went towards the total
		paid = t.needed
	}
	return max(t.total-t.waived-money.Add(paid, t.authorized), 0)
}

// status is the derived status: the one that the order would have if it had no history.
func (t *tally) status() Status {
	if !t.covered() {
		if t.anyAuthorized && t.promised() >= t.needed {
			return Authorized
		}
		return t.latestEnding()
	}
	switch short := t.kept() < t.needed; {
	case t.hasDispute(payment.StageOpen):
		return Disputed
	case t.hasDispute(payment.StageLost) && short:
		return ChargedBack
	case t.refunded > 0 && t.kept() <= 0:
		return Refunded
	case t.refunded > 0 && short:
		return PartiallyRefunded
	default:
		return Paid
	}
}

func (t *tally) hasDispute(stage payment.Stage) bool {
	for i := range t.counted {
		if t.counted[i].HasDispute(stage) {
			return true
		}
	}
	return false
}

// latestEnding says how the latest attempt to end did so. On a tie it was cancelled.
func (t *tally) latestEnding() Status {
	status, latest := Pending, int64(0)
	for _, p := range t.counted {
		at := p.Attempt.At
		switch {
		case p.Stage == payment.StageCancelled && (status == Pending || at >= latest):
			status, latest = Cancelled, at
		case p.Stage == payment.StageFailed && (status == Pending || at > latest):
			status, latest = Failed, at
		}
	}
	return status
}
