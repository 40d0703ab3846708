package stripe_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/permute"
)

const (
	plainInvoice = `"billing_reason":"manual","subtotal":5000,"total":5000,"amount_due":5000`
	named        = "," + byMetadata
	ofA          = `{"order_id":"A"}` // a subscription's metadata
	oldLinks     = `,"payment_intent":"pi_1","charge":"ch_1"`
	wholeID      = "in_1AbCdEfGhIjKlMnOpQrStUvW" // as long as Stripe's own
)

func invoice(at int, verb, status, fields string) string {
	return envelope(at, "invoice."+verb, fmt.Sprintf(`"object":"invoice","id":"in_1","currency":"usd","status":%q,%s`, status, fields))
}

func ofSubscription(reason, metadata string) string {
	return fmt.Sprintf(`"billing_reason":%q,"parent":{"subscription_details":{"subscription":"sub_1","metadata":%s}}`, reason, metadata)
}

func firstInvoice(metadata string) string {
	return invoice(3, "paid", "paid", ofSubscription("subscription_create", metadata)+`,"subtotal":5000,"total":5000,"amount_due":5000,"amount_paid":5000`)
}

func trialInvoice(metadata string) string {
	return strings.ReplaceAll(firstInvoice("{"+metadata+"}"), "5000", "0")
}

// billed is a paid invoice that names order A, with the fields that lead to what was due.
func billed(due int, fields string) string {
	return invoice(3, "paid", "paid", fmt.Sprintf(`%s,"amount_due":%d,"amount_paid":%[2]d%s`, fields, due, named))
}

func subscribed(subtotal, total int, naming string) string {
	return strings.NewReplacer(`"payment"`, `"subscription","subscription":"sub_1","invoice":"in_1"`, `"pi_1"`, "null", byReference, naming).
		Replace(checkout(subtotal, total, fmt.Sprintf(`"amount_discount":%d`, subtotal-total)))
}

// second makes an event one of the next invoice, or of another payment.
func second(body string) string {
	return strings.NewReplacer("in_1", "in_2", "inpay_1", "inpay_2", "pi_1", "pi_2", "ch_1", "ch_2").Replace(body)
}

func renewal(reason string) string {
	return second(edit(firstInvoice(ofA), "subscription_create", reason))
}

func paidBy(amount int) string { return edit(invoicePayment, "5000", fmt.Sprint(amount)) }

func forAmount(amount, body string) string { return strings.ReplaceAll(body, "5000", amount) }

func referring(reference, body string) string {
	return with(body, fmt.Sprintf(`"payment_details":{"order_reference":%q}`, reference))
}

// ofInvoice is an intent or a Charge from before 2025-03-31.
func ofInvoice(body string) string { return old(with(body, `"invoice":"in_1"`)) }

var (
	invoicePayment = envelope(3, "invoice_payment.paid", `"object":"invoice_payment","id":"inpay_1","invoice":"in_1","is_default":true,`+
		`"status":"paid","amount_paid":5000,"currency":"usd","payment":{"type":"payment_intent","payment_intent":"pi_1"}`)
	invoiceSent = invoice(1, "finalized", "open", plainInvoice+named)
	invoicePaid = invoice(9, "paid", "paid", plainInvoice+`,"amount_paid":5000`+named)
	refunded    = anonymous(charge(9, "refunded", 5000, 5000))
	fullRefund  = refund(9, "re_1", "succeeded", 5000)
	oldRenewal  = old(invoice(3, "paid", "paid", `"billing_reason":"subscription_cycle","subscription":"sub_1",`+
		`"subscription_details":{`+byMetadata+`},"total":5000,"amount_due":5000,"amount_paid":5000`+oldLinks))
)

