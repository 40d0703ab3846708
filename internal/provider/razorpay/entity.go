package razorpay

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

var (
	paymentStages = map[string]payment.Stage{
		"created": payment.StagePending, "failed": payment.StageFailed, "authorized": payment.StageAuthorized,
		"captured": payment.StageSucceeded, "refunded": payment.StageSucceeded,
	}
	refundStages = map[string]payment.Stage{"processed": payment.StageSucceeded, "failed": payment.StageFailed}
	// A closed case took no money. If a refund ended it, that is told as one.
	disputeStages = map[string]payment.Stage{"won": payment.StageWon, "closed": payment.StageWon, "lost": payment.StageLost}

	// A dispute that was won can open again in a later phase.
	phases = []string{"fraud", "retrieval", "chargeback", "pre_arbitration", "arbitration"}
)

// report reads a payment, with its order if that is at hand. The first fact is the attempt.
//
// It leaves out amount_refunded, since Razorpay does not say whether that falls when a refund fails.
func (a *adapter) report(p, o jsonfield.Object) (payment.Report, provider.Ignored) {
	p.Require("id", "status")
	orderID, ours := a.orderID(p, o)
	if !ours {
		return payment.Report{}, provider.OtherMetadata
	}
	report := payment.Report{Payment: p.Text("id")}
	ignored := provider.UnknownStatus
	if stage, known := paymentStages[p.Text("status")]; known {
		report.Facts, ignored = []payment.Fact{attempt(p, stage)}, ""
	}
	if orderID != "" {
		report.Facts = append(report.Facts, payment.Fact{Kind: payment.KindOrderRef, ID: orderID})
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
func amountOf(entity jsonfield.Object, kind payment.Kind, stage payment.Stage) payment.Fact {
	entity.Require("amount", "currency")
	return payment.Fact{Kind: kind, Stage: stage, At: entity.UnixTime("created_at"), Amount: entity.Count("amount"), Currency: entity.Currency("currency")}
}

func attempt(p jsonfield.Object, stage payment.Stage) payment.Fact {
	word := amountOf(p, payment.KindAttempt, stage)
	switch {
	case captured(p):
		word.Stage, word.Captured = payment.StageSucceeded, word.Amount
	case stage == payment.StageSucceeded: // a hold that lapses is called refunded
		word.Stage = payment.StageCancelled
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
func refund(entity jsonfield.Object, status string) payment.Fact {
	stage := cmp.Or(refundStages[entity.Text("status")], refundStages[status], payment.StagePending)
	if status == "failed" {
		stage = payment.StageFailed
	}
	word := amountOf(entity, payment.KindRefund, stage)
	word.ID = entity.Text("id")
	return word
}

// dispute reads a dispute that had a status at some time.
func dispute(entity jsonfield.Object, status string, at int64) payment.Fact {
	word := amountOf(entity, payment.KindDispute, cmp.Or(disputeStages[status], payment.StageOpen))
	word.ID = entity.Text("id")
	if phase := slices.Index(phases, entity.Text("phase")); phase >= 0 {
		word.Numbered, word.Version = true, int64(phase)
	}
	if word.Stage != payment.StageOpen {
		word.At = cmp.Or(at, word.At)
	}
	if word.Stage == payment.StageLost {
		word.Amount = cmp.Or(entity.Count("amount_deducted"), word.Amount)
	}
	return word
}
