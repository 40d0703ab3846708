package adyen

import (
	"cmp"
	"strings"

	"github.com/tillwire/tillwire/internal/core/payment"
)

const (
	metadataPrefix = "metadata."
	// Adyen gives each part of an order this field, which holds the reference of the whole.
	orderReferenceField = "merchantOrderReference"
)

// beginsPayment reports whether an item is about an attempt itself. On a capture or refund, merchantReference may be
// that request's own reference.
func (i item) beginsPayment() bool { return i.code == authorisation || i.code == offerClosed }

// payment returns the id by which the item knows its payment. Some dispute outcomes give only their dispute's.
func (i item) payment() string {
	if i.beginsPayment() {
		return i.reference
	}
	return cmp.Or(i.original, i.reference)
}

// orderID returns the order that an item names.
func (a *adapter) orderID(i item, more unsigned) string {
	switch {
	case !i.beginsPayment():
		return ""
	case !more.authenticated:
		return i.order
	}
	return cmp.Or(a.settings.OrderIDKey.First(func(key string) string { return more.additional.ID(fieldOf(key)) }), i.order)
}

// fieldOf returns the field of additionalData that an order_id_key stands for.
func fieldOf(key string) string {
	if key == orderReferenceField {
		return key
	}
	return metadataPrefix + key
}

// orderFacts returns the item's order, or else the keys that may hold it.
func (a *adapter) orderFacts(i item, more unsigned) []payment.Fact {
	if orderID := a.orderID(i, more); orderID != "" {
		return []payment.Fact{payment.OrderRef(orderID)}
	}
	if i.code != authorisation || i.success != "true" || !more.authenticated {
		return nil
	}
	var keys []string
	for _, name := range more.additional.Names() {
		if key, found := strings.CutPrefix(name, metadataPrefix); found || name == orderReferenceField {
			keys = append(keys, key)
		}
	}
	return payment.UnusedKeys(keys)
}