var invoiceFlows = []flow{
	newFlow("only the Session names a subscription's order", "refunded 5000/5000",
		subscribed(5000, 5000, byReference), firstInvoice("{}"), invoicePayment, took(5000), refunded, fullRefund),
	newFlow("only the subscription names it", "charged_back 5000/0",
		firstInvoice(ofA), invoicePayment, took(5000), with(anonymous(chargeSucceeded), `"disputed":true`), dispute(9, "lost", 5000)),
	newFlow("only the intent names it", "paid 5000/0", firstInvoice("{}"), invoicePayment, intentSucceeded),
	newFlow("everything names it", "paid 5000/0", subscribed(5000, 5000, byMetadata), firstInvoice(ofA), invoicePayment, intentSucceeded, chargeSucceeded),
	newFlow("an old subscription, without its invoice's events", "refunded 5000/5000",
		old(subscribed(5000, 5000, byReference)), ofInvoice(took(5000)), ofInvoice(refunded)).withoutAPI(),
	newFlow("an old subscription names it, and the refund only its Charge", "refunded 5000/5000",
		edit(oldRenewal, "subscription_cycle", "subscription_create"), ofInvoice(took(5000)), withoutIntent(fullRefund)).withoutAPI(),
	newFlow("an invoice from before intents", "refunded 5000/5000",
		edit(invoicePaid, `"status"`, `"charge":"ch_1","status"`), withoutIntent(ofInvoice(refunded)),
		withoutIntent(ofInvoice(anonymous(chargeFailed)))).withoutAPI(),
	newFlow("a subscription by bank debit", "paid 5000/0", edit(subscribed(5000, 5000, byReference), `"paid"`, `"unpaid"`),
		anonymous(intent(1, "processing", "processing", "")), took(5000), firstInvoice("{}"), invoicePayment),
	newFlow("a subscription with a code", "paid 3500/0 discount-1500", subscribed(5000, 3500, byReference), paidBy(3500), took(3500),
		invoice(3, "paid", "paid", ofSubscription("subscription_create", "{}")+
			`,"subtotal":5000,"total_discount_amounts":[{"amount":1500}],"total":3500,"amount_due":3500,"amount_paid":3500`)),
	newFlow("a Session that does not show the customer's credit", "paid 4000/0 discount-1000",
		edit(subscribed(5000, 5000, byReference), `"created":3`, `"created":4`), edit(firstInvoice("{}"),
			`"amount_due":5000,"amount_paid":5000`, `"starting_balance":-1000,"ending_balance":0,"amount_due":4000,"amount_paid":4000`)),
	newFlow("a Session that creates an invoice", "paid 3500/0 discount-1500", with(checkout(5000, 3500, `"amount_discount":1500`), `"invoice":"in_1"`),
		billed(3500, `"subtotal":5000,"total_discount_amounts":[{"amount":1500}],"total":3500`), paidBy(3500), took(3500)),
	newFlow("a free Session that creates an invoice", "paid 0/0 discount-5000", with(checkout(5000, 0, `"amount_discount":5000`), `"invoice":"in_1"`),
		billed(0, `"subtotal":5000,"total_discount_amounts":[{"amount":5000}],"total":0`)),

	newFlow("a trial that the Session's metadata names", "paid 0/0 discount-5000", subscribed(0, 0, byMetadata), trialInvoice("")),
	newFlow("a trial that the subscription's metadata names", "paid 0/0 discount-5000", trialInvoice(`"order_id":"A"`)),
	newFlow("a trial whose Session shows the plan's price", "paid 0/0 discount-5000",
		edit(subscribed(0, 0, byMetadata), `"amount_subtotal":0`, `"amount_subtotal":5000`), trialInvoice("")),
	newFlow("a trial that the buyer names", "pending 0/0 ?underpaid", subscribed(0, 0, byReference), trialInvoice("")),
	newFlow("a code for the whole of a cheaper plan", "pending 0/0 ?underpaid", subscribed(100, 0, byMetadata),
		edit(trialInvoice(`"order_id":"A"`), `"subtotal":0`, `"subtotal":0,"total_discount_amounts":[{"amount":100}]`)),

	newFlow("an invoice is sent", "pending 0/0", invoiceSent),
	newFlow("its custom field names the order", "paid 5000/0",
		edit(invoicePaid, byMetadata, `"custom_fields":[{"name":"Order no.","value":"A"}]`)).with("order_id_key: [order_id, Order no.]"),
	newFlow("its payment fails", "failed 0/0", invoiceSent, invoice(2, "payment_failed", "open", plainInvoice+named+`,"attempt_count":1`)).withoutAPI(),
	newFlow("it fails and is tried again", "paid 5000/0", invoiceSent, anonymous(intentFailed),
		invoice(2, "payment_failed", "open", plainInvoice+named), took(5000), invoicePayment, invoicePaid),
	newFlow("it is voided", "cancelled 0/0", invoiceSent, invoice(9, "voided", "void", plainInvoice+named), anonymous(intentCancelled)),
	newFlow("an old one is voided", "cancelled 0/0",
		old(invoice(1, "finalized", "open", plainInvoice+named+oldLinks)), ofInvoice(with(anonymous(intentCancelled), `"cancellation_reason":"void_invoice"`))).withoutAPI(),
	newFlow("it is revised", "paid 5000/0", invoice(2, "voided", "void", plainInvoice+named), edit(invoicePaid, "in_1", "in_3")),
	newFlow("it is written off", "failed 0/0", invoiceSent, invoice(5, "marked_uncollectible", "uncollectible", plainInvoice+named)),
	newFlow("it is written off, and paid after all", "paid 5000/0", invoice(5, "marked_uncollectible", "uncollectible", plainInvoice+named), invoicePaid),
	newFlow("it is paid outside Stripe", "paid 5000/0", invoiceSent, anonymous(intentCancelled), invoicePaid,
		edit(invoicePayment, `"payment_intent","payment_intent":"pi_1"`, `"payment_record","payment_record":"pr_1"`)),
	newFlow("an old one is paid outside Stripe", "paid 5000/0", old(invoice(1, "finalized", "open", plainInvoice+named+oldLinks)),
		ofInvoice(anonymous(intentCancelled)), old(invoice(9, "paid", "paid", plainInvoice+named+oldLinks+`,"amount_paid":0,"paid_out_of_band":true`))).withoutAPI(),
	newFlow("a part is paid outside Stripe", "paid 5000/0", paidBy(3000), took(3000), invoicePaid),
	newFlow("and the intent's event is the later", "paid 5000/0", paidBy(3000), edit(took(3000), `"created":2`, `"created":10`), invoicePaid),
	newFlow("and the intent is refunded", "partially_refunded 5000/3000", paidBy(3000), took(3000), invoicePaid,
		forAmount("3000", anonymous(charge(20, "refunded", 5000, 5000))), refund(20, "re_1", "succeeded", 3000)),
	newFlow("one intent pays two invoices of an order", "paid 5000/0", took(5000), forAmount("3000", invoicePaid), paidBy(3000),
		edit(forAmount("2000", invoicePaid), "in_1", "in_3"), edit(edit(paidBy(2000), "in_1", "in_3"), "inpay_1", "inpay_3")),
	newFlow("a part is paid", "pending 3000/0 ?underpaid", with(invoiceSent, `"amount_paid":3000`), paidBy(3000), took(3000)),
	newFlow("all but its tax is paid", "pending 5000/0 tax+400 ?underpaid", invoicePayment, took(5000), invoice(1, "finalized", "open",
		`"subtotal":5000,"total_taxes":[{"amount":400,"tax_behavior":"exclusive"}],"total":5400,"amount_due":5400`+named)),
	newFlow("its coupon counts before invoice.paid comes", "paid 3500/0 discount-1500", ofInvoice(took(3500)), old(invoice(1, "finalized", "open",
		`"subtotal":5000,"total_discount_amounts":[{"amount":1500}],"total":3500,"amount_due":3500`+named+oldLinks))).withoutAPI(),
	newFlow("it and its intent both name the order of a deposit", "pending 2500/0 ?underpaid",
		edit(forAmount("2500", invoicePaid), "in_1", wholeID), referring(wholeID, forAmount("2500", intentSucceeded)), edit(paidBy(2500), "in_1", wholeID)),
	newFlow("and only the invoice payment links them", "pending 2500/0 ?underpaid", forAmount("2500", invoicePaid), forAmount("2500", intentSucceeded), paidBy(2500)),
	newFlow("two invoices and their intents all name the order", "paid 5000/0", forAmount("2500", invoicePaid), forAmount("2500", intentSucceeded), paidBy(2500),
		second(forAmount("2500", invoicePaid)), second(paidBy(2500))).withoutAPI(),
	newFlow("an intent pays a half, and an invoice is paid outside Stripe", "paid 5000/0", second(forAmount("2500", intentSucceeded)), forAmount("2500", invoicePaid),
		edit(paidBy(2500), `"payment_intent","payment_intent":"pi_1"`, `"payment_record","payment_record":"pr_1"`)).withoutAPI(),
	newFlow("an invoice payment that never comes", "pending 5000/0 ?underpaid", second(forAmount("2500", intentSucceeded)), forAmount("2500", invoicePaid)).withoutAPI(),
	newFlow("a shop's own reference links nothing", "paid 5000/0",
		referring("in_store", forAmount("2500", intentSucceeded)), referring("in_store", second(forAmount("2500", intentSucceeded)))),

	newFlow("an invoice's discounts, tax and shipping", "paid 4450/0 discount-1500 tax+350 shipping+600", paidBy(4450), took(4450),
		billed(4450, `"subtotal":4500,"total_discount_amounts":[{"amount":500},{"amount":1000}],"amount_shipping":600,"total":4450,`+
			`"total_pretax_credit_amounts":[{"amount":1500,"type":"discount"}],`+
			`"total_taxes":[{"amount":350,"tax_behavior":"exclusive"},{"amount":99,"tax_behavior":"inclusive"}]`)),
	newFlow("an old invoice's tax", "paid 5350/0 tax+350",
		billed(5350, `"subtotal":5000,"tax":449,"total_tax_amounts":[{"amount":350,"inclusive":false},{"amount":99,"inclusive":true}],"total":5350`)),
	newFlow("the oldest invoices' coupon and tax", "paid 3850/0 discount-1500 tax+350",
		billed(3850, `"subtotal":5000,"discount":{"coupon":{}},"tax":350,"total":3850`)),
	newFlow("a credit grant", "paid 4000/0 discount-1000",
		billed(4000, `"subtotal":5000,"total_pretax_credit_amounts":[{"amount":1000,"type":"credit_balance_transaction"}],"total":4000`)),
	newFlow("the customer's balance pays it all", "paid 0/0 discount-5000", billed(0, `"subtotal":5000,"total":5000,"starting_balance":-8000,"ending_balance":-3000`)),
	newFlow("the balance pays a part of a total that has its tax in it", "paid 4000/0 discount-1000", billed(4000,
		`"subtotal":4600,"total_taxes":[{"amount":400,"tax_behavior":"exclusive"}],"total":5000,"starting_balance":-1000,"ending_balance":0`)),
	newFlow("the customer's debt is added", "paid 5700/0 fee+700", billed(5700, `"subtotal":5000,"total":5000,"starting_balance":700,"ending_balance":0`)),
	newFlow("a credit note before payment", "paid 4000/0 discount-1000", invoiceSent, billed(4000, `"subtotal":5000,"total":5000,"pre_payment_credit_notes_amount":1000`)),
	newFlow("a credit note that is voided", "paid 5000/0", invoice(2, "updated", "open",
		`"subtotal":5000,"total":5000,"pre_payment_credit_notes_amount":1000,"amount_due":4000`+named), invoicePaid),
	newFlow("a credit note for all of it", "pending 0/0 ?underpaid", invoiceSent, billed(0, `"subtotal":5000,"total":5000,"pre_payment_credit_notes_amount":5000`)),
	newFlow("an amount due that no field explains", "pending 4000/0 ?underpaid", billed(4000, `"subtotal":5000,"total":5000`)),
	newFlow("a total that no field explains", "pending 4000/0 ?underpaid", billed(4000, `"subtotal":5000,"total":4000`)),

	newFlow("a renewal", "paid 5000/0", firstInvoice(ofA), renewal("subscription_cycle"), second(invoicePayment), second(took(5000)), second(refunded)),
	newFlow("an old renewal", "paid 5000/0", firstInvoice(ofA), second(oldRenewal), second(ofInvoice(took(5000)))).withoutAPI(),
	newFlow("other invoices of a subscription", "pending 0/0", renewal("subscription_update"), edit(renewal("subscription_threshold"), "in_2", "in_3"),
		edit(renewal("automatic_pending_invoice_item_invoice"), "in_2", "in_4"), edit(renewal("manual"), "in_2", "in_5")),
	newFlow("an invoice that the shop adds to a subscription for another order", "paid 5000/0", with(edit(renewal("manual"), `"A"`, `"B"`), byMetadata)),
	newFlow("a renewal as an order", "paid 5000/0; in_2 for 5000 is refunded 5000/5000",
		firstInvoice(ofA), renewal("subscription_cycle"), second(invoicePayment), second(took(5000)), second(refunded), second(fullRefund)).with("renewals: orders"),
	newFlow("a renewal with tax and credit", "pending 0/0; in_2 for 5400 is paid 4400/0 discount-1000", second(invoice(3, "paid", "paid",
		ofSubscription("subscription_cycle", ofA)+`,"subtotal":5000,"total_taxes":[{"amount":400,"tax_behavior":"exclusive"}],"total":5400,`+
			`"starting_balance":-1000,"ending_balance":0,"amount_due":4400,"amount_paid":4400`))).with("renewals: orders"),
	newFlow("a renewal fails", "pending 0/0; in_2 for 5000 is failed 0/0", second(invoice(3, "payment_failed", "open",
		ofSubscription("subscription_cycle", ofA)+`,"total":5000,"amount_due":5000`))).with("renewals: orders").withoutAPI(),
	newFlow("a downgrade that credits the customer", "pending 0/0", second(invoice(3, "paid", "paid", ofSubscription("subscription_update", ofA)+
		`,"subtotal":-900,"total":-900,"starting_balance":0,"ending_balance":-900,"amount_due":0,"amount_paid":0`))).with("renewals: orders"),
	newFlow("another shop's renewal", "pending 0/0", renewal("subscription_cycle"), second(invoicePayment), second(took(5000))).
		with("renewals: orders, require_metadata: {shop: eu}"),
}

