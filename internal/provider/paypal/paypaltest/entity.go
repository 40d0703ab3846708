// Package paypaltest simulates PayPal for tests: its entities, its webhooks, and its API on a loopback port. It follows PayPal's
// documentation, and shares no code with the adapter but the JSON builder.
package paypaltest

import (
	"crypto/rand"
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/provider/apitest"
)

// Amount returns one in dollars, such as "50.00".
func Amount(value string) string { return fmt.Sprintf(`{"currency_code":"USD","value":%q}`, value) }

// Minute returns a time after [apitest.Began].
func Minute(minutes int) time.Time { return apitest.Began.Add(time.Duration(minutes) * time.Minute) }

// At sets when an entity was made and last changed.
func At(entity apitest.Entity, minutes int) apitest.Entity {
	return entity.WithTime("create_time", Minute(minutes)).WithTime("update_time", Minute(minutes))
}

func newEntity(id, status, value, up string) apitest.Entity {
	return At(apitest.Entity{}, 0).WithText("id", id).WithText("status", status).With("amount", Amount(value)).
		With("links", fmt.Sprintf(`[{"rel":"self","href":"https://api.paypal.com/v2/payments/captures/SELF"},{"rel":"up","href":"https://api.paypal.com/v2/%s"}]`, up))
}

// Authorization returns a hold of 50 dollars for the shop's order "A", in PayPal's order "ORDER".
func Authorization(id, status string) apitest.Entity {
	return newEntity(id, status, "50.00", "checkout/orders/ORDER").WithText("custom_id", "A")
}

// Capture returns a capture that had no authorization, and is otherwise like one.
func Capture(id, status string) apitest.Entity { return Authorization(id, status) }

// CaptureOf returns a capture of an authorization. It names no order of the shop's.
func CaptureOf(authorizationID, id, status, value string) apitest.Entity {
	return newEntity(id, status, value, "payments/authorizations/"+authorizationID).With("supplementary_data", `{"related_ids":{"order_id":"ORDER"}}`)
}

// Refund returns a refund or a reversal of a capture.
func Refund(id, captureID, status, value string, minutes int) apitest.Entity {
	return At(newEntity(id, status, value, "payments/captures/"+captureID), minutes)
}

// Dispute returns a chargeback of 50 dollars that was opened at minute 100. If it has an outcome, that came at minute 300.
func Dispute(id, captureID, outcome string) apitest.Entity {
	dispute := At(apitest.Entity{}, 100).WithText("dispute_id", id).WithText("status", "OPEN").With("dispute_amount", Amount("50.00")).
		WithText("dispute_life_cycle_stage", "CHARGEBACK").With("disputed_transactions", fmt.Sprintf(`[{"seller_transaction_id":%q}]`, captureID))
	if outcome == "" {
		return dispute
	}
	return dispute.WithText("status", "RESOLVED").WithTime("update_time", Minute(300)).With("dispute_outcome", fmt.Sprintf(`{"outcome_code":%q}`, outcome))
}

// Unit returns a purchase unit of 50 dollars for one of the shop's orders.
func Unit(orderID string, authorizations, captures, refunds []apitest.Entity) apitest.Entity {
	payments := apitest.Entity{}.With("authorizations", apitest.List(authorizations...)).With("captures", apitest.List(captures...)).With("refunds", apitest.List(refunds...))
	return apitest.Entity{}.WithText("custom_id", orderID).With("amount", Amount("50.00")).With("payments", payments.String())
}

// Order returns PayPal's order "ORDER".
func Order(status string, units ...apitest.Entity) apitest.Entity {
	return apitest.Entity{}.WithText("id", "ORDER").WithText("status", status).With("purchase_units", apitest.List(units...))
}

// Event returns a webhook's body, under a new id.
func Event(eventType string, resource apitest.Entity) apitest.Entity {
	return apitest.Entity{}.WithText("id", "WH-"+rand.Text()).WithText("event_type", eventType).WithTime("create_time", time.Now()).With("resource", resource.String())
}
