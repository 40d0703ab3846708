package load

import (
	"fmt"
	"math/rand/v2"
)

// Body returns an event as Stripe sends it: indented, and about 2 KB, of which a quarter is random. The ids
// are wholly random too, which is the worst case for an index.
func (l *Load) Body(e Event) []byte {
	ofOrder := text{rand.NewPCG(l.seed, uint64(e.Order))}
	ofEvent := text{rand.NewPCG(l.seed+uint64(e.number+1)<<32, uint64(e.Order))}
	intent, charge, customer := "pi_"+ofOrder.of(24), "ch_"+ofOrder.of(24), "cus_"+ofOrder.of(14)
	name, street, description := ofOrder.of(18), ofOrder.of(26), ofOrder.of(110)
	const began = 1_790_000_000

	var eventType, object string
	switch e.kind {
	case charged, refunded:
		eventType = "charge.succeeded"
		returned := 0
		if e.kind == refunded {
			eventType, returned = "charge.refunded", Amount
		}
		object = fmt.Sprintf(chargeObject, charge, Amount, Amount, returned, ofEvent.of(24), street, name, ofOrder.of(12), began,
			customer, description, l.OrderID(e.Order), intent, ofEvent.of(24), ofEvent.of(16), ofEvent.of(120), returned > 0)
	default:
		eventType = "payment_intent.created"
		status, received, latestCharge := "requires_payment_method", 0, "null"
		switch e.kind {
		case declined:
			eventType, latestCharge = "payment_intent.payment_failed", `"ch_`+ofEvent.of(24)+`"`
		case succeeded:
			eventType, status, received, latestCharge = "payment_intent.succeeded", "succeeded", Amount, `"`+charge+`"`
		case cancelled:
			eventType, status = "payment_intent.canceled", "canceled"
		}
		object = fmt.Sprintf(intentObject, intent, Amount, received, intent, ofOrder.of(25), began, customer, description,
			latestCharge, l.OrderID(e.Order), ofEvent.of(130), ofEvent.of(24), ofOrder.of(12), street, name, status)
	}
	return fmt.Appendf(make([]byte, 0, 2200), envelope, ofEvent.of(24), began+e.number, object, ofEvent.of(14), ofEvent.of(36), eventType)
}

type text struct{ source *rand.PCG }

func (t text) of(length int) string {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	letters := make([]byte, length)
	for i := range letters {
		letters[i] = alphabet[t.source.Uint64()%uint64(len(alphabet))]
	}
	return string(letters)
}

const envelope = `{
  "id": "evt_%s",
  "object": "event",
  "api_version": "2026-05-27.dahlia",
  "created": %d,
  "data": {
    "object": %s
  },
  "livemode": true,
  "pending_webhooks": 1,
  "request": {
    "id": "req_%s",
    "idempotency_key": "%s"
  },
  "type": "%s"
}`

const intentObject = `{
      "id": "%s",
      "object": "payment_intent",
      "amount": %d,
      "amount_capturable": 0,
      "amount_received": %d,
      "application": null,
      "application_fee_amount": null,
      "canceled_at": null,
      "cancellation_reason": null,
      "capture_method": "automatic",
      "client_secret": "%s_secret_%s",
      "confirmation_method": "automatic",
      "created": %d,
      "currency": "usd",
      "customer": "%s",
      "description": "%s",
      "last_payment_error": null,
      "latest_charge": %s,
      "livemode": true,
      "metadata": {
        "order_id": "%s",
        "cart": "%s"
      },
      "next_action": null,
      "on_behalf_of": null,
      "payment_method": "pm_%s",
      "payment_method_options": {
        "card": {
          "installments": null,
          "network": null,
          "request_three_d_secure": "automatic"
        }
      },
      "payment_method_types": [
        "card"
      ],
      "receipt_email": "%s@example.com",
      "review": null,
      "setup_future_usage": null,
      "shipping": {
        "address": {
          "country": "US",
          "line1": "%s",
          "line2": null
        },
        "name": "%s"
      },
      "statement_descriptor": null,
      "status": "%s",
      "transfer_group": null
    }`

const chargeObject = `{
      "id": "%s",
      "object": "charge",
      "amount": %d,
      "amount_captured": %d,
      "amount_refunded": %d,
      "application": null,
      "balance_transaction": "txn_%s",
      "billing_details": {
        "address": {
          "country": "US",
          "line1": "%s",
          "line2": null
        },
        "name": "%s",
        "email": "%s@example.com"
      },
      "captured": true,
      "created": %d,
      "currency": "usd",
      "customer": "%s",
      "description": "%s",
      "disputed": false,
      "failure_code": null,
      "livemode": true,
      "metadata": {
        "order_id": "%s"
      },
      "outcome": {
        "network_status": "approved_by_network",
        "risk_level": "normal",
        "type": "authorized"
      },
      "paid": true,
      "payment_intent": "%s",
      "payment_method": "pm_%s",
      "payment_method_details": {
        "card": {
          "brand": "visa",
          "country": "US",
          "exp_month": 8,
          "exp_year": 2030,
          "fingerprint": "%s",
          "funding": "credit",
          "last4": "4242"
        },
        "type": "card"
      },
      "receipt_url": "https://example.com/receipts/%s",
      "refunded": %t,
      "review": null,
      "status": "succeeded"
    }`
