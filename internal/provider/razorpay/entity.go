package razorpay

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/money"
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
	// A closed case took no money. If a refund ended it, that has its own event.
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
		report.Facts = append(report.Facts, payment.OrderRef(orderID))
	}
	return report, ignored
}

// orderID returns the shop's id for a payment's order, and whether the notes that go with it are this shop's.
// The payment's own notes come first because every event has them, so that all name the same order.
func (a *adapter) orderID(p, o jsonfield.Object) (id string, ours bool) {
	note := func(key string) string {
		for _, entity := range []jsonfield.Object{p, o} {
			if entity.HasObject("notes") { // empty ones are an array
				if value := entity.Object("notes").ID(key); value != "" {
					return value
				}
			}
		}
		return ""
	}
	id = cmp.Or(note(a.settings.OrderIDKey), o.ID("receipt"))
	for key, want := range a.settings.RequireMetadata {
		if id != "" && note(key) != want {
			return id, false
		}
	}
	return id, true
}

// amountOf returns an entity's amount and when it was made. Facts are dated by that, not by their event, so that
// every snapshot in one status gives the same fact.
func amountOf(entity jsonfield.Object) (amount money.Amount, createdAt int64) {
	entity.Require("amount", "currency")
	createdAt = entity.UnixTime("created_at")
	return money.Amount{Units: entity.Count("amount"), Currency: entity.Currency("currency")}, createdAt
}

func attempt(p jsonfield.Object, stage payment.Stage) payment.Fact {
	amount, at := amountOf(p)
	switch {
	case captured(p):
		return payment.Attempt(payment.StageSucceeded, amount, amount.Units, at)
	case stage == payment.StageSucceeded: // a hold that lapses is called refunded
		stage = payment.StageCancelled
	}
	return payment.Attempt(stage, amount, 0, at)
}

func captured(p jsonfield.Object) bool {
	if p.Text("status") == "refunded" {
		p.Require("captured")
	}
	return p.Text("status") == "captured" || p.Bool("captured")
}

// refund takes the entity's status where that is an ending, since refund.created can find one processed.
func refund(entity jsonfield.Object, status string) payment.Fact {
	stage := cmp.Or(refundStages[entity.Text("status")], refundStages[status], payment.StagePending)
	if status == "failed" {
		stage = payment.StageFailed
	}
	amount, at := amountOf(entity)
	return payment.Refund(entity.Text("id"), stage, amount, 0, at)
}

// dispute reads a dispute that had a status at some time.
func dispute(entity jsonfield.Object, status string, statusAt int64) payment.Fact {
	stage := cmp.Or(disputeStages[status], payment.StageOpen)
	amount, at := amountOf(entity)
	id, phase := entity.Text("id"), slices.Index(phases, entity.Text("phase"))
	if stage != payment.StageOpen {
		at = cmp.Or(statusAt, at)
	}
	if stage == payment.StageLost {
		amount.Units = cmp.Or(entity.Count("amount_deducted"), amount.Units)
	}
	fact := payment.Dispute(id, stage, amount, at)
	if phase >= 0 {
		return fact.WithVersion(int64(phase))
	}
	return fact
}
