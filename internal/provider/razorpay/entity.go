package razorpay

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

var (
	paymentStages = map[string]order.Stage{
		"created": order.StagePending, "failed": order.StageFailed, "authorized": order.StageAuthorized,
		"captured": order.StageSucceeded, "refunded": order.StageSucceeded,
	}
	refundStages = map[string]order.Stage{"processed": order.StageSucceeded, "failed": order.StageFailed}
	// A closed case took no money. If a refund ended it, that is told as one.
	disputeStages = map[string]order.Stage{"won": order.StageWon, "closed": order.StageWon, "lost": order.StageLost}

	// A dispute that was won can open again in a later phase.
	phases = []string{"fraud", "retrieval", "chargeback", "pre_arbitration", "arbitration"}
)

// report reads a payment, with its order if that is at hand. The first fact is the attempt.
//
// It leaves out amount_refunded, since Razorpay does not say whether that falls when a refund fails.
func (a *adapter) report(payment, o jsonfield.Object) (order.Report, provider.Ignored) {
	payment.Require("id", "status")
	orderID, ours := a.orderID(payment, o)
	if !ours {
		return order.Report{}, provider.OtherMetadata
	}
	report := order.Report{Payment: payment.Text("id")}
	ignored := provider.UnknownStatus
	if stage, known := paymentStages[payment.Text("status")]; known {
		report.Facts, ignored = []order.Fact{attempt(payment, stage)}, ""
	}
	if orderID != "" {
		report.Facts = append(report.Facts, order.Fact{Kind: order.Claim, ID: orderID})
	}
	return report, ignored
}

// orderID returns the shop's id for a payment's order, and whether the notes that go with it are this shop's.
// The payment's own notes come first because every event has them, so that all name the same order.
func (a *adapter) orderID(payment, order jsonfield.Object) (id string, ours bool) {
	note := func(key string) string {
		for _, entity := range []jsonfield.Object{payment, order} {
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
func amountOf(entity jsonfield.Object, kind order.Kind, stage order.Stage) order.Fact {
	entity.Require("amount", "currency")
	return order.Fact{Kind: kind, Stage: stage, At: entity.UnixTime("created_at"), Amount: entity.Count("amount"), Currency: entity.Currency("currency")}
}

func attempt(payment jsonfield.Object, stage order.Stage) order.Fact {
	word := amountOf(payment, order.Attempt, stage)
	switch {
	case captured(payment):
		word.Stage, word.Captured = order.StageSucceeded, word.Amount
	case stage == order.StageSucceeded: // a hold that lapses is called refunded
		word.Stage = order.StageCancelled
	}
	return word
}

func captured(payment jsonfield.Object) bool {
	if payment.Text("status") == "refunded" {
		payment.Require("captured")
	}
	return payment.Text("status") == "captured" || payment.Bool("captured")
}

// refund takes the entity's status where that is an ending, since refund.created can find one processed.
func refund(entity jsonfield.Object, status string) order.Fact {
	stage := cmp.Or(refundStages[entity.Text("status")], refundStages[status], order.StagePending)
	if status == "failed" {
		stage = order.StageFailed
	}
	word := amountOf(entity, order.Refund, stage)
	word.ID = entity.Text("id")
	return word
}

// dispute reads a dispute that had a status at some time.
func dispute(entity jsonfield.Object, status string, at int64) order.Fact {
	word := amountOf(entity, order.Dispute, cmp.Or(disputeStages[status], order.StageOpen))
	word.ID = entity.Text("id")
	if phase := slices.Index(phases, entity.Text("phase")); phase >= 0 {
		word.Numbered, word.Version = true, int64(phase)
	}
	if word.Stage != order.StageOpen {
		word.At = cmp.Or(at, word.At)
	}
	if word.Stage == order.StageLost {
		word.Amount = cmp.Or(entity.Count("amount_deducted"), word.Amount)
	}
	return word
}
