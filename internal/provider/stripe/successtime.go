package stripe

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// successEvents are sent when money is taken. Any other event may show a success of long ago.
var successEvents = []string{
	"payment_intent.succeeded", "charge.succeeded", "charge.captured",
	"checkout.session.completed", "checkout.session.async_payment_succeeded",
	"invoice.paid", "invoice.payment_succeeded", "invoice_payment.paid",
}

// successTime returns what a snapshot shows of when its payment succeeded, if it has.
func (s snapshot) successTime(attempt payment.Fact) []payment.Fact {
	if attempt.Kind != payment.KindAttempt || attempt.Stage != payment.StageSucceeded && attempt.Captured == 0 {
		return nil
	}
	paidAt := s.Object.Object("status_transitions").UnixTime("paid_at")
	if slices.Contains(successEvents, s.eventType) {
		paidAt = cmp.Or(paidAt, s.at)
	}
	switch kind := s.Text("object"); {
	case paidAt != 0:
		return []payment.Fact{payment.SucceededAt(paidAt)}
	case kind == "charge":
		return []payment.Fact{payment.ChargeSucceeded(s.UnixTime("created"), s.at)}
	case kind == "payment_intent":
		return []payment.Fact{s.intentSuccessTime()}
	default:
		return []payment.Fact{payment.SucceededBetween(s.UnixTime("created"), s.at)}
	}
}

// intentSuccessTime goes by the intent's Charge, which the API expands and a webhook does not.
func (s snapshot) intentSuccessTime() payment.Fact {
	var chargedAt int64
	var method string
	if s.HasObject("latest_charge") {
		charge := s.Object.Object("latest_charge")
		chargedAt, method = charge.UnixTime("created"), charge.Object("payment_method_details").Text("type")
	}
	switch {
	case chargedAt == 0:
		return payment.SucceededBetween(s.UnixTime("created"), s.at)
	case s.Text("capture_method") != "manual" && (isImmediate(method) || !s.mayTakeDays()):
		return payment.SucceededAt(chargedAt)
	default:
		return payment.ChargeSucceeded(chargedAt, s.at)
	}
}
