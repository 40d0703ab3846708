package reconcile

import (
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

// isStuck reports whether a payment is stuck. The API's finding, if any, is already merged into p.
func (qp *queriedPayment) isStuck(p *payment.Payment, o *order.Order, settings config.Reconcile, now time.Time) bool {
	idleFor := func(limit config.Duration) bool {
		return qp.before != nil && len(qp.before.Facts) > 0 && !now.Before(qp.lastEventAt.Add(limit.Duration))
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
	if mayTakeDays(p, o) {
		return begun && idleFor(settings.GiveUpAfter)
	}
	return begun && idleFor(settings.StuckAfter) || p.IsStuck()
}

// mayTakeDays reports whether a payment can stay unfinished with nothing wrong. Providers retry a renewal for days, and a shop
// captures one part of an order only when the other parts are there.
func mayTakeDays(p *payment.Payment, o *order.Order) bool {
	_, renewal := p.Renewal()
	awaitsRest := o.Terms.PartialPayments && o.Status != order.Authorized && !o.CancelledByShop()
	return p.IsDelayed() || renewal || awaitsRest && p.ReportedStage() == payment.StageAuthorized
}
