package stripe_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/stripe"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

var secrets = []signature.Secret{{Value: "whsec_test"}}

// adapterWith makes the adapter of a live endpoint that has these further keys.
func adapterWith(t testing.TB, keys string) provider.Adapter {
	t.Helper()
	cfg, err := config.Parse("test.yaml", []byte("endpoints: {stripe: {provider: stripe, secrets: [{env: S}], "+keys+"}}"))
	Must(t, err)
	adapter, err := stripe.New(cfg.Endpoints[0], true)
	Must(t, err)
	return adapter
}

func webhookWith(t testing.TB, keys string) *provider.Webhook { return adapterWith(t, keys).Webhook }

func readOne(t testing.TB, webhook *provider.Webhook, body string) provider.Event {
	t.Helper()
	events, err := webhook.Read(provider.Message{Body: []byte(body)})
	if err != nil || len(events) != 1 {
		t.Fatalf("got %d events and error %v from %s", len(events), err, body)
	}
	return events[0]
}

// edit replaces a part of a body, which must be there.
func edit(body, old, replacement string) string {
	if !strings.Contains(body, old) {
		panic(old + " is not in " + body)
	}
	return strings.Replace(body, old, replacement, 1)
}

func TestWhichEventsAreIgnored(t *testing.T) {
	connected := edit(intentSucceeded, `"livemode":true`, `"livemode":true,"account":"acct_1"`)
	for name, test := range map[string]struct {
		keys, body string
		want       provider.Ignored
	}{
		"test mode":                  {"", edit(intentSucceeded, `"livemode":true`, `"livemode":false`), provider.OtherMode},
		"a connected account":        {"", connected, provider.OtherAccount},
		"another connected account":  {"accounts: [acct_2]", connected, provider.OtherAccount},
		"a listed account":           {"accounts: [acct_1]", connected, ""},
		"a listed account's test":    {"accounts: [acct_1]", edit(connected, "true", "false"), provider.OtherMode},
		"the platform's own account": {"accounts: [acct_1]", intentSucceeded, ""},
		"no metadata":                {"require_metadata: {shop: eu}", intentSucceeded, provider.OtherMetadata},
		"another shop's metadata":    {"require_metadata: {shop: eu}", edit(intentSucceeded, `"A"`, `"A","shop":"us"`), provider.OtherMetadata},
		"this shop's metadata":       {"require_metadata: {shop: eu}", edit(intentSucceeded, `"A"`, `"A","shop":"eu"`), ""},
		"a refund needs no metadata": {"require_metadata: {shop: eu}", refund(5, "re_1", "succeeded", 100), ""},
		"a disabled type":            {"event_types: [charge.refunded]", intentSucceeded, provider.DisabledType},
		"an unknown type":            {"", envelope(1, "customer.created", `"object":"customer"`), provider.UnknownType},
		"an intent's new status":     {"", intent(1, "processing", "dozing", ""), provider.UnknownStatus},
		"a refund's new status":      {"", refund(1, "re_1", "dozing", 100), provider.UnknownStatus},
		"a dispute's new status":     {"", dispute(1, "dozing", 100), provider.UnknownStatus},
		"a draft invoice":            {"", invoice(1, "updated", "draft", plainInvoice), provider.NoPayment},
		"an invoice's new status":    {"", invoice(1, "updated", "dozing", plainInvoice), provider.UnknownStatus},
		"another shop's invoice":     {"require_metadata: {shop: eu}", invoice(1, "paid", "paid", plainInvoice+named), provider.OtherMetadata},
		"a subscription's metadata":  {"require_metadata: {shop: eu}", edit(firstInvoice(ofA), `"A"`, `"A","shop":"eu"`), ""},
		"a setup session":            {"", envelope(1, "checkout.session.completed", `"object":"checkout.session","id":"cs_1","mode":"setup"`), provider.NoPayment},
		"a cash balance's refund":    {"", edit(refund(1, "re_1", "succeeded", 100), links, `"charge":null`), provider.NoPayment},
		"a thin event": {"", `{"id":"evt_1","object":"v2.core.event","type":"v1.payment_intent.succeeded",
			"created":"2027-01-05T10:00:00.000Z","livemode":true}`, provider.ThinEvent},
	} {
		Equal(t, name, readOne(t, webhookWith(t, test.keys), test.body).Ignored, test.want)
	}
}

