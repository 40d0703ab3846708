package razorpay

import (
	"cmp"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// isRenewal reports whether the sale is a subscription's second charge or a later one.
func (s sale) isRenewal() bool { return s.subscription.Count("paid_count") > 1 }

// ownInvoice returns the invoice, unless a subscription made it: that one does not say whether it is the first.
func (s sale) ownInvoice() jsonfield.Object {
	if s.invoice.Text("subscription_id") != "" {
		return absent
	}
	return s.invoice
}

// notes returns the notes of the sale's entities. The payment's own come first because every event has them, so that
// all name the same order.
func (s sale) notes() (all []jsonfield.Object) {
	for _, entity := range []jsonfield.Object{s.payment, s.order, s.link, s.ownInvoice(), s.subscription} {
		if entity.HasObject("notes") { // empty ones are an array
			all = append(all, entity.Object("notes"))
		}
	}
	return all
}

func (s sale) noteKeys() (keys []string) {
	for _, notes := range s.notes() {
		keys = append(keys, notes.Names()...)
	}
	return keys
}

// orderID returns the shop's id for a sale's order, and whether the notes that go with it are this shop's. A renewal
// has an order only if it is one of its own.
func (a *adapter) orderID(s sale) (id string, ours bool) {
	notes := s.notes()
	switch invoice := s.ownInvoice(); {
	case !s.isRenewal():
		id = cmp.Or(noted(notes, a.settings.OrderIDKey), s.order.ID("receipt"), s.link.ID("reference_id"), invoice.ID("receipt"), invoice.ID("invoice_number"))
	case a.settings.Renewals == renewalOrders:
		id = s.payment.ID("invoice_id")
	}
	for key, want := range a.settings.RequireMetadata {
		if id != "" && noted(notes, config.Keys{key}) != want {
			return id, false
		}
	}
	return id, true
}

// noted returns the value of some keys in the first notes that have one of them.
func noted(all []jsonfield.Object, keys config.Keys) string {
	for _, notes := range all {
		if value := keys.First(notes.ID); value != "" {
			return value
		}
	}
	return ""
}
