package paypal_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/apitest"
	. "github.com/tillwire/tillwire/internal/provider/paypal/paypaltest"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

const keys = "provider: paypal, webhook_id: " + WebhookID

func told(eventType string, resource apitest.Entity) provider.Message {
	return provider.Message{Body: []byte(Event(eventType, resource).String())}
}

func only(entity apitest.Entity) []apitest.Entity { return []apitest.Entity{entity} }

func withBreakdown(unit apitest.Entity, value, parts string) apitest.Entity {
	return unit.With("amount", fmt.Sprintf(`{"currency_code":"USD","value":%q,"breakdown":{"item_total":%s,%s}}`, value, Amount("50.00"), parts))
}

func TestStoriesEndAlikeInEveryOrder(t *testing.T) {
	e, _ := providertest.Endpoint(t, keys)
	completed := func(capture apitest.Entity) provider.Message { return told("PAYMENT.CAPTURE.COMPLETED", capture) }
	refunded := func(id, value string, minutes int) provider.Message {
		return told("PAYMENT.CAPTURE.REFUNDED", Refund(id, "C", "COMPLETED", value, minutes))
	}
	resolved := func(outcome string) provider.Message {
		return told("CUSTOMER.DISPUTE.RESOLVED", Dispute("D", "C", outcome))
	}
	orderOf := func(units ...apitest.Entity) provider.Message {
		return told("CHECKOUT.ORDER.COMPLETED", Order("COMPLETED", units...))
	}
	var (
		capture  = Capture("C", "COMPLETED")
		paid     = completed(capture)
		pending  = told("PAYMENT.CAPTURE.PENDING", Capture("C", "PENDING"))
		held     = told("PAYMENT.AUTHORIZATION.CREATED", Authorization("H", "CREATED"))
		voided   = told("PAYMENT.AUTHORIZATION.VOIDED", Authorization("H", "VOIDED"))
		first    = completed(CaptureOf("H", "C", "COMPLETED", "20.00"))
		second   = completed(At(CaptureOf("H", "C2", "COMPLETED", "30.00"), 5))
		disputed = told("CUSTOMER.DISPUTE.CREATED", Dispute("D", "C", ""))
		reversed = told("PAYMENT.CAPTURE.REVERSED", Refund("V", "C", "COMPLETED", "-50.00", 200))
		cheaper  = capture.With("amount", Amount("44.95"))
		coupon   = `"discount":` + Amount("10.00") + `,"shipping":` + Amount("4.95")
	)
	for name, story := range map[string]struct {
		want     string
		messages []provider.Message
	}{
		"an approved order is not paid":          {"pending 0/0", []provider.Message{told("CHECKOUT.ORDER.APPROVED", Order("APPROVED", Unit("A", nil, nil, nil)))}},
		"a completed order's capture is pending": {"pending 0/0", []provider.Message{pending, orderOf(Unit("A", nil, only(Capture("C", "PENDING")), nil))}},
		"a pending capture completes":            {"paid 5000/0", []provider.Message{pending, paid, paid}},
		"a pending capture is denied":            {"failed 0/0", []provider.Message{pending, told("PAYMENT.CAPTURE.DENIED", Capture("C", "DECLINED"))}},
		"the order's event repeats the capture":  {"paid 5000/0", []provider.Message{paid, orderOf(Unit("A", nil, only(capture), nil))}},
		"a second card in the same order":        {"paid 5000/0", []provider.Message{told("PAYMENT.CAPTURE.DECLINED", Capture("C0", "DECLINED")), paid}},
		"one checkout pays two orders": {"paid 5000/0", []provider.Message{
			orderOf(Unit("B", nil, only(Capture("CB", "COMPLETED").WithText("custom_id", "B")), nil), Unit("A", nil, only(capture.With("custom_id", "null")), nil)),
		}},
		"the buyer pays twice":                {"paid 10000/0 ?overpaid", []provider.Message{paid, completed(Capture("C2", "COMPLETED"))}},
		"a hold":                              {"authorized 0/0", []provider.Message{held, orderOf(Unit("A", only(Authorization("H", "CREATED")), nil, nil))}},
		"a hold is voided":                    {"cancelled 0/0", []provider.Message{held, voided}},
		"a hold's capture is declined":        {"authorized 0/0", []provider.Message{held, told("PAYMENT.CAPTURE.DECLINED", CaptureOf("H", "C", "DECLINED", "50.00"))}},
		"a hold is captured in parts":         {"partially_refunded 5000/700", []provider.Message{held, first, second, refunded("R", "7.00", 9)}},
		"the rest of a hold is voided":        {"paid 2000/0", []provider.Message{held, first, voided}},
		"only one event knows of the hold":    {"paid 5000/0", []provider.Message{held, paid, orderOf(Unit("A", only(Authorization("H", "CAPTURED")), only(capture), nil))}},
		"a coupon and shipping":               {"paid 4495/0", []provider.Message{completed(cheaper), orderOf(withBreakdown(Unit("A", nil, only(cheaper), nil), "44.95", coupon))}},
		"a breakdown of more than is paid":    {"pending 100/0 ?underpaid", []provider.Message{orderOf(withBreakdown(Unit("A", nil, only(capture.With("amount", Amount("1"))), nil), "44.95", coupon))}},
		"two refunds":                         {"refunded 5000/5000", []provider.Message{paid, refunded("R", "7.00", 9), refunded("S", "43", 10)}},
		"a pending refund":                    {"paid 5000/0", []provider.Message{paid, told("PAYMENT.REFUND.PENDING", Refund("R", "C", "PENDING", "50.00", 9))}},
		"a refund names an order of its own":  {"refunded 5000/5000", []provider.Message{paid, told("PAYMENT.CAPTURE.REFUNDED", Refund("R", "C", "COMPLETED", "50.00", 9).WithText("invoice_id", "credit-note-7"))}},
		"a reversal without a dispute":        {"charged_back 5000/0", []provider.Message{paid, reversed}},
		"a loss is told twice":                {"charged_back 5000/0", []provider.Message{paid, disputed, reversed, resolved("RESOLVED_BUYER_FAVOUR")}},
		"a loss is told three times":          {"refunded 5000/5000", []provider.Message{paid, disputed, reversed, refunded("R", "50.00", 300), resolved("RESOLVED_BUYER_FAVOUR")}},
		"a capture has an invoice of its own": {"paid 5000/0", []provider.Message{held, completed(CaptureOf("H", "C", "COMPLETED", "50.00").WithText("invoice_id", "INV-1"))}},
		"a win gives the reversal back":       {"paid 5000/0", []provider.Message{paid, disputed, reversed, resolved("RESOLVED_SELLER_FAVOUR")}},
		"the shop ends a dispute by a refund": {"refunded 5000/5000", []provider.Message{paid, disputed, refunded("R", "50.00", 300), resolved("RESOLVED_BUYER_FAVOUR")}},
		"a won dispute is appealed": {"disputed 5000/0", []provider.Message{
			paid, resolved("RESOLVED_SELLER_FAVOUR"), told("CUSTOMER.DISPUTE.UPDATED", Dispute("D", "C", "").WithText("dispute_life_cycle_stage", "PRE_ARBITRATION")),
		}},
		"an unclear outcome":            {"paid 5000/0 ?conflict", []provider.Message{paid, disputed, resolved("RESOLVED_WITH_PAYOUT")}},
		"an unclear outcome and a loss": {"charged_back 5000/0 ?conflict", []provider.Message{paid, reversed, resolved("NONE")}},
	} {
		t.Run(name, func(t *testing.T) { providertest.EndsAs(t, e, "USD", story.messages, story.want) })
	}
}

