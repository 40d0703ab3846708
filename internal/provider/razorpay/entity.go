package razorpay

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/rules"
)

var (
	paymentStages = map[string]rules.Stage{
		"created": rules.StagePending, "failed": rules.StageFailed, "authorized": rules.StageAuthorized,
		"captured": rules.StageSucceeded, "refunded": rules.StageSucceeded,
	}
	refundStages = map[string]rules.Stage{"processed": rules.StageSucceeded, "failed": rules.StageFailed}
	// A closed case took no money. If a refund ended it, that is told as one.
	disputeStages = map[string]rules.Stage{"won": rules.StageWon, "closed": rules.StageWon, "lost": rules.StageLost}

	// A dispute that was won can open again in a later phase.
	phases = []string{"fraud", "retrieval", "chargeback", "pre_arbitration", "arbitration"}
)

// report reads a payment, with its order if that is at hand. The first fact is the attempt.
//
// It leaves out amount_refunded, since Razorpay does not say whether that falls when a refund fails.
func (a *adapter) report(payment, order provider.Object) (rules.Report, provider.Ignored) {
	payment.Require("id", "status")
	orderID, ours := a.orderID(payment, order)
	if !ours {
		return rules.Report{}, provider.OtherMetadata
	}
	report := rules.Report{Payment: payment.Text("id")}
	ignored := provider.UnknownStatus
	if stage, known := paymentStages[payment.Text("status")]; known {
		report.Facts, ignored = []rules.Fact{attempt(payment, stage)}, ""
	}
	if orderID != "" {
		report.Facts = append(report.Facts, rules.Fact{Kind: rules.Claim, ID: orderID})
	}
	return report, ignored
}

// orderID returns the shop's id for a payment's order, and whether the notes that go with it are this shop's.
// The payment's own notes come first because every event has them, so that all name the same order.
func (a *adapter) orderID(payment, order provider.Object) (id string, ours bool) {
	note := func(key string) string {
		for _, entity := range []provider.Object{payment, order} {
			if entity.HasObject("notes") { // empty ones are an array
				if value := entity.Object("notes").ID(key); value != "" {
					return value
				}
			}
		}
		return ""
	}
	id = cmp.Or(note(a.settings.OrderIDKey), order.ID("receipt"))
	for key, want := range a.settings.RequireMetadata {
		if id != "" && note(key) != want {
			return id, false
		}
	}
	return id, true
}

// amountOf is dated by its entity, not by the event, so that every snapshot in one status is the same word.
func amountOf(entity provider.Object, kind rules.Kind, stage rules.Stage) rules.Fact {
	entity.Require("amount", "currency")
	return rules.Fact{Kind: kind, Stage: stage, At: entity.UnixTime("created_at"), Amount: entity.Count("amount"), Currency: entity.Currency("currency")}
}

func attempt(payment provider.Object, stage rules.Stage) rules.Fact {
	word := amountOf(payment, rules.Attempt, stage)
	switch {
	case captured(payment):
		word.Stage, word.Captured = rules.StageSucceeded, word.Amount
	case stage == rules.StageSucceeded: // a hold that lapses is called refunded
		word.Stage = rules.StageCancelled
	}
	return word
}

func captured(payment provider.Object) bool {
	if payment.Text("status") == "refunded" {
		payment.Require("captured")
	}
	return payment.Text("status") == "captured" || payment.Bool("captured")
}

// refund takes the entity's status where that is an ending, since refund.created can find one processed.
func refund(entity provider.Object, status string) rules.Fact {
	stage := cmp.Or(refundStages[entity.Text("status")], refundStages[status], rules.StagePending)
	if status == "failed" {
		stage = rules.StageFailed
	}
	word := amountOf(entity, rules.Refund, stage)
	word.ID = entity.Text("id")
	return word
}

// dispute reads a dispute that had a status at some time.
func dispute(entity provider.Object, status string, at int64) rules.Fact {
	word := amountOf(entity, rules.Dispute, cmp.Or(disputeStages[status], rules.StageOpen))
	word.ID = entity.Text("id")
	if phase := slices.Index(phases, entity.Text("phase")); phase >= 0 {
		word.Numbered, word.Version = true, int64(phase)
	}
	if word.Stage != rules.StageOpen {
		word.At = cmp.Or(at, word.At)
	}
	if word.Stage == rules.StageLost {
		word.Amount = cmp.Or(entity.Count("amount_deducted"), word.Amount)
	}
	return word
}
