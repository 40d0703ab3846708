package payment

import (
	"slices"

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
	for _, dispute := range t.Disputes {
		if dispute.Stage == StageLost {
			t.Lost = money.Add(t.Lost, t.count(dispute))
		}
	}
}

func (t *Totals) applyOutcome(outcome Fact) {
	switch at := slices.IndexFunc(t.Disputes, func(dispute Fact) bool { return dispute.ID == outcome.ID }); {
	case at < 0:
		t.Disputes = append(t.Disputes, outcome)
	case compareFacts(outcome, t.Disputes[at]) > 0:
		t.Disputes[at] = outcome
	}
}
