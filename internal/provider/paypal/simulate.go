package paypal

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

// An authorization and its capture both get the step's payment id, since a step does not know whether the other exists.
var simulations = map[string]struct{ eventType, status string }{
	provider.PaymentPending:    {"PAYMENT.CAPTURE.PENDING", "PENDING"},
	provider.PaymentAuthorized: {"PAYMENT.AUTHORIZATION.CREATED", "CREATED"},
	provider.PaymentSucceeded:  {"PAYMENT.CAPTURE.COMPLETED", "COMPLETED"},
	provider.PaymentFailed:     {"PAYMENT.CAPTURE.DECLINED", "DECLINED"},
	provider.PaymentCancelled:  {"PAYMENT.AUTHORIZATION.VOIDED", "VOIDED"},
	provider.RefundSucceeded:   {"PAYMENT.CAPTURE.REFUNDED", "COMPLETED"},
	provider.RefundFailed:      {"PAYMENT.REFUND.FAILED", "FAILED"},
	provider.DisputeOpened:     {"CUSTOMER.DISPUTE.CREATED", "OPEN"},
	provider.DisputeWon:        {"CUSTOMER.DISPUTE.RESOLVED", "RESOLVED"},
	provider.DisputeLost:       {"CUSTOMER.DISPUTE.RESOLVED", "RESOLVED"},
}

var (
	simulatedOutcomes = map[string]string{provider.DisputeWon: "RESOLVED_SELLER_FAVOUR", provider.DisputeLost: "RESOLVED_BUYER_FAVOUR"}
	breakdownNames    = map[payment.AdjustmentKind]string{
		payment.Discount: "discount", payment.Tax: "tax_total", payment.Shipping: "shipping", payment.Fee: "handling",
	}
)

// Simulate signs with the private key in certificate_file. The endpoint has no secret, so any that is given is a forger's, and
// spoils the signature.
func (a *adapter) Simulate(step provider.Step, secret string, now time.Time) (provider.Message, error) {
	body, err := a.simulatedBody(step)
	if err != nil {
		return provider.Message{}, err
	}
	var key pinned
	if a.file != nil {
		if key, err = a.file.read(); err != nil {
			return provider.Message{}, err
		}
	}
	if key.private == nil {
		return provider.Message{}, errors.New("only PayPal can sign for this endpoint; to simulate it, give it a certificate_file that holds a private key too")
	}
	header := http.Header{idHeader: {rand.Text()}, timeHeader: {now.UTC().Format(time.RFC3339)}, algorithmHeader: {algorithm}, certificateHeader: {"simulated"}}
	signed, err := rsa.SignPKCS1v15(nil, key.private, crypto.SHA256, digest(header, a.settings.WebhookID+secret, body))
	header.Set(signatureHeader, base64.StdEncoding.EncodeToString(signed))
	return provider.Message{Header: header, Body: body}, err
}

func (a *adapter) simulatedBody(step provider.Step) ([]byte, error) {
	simulation := simulations[step.Type]
	eventType := simulation.eventType
	entity := provider.JSON{}.Text("status", simulation.status).Time("create_time", step.At).Time("update_time", step.At)
	switch amount := simulatedAmount(step, step.Amount); resources[eventType] {
	case dispute:
		entity.Text("dispute_id", step.Item).Object("dispute_amount", amount).Text("dispute_life_cycle_stage", "CHARGEBACK").
			List("disputed_transactions", provider.JSON{}.Text("seller_transaction_id", step.Payment))
		if code := simulatedOutcomes[step.Type]; code != "" {
			entity.Object("dispute_outcome", provider.JSON{}.Text("outcome_code", code))
		}
	case refund:
		entity.Text("id", step.Item).Object("amount", amount).
			List("links", provider.JSON{}.Text("rel", "up").Text("href", baseURLs[a.live]+"/v2/payments/captures/"+step.Payment))
	default:
		entity.Text("id", step.Payment).Object("amount", amount).Text(a.settings.OrderIDKey[0], step.Order)
	}

	if kinds := step.AdjustmentKinds(); len(kinds) > 0 { // only an order's event states them
		breakdown := provider.JSON{}.Object("item_total", simulatedAmount(step, step.PriceBefore()))
		for _, kind := range kinds {
			if breakdownNames[kind] == "" {
				return nil, fmt.Errorf("%w: PayPal states no %s", provider.ErrNoSuchStep, kind)
			}
			breakdown.Object(breakdownNames[kind], simulatedAmount(step, step.Adjustments[kind]))
		}
		list := "captures"
		if resources[eventType] == authorization {
			list = "authorizations"
		}
		unit := provider.JSON{}.Object("amount", simulatedAmount(step, step.Amount).Object("breakdown", breakdown)).Object("payments", provider.JSON{}.List(list, entity))
		eventType, entity = "CHECKOUT.ORDER.COMPLETED", provider.JSON{}.Text("status", "COMPLETED").List("purchase_units", unit)
	}
	return provider.JSON{}.Text("id", step.EventID).Text("event_type", eventType).Time("create_time", step.At).Object("resource", entity).Bytes(), nil
}

func simulatedAmount(step provider.Step, units int64) provider.JSON {
	value := money.Decimal(units, step.Currency)
	if step.Currency == "HUF" || step.Currency == "TWD" {
		value = strings.TrimSuffix(value, ".00")
	}
	return provider.JSON{}.Text("currency_code", step.Currency).Text("value", value)
}
