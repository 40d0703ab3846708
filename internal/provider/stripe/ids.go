package stripe

import (
	"cmp"
	"regexp"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

var wholeInvoiceID = regexp.MustCompile(`^in_[0-9A-Za-z]{24}$`)

// paymentID returns the id under which an object is reported: its intent's if it names one. Since 2025-03-31 neither
// an invoice nor a subscription's Session does, so they use the invoice's id until an invoice payment links the two.
func paymentID(object jsonfield.Object) string {
	if intent := object.Link("payment_intent"); intent != "" {
		return intent
	}
	switch object.Text("object") {
	case "refund", "dispute":
		return object.Link("charge")
	case "invoice_payment":
		object.Require("invoice")
		return cmp.Or(object.Object("payment").Link("payment_intent"), object.Link("invoice"))
	case "invoice":
		if paidBy := intentsThatPaid(object); len(paidBy) == 1 {
			return paidBy[0]
		}
	case "checkout.session":
		if invoice := object.Link("invoice"); invoice != "" && object.Text("mode") != "payment" {
			return invoice
		}
	}
	object.Require("id")
	return object.Text("id")
}

// aliases returns the other ids that an object gives its payment.
func aliases(object jsonfield.Object, paymentID string) (facts []payment.Fact) {
	kind, charge, invoice := object.Text("object"), chargeID(object), invoiceID(object)
	if charge != "" && charge != paymentID {
		facts = append(facts, payment.Alias(charge))
	} else if charge != "" && kind == "charge" {
		// Each try at an invoice without an intent is a Charge of its own, so the invoice names the Charge instead.
		return []payment.Fact{payment.MayBeAlias(charge)}
	}
	switch {
	case invoice == "":
	case invoice != paymentID:
		facts = append(facts, payment.Alias(invoice))
	case kind == "checkout.session" && object.Has("id"): // an earlier version stored this payment under the Session's id
		facts = append(facts, payment.MayBeAlias(invoice), payment.Alias(object.Text("id")))
	default:
		facts = append(facts, payment.MayBeAlias(invoice))
	}
	switch {
	case kind == "invoice_payment", invoice == paymentID && (charge != "" || object.Has("payments") || object.Bool("paid_out_of_band")):
		facts = append(facts, payment.Link(invoice, payment.StageSucceeded))
	case invoice == paymentID:
		facts = append(facts, payment.Link(invoice, payment.StagePending))
	}
	return facts
}

func chargeID(object jsonfield.Object) string {
	switch object.Text("object") {
	case "charge":
		return object.Text("id")
	case "payment_intent":
		if charges := object.Object("charges").Objects("data", jsonfield.MaxItems); len(charges) > 0 { // before 2022-11-15
			return charges[0].Text("id")
		}
		return object.Link("latest_charge")
	case "invoice_payment":
		return object.Object("payment").Link("charge")
	default:
		return object.Link("charge")
	}
}

func invoiceID(object jsonfield.Object) string {
	switch kind := object.Text("object"); {
	case kind == "invoice":
		return object.Text("id")
	case kind == "payment_intent" && !object.Has("invoice") && object.Text("status") == "succeeded":
		// Stripe puts the invoice's id here without promising to, and sometimes cuts it short. Where it is whole, the
		// two are one payment before their invoice payment comes.
		return wholeInvoiceID.FindString(object.Object("payment_details").Text("order_reference"))
	default:
		return object.Link("invoice")
	}
}
