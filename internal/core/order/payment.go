package order

import (
	"cmp"
	"time"
)

// PaymentKey names a payment. Source is the namespace in which the provider's ids are unique.
type PaymentKey struct {
	Source string `json:"source"`
	ID     string `json:"id"`
}

// Compare orders keys. Every writer locks payments in this order.
func (k PaymentKey) Compare(other PaymentKey) int {
	return cmp.Or(cmp.Compare(k.Source, other.Source), cmp.Compare(k.ID, other.ID))
}

// A Payment is one attempt to pay, with its captures, refunds and disputes.
type Payment struct {
	Key PaymentKey
	// Owner is the order that the payment counts for: the one that an operator assigned, or else the
	// first that an event named. Empty until there is one.
	Owner string
	// JoinedTo is set when Key turned out to be an alias. It is the id of the payment that has the facts.
	JoinedTo string
	Facts    Facts
}

// Orders returns every order that a change to the payment can affect.
func (p *Payment) Orders() []string { return idsOf(p.Facts, Claim, Assignment) }

// assignment returns an operator's latest word on which order the payment is for, or the zero Fact.
func (p *Payment) assignment() (latest Fact) {
	for _, word := range p.Facts.subjects(Assignment) {
		if word.At >= latest.At {
			latest = word
		}
	}
	return latest
}

// contested reports whether events name several orders, and no operator has chosen.
func (p *Payment) contested() bool {
	return len(p.Facts.subjects(Claim)) > 1 && p.assignment().ID == ""
}

// Told returns the stage that events give the attempt, confirmed or not.
func (p *Payment) Told() Stage {
	attempt := p.Facts.standing(Attempt, "")
	if attempt.Stage == StageAuthorized && (&Standing{Stage: attempt.Stage, Currency: p.currency(attempt)}).captures(p.Facts) > 0 {
		return StageSucceeded
	}
	return cmp.Or(attempt.Stage, StagePending)
}

// AwaitsConfirmation reports whether events tell of money that the provider's API has yet to bear out.
func (p *Payment) AwaitsConfirmation() bool {
	_, awaits := p.attempt()
	return awaits
}

// MarkedUnsettled reports whether the provider could not settle the attempt at the stage where it still is.
func (p *Payment) MarkedUnsettled() bool { return p.Facts.standing(Unsettled, "").Stage == p.Told() }

// attempt returns the word on the attempt that counts. Where money must be confirmed, that is the API's.
func (p *Payment) attempt() (word Fact, awaitsConfirmation bool) {
	told := p.Facts.standing(Attempt, "")
	if !told.tellsOfMoney() || !p.mustBeConfirmed() {
		return told, false
	}
	confirmed := p.Facts.standing(Confirmation, p.Owner)
	if assigned := p.assignment().ID != ""; assigned { // the operator vouches for the order, and the API for the money
		for _, word := range p.Facts.subjects(Confirmation) {
			if compareWords(word, confirmed) > 0 {
				confirmed = word
			}
		}
	}
	agrees := confirmed.Stage == told.Stage && confirmed.Captured == told.Captured && confirmed.Currency == told.Currency
	confirmed.Currency = cmp.Or(confirmed.Currency, told.Currency)
	return confirmed, !agrees
}

// reserves reports whether the payment keeps other attempts off its order.
func (p *Payment) reserves(now time.Time) bool {
	return p.Told() == StagePending && p.Facts.standing(Reservation, "").At > now.UnixMicro()
}

// Aliases returns the other ids by which events know the payment.
func (p *Payment) Aliases() []string { return idsOf(p.Facts, Alias) }
