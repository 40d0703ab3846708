package payment

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// maxChargeAge is longer than any provider keeps a charge on hold or in processing.
const maxChargeAge = 60 * 24 * time.Hour

// SucceededAt is the time at which the payment succeeded, or was first captured. An adapter needs no success time if
// the time of its [Attempt] or [Capture] is always that one.
func SucceededAt(at int64) Fact { return Fact{Kind: KindSuccessTime, At: at} }

// SucceededBetween is for a report that shows a success and not its time, as a later event does. Either time may be unknown.
func SucceededBetween(began, seenAt int64) Fact {
	return Fact{Kind: KindSuccessTime, Began: began, At: seenAt}
}

// ChargeSucceeded is [SucceededBetween] for a payment that began with a try at the buyer's money, and so ended soon
// after. A payment that only waited for a buyer, as an intent does, can succeed years later.
func ChargeSucceeded(chargedAt, seenAt int64) Fact {
	if latest := chargedAt + maxChargeAge.Microseconds(); chargedAt != 0 && (seenAt == 0 || seenAt > latest) {
		seenAt = latest
	}
	return SucceededBetween(chargedAt, seenAt)
}

// Discovered says that the provider's API showed the payment's success before any event had reported the payment.
func Discovered() Fact { return Fact{Kind: KindDiscovered} }

// IsDiscovered reports whether the payment has a [Discovered] fact.
func (p *Payment) IsDiscovered() bool { return p.Facts.current(KindDiscovered, "").Kind != "" }

// Restates reports whether r has the facts of a stored report. An earlier version stored no success time and no
// reference, and that alone is no reason to replace all its events.
func (r Report) Restates(stored Report) bool {
	return slices.Equal(r.Facts, stored.Facts) ||
		slices.Equal(slices.DeleteFunc(slices.Clone(r.Facts), func(f Fact) bool { return f.Kind == KindSuccessTime || f.Kind == KindReference }), stored.Facts)
}

// compareSuccessTimes lets the earliest win, and of two that end together the exact one.
func compareSuccessTimes(a, b Fact) int {
	return cmp.Or(cmp.Compare(cmp.Or(b.At, math.MaxInt64), cmp.Or(a.At, math.MaxInt64)), cmp.Compare(b.Began, a.Began))
}

// An Answer is yes, no, or that the facts do not tell.
type Answer int

// The answers.
const (
	No Answer = iota
	Maybe
	Yes
)

// SucceededBefore says whether the payment succeeded before a time. Where its provider gives no time at all, it did not.
func (p *Payment) SucceededBefore(limit int64) Answer {
	switch success := p.successTime(); {
	case success.At != 0 && success.At < limit:
		return Yes
	case success.Began != 0 && success.Began < limit:
		return Maybe
	default:
		return No
	}
}

// successTime returns the reported one, or else the earliest time of the facts that took money.
func (p *Payment) successTime() Fact {
	if reported := p.Facts.current(KindSuccessTime, ""); reported.Kind != "" {
		return reported
	}
	took := p.Facts.currentOfKind(KindCapture)
	attempt := p.ReportedAttempt()
	if attempt.Stage == StageAuthorized && p.Facts.current(KindAutoCapture, "").Kind != "" {
		attempt.Stage = StageSucceeded
	}
	var earliest Fact
	for _, fact := range append(took, attempt) {
		if at := SucceededAt(fact.At); (fact.Stage == StageSucceeded || fact.Captured > 0) && compareSuccessTimes(at, earliest) > 0 {
			earliest = at
		}
	}
	return earliest
}

func (p *Payment) hasExactSuccessTime() bool {
	success := p.successTime()
	return success.At != 0 && success.Began == 0
}
