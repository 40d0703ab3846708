package razorpay

import (
	"cmp"
	"context"
	"net/url"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// complete reads the order, invoice and subscription of a payment that has money. A payment link need not be read,
// since its order has its reference and its notes.
func (a api) complete(ctx context.Context, s *sale) (err error) {
	if !captured(s.payment) && s.payment.Text("status") != "authorized" {
		return nil
	}
	if !s.order.Has("id") {
		if s.order, _, err = a.entity(ctx, "orders", s.payment.Text("order_id")); err != nil {
			return err
		}
	}
	if s.invoice, _, err = a.entity(ctx, "invoices", s.payment.Text("invoice_id")); err != nil {
		return err
	}
	s.subscription, err = a.subscriptionAt(ctx, s.invoice)
	return err
}

// subscriptionAt reads an invoice's subscription, with the paid_count that it had when that invoice was paid.
func (a api) subscriptionAt(ctx context.Context, invoice jsonfield.Object) (jsonfield.Object, error) {
	id := invoice.Text("subscription_id")
	subscription, known, err := a.entity(ctx, "subscriptions", id)
	if !known {
		return absent, err
	}
	invoices, err := a.list(ctx, "invoices", url.Values{"subscription_id": {id}})
	if err != nil {
		return absent, err
	}
	paidCount := int64(1)
	for _, other := range invoices {
		if other.Text("status") == "paid" && other.Count("created_at") < invoice.Count("created_at") {
			paidCount++
		}
	}
	then := provider.JSON{}.Text("id", id).Number("paid_count", paidCount)
	if subscription.HasObject("notes") {
		then["notes"] = subscription.Object("notes").Raw()
	}
	return jsonfield.Peek(then.Bytes(), "@this"), nil
}

// err returns the first complaint about the sale's entities.
func (s sale) err() error {
	return cmp.Or(s.payment.Err(), s.order.Err(), s.invoice.Err(), s.subscription.Err())
}
