package payment

import "slices"

// WithReferences adds the ids of the provider's objects that led to the payment, such as a checkout session or the
// provider's own order. They only serve a search: unlike an alias, one may belong to several payments. It leaves out
// those that are no valid id, and those by which the report knows its payment already.
func (r Report) WithReferences(ids ...string) Report {
	for _, id := range ids {
		if id != "" && id != r.Payment && CheckID(id) == nil && !slices.ContainsFunc(r.Facts, func(f Fact) bool {
			return f.ID == id && (f.Kind == KindAlias || f.Kind == KindReference)
		}) {
			r.Facts = append(r.Facts, Fact{Kind: KindReference, ID: id})
		}
	}
	return r
}

// Parts returns the facts that have a provider's id other than the payment's own and its aliases: those on its
// captures, refunds and disputes, and its references. An id may be in several of them.
func (p *Payment) Parts() (parts []Fact) {
	for i := range p.Facts {
		switch fact := &p.Facts[i]; fact.Kind {
		case KindCapture, KindRefund, KindFullRefund, KindDispute, KindDisputeOutcome, KindUnclearOutcome, KindChargeback, KindReference:
			if fact.ID != p.Key.ID && p.Facts.current(KindAlias, fact.ID).Kind == "" {
				parts = append(parts, *fact)
			}
		}
	}
	return parts
}
