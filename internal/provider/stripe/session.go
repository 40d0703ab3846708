package stripe

import (
	"slices"

	"github.com/tillwire/tillwire/internal/core/payment"
)

func (s snapshot) session() []payment.Fact {
	attempt := payment.Attempt(payment.StagePending, amountIn(s.Object, "amount_total", s.Currency("currency")), 0, s.at)
	switch paymentStatus := s.Text("payment_status"); {
	case s.eventType == "checkout.session.expired" || s.Text("status") == "expired":
		attempt.Stage = payment.StageCancelled
	case s.eventType == "checkout.session.async_payment_failed":
		attempt.Stage = payment.StageFailed
	case paymentStatus == "paid" && s.Has("amount_total"):
		attempt.Stage, attempt.Captured = payment.StageSucceeded, attempt.Amount
	case paymentStatus == "no_payment_required" && s.Has("amount_total") && attempt.Amount == 0: // a trial, or a discount took the whole price
		attempt.Stage = payment.StageSucceeded
	default: // the Session still links its order to the intent, whose own events will follow
	}
	// Only a subscription's invoice shows what the customer's balance paid, so its amounts must win over the Session's.
	statedBy := int64(statedBySession)
	if s.Text("mode") == "subscription" && s.Has("invoice") {
		statedBy = statedBySubscriptionSession
		if attempt.Stage == payment.StageSucceeded {
			attempt.At = 0
		}
	}

	facts, price := []payment.Fact{attempt}, s.sessionPrice()
	subtotal, total := s.rounded(price.before), attempt.Money()
	if s.Has("currency_conversion") {
		// Adaptive Pricing before 2025-03-31: everything else about this payment is in the buyer's currency.
		conversion := s.Object.Object("currency_conversion")
		conversion.Require("source_currency", "amount_total")
		total = amountIn(conversion, "amount_total", conversion.Currency("source_currency"))
		subtotal = amountIn(conversion, "amount_subtotal", total.Currency)
		if attempt.Amount == 0 && s.Has("amount_total") { // nothing gives a rate
			facts[0].Currency = total.Currency
		}
		facts = append(facts, payment.Conversion(total))
	}
	if attempt.Stage == payment.StageCancelled || s.Text("status") == "open" {
		return facts
	}
	if attempt.Stage == payment.StagePending && s.Text("payment_status") == "unpaid" && s.mayTakeDays() {
		facts = append(facts, payment.Delayed())
	}
	return slices.Concat(facts, price.restated(subtotal, total, statedBy, s.at))
}
