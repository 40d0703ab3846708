package order

import (
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A tally is an order's payments added up against its total.
type tally struct {
	counted []payment.Totals // in the order's currency
	foreign []payment.Totals

	total         int64
	due           int64 // what must be approved: the total, unless an operator accepted a shortfall
	anyPaid       bool  // some payment succeeded or captured something
	anyAuthorized bool  // some authorization is live
	approved      int64 // by the payments that succeeded or captured something
	authorized    int64 // by live authorizations
	captured      int64
	refunded      int64
	lost          int64
}

// newTally adds up payments. A nil total is an order that has none, and that any capture covers.
func newTally(payments []payment.Totals, total *int64, currency string) tally {
	var t tally
	for _, p := range payments {
		if p.Currency != currency && p.Currency != "" {
			t.foreign = append(t.foreign, p)
			continue
		}
		t.counted = append(t.counted, p)
		switch {
		case p.IsCaptured():
			t.anyPaid, t.approved = true, money.Add(t.approved, p.Approved)
		case p.IsAuthorized():
			t.anyAuthorized, t.authorized = true, money.Add(t.authorized, p.Approved)
		}
		t.captured = money.Add(t.captured, p.Captured)
		t.refunded = money.Add(t.refunded, p.Refunded)
		t.lost = money.Add(t.lost, p.Lost)
	}
	t.total = t.captured
	if total != nil {
		t.total = *total
	}
	t.due = t.total
	return t
}

// acceptShortfall takes less than the total as enough, once that much is promised.
func (t *tally) acceptShortfall(enough int64) {
	if t.promised() >= enough {
		t.due = min(t.due, max(enough, t.approved))
	}
}

func (t *tally) kept() int64 { return t.captured - money.Add(t.refunded, t.lost) }

func (t *tally) covered() bool { return t.anyPaid && t.approved >= t.due }

// promised is what was approved, whether captured yet or not. Capturing one of two holds does not lower it.
func (t *tally) promised() int64 { return money.Add(t.approved, t.authorized) }

// status is the derived status: the one that the order would have if it had no history.
func (t *tally) status() Status {
	if !t.covered() {
		if t.anyAuthorized && t.promised() >= t.due {
			return Authorized
		}
		return t.latestEnding()
	}
	switch short := t.kept() < t.due; {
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