func TestAnInvoiceWithSeveralPaymentsOpensAConflict(t *testing.T) {
	other := edit(second(paidBy(2000)), "in_2", "in_1")
	for _, arrival := range permute.All(reportsOf(t, "", invoicePaid, paidBy(3000), took(3000), other, second(took(2000)))) {
		s := newShop(t)
		for _, report := range arrival {
			s.apply(report)
		}
		True(t, s.String()+" has a conflict", strings.Contains(s.String(), "?conflict"))
	}
}

func TestARenewalsIntentCountsForTheFirstOrderOnlyUntilItsInvoiceComes(t *testing.T) {
	events := []string{second(intentSucceeded), second(invoicePayment), renewal("subscription_cycle")}
	for _, arrival := range permute.All(reportsOf(t, "", events...)) {
		s := newShop(t)
		s.apply(reportsOf(t, "", firstInvoice(ofA))[0])
		for _, report := range arrival {
			s.apply(report)
		}
		Equal(t, "the end", s.String(), "paid 5000/0")
	}
}

func TestAnInvoicesOwnIntentIsReadByHowTheInvoiceEnded(t *testing.T) {
	server, api := standIn(t, "")
	read := func(id string) string { return summary(api.Query(t.Context(), provider.Query{Only: id})) }
	unpaid := edit(invoicePayment, `"status":"paid"`, `"status":"open"`)
	put(server, invoiceSent, unpaid, anonymous(intent(1, "created", "requires_payment_method", "")))
	Equal(t, "once it is sent", read("in_1"), "in_1 A pending 0/0/0 final")
	put(server, with(invoiceSent, `"attempt_count":1`), anonymous(intentFailed))
	Equal(t, "after a decline", read("in_1"), "pi_1 A failed 0/0/0 final")
	put(server, invoicePaid, anonymous(intentCancelled))
	Equal(t, "paid outside Stripe", read("pi_1"), "pi_1 A succeeded 5000/0/0 final")
	put(server, edit(second(invoicePayment), "in_2", "in_1"), second(took(5000)))
	Equal(t, "paid by another intent", read("pi_1"), "pi_1  cancelled 0/0/0 final")
	Equal(t, "that intent", read("in_1"), "pi_2 A succeeded 5000/0/0 final")
}

