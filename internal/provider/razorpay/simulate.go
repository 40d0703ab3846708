package razorpay

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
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
	notes := provider.JSON{}.Text(a.settings.OrderIDKey[0], step.Order)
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

	entities := provider.JSON{}.Object(about.entity, own)
	if kinds := step.AdjustmentKinds(); len(kinds) > 0 {
		if err := checkAdjustments(step.Type, kinds); err != nil {
			return provider.Message{}, err
		}
		eventType = cmp.Or(stateAdjustments(step, p, entities), eventType)
	}

	body := eventBody(eventType, step.At.Unix(), entities.Object("payment", p))
	header, err := signature.Sign(scheme, secret, signature.Message{Time: now, Body: body})
	if err != nil {
		return provider.Message{}, err
	}
	header.Set("X-Razorpay-Event-Id", step.EventID)
	return provider.Message{Header: header, Body: body}, nil
}

// checkAdjustments refuses what Razorpay cannot state. Only a fee shows on the payment itself, before its order is paid.
func checkAdjustments(stepType string, kinds []payment.AdjustmentKind) error {
	stated := map[string][]payment.AdjustmentKind{
		provider.PaymentAuthorized: {payment.Fee},
		provider.PaymentSucceeded:  {payment.Fee, payment.Discount, payment.Shipping, payment.Tax},
	}
	for _, kind := range kinds {
		if !slices.Contains(stated[stepType], kind) {
			return fmt.Errorf("%w: Razorpay states no %s on a %s", provider.ErrNoSuchStep, kind, stepType)
		}
	}
	return nil
}

// stateAdjustments puts a step's adjustments in its payment and in further entities. If it adds any, it returns the
// type of the event that has them.
func stateAdjustments(step provider.Step, p, entities provider.JSON) (eventType string) {
	sizes := step.Adjustments
	if sizes[payment.Fee] > 0 {
		p.Text("fee_bearer", "customer").Number("fee", sizes[payment.Fee])
	}
	if step.Type != provider.PaymentSucceeded {
		return ""
	}
	total := step.Amount - sizes[payment.Fee] + sizes[payment.Discount]
	paidEntity := func(name, id string) provider.JSON {
		return provider.JSON{}.Text("entity", name).Text("id", id).Text("status", "paid").Number("amount", total).Text("currency", step.Currency)
	}
	o := paidEntity("order", "order_"+step.Payment)
	p.Text("order_id", "order_"+step.Payment)
	if sizes[payment.Discount] > 0 {
		o.Text("offer_id", "offer_"+step.Payment)
	}
	if sizes[payment.Shipping] > 0 {
		o.Number("line_items_total", step.PriceBefore()).Number("shipping_fee", sizes[payment.Shipping])
	}
	entities.Object("order", o)
	if sizes[payment.Tax] == 0 {
		return "order.paid"
	}
	entities.Object("invoice", paidEntity("invoice", "inv_"+step.Payment).
		Number("gross_amount", total-sizes[payment.Tax]).Number("tax_amount", sizes[payment.Tax]))
	return "invoice.paid"
}

// eventBody puts entities, by their names, in an envelope.
func eventBody(eventType string, unixTime int64, entities provider.JSON) []byte {
	payload := provider.JSON{}
	for name, entity := range entities {
		payload.Object(name, provider.JSON{"entity": entity})
	}
	return provider.JSON{}.Text("entity", "event").Text("event", eventType).Number("created_at", unixTime).Object("payload", payload).Bytes()
}
