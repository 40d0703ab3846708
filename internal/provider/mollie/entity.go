package mollie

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
		"open": payment.StagePending, "pending": payment.StagePending, "authorized": payment.StageAuthorized, "paid": payment.StageSucceeded,
		"failed": payment.StageFailed, "canceled": payment.StageCancelled, "expired": payment.StageCancelled,
	}
	transferStages = map[string]payment.Stage{
		"queued": payment.StagePending, "pending": payment.StagePending, "processing": payment.StagePending,
		"refunded": payment.StageSucceeded, "succeeded": payment.StageSucceeded, "failed": payment.StageFailed, "canceled": payment.StageFailed,
	}
	// The result of a payment by one of these may take days.
	slowMethods = []string{"banktransfer", "directdebit", "bacs"}
)

// report reads an entity as it was at a time. The first fact is its own.
func (a *adapter) report(collection string, entity jsonfield.Object, seenAt int64) (payment.Report, provider.Ignored) {
	entity.Require("id")
	if mode := entity.Text("mode"); mode != "" && mode != a.mode {
		return payment.Report{}, provider.OtherMode
	}
	if collection == payments {
		return a.readPayment(entity)
	}
	id, createdAt := entity.Text("id"), entity.Time("createdAt")
	var fact payment.Fact
	switch stage, known := transferStages[entity.Text("status")]; {
	case collection == chargebacks && entity.Has("reversedAt"):
		fact = payment.Dispute(id, payment.StageWon, amountOf(entity, "amount"), entity.Time("reversedAt")).WithVersion(1)
	case collection == chargebacks: // it has no open stage: the money is gone at once
		fact = payment.Dispute(id, payment.StageLost, amountOf(entity, "amount"), createdAt).WithVersion(0)
	case !known:
		return payment.Report{}, provider.UnknownStatus
	case collection == captures:
		fact = payment.Capture(id, stage, optionalAmount(entity, "amount"), createdAt)
	case stage == payment.StagePending:
		fact = payment.PendingRefund(id)
	case stage == payment.StageFailed: // a refund has no time but that of its creation
		fact = payment.Refund(id, stage, amountOf(entity, "amount"), createdAt, seenAt)
	default:
		fact = payment.Refund(id, stage, amountOf(entity, "amount"), createdAt, createdAt)
	}
	return payment.Report{Payment: entity.Text("paymentId"), Facts: []payment.Fact{fact}}, ""
}

func amountOf(entity jsonfield.Object, name string) money.Amount {
	entity.Require(name)
	return entity.Object(name).Decimal("value", "currency")
}

func optionalAmount(entity jsonfield.Object, name string) money.Amount {
	if !entity.Has(name) {
		return money.Amount{}
	}
	return amountOf(entity, name)
}

// readPayment leaves out amountRefunded, since Mollie does not say whether that counts a queued refund.
func (a *adapter) readPayment(p jsonfield.Object) (payment.Report, provider.Ignored) {
	p.Require("status")
	report, status := payment.Report{Payment: p.Text("id")}, p.Text("status")
	orderID, ours := a.orderID(p)
	stage, known := paymentStages[status]
	switch {
	case !ours:
		return report, provider.OtherMetadata
	case !known:
		return report, provider.UnknownStatus
	}

	amount, captured := amountOf(p, "amount"), optionalAmount(p, "amountCaptured").Units
	at := cmp.Or(p.Time(status+"At"), p.Time("createdAt"))
	switch {
	case stage == payment.StageSucceeded:
		captured = cmp.Or(captured, amount.Units)
	case captured > 0: // it stays authorized while more can be captured
		stage = payment.StageSucceeded
	}
	// All snapshots of a hold have one time, so the one that has captured the most wins.
	report.Facts = []payment.Fact{payment.Attempt(stage, amount, captured, at)}
	add := func(facts ...payment.Fact) { report.Facts = append(report.Facts, facts...) }

	hasMoney := stage == payment.StageAuthorized || stage == payment.StageSucceeded
	switch {
	case isRenewal(p) && orderID != "":
		add(payment.RenewalOrder(orderID, amount, p.Time("createdAt")))
	case isRenewal(p):
		add(payment.Renewal())
	case orderID != "":
		add(payment.OrderRef(orderID))
	case hasMoney:
		add(payment.UnusedKeys(metadataOf(p).Names())...)
	}
	if hasMoney {
		add(adjustments(p.Lenient(), amount, at)...)
	}
	switch {
	case status == "paid" && p.Has("paidAt"):
		add(payment.SucceededAt(at))
	case stage == payment.StageSucceeded:
		add(payment.ChargeSucceeded(p.Time("createdAt"), 0))
	case stage == payment.StageAuthorized && p.Has("captureBefore"), stage == payment.StagePending && slices.Contains(slowMethods, p.Text("method")):
		add(payment.Delayed())
	}
	return report, ""
}
