// Package razorpaytest simulates Razorpay for tests: its entities, its webhooks, and its API on a loopback port.
// It follows Razorpay's documentation, and shares no code with the adapter but the JSON builder.
package razorpaytest

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
)

// An Entity is a payment, or another of Razorpay's objects, in rupees. Its methods return changed copies.
type Entity provider.JSON

// Began is when entities are made, unless a test says otherwise.
var Began = time.Now().Add(-time.Hour)

func newEntity(kind, id, status string, amount int64) Entity {
	return Entity(provider.JSON{"notes": json.RawMessage("[]")}.Text("entity", kind).Text("id", id).Text("status", status).
		Number("amount", amount).Text("currency", "INR").Number("created_at", Began.Unix()))
}

// Payment returns a payment of 5000 paise that has no notes and no order.
func Payment(id, status string) Entity {
	p := newEntity("payment", id, status, 5000).With("order_id", "null")
	return Entity(provider.JSON(p).Bool("captured", status == "captured" || status == "refunded"))
}

// Order returns one of Razorpay's orders.
func Order(id, receipt string) Entity {
	return newEntity("order", id, "attempted", 5000).WithText("receipt", receipt)
}

// PaidOrder returns an order of 5000 paise that is paid.
func PaidOrder(id, receipt string) Entity {
	return Order(id, receipt).WithText("status", "paid").With("amount_paid", "5000").With("offer_id", "null")
}

// PaymentLink returns a link of 5000 paise that is paid.
func PaymentLink(id, referenceID string) Entity {
	return newEntity("payment_link", id, "paid", 5000).WithText("reference_id", referenceID).With("notes", "null")
}

// Invoice returns an invoice of 5000 paise, without tax, that is paid.
func Invoice(id, receipt string) Entity {
	return newEntity("invoice", id, "paid", 5000).WithText("receipt", receipt).WithText("invoice_number", receipt).
		With("gross_amount", "5000").With("tax_amount", "0")
}

// Subscription returns one that has been charged some times.
func Subscription(id string, paidCount int64) Entity {
	return Entity(provider.JSON{"notes": json.RawMessage("[]")}.Text("entity", "subscription").Text("id", id).
		Text("status", "active").Number("paid_count", paidCount))
}

// Refund returns a refund of a payment.
func Refund(id, p, status string, amount int64) Entity {
	return newEntity("refund", id, status, amount).WithText("payment_id", p)
}

// Dispute returns a dispute of all of a payment.
func Dispute(id, p, status, phase string) Entity {
	return newEntity("dispute", id, status, 5000).WithText("payment_id", p).WithText("phase", phase).With("amount_deducted", "0")
}

// With sets a field to some JSON.
func (e Entity) With(name, value string) Entity {
	e = maps.Clone(e)
	e[name] = json.RawMessage(value)
	return e
}

// WithText sets a field to a string.
func (e Entity) WithText(name, value string) Entity {
	return Entity(provider.JSON(maps.Clone(e)).Text(name, value))
}

// For names the shop's order in the notes.
func (e Entity) For(orderID string) Entity {
	return e.With("notes", string(provider.JSON{}.Text("order_id", orderID).Bytes()))
}

// MadeAt sets when the entity was made.
func (e Entity) MadeAt(at time.Time) Entity {
	return Entity(provider.JSON(maps.Clone(e)).Number("created_at", at.Unix()))
}

func (e Entity) text(name string) (text string) {
	_ = json.Unmarshal(e[name], &text) // an absent field is empty
	return text
}

// Event returns the body of a webhook that is sent some minutes after [Began].
func Event(eventType string, minutes int64, entities ...Entity) []byte {
	payload := provider.JSON{}
	for _, entity := range entities {
		payload.Object(entity.text("entity"), provider.JSON{}.Object("entity", provider.JSON(entity)))
	}
	return provider.JSON{}.Text("entity", "event").Text("account_id", "acc_shop").Text("event", eventType).
		Number("created_at", Began.Unix()+60*minutes).Object("payload", payload).Bytes()
}
