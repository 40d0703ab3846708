package payment

import "slices"

// Alias says that other events know the payment by another id.
func Alias(id string) Fact { return Fact{Kind: KindAlias, ID: id} }

// MayBeAlias goes in a report under an id that may turn out to be another payment's alias, as a Charge's is of its
// PaymentIntent. Without it, a report of an attempt says that its id is a payment of its own.
func MayBeAlias(ownID string) Fact { return Alias(ownID) }

// Link says whether it is known which payment took the money that is reported under an id, such as an invoice's. While
// that is pending, the same money may be reported under another id too.
func Link(id string, stage Stage) Fact { return Fact{Kind: KindLink, ID: id, Stage: stage} }

// link returns the stage of the payment's [Link], or "" if it has none. One that has moved under another id is linked.
func (p *Payment) link() Stage {
	if own := p.Facts.current(KindLink, p.Key.ID); own.Stage != "" || len(p.Facts.currentOfKind(KindLink)) == 0 {
		return own.Stage
	}
	return StageSucceeded
}

// IsOwnPayment reports whether the report says that its id is a payment of its own: see [MayBeAlias].
func (r Report) IsOwnPayment() bool {
	return slices.ContainsFunc(r.Facts, func(f Fact) bool { return f.Kind == KindAttempt }) && !slices.Contains(r.Aliases(), r.Payment)
}

// SharedAlias says that this payment and another have named the same alias. The merge adds it, and no adapter does.
func SharedAlias(otherID string) Fact { return Fact{Kind: KindSharedAlias, ID: otherID} }

// JoinedPayment says that an alias is a payment of its own too. The merge adds it, and no adapter does.
func JoinedPayment(aliasID string) Fact { return Fact{Kind: KindJoinedPayment, ID: aliasID} }

// SharesAliasWith returns the other payments that have named one of this one's aliases, or whose alias it has named.
func (p *Payment) SharesAliasWith() []string {
	return slices.DeleteFunc(idsOf(p.Facts, KindSharedAlias), func(id string) bool {
		return id == p.Key.ID || p.Facts.current(KindAlias, id).Kind != "" // the two have turned out to be one
	})
}

// HasIDConflict reports whether events use one of the payment's ids for another payment too.
func (p *Payment) HasIDConflict() bool {
	return len(p.SharesAliasWith()) > 0 || len(p.Facts.currentOfKind(KindJoinedPayment)) > 0
}

// Aliases returns the other ids by which events know the payment.
func (p *Payment) Aliases() []string {
	return slices.DeleteFunc(idsOf(p.Facts, KindAlias), func(id string) bool { return id == p.Key.ID })
}

// Keys returns the payment's own key, and those of its aliases.
func (p *Payment) Keys() []Key { return Report{Payment: p.Key.ID, Facts: p.Facts}.Keys(p.Key.Source) }
