package payment

import (
	"slices"

	"github.com/tillwire/tillwire/internal/core/money"
)

// A Fact is one statement about one subject of a payment, such as "refund re_1 of 10.00 USD failed". The
// subject is its Kind and ID. All kinds share this struct, so that one merge function serves them all.
//
// Make a fact with its kind's constructor, such as [Refund], whose comment says what the fields mean.
// Amounts are ISO 4217 minor units. Times are Unix microseconds on the provider's clock, or 0 if unknown.
type Fact struct {
	Kind     Kind
	ID       string
	Stage    Stage
	Numbered bool // see [Fact.WithVersion]
	Version  int64
	At       int64
	Began    int64
	Amount   int64
	Captured int64
	Currency string
}

// Stage is the state of an attempt, capture, refund or dispute.
type Stage string

// The stages. The table in kinds.go says which of them a kind has, and in what order.
const (
	StagePending    Stage = "pending"
	StageFailed     Stage = "failed"
	StageAuthorized Stage = "authorized"
	StageCancelled  Stage = "cancelled"
	StageSucceeded  Stage = "succeeded"
	StageInquiry    Stage = "inquiry"
	StageOpen       Stage = "open"
	StageWon        Stage = "won"
	StageLost       Stage = "lost"
)

// WithVersion returns the fact with its sender's sequence number. Of two numbered facts on one subject the
// higher version wins, whatever their stages and times.
func (f Fact) WithVersion(version int64) Fact {
	f.Numbered, f.Version = true, version
	return f
}

// AfterUndated returns the time for a fact that must win over undated ones, even if its own time is unknown.
func AfterUndated(at int64) int64 { return max(at, 1) }

// Money returns the fact's amount with its currency.
func (f Fact) Money() money.Amount { return money.Amount{Units: f.Amount, Currency: f.Currency} }

func (f Fact) of(amount money.Amount) Fact {
	f.Amount, f.Currency = amount.Units, amount.Currency
	return f
}

// idsOf returns the ids in the facts of some kinds.
func idsOf(facts []Fact, kinds ...Kind) []string {
	var ids []string
	for _, fact := range facts {
		if slices.Contains(kinds, fact.Kind) {
			ids = append(ids, fact.ID)
		}
	}
	return ids
}
