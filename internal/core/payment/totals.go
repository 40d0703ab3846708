package payment

import (
	"cmp"
	"math"
	"math/big"

	"github.com/tillwire/tillwire/internal/core/money"
)

// Totals is what a payment's facts add up to, in one currency. An order's status follows from these.
type Totals struct {
	Key      Key
	Stage    Stage  // of the attempt; pending while nothing is known of it
	Currency string // empty while no fact has named one
	Approved int64
	Captured int64
	Refunded int64
	Lost     int64 // to disputes
	Price    Price
	Attempt  Fact // the zero Fact while nothing is known of it
	Refunds  []Fact
	Disputes []Fact

	Clearance     Stage // empty if it needs none
	Link          Stage // the same
	FirstRefundAt int64 // 0 if no refund is dated

	MixedCurrency    bool // some refund, capture or dispute is in another currency, and was not counted
	AmbiguousOutcome bool // a dispute outcome may belong to any of several disputes
}

// Totals adds the payment up. If the payment was converted from the given currency, its amounts are
// converted back; otherwise they stay in the payment's own.
func (p *Payment) Totals(currency string) Totals {
	attempt, _ := p.countedAttempt()
	t := Totals{
		Key:      p.Key,
		Stage:    cmp.Or(attempt.Stage, StagePending),
		Currency: p.currency(attempt),
		Attempt:  attempt,
		Link:     p.link(),
		Refunds:  p.Facts.refunds(),
	}

	imported := t.countImported(p.Facts)
	captures := t.captures(p.Facts, imported)
	approval, conversion := p.Facts.current(KindApproval, ""), p.Facts.current(KindConversion, "")
	if p.mustBeConfirmed() { // no confirmation covers these, and each, if forged, could make a cent pay for any order
		captures, approval, conversion = imported.Captured, Fact{}, Fact{}
	}
	if captures > 0 || imported.Stage == StageSucceeded {
		t.Stage = StageSucceeded
	}
	switch t.Clearance = p.Facts.current(KindClearance, "").Stage; t.Clearance {
	case StageFailed:
		t.Stage = StageCancelled
	case StagePending:
		t.Stage = cmp.Or(attempt.Stage, StagePending)
	}
	t.Captured = max(attempt.Captured, captures)
	t.Approved = max(attempt.Amount, t.count(approval), t.Captured)
	if t.Refunded = t.refunded(p.Facts, imported); t.Refunded > 0 {
		t.FirstRefundAt = t.firstRefundAt(p.Facts)
	}
	t.addDisputes(p.Facts)

	if conversion.Currency == currency && t.Currency != currency && t.Approved > 0 && conversion.Amount > 0 {
		t.convert(conversion)
	}
	if t.Price, _ = p.countedPrice(t.Currency); t.Price.Adjustments == nil {
		t.Price.Before = t.Approved
	}
	return t
}

func (p *Payment) currency(attempt Fact) string {
	if currency := cmp.Or(attempt.Currency, p.Imported().Currency); currency != "" {
		return currency
	}
	for _, fact := range p.Facts {
		if fact.Currency != "" && fact.Kind != KindConversion {
			return fact.Currency
		}
	}
	return ""
}

// count returns a fact's amount if it is in the payment's currency.
func (t *Totals) count(fact Fact) int64 {
	if fact.Amount > 0 && fact.Currency != t.Currency {
		t.MixedCurrency = true
		return 0
	}
	return fact.Amount
}

// convert restates the amounts at the rate of the whole payment, so a full refund stays a full refund.
func (t *Totals) convert(to Fact) {
	whole, worth := big.NewInt(t.Approved), big.NewInt(to.Amount)
	for _, amount := range []*int64{&t.Approved, &t.Captured, &t.Refunded, &t.Lost} {
		scaled := new(big.Int).Mul(big.NewInt(*amount), worth)
		*amount = math.MaxInt64
		if scaled.Quo(scaled, whole).IsInt64() {
			*amount = scaled.Int64()
		}
	}
	t.Currency = to.Currency
}

// Kept is the money that stays with the shop. It is negative when more went back than came in.
func (t *Totals) Kept() int64 { return t.Captured - money.Add(t.Refunded, t.Lost) }

// IsCaptured reports whether the payment succeeded or captured something. Its whole approval then counts
// towards its order's total, unless it [Totals.IsWithheld].
func (t *Totals) IsCaptured() bool { return t.Stage == StageSucceeded || t.Captured > 0 }

// IsAuthorized reports whether the payment is a live authorization with nothing captured yet.
func (t *Totals) IsAuthorized() bool { return t.Stage == StageAuthorized && !t.IsCaptured() }

// IsWithheld reports whether the payment's money may not pay an order: see [Clearance].
func (t *Totals) IsWithheld() bool { return t.Clearance == StagePending || t.Clearance == StageFailed }

// Pays reports whether the payment's approval goes towards its order's total, captured yet or not.
func (t *Totals) Pays() bool { return !t.IsWithheld() && (t.IsCaptured() || t.IsAuthorized()) }

// MovedMoney reports whether the payment took, holds or returned money, or has a dispute.
func (t *Totals) MovedMoney() bool {
	return t.IsCaptured() || t.IsAuthorized() || t.Refunded > 0 || len(t.Disputes) > 0
}
