package stripe_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/core/payment"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const (
	byReference = `"client_reference_id":"A"`
	byMetadata  = `"metadata":{"order_id":"A"}`
	ofCheckout  = `"payment_details":{"order_reference":"cs_1"}`
)

// checkout is a completed Session for a one-off payment, with what is in its total_details.
func checkout(subtotal, total int, details string) string {
	paid := `"payment_status":"paid","payment_intent":"pi_1"`
	if total == 0 {
		paid = `"payment_status":"no_payment_required"`
	}
	return envelope(3, "checkout.session.completed", fmt.Sprintf(`"object":"checkout.session","id":"cs_1","mode":"payment","status":"complete",`+
		`%s,%s,"currency":"usd","amount_subtotal":%d,"amount_total":%d,"total_details":{%s}`, paid, byReference, subtotal, total, details))
}

// took is the success of an intent that names no order.
func took(amount int) string {
	return strings.ReplaceAll(anonymous(intentSucceeded), "5000", fmt.Sprint(amount))
}

func detailed(amount int, details string) string {
	return with(strings.ReplaceAll(intentSucceeded, "5000", fmt.Sprint(amount)), `"amount_details":{`+details+`}`)
}

func inCurrency(code, body string) string { return edit(body, "usd", code) }

var priceFlows = []flow{
	newFlow("a promotion code", "paid 3500/0 discount-1500", checkout(5000, 3500, `"amount_discount":1500`), took(3500)),
	newFlow("a code, tax and shipping", "paid 4384/0 discount-1500 tax+284 shipping+600",
		checkout(5000, 4384, `"amount_discount":1500,"amount_tax":284,"amount_shipping":600`), detailed(4384, "")),
	newFlow("a later intent that does not show that Checkout made it", "paid 4384/0 discount-1500 tax+284 shipping+600",
		checkout(5000, 4384, `"amount_discount":1500,"amount_tax":284,"amount_shipping":600`),
		edit(detailed(4384, `"tax":{"total_tax_amount":284},"shipping":{"amount":600}`), `"created":2`, `"created":4`)),
	newFlow("inclusive tax and a code", "paid 3500/0 discount-1500", checkout(5000, 3500, `"amount_discount":1500,"amount_tax":560`),
		with(detailed(3500, `"tax":{"total_tax_amount":560}`), ofCheckout)),
	newFlow("inclusive and exclusive tax", "paid 5100/0 tax+100", checkout(5000, 5100, `"amount_tax":900`), took(5100)),
	newFlow("a total that has its tax in it", "paid 5000/0", checkout(4716, 5000, `"amount_tax":284`), took(5000)),
	newFlow("a surcharge at Checkout", "paid 5150/0 fee+150",
		with(checkout(5000, 5150, ""), `"surcharge_cost":{"amount_subtotal":150,"amount_tax":0,"amount_total":150}`), took(5150)),
	newFlow("a shortfall that no field explains", "pending 3000/0 ?underpaid", checkout(5000, 3000, `"amount_discount":1500`), took(3000)),
	newFlow("a surplus that no field explains", "paid 5300/0 ?overpaid", checkout(5000, 5300, `"amount_tax":284`), took(5300)),
	newFlow("a code on a hold", "authorized 0/0 discount-1500", edit(checkout(5000, 3500, `"amount_discount":1500`), `"paid"`, `"unpaid"`),
		strings.ReplaceAll(intentHeld, "5000", "3500")),
	newFlow("an abandoned Session's code", "cancelled 3500/0 ?underpaid",
		edit(withoutIntent(strings.NewReplacer("completed", "expired", "complete", "expired").Replace(checkout(5000, 3500, `"amount_discount":1500`))), "cs_1", "cs_0"),
		detailed(3500, "")).withoutAPI(),
	newFlow("adaptive pricing with a code and tax", "paid 3850/0 discount-1500 tax+350",
		with(inCurrency("eur", checkout(4640, 3573, `"amount_discount":1392,"amount_tax":325`)),
			`"currency_conversion":{"source_currency":"usd","amount_subtotal":5000,"amount_total":3850}`), inCurrency("eur", took(3573))).withoutAPI(),
	newFlow("adaptive pricing with a code and an invoice", "paid 3500/0 discount-1500",
		with(inCurrency("eur", checkout(4640, 3248, `"amount_discount":1392`)),
			`"invoice":"in_1","currency_conversion":{"source_currency":"usd","amount_subtotal":5000,"amount_total":3500}`),
		inCurrency("eur", invoice(4, "paid", "paid",
			`"subtotal":4640,"total_discount_amounts":[{"amount":1392}],"total":3248,"amount_due":3248,"amount_paid":3248`+oldLinks))).withoutAPI(),
	newFlow("adaptive pricing with the buyer's side apart", "paid 3500/0 discount-1500", took(3500),
		with(checkout(5000, 3500, `"amount_discount":1500`), `"presentment_details":{"presentment_amount":3248,"presentment_currency":"eur"}`)),
	newFlow("adaptive pricing, free", "paid 0/0 discount-5000", with(inCurrency("eur", checkout(4640, 0, `"amount_discount":4640`)),
		`"currency_conversion":{"source_currency":"usd","amount_subtotal":5000,"amount_total":0}`)).withoutAPI(),

	newFlow("a tip", "paid 5700/0 tip+700", detailed(5700, `"tip":{"amount":700}`)),
	newFlow("a tip on a total with its tax", "paid 5700/0 tip+700", detailed(5700, `"tip":{"amount":700},"tax":{"total_tax_amount":400}`)),
	newFlow("a tip that is captured above the hold", "paid 5700/0 tip+700", intentHeld,
		edit(detailed(5700, `"tip":{"amount":700}`), `"amount":5700`, `"amount":5000`)),
	newFlow("a surcharge", "paid 5150/0 fee+150", detailed(5150, `"surcharge":{"amount":150}`)),
	newFlow("an intent's discount and shipping", "paid 4100/0 discount-1500 shipping+600", detailed(4100, `"discount_amount":1500,"shipping":{"amount":600}`)),
	newFlow("details that Stripe found wrong", "pending 3500/0 ?underpaid", detailed(3500, `"discount_amount":1500,"error":{"code":"amount_details_amount_mismatch"}`)),

	newFlow("a code for the whole price", "paid 0/0 discount-5000", checkout(5000, 0, `"amount_discount":5000`)),
	newFlow("a code for the whole of another price", "pending 0/0 ?underpaid", edit(checkout(100, 0, `"amount_discount":100`), byReference, byMetadata)),
	newFlow("a free product is no trial", "pending 0/0 ?underpaid", edit(checkout(0, 0, ""), byReference, byMetadata)),

	newFlow("the second key of a list", "paid 5000/0", intentSucceeded).with("order_id_key: [cart, order_id]"),
	newFlow("a payment link's custom field", "paid 5000/0", took(5000), edit(checkout(5000, 5000, ""), byReference,
		`"custom_fields":[{"key":"note","type":"text","text":{"value":"B"}},{"key":"order","type":"text","text":{"value":"A"}}]`)).with("order_id_key: order"),
	newFlow("the metadata for a Session's invoice", "paid 5000/0", took(5000),
		edit(checkout(5000, 5000, ""), byReference, `"invoice_creation":{"invoice_data":{`+byMetadata+`}}`)),
	newFlow("an intent's order reference", "paid 5000/0", with(took(5000), `"payment_details":{"order_reference":"A"}`)).
		with("order_id_key: [order_id, payment_details.order_reference]"),
	newFlow("an order reference that is not asked for", "pending 0/0; unattached", with(took(5000), `"payment_details":{"order_reference":"A"}`)),
	newFlow("a wrong key", "pending 0/0; unattached order_id", intentSucceeded, chargeSucceeded).with("order_id_key: cart"),
}

func TestATaxWithDecimalsInKronurIsRounded(t *testing.T) {
	body := inCurrency("isk", invoice(3, "paid", "paid", `"subtotal":123400,"total_taxes":[{"amount":29616,"tax_behavior":"exclusive"}],`+
		`"total":153016,"starting_balance":0,"ending_balance":16,"amount_due":153000,"amount_paid":153000`))
	totals := new(payment.Payment).With(reportsOf(t, "", body)[0].Facts).Totals("ISK")
	Equal(t, "the price", fmt.Sprint(totals.Price.Before, totals.Price.Adjustments, totals.Captured), "1234 [{tax 296}] 1530")
}
