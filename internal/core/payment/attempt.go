package payment

import (
	"cmp"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
)

// Attempt is the payment itself. Amount is what was asked for or approved, and captured is a running total.
func Attempt(stage Stage, amount money.Amount, captured, at int64) Fact {
	return Fact{Kind: KindAttempt, Stage: stage, Captured: captured, At: at}.of(amount)
}

// Approval is the authorized amount, for senders whose later events name only what was captured.
func Approval(amount money.Amount, at int64) Fact { return Fact{Kind: KindApproval, At: at}.of(amount) }

// Capture is one capture, for senders that report them singly.
func Capture(id string, stage Stage, amount money.Amount, at int64) Fact {
	return Fact{Kind: KindCapture, ID: id, Stage: stage, At: at}.of(amount)
}

// AutoCapture is the amount that the provider captures by itself, without sending an event. Unlike an attempt
// that succeeded, it stops counting if the payment is cancelled or the capture fails.
func AutoCapture(amount money.Amount, at int64) Fact {
	return Fact{Kind: KindAutoCapture, At: at}.of(amount)
}

// Conversion says what a payment in the buyer's currency is worth in the shop's.
func Conversion(worth money.Amount) Fact { return Fact{Kind: KindConversion}.of(worth) }

// Reservation keeps other attempts off the order until a time, while this one is pending.
func Reservation(until int64) Fact { return Fact{Kind: KindReservation, At: until} }

// Delayed says that the attempt can stay pending or authorized for days with nothing wrong, as a bank debit or an open
// invoice does.
func Delayed() Fact { return Fact{Kind: KindDelayed} }

// Clearance says whether the payment's money may pay an order, captured or not. While it is pending, as during a fraud
// review, the money waits. Once it has failed, the provider gives the money back, and it never counts.
func Clearance(stage Stage) Fact { return Fact{Kind: KindClearance, Stage: stage} }

// IsDelayed reports whether the payment has a [Delayed] fact.
func (p *Payment) IsDelayed() bool { return p.Facts.current(KindDelayed, "").Kind != "" }

// ReportedAttempt returns the attempt as events report it, confirmed or not, or the zero Fact.
func (p *Payment) ReportedAttempt() Fact { return p.Facts.current(KindAttempt, "") }

// ReportedStage returns the stage that events give the attempt, confirmed or not.
func (p *Payment) ReportedStage() Stage {
	attempt := p.ReportedAttempt()
	if p.Imported().Stage == StageSucceeded ||
		attempt.Stage == StageAuthorized && (&Totals{Stage: attempt.Stage, Currency: p.currency(attempt)}).captures(p.Facts, Fact{}) > 0 {
		return StageSucceeded
	}
	return cmp.Or(attempt.Stage, StagePending)
}

// Reserves reports whether the payment keeps other attempts off its order.
func (p *Payment) Reserves(now time.Time) bool {
	return p.ReportedStage() == StagePending && p.Facts.current(KindReservation, "").At > now.UnixMicro()
}

// ReservedUntil returns when the payment's reservation ends or ended, or the zero time if it made none.
func (p *Payment) ReservedUntil() time.Time {
	if reservation := p.Facts.current(KindReservation, ""); reservation.Kind != "" {
		return time.UnixMicro(reservation.At)
	}
	return time.Time{}
}

// captures adds the single captures to the imported total, or takes the automatic one if that is more.
func (t *Totals) captures(facts Facts, imported Fact) int64 {
	var automatic int64
	singles := runningSum{imported: imported.Captured, asOf: imported.At}
	if t.Stage == StageAuthorized {
		automatic = t.count(facts.current(KindAutoCapture, ""))
	}
	for _, capture := range facts.currentOfKind(KindCapture) {
		switch capture.Stage {
		case StageSucceeded:
			singles.add(capture, t.count(capture))
		case StageFailed:
			automatic = max(automatic-capture.Amount, 0)
		}
	}
	return max(singles.total(), automatic)
}
