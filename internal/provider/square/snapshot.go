package square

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
		"PENDING": payment.StagePending, "APPROVED": payment.StageAuthorized, "COMPLETED": payment.StageSucceeded,
		"CANCELED": payment.StageCancelled, "FAILED": payment.StageFailed,
	}
	// Unlike other providers' payments, one that has failed is never approved afterwards.
	stageOrder = []payment.Stage{payment.StagePending, payment.StageAuthorized, payment.StageFailed, payment.StageCancelled, payment.StageSucceeded}

	refundStages = map[string]payment.Stage{
		"PENDING": payment.StagePending, "COMPLETED": payment.StageSucceeded, "REJECTED": payment.StageFailed, "FAILED": payment.StageFailed,
	}
	disputeStages = map[string]payment.Stage{
		"INQUIRY_EVIDENCE_REQUIRED": payment.StageInquiry, "INQUIRY_PROCESSING": payment.StageInquiry, "INQUIRY_CLOSED": payment.StageInquiry,
		"EVIDENCE_REQUIRED": payment.StageOpen, "PROCESSING": payment.StageOpen,
		"WON": payment.StageWon, "LOST": payment.StageLost, "ACCEPTED": payment.StageLost,
	}

	// These sources only record money that was taken elsewhere.
	recordedSources = []string{"CASH", "EXTERNAL"}
	inPersonApps    = []string{"SQUARE_POS", "RETAIL", "RESTAURANTS", "APPOINTMENTS"}
)

// report reads a payment, a refund or a dispute. The first fact is its own.
func (a *adapter) report(name string, snapshot jsonfield.Object) (payment.Report, provider.Ignored) {
	if !isListed(a.settings.Locations, snapshot.Text("location_id")) {
		return payment.Report{}, provider.OtherAccount
	}
	switch name {
	case "refund":
		return readRefund(snapshot)
	case "dispute":
		return readDispute(snapshot)
	default:
		return a.readPayment(snapshot, jsonfield.Absent())
	}
}

// orderID leaves out a note that cannot be an id, since a note is free text.
func (a *adapter) orderID(p jsonfield.Object) string {
	return a.settings.OrderIDKey.First(func(field string) string {
		if id := p.Text(field); field != "note" || payment.CheckOrderID(id) == nil {
			return id
		}
		return ""
	})
}

// needsOrder reports whether only a payment's Square order can name the shop's, as with a payment link.
func (a *adapter) needsOrder(p jsonfield.Object) bool {
	return a.orderID(p) == "" && p.Text("order_id") != ""
}

func amountOf(entity jsonfield.Object, name string) money.Amount {
	entity.Require(name)
	amount := entity.Object(name)
	amount.Require("amount", "currency")
	return money.Amount{Units: amount.Count("amount"), Currency: amount.Currency("currency")}
}

// readPayment takes the payment's Square order too, if that was read. It leaves out refunded_money, since Square does not
// say whether that counts pending refunds.
func (a *adapter) readPayment(p, order jsonfield.Object) (payment.Report, provider.Ignored) {
	p.Require("id", "status")
	report, orderID := payment.Report{Payment: p.Text("id")}, cmp.Or(a.orderID(p), order.Text("reference_id"))
	stage, known := paymentStages[p.Text("status")]
	switch {
	case slices.Contains(recordedSources, p.Text("source_type")):
		return report, provider.NoPayment
	// Every till payment has an order_id, and may have a note.
	case p.Text("reference_id") == "" && slices.Contains(inPersonApps, p.Object("application_details").Text("square_product")):
		return report, provider.InPerson
	case !known:
		return report, provider.UnknownStatus
	}

	price, tip := amountOf(p, "amount_money"), p.Object("tip_money").Count("amount")
	total := money.Amount{Units: price.Units + tip, Currency: price.Currency}
	createdAt, updatedAt := p.Time("created_at"), p.Time("updated_at")
	attempt := payment.Attempt(stage, total, 0, updatedAt)
	var more []payment.Fact
	switch capturedAt := p.Object("card_details").Object("card_payment_timeline").Time("captured_at"); {
	case stage == payment.StageSucceeded:
		// Each fee and refund updates the payment again, so that time would make every snapshot a new fact.
		attempt.Captured, attempt.At = total.Units, cmp.Or(capturedAt, createdAt)
		more = append(adjustments(price, tip, order.Lenient(), attempt.At), payment.ChargeSucceeded(createdAt, updatedAt))
		if capturedAt != 0 {
			more[len(more)-1] = payment.SucceededAt(capturedAt)
		}
	case stage == payment.StagePending, stage == payment.StageAuthorized && p.Has("delayed_until"):
		more = []payment.Fact{payment.Delayed()}
	}
	if orderID != "" {
		more = append(more, payment.OrderRef(orderID))
	}
	report.Facts = append([]payment.Fact{attempt.WithVersion(int64(slices.Index(stageOrder, stage)))}, more...)
	return report.WithReferences(p.Lenient().Text("order_id")), ""
}

// readRefund leaves out the refund's order_id, which is that of a return at Square.
func readRefund(refund jsonfield.Object) (payment.Report, provider.Ignored) {
	refund.Require("id", "status")
	report := payment.Report{Payment: refund.Text("payment_id")}
	switch stage, known := refundStages[refund.Text("status")]; {
	case refund.Bool("unlinked"), slices.Contains(recordedSources, refund.Text("destination_type")):
		return report, provider.NoPayment
	case !known:
		return report, provider.UnknownStatus
	case stage == payment.StagePending:
		report.Facts = []payment.Fact{payment.PendingRefund(refund.Text("id"))}
	default:
		report.Facts = []payment.Fact{
			payment.Refund(refund.Text("id"), stage, amountOf(refund, "amount_money"), refund.Time("created_at"), refund.Time("updated_at")),
		}
	}
	return report, ""
}

func disputedPayment(dispute jsonfield.Object) string {
	return dispute.Object("disputed_payment").Text("payment_id")
}

func readDispute(dispute jsonfield.Object) (payment.Report, provider.Ignored) {
	dispute.Require("state")
	report := payment.Report{Payment: disputedPayment(dispute)}
	stage, known := disputeStages[dispute.Text("state")]
	if !known {
		return report, provider.UnknownStatus
	}
	id := cmp.Or(dispute.Text("id"), dispute.Text("dispute_id")) // older versions of the API have the second
	fact := payment.Dispute(id, stage, amountOf(dispute, "amount_money"), dispute.Time("updated_at"))
	if dispute.Has("version") {
		fact = fact.WithVersion(dispute.Count("version"))
	}
	report.Facts = []payment.Fact{fact}
	return report, ""
}