func totals(t *testing.T, messages ...provider.Message) string {
	e, _ := providertest.Endpoint(t, keys)
	var reports []payment.Report
	for _, message := range messages {
		events, err := e.Read(message)
		if err != nil {
			return err.Error()
		}
		reports = append(reports, events[0].Report)
	}
	return providertest.Totals(reports...)
}

func TestALossCountsOnce(t *testing.T) {
	paid := told("PAYMENT.CAPTURE.COMPLETED", Capture("C", "COMPLETED"))
	reversed := func(id, value string) provider.Message {
		return told("PAYMENT.CAPTURE.REVERSED", Refund(id, "C", "COMPLETED", value, 300))
	}
	refunded := func(minutes int) provider.Message {
		return told("PAYMENT.CAPTURE.REFUNDED", Refund("R", "C", "COMPLETED", "10.00", minutes))
	}
	lost := told("CUSTOMER.DISPUTE.RESOLVED", Dispute("D", "C", "").WithText("status", "RESOLVED").WithTime("update_time", Minute(300)).
		With("dispute_outcome", `{"outcome_code":"RESOLVED_BUYER_FAVOUR","amount_refunded":`+Amount("20.00")+"}"))
	for name, c := range map[string]struct {
		messages []provider.Message
		want     string
	}{
		"a partial reversal":          {[]provider.Message{reversed("V", "20.00")}, "lost 2000"},
		"a partly lost dispute":       {[]provider.Message{lost}, "lost 2000"},
		"both":                        {[]provider.Message{lost, reversed("V", "20.00")}, "lost 2000"},
		"and another reversal":        {[]provider.Message{lost, reversed("V", "20.00"), reversed("W", "5.00")}, "lost 2500"},
		"a refund before the dispute": {[]provider.Message{lost, refunded(50)}, "refunded 1000, lost 2000"},
		"a refund during the dispute": {[]provider.Message{lost, refunded(200)}, "refunded 1000, lost 1000"},
		"and a reversal of it all":    {[]provider.Message{lost, refunded(200), reversed("V", "20.00")}, "refunded 1000, lost 1000"},
		"and a much later reversal":   {[]provider.Message{lost, refunded(200), told("PAYMENT.CAPTURE.REVERSED", Refund("V", "C", "COMPLETED", "20.00", 90000))}, "refunded 1000, lost 2000"},
		"a refund after the dispute":  {[]provider.Message{lost, refunded(2000)}, "refunded 1000, lost 2000"},
		"a reversal listed as refund": {[]provider.Message{refunded(300), reversed("R", "10.00")}, "lost 1000"},
	} {
		Equal(t, name, totals(t, append(c.messages, paid)...), "C for A: succeeded 5000 USD, captured 5000, "+c.want)
	}
}

