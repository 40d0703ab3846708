package reconcile

import (
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

// isStuck reports whether a payment, which has heard the finding on it, needs a person.
func (qp *queriedPayment) isStuck(p *payment.Payment, settings config.Reconcile, now time.Time) bool {
	silentFor := func(long config.Duration) bool {
		return qp.before != nil && !now.Before(qp.lastEventAt.Add(long.Duration))
	}
	failed := qp.finding == nil && qp.apiFailed

	switch {
	case p.AwaitsConfirmation():
		return !failed || silentFor(settings.StuckAfter) || p.IsStuck()
	case failed: // an outage says nothing about the payment, and is the alerts' business
		return p.IsStuck()
	case p.ReportedStage() == payment.StagePending && p.ReservedUntil().After(now):
		return false
	case qp.finding != nil && qp.finding.Verdict == provider.InProgress: // holds and bank debits take days
		return silentFor(settings.GiveUpAfter) && qp.before.ReportedStage() == p.ReportedStage()
	case qp.finding != nil:
		return qp.finding.Verdict == provider.Unclear
	}

	// There is nobody to ask, or nobody knows the payment.
	begun := p.ReportedStage() == payment.StageAuthorized || p.ReportedStage() == payment.StagePending && !qp.prePaymentOnly
	return begun && silentFor(settings.StuckAfter) || p.IsStuck()
}
