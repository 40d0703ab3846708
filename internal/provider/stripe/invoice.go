package stripe

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// maxInvoiceEntries bounds an invoice's lists of taxes, discounts and payments, so that their sums fit an int64.
const maxInvoiceEntries = 250

func (s snapshot) invoice() []payment.Fact {
	s.Require("amount_due", "currency")
	attempt := payment.Attempt(payment.StagePending, amountIn(s.Object, "amount_due", s.Currency("currency")), 0, s.at)
	// An invoice is reported again whenever it is edited, long after it has ended.
	ended := func(stage payment.Stage, timeField string) {
		attempt.Stage, attempt.At = stage, cmp.Or(s.Object.Object("status_transitions").UnixTime(timeField), s.at)
	}
	var more []payment.Fact
	switch s.Text("status") {
	case "open":
		if s.eventType == "invoice.payment_failed" {
			attempt.Stage = payment.StageFailed
		}
		more = []payment.Fact{payment.Delayed()}
	case "uncollectible": // it can still be paid, which a cancelled attempt cannot
		ended(payment.StageFailed, "marked_uncollectible_at")
	case "void":
		ended(payment.StageCancelled, "voided_at")
		return []payment.Fact{attempt}
	case "paid":
		ended(payment.StageSucceeded, "paid_at")
		// Before 2025-03-31, amount_paid may leave out what was paid outside Stripe.
		if paid := s.amount("amount_paid"); paid > 0 && !s.Bool("paid_out_of_band") {
			attempt.Amount = paid
		}
		attempt.Captured = attempt.Amount
		// Since 2025-03-31 an intent may pay a part of an invoice, or several invoices. Captures add up, and no later
		// event of the intent replaces them.
		if attempt.Captured > 0 && !s.Has("payment_intent") {
			more = []payment.Fact{payment.Capture(s.Text("id"), payment.StageSucceeded, attempt.Money(), attempt.At)}
		}
	default:
		return nil
	}
	// The price is fixed once the invoice is finalized, so it is there when the money comes.
	return slices.Concat([]payment.Fact{attempt}, more, s.invoicePrice())
}

// invoicePayment gives an undated attempt, since it may be only a part of its intent's money or of its invoice's.
func (s snapshot) invoicePayment() []payment.Fact {
	if s.Text("status") != "paid" {
		return nil
	}
	s.Require("currency")
	paid := amountIn(s.Object, "amount_paid", s.Currency("currency"))
	return []payment.Fact{payment.Attempt(payment.StageSucceeded, paid, paid.Units, 0)}
}

// isRenewal reports whether an object is an invoice of a subscription other than its first: for a new period, a
// proration, a usage threshold or pending items.
func isRenewal(object jsonfield.Object) bool {
	if object.Text("object") != "invoice" {
		return false
	}
	switch object.Text("billing_reason") {
	case "subscription_cycle", "subscription_update", "subscription_threshold", "automatic_pending_invoice_item_invoice":
		return true
	case "subscription_create", "quote_accept", "":
		return false
	case "manual": // one that the shop added to a subscription may name an order of its own
		return subscriptionID(object) != "" && keysOf(object.Object("metadata")) == nil
	default:
		return subscriptionID(object) != ""
	}
}

func subscriptionDetails(invoice jsonfield.Object) jsonfield.Object {
	if invoice.Has("parent") {
		return invoice.Object("parent").Object("subscription_details")
	}
	return invoice.Object("subscription_details") // before 2025-03-31
}

func subscriptionID(invoice jsonfield.Object) string {
	return cmp.Or(subscriptionDetails(invoice).Link("subscription"), invoice.Link("subscription"))
}

// intentsThatPaid reads an invoice's payments, which it lists only where they were expanded.
func intentsThatPaid(invoice jsonfield.Object) []string {
	return intentsOf(invoice, func(p jsonfield.Object) bool { return p.Text("status") == "paid" })
}

func intentsOf(invoice jsonfield.Object, wanted func(invoicePayment jsonfield.Object) bool) (ids []string) {
	for _, p := range invoice.Object("payments").Objects("data", maxInvoiceEntries) {
		if id := p.Object("payment").Link("payment_intent"); id != "" && wanted(p) {
			ids = append(ids, id)
		}
	}
	return ids
}