func TestAnOrderIsSearchedForByEachKeyAndAmongInvoices(t *testing.T) {
	server, api := standIn(t, "order_id_key: [cart, order_id]")
	put(server, invoicePaid, invoicePayment, took(5000),
		edit(second(intentSucceeded), ofA, `{"cart":"B","order_id":"C"}`))
	for id, want := range map[string]string{"A": "pi_1 A succeeded 5000/0/0 final", "B": "pi_2 B succeeded 5000/0/0 final", "C": ""} {
		Equal(t, id, summary(api.Query(t.Context(), provider.Query{Order: id})), want)
	}
}

func TestAKeyNeedNotReadWhatOnlyExplainsAPayment(t *testing.T) {
	server, api := standIn(t, "")
	put(server, subscribed(5000, 5000, byReference), firstInvoice("{}"), second(intentSucceeded), edit(took(5000), "pi_1", "pi_3"))
	read := func(id string) string { return summary(api.Query(t.Context(), provider.Query{Only: id})) }
	server.Refuse(http.StatusForbidden, "invoices/in_1", "checkout/sessions")
	Equal(t, "a subscription's Session", read("cs_1"), "in_1 A succeeded 5000/0/0 final")
	Equal(t, "an intent that names its order", read("pi_2"), "pi_2 A succeeded 5000/0/0 final")
	True(t, "one that names none needs its Session", strings.Contains(read("pi_3"), "403"))
	gaps := api.Probe(t.Context())
	True(t, "the probe warns of Sessions", len(gaps) == 1 && gaps[0].Optional && strings.Contains(gaps[0].Fix, "Checkout Sessions"))
}

func TestAKeyThatCannotReadInvoicesStillReadsTheRest(t *testing.T) {
	server, api := standIn(t, "")
	put(server, intentSucceeded)
	Equal(t, "gaps before", len(api.Probe(t.Context())), 0)
	server.Refuse(http.StatusForbidden, "invoice_payments", "invoices/search")
	Equal(t, "a paid order", summary(api.Query(t.Context(), provider.Query{Order: "A"})), "pi_1 A succeeded 5000/0/0 final")
	Equal(t, "an unpaid one", summary(api.Query(t.Context(), provider.Query{Order: "B"})), "")
	gaps := api.Probe(t.Context())
	True(t, "the probe warns of it", len(gaps) == 1 && gaps[0].Optional)

	server.Refuse(http.StatusBadRequest, "payment_intents/search")
	Equal(t, "a refused search", summary(api.Query(t.Context(), provider.Query{Order: "B"})),
		"GET /v1/payment_intents/search: the API answered 400 Bad Request; if Stripe offers this account no search, set api.no_search")
}
