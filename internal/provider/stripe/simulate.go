package stripe

import (
	"fmt"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

var simulations = map[string]struct{ eventType, object, status, amountField string }{
	provider.PaymentPending:    {"payment_intent.processing", "payment_intent", "processing", ""},
	provider.PaymentAuthorized: {"payment_intent.amount_capturable_updated", "payment_intent", "requires_capture", "amount_capturable"},
	provider.PaymentSucceeded:  {"payment_intent.succeeded", "payment_intent", "succeeded", "amount_received"},
	provider.PaymentFailed:     {"payment_intent.payment_failed", "payment_intent", "requires_payment_method", ""},
	provider.PaymentCancelled:  {"payment_intent.canceled", "payment_intent", "canceled", ""},
	provider.RefundSucceeded:   {"refund.created", "refund", "succeeded", ""},
	provider.RefundFailed:      {"refund.failed", "refund", "failed", ""},
	provider.DisputeOpened:     {"charge.dispute.created", "dispute", "needs_response", ""},
	provider.DisputeWon:        {"charge.dispute.closed", "dispute", "won", ""},
	provider.DisputeLost:       {"charge.dispute.closed", "dispute", "lost", ""},
}

func (a *adapter) Simulate(step provider.Step, secret string, now time.Time) (provider.Message, error) {
	simulation, known := simulations[step.Type]
	if !known {
		return provider.Message{}, fmt.Errorf("%w: Stripe has no %s", provider.ErrNoSuchStep, step.Type)
	}
	amount, err := money.Rescale(step.Amount, money.Exponent(step.Currency), exponent(step.Currency))
	if err != nil {
		return provider.Message{}, fmt.Errorf("for Stripe, the amount %w", err)
	}

	object := provider.JSON{}.
		Text("object", simulation.object).
		Text("status", simulation.status).
		Number("amount", amount).
		Text("currency", strings.ToLower(step.Currency)).
		Number("created", step.At.Unix())
	if simulation.amountField != "" {
		object.Number(simulation.amountField, amount)
	}
	if simulation.object == "payment_intent" {
		metadata := provider.JSON{}.Text(a.settings.OrderIDKey, step.Order)
		for key, value := range a.settings.RequireMetadata {
			metadata.Text(key, value)
		}
		object.Text("id", step.Payment).Object("metadata", metadata)
	} else {
		object.Text("id", step.Item).Text("payment_intent", step.Payment)
	}

	body := provider.JSON{}.
		Text("id", step.EventID).
		Text("object", "event").
		Text("type", simulation.eventType).
		Text("api_version", apiVersion).
		Number("created", step.At.Unix()).
		Bool("livemode", a.live).
		Object("data", provider.JSON{}.Object("object", object)).
		Bytes()
	header, err := signature.Sign(signature.Stripe{}, secret, signature.Message{Time: now, Body: body})
	return provider.Message{Header: header, Body: body}, err
}
