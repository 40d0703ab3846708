package razorpay

import (
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

var simulations = map[string]string{
	provider.PaymentAuthorized: "payment.authorized",
	provider.PaymentSucceeded:  "payment.captured",
	provider.PaymentFailed:     "payment.failed",
	provider.PaymentCancelled:  "refund.processed", // of a payment that was never captured
	provider.RefundSucceeded:   "refund.processed",
	provider.RefundFailed:      "refund.failed",
	provider.DisputeOpened:     "payment.dispute.created",
	provider.DisputeWon:        "payment.dispute.won",
	provider.DisputeLost:       "payment.dispute.lost",
}

func (a *adapter) Simulate(step provider.Step, secret string, now time.Time) (provider.Message, error) {
	eventType, known := simulations[step.Type]
	if !known {
		return provider.Message{}, fmt.Errorf("%w: Razorpay has no %s", provider.ErrNoSuchStep, step.Type)
	}
	about := subjects[eventType]
	newEntity := func(name, id, status string) provider.JSON {
		return provider.JSON{}.Text("entity", name).Text("id", id).Text("status", status).
			Number("amount", step.Amount).Text("currency", step.Currency).Number("created_at", step.At.Unix())
	}
	notes := provider.JSON{}.Text(a.settings.OrderIDKey, step.Order)
	for key, value := range a.settings.RequireMetadata {
		notes.Text(key, value)
	}
	p := newEntity("payment", step.Payment, about.status).Object("notes", notes).Bool("captured", about.status == "captured")
	own := newEntity(about.entity, step.Item, about.status).Text("payment_id", step.Payment)
	switch {
	case step.Type == provider.PaymentCancelled:
		p.Text("status", "refunded")
		own.Text("id", "rfnd_"+step.Payment)
	case about.entity != "payment":
		// A step does not know what its payment was for. This snapshot is older and no larger than the
		// payment's own, which therefore stands.
		p.Text("status", "captured").Bool("captured", true).Number("created_at", 0)
		if about.entity == "dispute" {
			own.Text("phase", "chargeback")
		}
	}

	body := eventBody(eventType, step.At.Unix(), p.Bytes(), own.Bytes())
	header, err := signature.Sign(scheme, secret, signature.Message{Time: now, Body: body})
	if err != nil {
		return provider.Message{}, err
	}
	header.Set("X-Razorpay-Event-Id", step.EventID)
	return provider.Message{Header: header, Body: body}, nil
}

// eventBody puts a payment, and the refund or dispute that a type of event is about, in an envelope.
func eventBody(eventType string, unixTime int64, p, own []byte) []byte {
	payload := provider.JSON{}.
		Object(subjects[eventType].entity, provider.JSON{"entity": own}).
		Object("payment", provider.JSON{"entity": p})
	return provider.JSON{}.Text("entity", "event").Text("event", eventType).Number("created_at", unixTime).Object("payload", payload).Bytes()
}