func TestAmountsGoByTheCurrencyAndNotByTheDigits(t *testing.T) {
	for amount, want := range map[string]string{
		"50 USD": "succeeded 5000 USD", ".5 USD": "succeeded 50 USD", "19.99 USD": "succeeded 1999 USD", "5000 JPY": "succeeded 5000 JPY",
		"5000 HUF": "succeeded 500000 HUF", "300 TWD": "succeeded 30000 TWD",
		"1.005 USD": "value has more decimals than its currency", "1,000.00 USD": "value is not a decimal number", "1e3 USD": "value is not a decimal number",
		"-5 USD": "amount is outside", "9007199254740992 JPY": "value is too large", strings.Repeat("0", 100) + "1 USD": "value is too large",
	} {
		value, currency, _ := strings.Cut(amount, " ")
		capture := Capture("C", "COMPLETED").With("amount", fmt.Sprintf(`{"currency_code":%q,"value":%q}`, currency, value))
		Contains(t, amount, totals(t, told("PAYMENT.CAPTURE.COMPLETED", capture)), want)
	}
}

func TestWhatCannotCountIsIgnoredOrRefused(t *testing.T) {
	e, _ := providertest.Endpoint(t, keys)
	for message, want := range map[*provider.Message]string{
		new(told("CHECKOUT.ORDER.APPROVED", Order("APPROVED"))):                                                     "no_payment",
		new(told("PAYMENT.SALE.COMPLETED", Capture("C", "COMPLETED"))):                                              "unknown_type",
		new(told("PAYMENT.CAPTURE.COMPLETED", apitest.Entity{}.WithText("id", "C").WithText("state", "completed"))): "unknown_status",
		new(told("PAYMENT.CAPTURE.COMPLETED", Capture("C", "FROZEN"))):                                              "unknown_status",
		new(told("CUSTOMER.DISPUTE.CREATED", Dispute("D", "", ""))):                                                 "no_payment",
		new(told("PAYMENT.CAPTURE.REFUNDED", Refund("R", "C", "COMPLETED", "1", 0).With("links", "[]"))):            "resource.links has no link up to a capture",
	} {
		Equal(t, string(message.Body), providertest.Outcome(e, *message), want)
	}
	for keys, want := range map[string]string{
		"provider: paypal":                         "webhook_id must be the id",
		"provider: paypal, webhook_id: WEBHOOK_ID": "is that of PayPal's simulator",
		keys + ", confirm: true":                   "confirm needs api",
		keys + ", api: {key_env: KEY}":             "api.client_id is missing",
	} {
		_, err := providertest.Configure(keys)
		Contains(t, keys, fmt.Sprint(err), want)
	}
}