func TestAnEventIsKeyedByItsOrderOrElseItsPayment(t *testing.T) {
	refunded := refund(1, "re_1", "succeeded", 100)
	for name, test := range map[string]struct{ keys, body, want string }{
		"an intent":                   {"", intentSucceeded, "A"},
		"a key of the shop's own":     {"order_id_key: cart.id", edit(intentSucceeded, `"A"`, `"A","cart.id":"C"`), "C"},
		"the first key that is there": {"order_id_key: [cart, order_id, ref]", edit(intentSucceeded, `"A"`, `"A","ref":"R"`), "A"},
		"an invoice":                  {"", firstInvoice(ofA), "A"},
		"an invoice payment":          {"", invoicePayment, "pi_1"},
		"a renewal":                   {"", edit(renewal("subscription_cycle"), `"status"`, `"metadata":{"order_id":"A"},"status"`), "in_2"},
		"no metadata":                 {"", anonymous(intentSucceeded), "pi_1"},
		"a session":                   {"", session(1, "completed", "paid"), "A"},
		"a customer's reference":      {"no_client_reference: true", session(1, "completed", "paid"), "pi_1"},
		"a refund's own metadata":     {"", edit(refunded, links, links+`,"metadata":{"order_id":"B"}`), "pi_1"},
		"a refund with no intent":     {"", withoutIntent(refunded), "ch_1"},
		"an expanded link":            {"", edit(refunded, `"pi_1"`, `{"id":"pi_1"}`), "pi_1"},
		"something other than one":    {"", "<html>", ""},
	} {
		Equal(t, name, webhookWith(t, test.keys).Key([]byte(test.body)), test.want)
	}
}

func TestAnUnreadableEventNamesItsField(t *testing.T) {
	webhook := webhookWith(t, "")
	for _, test := range []struct{ old, replacement, want string }{
		{`"amount":5000`, `"amount":50.00`, "data.object.amount is not an integer from 0 to 2^53-1"},
		{`"amount":5000`, `"amount":null`, "data.object.amount is missing"},
		{`"usd"`, `"dollars"`, "data.object.currency is not a three-letter code"},
		{`"id":"pi_1"`, `"id":null`, "data.object.id is missing"},
		{`"livemode":true`, `"livemode":"true"`, "livemode is neither true nor false"},
		{`"created":2`, `"created":1800000000000`, "created is not a time in Unix seconds"},
		{`"object":"payment_intent"`, `"object":"customer"`, "data.object.object is not one that this type of event holds"},
		{`5000,"currency":"usd"`, `5050,"currency":"isk"`, "data.object.amount has more decimals than its currency"},
	} {
		_, err := webhook.Read(provider.Message{Body: []byte(edit(intentSucceeded, test.old, test.replacement))})
		Equal(t, test.replacement, fmt.Sprint(err), test.want)
	}
}

func TestAmountsAreInISOMinorUnits(t *testing.T) {
	webhook := webhookWith(t, "")
	for currency, want := range map[string]int64{
		"usd": 5000, "huf": 5000, "twd": 5000, "idr": 5000, "cop": 5000, "rsd": 5000, "all": 5000, "lbp": 5000,
		"jpy": 5000, "clp": 5000, "kwd": 5000, "tnd": 5000, "isk": 50, "ugx": 50, "mga": 500000,
	} {
		attempt := readOne(t, webhook, edit(intentSucceeded, "usd", currency)).Report.Facts[0]
		Equal(t, currency, [2]int64{attempt.Amount, attempt.Captured}, [2]int64{want, want})
		Equal(t, "currency", attempt.Currency, strings.ToUpper(currency))
	}
}

func TestSimulatedStepsVerifyAndReadBack(t *testing.T) {
	webhook, now := webhookWith(t, "order_id_key: cart, require_metadata: {shop: eu}"), time.Unix(1800000000, 0)
	verifier, err := adapterWith(t, "").NewVerifier(secrets)
	Must(t, err)
	stages := strings.Fields("pending authorized succeeded failed cancelled succeeded failed open won lost")
	for i, stepType := range provider.StepTypes {
		step := provider.Step{EventID: "evt_1", Type: stepType, Order: "A", Payment: "pi_1", Item: "x_1", Amount: 500, Currency: "ISK", At: now}
		message, err := webhook.Simulate(step, secrets[0].Value, now)
		Must(t, err)
		Must(t, verifier(t.Context(), provider.Request{Header: message.Header, Body: message.Body, ReceivedAt: now}))
		report := readOne(t, webhook, string(message.Body)).Report
		Must(t, report.Validate())
		Equal(t, stepType, fmt.Sprintf("%s %s %d", report.Payment, report.Facts[0].Stage, report.Facts[0].Amount), "pi_1 "+stages[i]+" 500")
	}
}
