package payment

import (
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
)

// maxUnusedKeys bounds what one report says of a payment that names no order.
const maxUnusedKeys = 10

// OrderRef says that the payment is for an order.
func OrderRef(orderID string) Fact { return Fact{Kind: KindOrderRef, ID: orderID} }

// UnusedKeys names the metadata keys of a payment that names no order, since one of them may hold the order's id.
// It leaves out those that are no valid id.
func UnusedKeys(keys []string) (facts []Fact) {
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		if CheckID(key) == nil && len(facts) < maxUnusedKeys {
			facts = append(facts, Fact{Kind: KindUnusedKey, ID: key})
		}
	}
	return facts
}

// UnusedKeys returns the keys that [UnusedKeys] has named.
func (p *Payment) UnusedKeys() []string { return idsOf(p.Facts, KindUnusedKey) }

// Renewal says that the payment renews a subscription. It counts for no order that an [OrderRef] names, since those
// are often copied from the first payment.
func Renewal() Fact { return Fact{Kind: KindRenewal} }

// RenewalOrder is a [Renewal] that is an order of its own, with a total.
func RenewalOrder(orderID string, total money.Amount, at int64) Fact {
	return Fact{Kind: KindRenewal, ID: orderID, At: at}.of(total)
}

// Renewal returns the payment's [RenewalOrder], or else its [Renewal].
func (p *Payment) Renewal() (renewal Fact, found bool) {
	renewals := p.Facts.currentOfKind(KindRenewal)
	if len(renewals) == 0 {
		return Fact{}, false
	}
	return renewals[len(renewals)-1], true
}

// Assignment is an operator's or an import's choice of the payment's order. It wins over every [OrderRef] and every earlier
// assignment, and its At is a revision. It comes with the orders that the operator saw, so that one which an event
// names later is a conflict.
func (p *Payment) Assignment(orderID string, now time.Time) []Fact {
	facts := []Fact{{Kind: KindAssignment, ID: orderID, At: NextRevision(p.assignment().At, now)}}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(append(p.Orders(), orderID)))) {
		facts = append(facts, Fact{Kind: KindOverruled, ID: id})
	}
	return facts
}

// IsAssigned reports whether an operator has chosen the payment's order.
func (p *Payment) IsAssigned() bool { return p.assignment().ID != "" }

// Orders returns every order that a change to the payment can affect.
func (p *Payment) Orders() []string { return ordersIn(p.Facts) }

// PastOrders is [Payment.Orders] with those that an operator gave the payment to before, and may repeat one.
func (p *Payment) PastOrders() []string { return append(p.Orders(), idsOf(p.Facts, KindOverruled)...) }

// Names reports whether an event or an operator has given the payment to an order, even if it now counts for another.
func (p *Payment) Names(orderID string) bool { return slices.Contains(p.Orders(), orderID) }

func ordersIn(facts []Fact) []string {
	return slices.DeleteFunc(idsOf(facts, KindOrderRef, KindAssignment, KindRenewal), func(id string) bool { return id == "" })
}

// OtherOrders returns the orders that events name and that the payment does not count for, unless that is intended.
func (p *Payment) OtherOrders() []string {
	overruled := idsOf(p.Facts, KindOverruled)
	if _, renewal := p.Renewal(); renewal || p.IsAssigned() && len(overruled) == 0 { // an earlier version noted none
		return nil
	}
	return slices.DeleteFunc(idsOf(p.Facts, KindOrderRef), func(id string) bool {
		return id == p.OrderID || p.IsAssigned() && slices.Contains(overruled, id)
	})
}

// NamesSeveralOrders reports whether the payment has [Payment.OtherOrders].
func (p *Payment) NamesSeveralOrders() bool { return len(p.OtherOrders()) > 0 }

// assignment returns the latest assignment, or the zero Fact.
func (p *Payment) assignment() (latest Fact) {
	for _, fact := range p.Facts.currentOfKind(KindAssignment) {
		if fact.At >= latest.At {
			latest = fact
		}
	}
	return latest
}
