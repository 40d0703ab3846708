package payment

import (
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
)

// Dispute is one dispute or chargeback.
func Dispute(id string, stage Stage, amount money.Amount, at int64) Fact {
	return Fact{Kind: KindDispute, ID: id, Stage: stage, At: at}.of(amount)
}

// DisputeOutcome is a [Dispute] from a sender that does not say whether id is the dispute's or the payment's.
func DisputeOutcome(id string, stage Stage, amount money.Amount, at int64) Fact {
	return Fact{Kind: KindDisputeOutcome, ID: id, Stage: stage, At: at}.of(amount)
}

// RefundableDispute is a [Dispute] that its provider also calls lost when the shop ends it with a refund. Refunds that were
// made while it was open are then the same money.
func RefundableDispute(id string, stage Stage, amount money.Amount, openedAt, at int64) Fact {
	fact := Dispute(id, stage, amount, at)
	fact.Began = openedAt
	return fact
}

// UnclearOutcome says that a dispute has ended, but not who keeps the money. It opens a review.
func UnclearOutcome(disputeID string) Fact { return Fact{Kind: KindUnclearOutcome, ID: disputeID} }

// UnclearOutcomes returns the ids of the disputes that have an [UnclearOutcome].
func (p *Payment) UnclearOutcomes() []string { return idsOf(p.Facts, KindUnclearOutcome) }

// Chargeback is money that the provider took back, from a sender that does not say for which dispute, if any. It counts
// as far as no lost dispute does, and until a dispute that was open then is won. A [Refund] with its id is the same money.
func Chargeback(id string, amount money.Amount, at int64) Fact {
	return Fact{Kind: KindChargeback, ID: id, At: at}.of(amount)
}

// HasDispute reports whether some dispute is at a stage.
func (t *Totals) HasDispute(stage Stage) bool {
	return slices.ContainsFunc(t.Disputes, func(dispute Fact) bool { return dispute.Stage == stage })
}

// addDisputes lists the disputes with their outcomes, and adds up those that were lost.
func (t *Totals) addDisputes(facts Facts) {
	t.Disputes = facts.currentOfKind(KindDispute)
	var unmatched Fact
	for _, outcome := range facts.currentOfKind(KindDisputeOutcome) {
		outcome.Kind = KindDispute
		if outcome.ID == t.Key.ID {
			unmatched = outcome
		} else {
			t.applyOutcome(outcome)
		}
	}
	// An outcome that names the payment belongs to the only dispute that is more than an inquiry. Among
	// several it cannot be matched, and counts as one more.
	if unmatched.Kind != "" {
		candidates := slices.DeleteFunc(slices.Clone(t.Disputes), func(dispute Fact) bool { return dispute.Stage == StageInquiry })
		t.AmbiguousOutcome = len(candidates) > 1
		if len(candidates) == 1 {
			unmatched.ID = candidates[0].ID
		}
		t.applyOutcome(unmatched)
	}
	t.addLosses(facts.currentOfKind(KindChargeback))
}

// A provider dates a dispute's beginning and end up to this far from the money that moves with them.
const disputeLag = int64(time.Hour / time.Microsecond)

// addLosses counts each loss once, whether it was reported as a lost dispute, a chargeback, a refund, or several of those.
func (t *Totals) addLosses(chargebacks []Fact) {
	if len(t.Disputes)+len(chargebacks) == 0 {
		return
	}
	refunds := slices.DeleteFunc(slices.Clone(t.Refunds), func(refund Fact) bool { return refund.Stage == StageFailed })
	for i, dispute := range t.Disputes {
		switch {
		case dispute.Stage == StageWon:
			useUp(chargebacks, dispute.Money(), dispute.Began-disputeLag, dispute.At)
		case dispute.Stage == StageLost && dispute.Began != 0 && dispute.Amount > 0:
			if t.Disputes[i].Amount = useUp(refunds, dispute.Money(), dispute.Began, dispute.At+disputeLag); t.Disputes[i].Amount == 0 {
				t.Disputes[i].Stage = StageWon // it ended as a refund, and took nothing more
			}
			refunded := money.Amount{Units: dispute.Amount - t.Disputes[i].Amount, Currency: dispute.Currency}
			useUp(chargebacks, refunded, dispute.Began-disputeLag, dispute.At+disputeLag)
		}
		if t.Disputes[i].Stage == StageLost {
			t.Lost = money.Add(t.Lost, t.count(t.Disputes[i]))
		}
	}
	counted := t.Lost
	for _, chargeback := range chargebacks {
		amount := t.count(chargeback)
		chargeback.Kind, chargeback.Stage, chargeback.Amount = KindDispute, StageLost, amount-min(amount, counted)
		counted -= min(amount, counted)
		if chargeback.Amount > 0 {
			t.Disputes, t.Lost = append(t.Disputes, chargeback), money.Add(t.Lost, chargeback.Amount)
		}
	}
}

// useUp takes an amount out of the facts that were made from one time to another, and returns what they did not cover.
func useUp(facts []Fact, amount money.Amount, from, until int64) (rest int64) {
	rest = amount.Units
	for i, fact := range facts {
		if at := fact.madeAt(); fact.Currency == amount.Currency && from <= at && at <= until {
			used := min(fact.Amount, rest)
			facts[i].Amount, rest = fact.Amount-used, rest-used
		}
	}
	return rest
}

func (t *Totals) applyOutcome(outcome Fact) {
	switch at := slices.IndexFunc(t.Disputes, func(dispute Fact) bool { return dispute.ID == outcome.ID }); {
	case at < 0:
		t.Disputes = append(t.Disputes, outcome)
	case compareFacts(outcome, t.Disputes[at]) > 0:
		t.Disputes[at] = outcome
	}
}
