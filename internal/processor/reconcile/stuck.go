package reconcile

import (
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

// isStuck reports whether a payment is stuck. The API's finding, if any, is already merged into p.
func (qp *queriedPayment) isStuck(p *payment.Payment, settings config.Reconcile, now time.Time) bool {
	idleFor := func(limit config.Duration) bool {
		return qp.before != nil && !now.Before(qp.lastEventAt.Add(limit.Duration))
	}
	failed := qp.finding == nil && qp.apiFailed

	switch {
	case p.AwaitsConfirmation():
		return !failed || idleFor(settings.StuckAfter) || p.IsStuck()
	case failed: // an outage says nothing about the payment, and has its own alert
		return p.IsStuck()
	case p.ReportedStage() == payment.StagePending && p.ReservedUntil().After(now):
		return false
	case qp.finding != nil && qp.finding.Verdict == provider.InProgress: // holds and bank debits take days
		return idleFor(settings.GiveUpAfter) && qp.before.ReportedStage() == p.ReportedStage()
	case qp.finding != nil:
		return qp.finding.Verdict == provider.Unclear
	}

	// No endpoint has an API, or no API knows the payment.
	begun := p.ReportedStage() == payment.StageAuthorized || p.ReportedStage() == payment.StagePending && !qp.prePaymentOnly
	return begun && idleFor(settings.StuckAfter) || p.IsStuck()
}
