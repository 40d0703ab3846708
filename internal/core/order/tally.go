package order

// A tally is an order's payments added up against its total.
type tally struct {
	counted []Standing // in the order's currency
	foreign []Standing

	total    int64
	due      int64 // what must be approved: the total, unless an operator took less as enough
	anyPaid  bool  // some payment succeeded or captured something
	anyHeld  bool  // some authorization is live
	approved int64 // by the payments that succeeded or captured something
	held     int64 // by live authorizations
	captured int64
	refunded int64
	lost     int64
}

// newTally adds up payments. A nil total is an order that has none, and that any capture covers.
func newTally(payments []Standing, total *int64, currency string) tally {
	var t tally
	for _, payment := range payments {
		if payment.Currency != currency && payment.Currency != "" {
			t.foreign = append(t.foreign, payment)
			continue
		}
		t.counted = append(t.counted, payment)
		switch {
		case payment.settled():
			t.anyPaid, t.approved = true, add(t.approved, payment.Approved)
		case payment.holding():
			t.anyHeld, t.held = true, add(t.held, payment.Approved)
		}
		t.captured = add(t.captured, payment.Captured)
		t.refunded = add(t.refunded, payment.Refunded)
		t.lost = add(t.lost, payment.Lost)
	}
	t.total = t.captured
	if total != nil {
		t.total = *total
	}
	t.due = t.total
	return t
}

// settleFor takes less than the total as enough, once that much is promised.
func (t *tally) settleFor(enough int64) {
	if t.promised() >= enough {
		t.due = min(t.due, max(enough, t.approved))
	}
}

func (t *tally) kept() int64 { return t.captured - add(t.refunded, t.lost) }

func (t *tally) covered() bool { return t.anyPaid && t.approved >= t.due }

// promised is what was approved, whether captured yet or not. Capturing one of two holds does not lower it.
func (t *tally) promised() int64 { return add(t.approved, t.held) }

// status is the derived status: where the order would stand if it had no past.
func (t *tally) status() Status {
	if !t.covered() {
		if t.anyHeld && t.promised() >= t.due {
			return Authorized
		}
		return t.latestEnding()
	}
	switch short := t.kept() < t.due; {
	case t.hasDispute(StageOpen):
		return Disputed
	case t.hasDispute(StageLost) && short:
		return ChargedBack
	case t.refunded > 0 && t.kept() <= 0:
		return Refunded
	case t.refunded > 0 && short:
		return PartiallyRefunded
	default:
		return Paid
	}
}

func (t *tally) hasDispute(stage Stage) bool {
	for i := range t.counted {
		if t.counted[i].hasDispute(stage) {
			return true
		}
	}
	return false
}

// latestEnding says how the latest attempt to end did so. On a tie it was cancelled.
func (t *tally) latestEnding() Status {
	status, latest := Pending, int64(0)
	for _, payment := range t.counted {
		at := payment.attempt.At
		switch {
		case payment.Stage == StageCancelled && (status == Pending || at >= latest):
			status, latest = Cancelled, at
		case payment.Stage == StageFailed && (status == Pending || at > latest):
			status, latest = Failed, at
		}
	}
	return status
}
