package payment

import (
	"cmp"
	"slices"
	"time"
)

// stageCleared ends an [UnsignedFailure]. It is stored as "won".
const stageCleared = StageWon

// UnsignedFailure says that a payment which succeeded has failed, in a message whose signature does not cover
// that. It moves no money. It opens a review, and has the provider's API queried.
func UnsignedFailure() Fact { return Fact{Kind: KindUnsignedFailure, Stage: StageOpen} }

// UnsignedFailureCleared says that the provider's API contradicts an [UnsignedFailure].
func UnsignedFailureCleared() Fact { return Fact{Kind: KindUnsignedFailure, Stage: stageCleared} }

// Unconfirmed says that the attempt's money counts only as far as a [Confirmation] agrees.
func Unconfirmed() Fact { return Fact{Kind: KindUnconfirmed} }

// Confirmation is an attempt as the provider's API reports it, with the order that the API names, if any.
func Confirmation(attempt Fact, orderID string) Fact {
	attempt.Kind, attempt.ID = KindConfirmation, orderID
	return attempt
}

// Stuck says that the provider's API gives no final result for the attempt at its present stage. With stuck
// false, it withdraws that. Its At is a revision.
func (p *Payment) Stuck(stuck bool, now time.Time) Fact {
	fact := Fact{Kind: KindStuck, At: NextRevision(p.Facts.current(KindStuck, "").At, now)}
	if stuck {
		fact.Stage = p.ReportedStage()
	}
	return fact
}

// IsStuck reports whether the attempt is still at the stage where it was found to be stuck.
func (p *Payment) IsStuck() bool { return p.Facts.current(KindStuck, "").Stage == p.ReportedStage() }

// RequireConfirmation returns the report with an [Unconfirmed] fact. A report without money needs it too,
// since it could still link real money to the wrong order.
func (r Report) RequireConfirmation() Report {
	r.Facts = append(slices.Clip(r.Facts), Unconfirmed())
	return r
}

// NeedsAPICheck reports whether the report says something that only the provider's API can confirm.
func (r Report) NeedsAPICheck() bool {
	return slices.ContainsFunc(r.Facts, func(f Fact) bool {
		return f.Kind == KindUnconfirmed || f.Kind == KindUnsignedFailure && f.Stage == StageOpen
	})
}

// NeedsAPICheck reports whether the payment waits for an answer from its provider's API.
func (p *Payment) NeedsAPICheck() bool { return p.AwaitsConfirmation() || p.HasUnsignedFailure() }

// HasUnsignedFailure reports whether an [UnsignedFailure] is open.
func (p *Payment) HasUnsignedFailure() bool {
	return p.Facts.current(KindUnsignedFailure, "").Stage == StageOpen
}

// AwaitsConfirmation reports whether events report money that the provider's API has yet to confirm.
func (p *Payment) AwaitsConfirmation() bool {
	attempt, awaits := p.countedAttempt()
	_, awaitsPrice := p.countedPrice(attempt.Currency)
	return awaits || awaitsPrice && p.ReportedAttempt().hasMoney()
}

func (p *Payment) mustBeConfirmed() bool { return p.Facts.current(KindUnconfirmed, "").Kind != "" }

// countedAttempt returns the attempt that the totals are based on. Where money must be confirmed, it is the API's.
func (p *Payment) countedAttempt() (attempt Fact, awaitsConfirmation bool) {
	reported := p.ReportedAttempt()
	if !reported.hasMoney() || !p.mustBeConfirmed() {
		return reported, false
	}
	confirmed := p.Facts.current(KindConfirmation, p.OrderID)
	if p.assignment().ID != "" { // an operator chose the order, so the API need only confirm the money
		for _, other := range p.Facts.currentOfKind(KindConfirmation) {
			if compareFacts(other, confirmed) > 0 {
				confirmed = other
			}
		}
	}
	captured := max(reported.Captured, (&Totals{Currency: reported.Currency}).captures(p.Facts, Fact{}))
	agrees := confirmed.Stage == reported.Stage && confirmed.Captured == captured && confirmed.Currency == reported.Currency
	confirmed.Currency = cmp.Or(confirmed.Currency, reported.Currency)
	return confirmed, !agrees
}

// hasMoney reports whether a fact is an attempt that took or holds money.
func (f Fact) hasMoney() bool {
	return f.Kind == KindAttempt && (f.Stage == StageAuthorized || f.Stage == StageSucceeded || f.Captured > 0)
}

// NewFacts returns those facts of an API's answer that are worth recording, aliases apart. An API repeats
// itself with a later time whenever it is queried, so a later time alone is not new. With confirm, money is
// confirmed even before a webhook reports it.
func (p *Payment) NewFacts(answer Report, confirm bool) []Fact {
	reported, mustConfirm := p.ReportedAttempt(), p.mustBeConfirmed()
	var facts []Fact
	for _, fact := range answer.Facts {
		if fact.Kind == KindAttempt && (confirm || mustConfirm) && (fact.hasMoney() || reported.hasMoney()) {
			facts = slices.Concat(facts, answer.confirmations(fact), answer.priceConfirmation(fact))
			// Replacing a webhook's greater amount with the API's would hide that the two disagree.
			if mustConfirm && reported.Stage == fact.Stage && (reported.Captured > fact.Captured || reported.Currency != fact.Currency) {
				continue
			}
		}
		facts = append(facts, fact)
	}
	return slices.DeleteFunc(facts, func(fact Fact) bool {
		before := p.Facts.current(fact.Kind, fact.ID)
		after := p.With([]Fact{fact}).Facts.current(fact.Kind, fact.ID)
		after.At = before.At
		return fact.Kind == KindAlias || fact.Kind == KindSuccessTime && p.hasExactSuccessTime() || after == before
	})
}

// confirmations returns the attempt of an API's answer as a confirmation for each order that the answer names.
func (r Report) confirmations(attempt Fact) (facts []Fact) {
	for _, fact := range r.Facts {
		if fact.Kind == KindApproval {
			attempt.Amount = max(attempt.Amount, fact.Amount)
		}
	}
	orders := r.Orders()
	if len(orders) == 0 {
		orders = []string{""}
	}
	for _, orderID := range orders {
		facts = append(facts, Confirmation(attempt, orderID))
	}
	return facts
}
