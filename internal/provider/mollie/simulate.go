package mollie

import (
	"fmt"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

var simulations = map[string]string{
	provider.PaymentPending: "payment.pending", provider.PaymentAuthorized: "payment.authorized", provider.PaymentSucceeded: "payment.paid",
	provider.PaymentFailed: "payment.failed", provider.PaymentCancelled: "payment.canceled",
	provider.RefundSucceeded: "refund.refunded", provider.RefundFailed: "refund.failed",
	provider.DisputeLost: "chargeback.received", provider.DisputeWon: "chargeback.reversed",
}

var lineTypes = map[payment.AdjustmentKind]string{
	payment.Discount: "discount", payment.Credit: "store_credit", payment.Shipping: "shipping_fee", payment.Fee: "surcharge", payment.Tip: "tip",
}

func (a *adapter) Simulate(step provider.Step, secret string, now time.Time) (provider.Message, error) {
	eventType, known := simulations[step.Type]
	if !known {
		return provider.Message{}, fmt.Errorf("%w: Mollie has no %s, since a chargeback takes the money at once", provider.ErrNoSuchStep, step.Type)
	}
	resource, status, _ := strings.Cut(eventType, ".")
	entity := provider.JSON{}.Text("resource", resource).Object("amount", simulatedAmount(step, step.Amount)).Time("createdAt", step.At)
	id := step.Item
	switch resource {
	case "payment":
		id = step.Payment
		if err := a.describePayment(entity.Text("status", status).Time(status+"At", step.At), step); err != nil {
			return provider.Message{}, err
		}
	case "refund":
		entity.Text("paymentId", step.Payment).Text("status", status).Text("mode", a.mode)
	default:
		if entity.Text("paymentId", step.Payment); status == "reversed" {
			entity.Time("reversedAt", step.At)
		}
	}
	body := provider.JSON{}.Text("resource", "event").Text("id", step.EventID).Text("type", eventType).Text("entityId", id).Time("createdAt", step.At).
		Object("_embedded", provider.JSON{}.Object("entity", entity.Text("id", id))).Bytes()
	header, err := signature.Sign(scheme, secret, signature.Message{Time: now, Body: body})
	return provider.Message{Header: header, Body: body}, err
}

func simulatedAmount(step provider.Step, units int64) provider.JSON {
	return provider.JSON{}.Text("value", money.Decimal(units, step.Currency)).Text("currency", step.Currency)
}

func (a *adapter) describePayment(p provider.JSON, step provider.Step) error {
	metadata := provider.JSON{}.Text(a.settings.OrderIDKey[0], step.Order)
	for key, value := range a.settings.RequireMetadata {
		metadata.Text(key, value)
	}
	p.Text("mode", a.mode).Object("metadata", metadata)
	switch step.Flow {
	case provider.FlowRenewal:
		p.Text("sequenceType", "recurring").Text("subscriptionId", "sub_"+step.Order)
	case provider.FlowDelayed:
		p.Text("method", "directdebit")
	}

	line := func(lineType string, units int64) provider.JSON {
		return provider.JSON{}.Text("type", lineType).Object("totalAmount", simulatedAmount(step, units))
	}
	lines := []provider.JSON{line("physical", step.PriceBefore())}
	for _, kind := range step.AdjustmentKinds() {
		size := step.Adjustments[kind]
		if lineTypes[kind] == "" {
			return fmt.Errorf("%w: Mollie has its %s inside the price", provider.ErrNoSuchStep, kind)
		} else if kind.Lowers() {
			size = -size
		}
		lines = append(lines, line(lineTypes[kind], size))
	}
	p.List("lines", lines...)
	return nil
}
