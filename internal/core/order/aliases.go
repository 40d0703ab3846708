package order

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// maxSharedAliases bounds the facts of a payment whose alias a faulty sender gives to every payment.
const maxSharedAliases = 10

// joinAliases points the payment's new aliases at it. It returns the facts to merge, which include all that
// was stored under those aliases, and the order that they counted for. An alias that already belongs to
// another payment stays there: joining two real payments would hide a double charge.
func (w *WorkingSet) joinAliases(p *payment.Payment, report payment.Report) (facts []payment.Fact, aliasOrder string) {
	if report.Payment != p.Key.ID && report.IsOwnPayment() {
		facts = append(facts, payment.JoinedPayment(report.Payment))
	}
	for _, fact := range report.Facts {
		if fact.Kind != payment.KindAlias {
			facts = append(facts, fact)
			continue
		}
		alias := w.row(p.Key.WithID(fact.ID))
		switch owner := w.Payment(alias.Key); {
		case owner == p && alias != p:
		case owner == p: // see [payment.MayBeAlias]
			facts = append(facts, fact)
		case owner != alias:
			facts = append(facts, payment.SharedAlias(owner.Key.ID))
			if len(owner.SharesAliasWith()) < maxSharedAliases {
				w.Merge(owner.Key.Source, payment.Report{Payment: owner.Key.ID, Facts: []payment.Fact{payment.SharedAlias(p.Key.ID)}})
			}
		default:
			aliasOrder = cmp.Or(alias.OrderID, aliasOrder)
			facts = append(append(facts, fact), w.join(alias, p)...)
		}
	}
	return facts, aliasOrder
}

// join makes a payment an alias of p, and returns the facts that p gets from it.
func (w *WorkingSet) join(alias, p *payment.Payment) []payment.Fact {
	facts := slices.Clone(alias.Facts)
	if (payment.Report{Payment: alias.Key.ID, Facts: facts}).IsOwnPayment() {
		facts = append(facts, payment.JoinedPayment(alias.Key.ID))
	}
	for _, id := range alias.Aliases() { // so that no chain of aliases forms
		if inner := w.row(p.Key.WithID(id)); inner.AliasOf == alias.Key.ID {
			inner.AliasOf, w.changed[inner.Key] = p.Key.ID, inner
		}
	}
	w.reset(alias.Key)
	alias.AliasOf = p.Key.ID
	return facts
}
