package paypal

import (
	"cmp"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// A capture that was last updated this soon after its creation succeeded then. A later update may be a dispute's or a refund's.
const promptCapture = time.Minute

var (
	// An authorization that was captured is still only a hold here: its captures say how much was taken.
	authorizationStages = map[string]payment.Stage{
		"PENDING": payment.StagePending, "DENIED": payment.StageFailed, "VOIDED": payment.StageCancelled, "EXPIRED": payment.StageCancelled,
		"CREATED": payment.StageAuthorized, "PARTIALLY_CAPTURED": payment.StageAuthorized, "CAPTURED": payment.StageAuthorized,
	}
	captureStages = map[string]payment.Stage{
		"PENDING": payment.StagePending, "DECLINED": payment.StageFailed, "DENIED": payment.StageFailed, "FAILED": payment.StageFailed,
		"COMPLETED": payment.StageSucceeded, "PARTIALLY_REFUNDED": payment.StageSucceeded, "REFUNDED": payment.StageSucceeded,
	}
	refundStages = map[string]payment.Stage{
		"PENDING": payment.StagePending, "COMPLETED": payment.StageSucceeded, "FAILED": payment.StageFailed, "CANCELLED": payment.StageFailed,
	}
)

// amountOf goes by ISO 4217 and not by the digits that are written, since PayPal writes HUF and TWD without decimals.
func amountOf(entity jsonfield.Object, name string) money.Amount {
	entity.Require(name)
	return entity.Object(name).Decimal("value", "currency_code")
}

// orderID returns the shop's id from a payment, or else from its purchase unit.
func (a *adapter) orderID(entities ...jsonfield.Object) string {
	return a.settings.OrderIDKey.First(func(field string) (id string) {
		for _, entity := range entities {
			id = cmp.Or(id, entity.ID(field))
		}
		return id
	})
}

func (a *adapter) orderRef(entity, unit jsonfield.Object) []payment.Fact {
	if id := a.orderID(entity, unit); id != "" {
		return []payment.Fact{payment.OrderRef(id)}
	}
	return nil
}

// readAuthorization takes the authorization's purchase unit too, if that is at hand.
func (a *adapter) readAuthorization(entity, unit jsonfield.Object) (_ payment.Report, known bool) {
	entity.Require("id", "status")
	stage, known := authorizationStages[entity.Text("status")]
	if !known {
		return payment.Report{}, false
	}
	amount, at := amountOf(entity, "amount"), entity.Time("create_time")
	facts := a.orderRef(entity, unit)
	switch stage {
	case payment.StageAuthorized: // a capture's attempt replaces this one, and has only its own amount
		facts = append(facts, payment.Approval(amount, at), payment.Delayed())
	case payment.StagePending:
		facts = append(facts, payment.Delayed())
	default:
		at = cmp.Or(entity.Time("update_time"), at)
	}
	return payment.Report{Payment: entity.Text("id"), Facts: append(facts, payment.Attempt(stage, amount, 0, at))}.WithReferences(orderOf(entity.Lenient())), true
}

// readCapture reports a capture under its authorization, if it has one.
func (a *adapter) readCapture(entity jsonfield.Object, authorizationID string, unit jsonfield.Object) (_ payment.Report, known bool) {
	entity.Require("id", "status")
	stage, known := captureStages[entity.Text("status")]
	if !known {
		return payment.Report{}, false
	}
	id, amount, createdAt, updatedAt := entity.Text("id"), amountOf(entity, "amount"), entity.Time("create_time"), entity.Time("update_time")
	attempt := payment.Attempt(stage, amount, 0, createdAt)
	facts := a.orderRef(entity, unit)
	if authorizationID != "" && entity.ID(a.settings.OrderIDKey[0]) == "" {
		// The request for this capture may have set an invoice_id of its own. Its authorization names the order.
		facts = a.orderRef(jsonfield.Absent(), unit)
	}
	// With no authorization, the alias is its own id, since another event may yet name one. See [payment.MayBeAlias].
	facts = append(facts, payment.Alias(id), payment.Capture(id, stage, amount, createdAt))
	switch {
	case stage == payment.StagePending: // a review, an eCheck, or a currency that the seller has yet to accept
		facts = append(facts, payment.Delayed())
	case stage == payment.StageSucceeded && updatedAt != 0 && updatedAt-createdAt <= promptCapture.Microseconds():
		attempt.Captured, facts = amount.Units, append(facts, payment.SucceededAt(updatedAt))
	case stage == payment.StageSucceeded:
		attempt.Captured, facts = amount.Units, append(facts, payment.ChargeSucceeded(createdAt, updatedAt))
	}
	return payment.Report{Payment: cmp.Or(authorizationID, id), Facts: append(facts, attempt)}.WithReferences(orderOf(entity.Lenient())), true
}

// readRefund leaves out the refund's own custom_id and invoice_id, which the refund's request can set to anything. It also leaves
// out total_refunded_amount, since PayPal does not say whether that counts reversals.
func readRefund(entity jsonfield.Object, captureID string, reversed bool) (_ payment.Report, known bool) {
	entity.Require("id", "status")
	stage, known := refundStages[entity.Text("status")]
	if !known {
		return payment.Report{}, false
	}
	if captureID = cmp.Or(captureID, relatedID(entity, "capture_id")); captureID == "" {
		entity.Fail("links", "has no link up to a capture")
	}
	id, createdAt := entity.Text("id"), entity.Time("create_time")
	fact := payment.PendingRefund(id)
	if stage != payment.StagePending {
		amount := amountOf(entity, "amount")
		amount.Units = max(amount.Units, -amount.Units)
		fact = payment.Refund(id, stage, amount, createdAt, entity.Time("update_time"))
		if reversed && stage == payment.StageSucceeded {
			fact = payment.Chargeback(id, amount, createdAt)
		}
	}
	return payment.Report{Payment: captureID, Facts: []payment.Fact{fact}}, true
}