func TestPublicPayloads(t *testing.T) {
	e, _ := providertest.Endpoint(t, keys)
	read := func(file string) provider.Message {
		return provider.Message{Body: providertest.PublicPayload(t, "paypal/"+file+".json")}
	}
	for file, want := range map[string]string{
		"capture-completed": "5B223658W54364539: alias 5B223658W54364539, capture 5B223658W54364539 succeeded 131 GBP, attempt succeeded 131 GBP",
		"capture-denied":    "2W543679LP5841156: alias 7NW873794T343360M, capture 7NW873794T343360M failed 251 AUD, attempt failed 251 AUD",
		"capture-refunded":  "0JF852973C016714D: refund 1Y107995YT783435V succeeded 99 USD",
		"capture-reversed":  "4L335234718889942: chargeback 09E71677NS257044M 251 USD",
		"dispute-created":   "00D10444LD479031K: dispute PP-000-042-663-135 open 300 USD",
		"dispute-resolved":  "6Y199803HH2987814: dispute PP-D-4805 lost 643 USD",
		"order-completed":   "3C679366HH908993F: alias 3C679366HH908993F, capture 3C679366HH908993F succeeded 10000 USD, attempt succeeded 10000 USD",
	} {
		events, err := e.Read(read(file))
		Must(t, err)
		Equal(t, file, providertest.Summary(events[0].Report), want)
	}
	Equal(t, "order-approved", providertest.Outcome(e, read("order-approved")), "no_payment")
}

func FuzzWebhook(f *testing.F) {
	e, _ := providertest.Endpoint(f, "provider: paypal, "+Settings(f.TempDir()))
	check := providertest.BoundMemory(f, e, provider.PaymentSucceeded)
	unit := withBreakdown(Unit("A", only(Authorization("H", "CREATED")), only(Capture("C", "COMPLETED")), nil), "50", `"shipping":`+Amount("0"))
	hostile.AddJSON(f, Event("CHECKOUT.ORDER.COMPLETED", Order("COMPLETED", unit)).String())
	hostile.AddJSON(f, Event("CUSTOMER.DISPUTE.RESOLVED", Dispute("D", "C", "NONE")).String())
	f.Add(told("PAYMENT.CAPTURE.REVERSED", Refund("R", "C", "COMPLETED", "-1", 0)).Body)
	f.Fuzz(check)
}

func TestAPaymentKeepsTheIDOfPayPalsOrder(t *testing.T) {
	e, _ := providertest.Endpoint(t, keys)
	capture := CaptureOf("AUTH", "CAP", "COMPLETED", "50.00")
	Equal(t, "a capture's references", providertest.References(t, e, told("PAYMENT.CAPTURE.COMPLETED", capture)), "ORDER")
	whole := Order("COMPLETED", Unit("A", nil, only(capture), nil))
	Equal(t, "an order's", providertest.References(t, e, told("CHECKOUT.ORDER.COMPLETED", whole)), "ORDER")
}
