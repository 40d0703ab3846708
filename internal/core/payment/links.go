package payment

import "time"

// OrderRef says that the payment is for an order.
func OrderRef(orderID string) Fact { return Fact{Kind: KindOrderRef, ID: orderID} }

// Alias says that other events know the payment by another id.
func Alias(id string) Fact { return Fact{Kind: KindAlias, ID: id} }

// Assignment is an operator's choice of the payment's order. It wins over every [OrderRef] and every earlier
// assignment. Its At is a revision.
func (p *Payment) Assignment(orderID string, now time.Time) Fact {
	return Fact{Kind: KindAssignment, ID: orderID, At: NextRevision(p.assignment().At, now)}
}

// Orders returns every order that a change to the payment can affect.
func (p *Payment) Orders() []string { return idsOf(p.Facts, KindOrderRef, KindAssignment) }

// Aliases returns the other ids by which events know the payment.
func (p *Payment) Aliases() []string { return idsOf(p.Facts, KindAlias) }

// Keys returns the payment's own key, and those of its aliases.
func (p *Payment) Keys() []Key { return Report{Payment: p.Key.ID, Facts: p.Facts}.Keys(p.Key.Source) }

// NamesSeveralOrders reports whether events name several orders, and no operator has chosen.
func (p *Payment) NamesSeveralOrders() bool {
	return len(p.Facts.currentOfKind(KindOrderRef)) > 1 && p.assignment().ID == ""
}

// assignment returns the latest assignment, or the zero Fact.
func (p *Payment) assignment() (latest Fact) {
	for _, fact := range p.Facts.currentOfKind(KindAssignment) {
		if fact.At >= latest.At {
			latest = fact
		}
	}
	return latest
}
