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

	// The result of a payment by one of these may take days.
	slowMethods = []string{"bank_transfer", "emandate", "nach"}
)

// A sale is a payment with what it pays for, as far as that is at hand. An entity that is not has no fields.
type sale struct{ payment, order, link, invoice, subscription jsonfield.Object }

// absent has no field to complain of, so it can be shared.
var absent = jsonfield.Absent()

func saleOf(p, o jsonfield.Object) sale { return sale{p, o, absent, absent, absent} }

// report reads a sale. The first fact is the attempt.
//
// It leaves out amount_refunded, since Razorpay does not say whether that falls when a refund fails.
func (a *adapter) report(s sale) (payment.Report, provider.Ignored) {
	p := s.payment
	p.Require("id", "status")
	orderID, ours := a.orderID(s)
	if !ours {
		return payment.Report{}, provider.OtherMetadata
	}
	report := payment.Report{Payment: p.Text("id")}
	stage, known := paymentStages[p.Text("status")]
	if !known {
		if orderID != "" && !s.isRenewal() {
			report.Facts = []payment.Fact{payment.OrderRef(orderID)}
		}
		return report, provider.UnknownStatus
	}

	attempt := attempt(p, stage)
	hasMoney := attempt.Stage == payment.StageAuthorized || attempt.Stage == payment.StageSucceeded
	report.Facts = []payment.Fact{attempt}
	switch {
	case s.isRenewal() && orderID != "":
		report.Facts = append(report.Facts, payment.RenewalOrder(orderID, attempt.Money(), attempt.At))
	case s.isRenewal():
		report.Facts = append(report.Facts, payment.Renewal())
	case orderID != "":
		report.Facts = append(report.Facts, payment.OrderRef(orderID))
	case hasMoney:
		report.Facts = append(report.Facts, payment.UnusedKeys(s.noteKeys())...)
	}
	if hasMoney {
		report.Facts = append(report.Facts, s.price(attempt)...)
	}
	if (attempt.Stage == payment.StagePending || attempt.Stage == payment.StageAuthorized) && slices.Contains(slowMethods, p.Text("method")) {
		report.Facts = append(report.Facts, payment.Delayed())
	}
	ids := p.Lenient()
	return report.WithReferences(ids.Text("order_id"), ids.Text("invoice_id"), s.link.Lenient().Text("id")), ""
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
	} else if entity.Text("phase") == "retrieval" { // the bank only asks for details
		stage = payment.StageInquiry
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
