package stripe_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/stripe/stripetest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func connect(t *testing.T, server *stripetest.Server, key, apiKeys, endpointKeys string) (*provider.Client, error) {
	t.Helper()
	access := adapterWith(t, fmt.Sprintf("api: {key_env: KEY, base_url: %q, %s}, %s", server.URL, apiKeys, endpointKeys)).API
	return access.Connect(config.Env{"KEY": key}, provider.NewHTTPClient(access.API, func(int) {}))
}

func standIn(t *testing.T, endpointKeys string) (*stripetest.Server, *provider.Client) {
	t.Helper()
	t.Parallel()
	server := stripetest.New(t)
	api, err := connect(t, server, stripetest.Key, "rate: 1000", endpointKeys)
	Must(t, err)
	return server, api
}

func happening(stepType, p, item string, amount int64) provider.Step {
	return provider.Step{EventID: "evt_" + p + item, Type: stepType, Order: "A", Payment: p, Item: item, Amount: amount, Currency: "USD", At: time.Now()}
}

// summary gives each finding as "payment order stage captured/refunded/lost verdict".
func summary(findings []provider.Finding, err error) string {
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, finding := range findings {
		p := new(payment.Payment).With(finding.Facts)
		s := p.Totals("USD")
		lines = append(lines, fmt.Sprintf("%s %s %s %d/%d/%d %s", finding.Payment, p.OrderID, s.Stage, s.Captured, s.Refunded, s.Lost,
			[]string{"final", "in progress", "unclear"}[finding.Verdict]))
	}
	return strings.Join(lines, "; ")
}

func TestAPaymentIsReadWithAllItsRefundsAndDisputes(t *testing.T) {
	server, api := standIn(t, "")
	server.Simulate(happening(provider.PaymentSucceeded, "pi_1", "", 5000))
	for i := range 150 {
		server.Simulate(happening(provider.RefundSucceeded, "pi_1", fmt.Sprint("re_", i), 10))
	}
	server.Simulate(happening(provider.RefundFailed, "pi_1", "re_0", 10))
	server.Simulate(happening(provider.DisputeLost, "pi_1", "dp_1", 300))

	const want = "pi_1 A succeeded 5000/1490/300 final"
	Equal(t, "by its order", summary(api.Query(t.Context(), provider.Query{Order: "A"})), want)
	known := []*payment.Payment{{Key: payment.Key{ID: "ch_pi_1"}}, {Key: payment.Key{ID: "pi_1"}}}
	Equal(t, "by two of its ids", summary(api.Query(t.Context(), provider.Query{Order: "A", Payments: known})), want)
	for kind, id := range map[string]string{"refunds": "re_7", "disputes": "dp_1", "charges": "ch_pi_1"} {
		Equal(t, "by one of its "+kind, summary(api.Fetch(t.Context(), event.Lookup{Kind: kind, ID: id})), want)
	}
}

func TestWhatIsFoundOfOnePayment(t *testing.T) {
	server, api := standIn(t, "accounts: [acct_1]")
	intent := func(id, fields string) string {
		return fmt.Sprintf(`{"object":"payment_intent","id":%q,"amount":5000,"currency":"usd",%s}`, id, fields)
	}
	server.Simulate(happening(provider.PaymentPending, "pi_debit", "", 5000))
	server.Simulate(happening(provider.PaymentAuthorized, "pi_hold", "", 5000))
	server.Connected("acct_1").Simulate(happening(provider.PaymentSucceeded, "pi_connected", "", 5000))
	server.Put(
		intent("pi_checkout", `"status":"succeeded","amount_received":5000`),
		`{"object":"checkout.session","id":"cs_1","payment_intent":"pi_checkout","client_reference_id":"B","payment_status":"paid"}`,
		`{"object":"checkout.session","id":"cs_2","client_reference_id":"C","status":"expired"}`,
		`{"object":"charge","id":"ch_old","status":"succeeded","captured":true,"amount":900,"currency":"usd","metadata":{"order_id":"D"}}`,
		`{"object":"refund","id":"re_old","charge":"ch_old","status":"succeeded","amount":200,"currency":"usd"}`,
		intent("pi_cart", `"status":"requires_action"`),
		intent("pi_new", `"status":"teleporting"`),
		intent("pi_test", `"status":"succeeded","livemode":false`),
		intent("pi_bad", `"status":"succeeded","amount_received":"all"`),
	)
	for id, want := range map[string]string{
		"pi_debit":     "pi_debit A pending 0/0/0 in progress",
		"pi_hold":      "pi_hold A authorized 0/0/0 in progress",
		"pi_connected": "pi_connected A succeeded 5000/0/0 final",
		"pi_checkout":  "pi_checkout B succeeded 5000/0/0 final",
		"cs_1":         "pi_checkout B succeeded 5000/0/0 final",
		"cs_2":         "cs_2 C cancelled 0/0/0 final",
		"ch_old":       "ch_old D succeeded 900/200/0 final",
		"pi_cart":      "pi_cart  pending 0/0/0 final",
		"pi_new":       "pi_new  pending 0/0/0 unclear",
		"pi_test":      "the API's key is of the other mode, live or test, than the config's",
		"pi_bad":       "the API's answer: amount_received is not an integer from 0 to 2^53-1",
		"pi_missing":   "",
		"../events":    "",
		"search":       "",
	} {
		Equal(t, id, summary(api.Query(t.Context(), provider.Query{Only: id})), want)
	}
}

func TestASearchIsReadToItsEndAndKeepsToTheShop(t *testing.T) {
	server, api := standIn(t, "")
	for i := range 120 {
		server.Simulate(happening(provider.PaymentFailed, fmt.Sprint("pi_", i), "", 5000))
	}
	findings, err := api.Query(t.Context(), provider.Query{Order: "A"})
	Must(t, err)
	Equal(t, "findings", len(findings), 120)

	for apiKeys, endpointKeys := range map[string]string{"rate: 1000": "require_metadata: {shop: eu}", "no_search: true": ""} {
		api, err = connect(t, server, stripetest.Key, apiKeys, endpointKeys)
		Must(t, err)
		Equal(t, apiKeys+endpointKeys, summary(api.Query(t.Context(), provider.Query{Order: "A"})), "")
	}
}

func TestFaultsAreRetriedOrToldWithoutTheKey(t *testing.T) {
	for name, test := range map[string]struct {
		fault, count, requests int
		want                   string
	}{
		"a passing 429":   {http.StatusTooManyRequests, 2, 3, ""},
		"a passing 500":   {http.StatusInternalServerError, 1, 2, ""},
		"a timeout":       {stripetest.Silence, 1, 2, ""},
		"a lasting 503":   {http.StatusServiceUnavailable, stripetest.Always, 4, "GET /v1/events: the API answered 503 Service Unavailable"},
		"a refusal":       {http.StatusBadRequest, 1, 1, "GET /v1/events: the API answered 400 Bad Request"},
		"a redirect":      {http.StatusFound, 1, 1, "GET /v1/events: the API answered 302 Found"},
		"another server":  {stripetest.HTML, 1, 1, "GET /v1/events: the answer is not one of Stripe's; check api.base_url"},
		"a 404 of a path": {http.StatusNotFound, 1, 1, "GET /v1/events: the API answered 404 Not Found"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := stripetest.New(t)
			api, err := connect(t, server, stripetest.Key, "rate: 1000, timeout: 2s", "")
			Must(t, err)
			server.Fail(test.fault, test.count)
			Equal(t, "the error", summary(nil, api.Ping(t.Context())), test.want)
			Equal(t, "requests", server.Requests(""), test.requests)
		})
	}
}

func TestABadKeyIsNamedAndNotQuoted(t *testing.T) {
	server := stripetest.New(t)
	_, err := connect(t, server, "sk_test_1", "", "")
	Equal(t, "a test key", summary(nil, err), "the key in KEY is of the other mode, live or test, than the config's")

	api, err := connect(t, server, "rk_live_revoked", "", "")
	Must(t, err)
	Equal(t, "a revoked key", summary(nil, api.Ping(t.Context())),
		"GET /v1/events: the API answered 401 Unauthorized; check the key that api.key_env names, and its permissions")
}

func TestRequestsKeepToTheRate(t *testing.T) {
	t.Parallel()
	api, err := connect(t, stripetest.New(t), stripetest.Key, "rate: 20", "")
	Must(t, err)
	began := time.Now()
	for range 6 {
		Must(t, api.Ping(t.Context()))
	}
	if took := time.Since(began); took < 240*time.Millisecond {
		t.Errorf("6 requests at 20 a second took %v", took)
	}
}

func TestEventsAreListedForEachAccountWithinTheWindow(t *testing.T) {
	server, api := standIn(t, "accounts: [acct_1], event_types: [payment_intent.succeeded]")
	old := happening(provider.PaymentSucceeded, "pi_old", "", 1)
	old.At = old.At.Add(-time.Hour)
	server.Simulate(old)
	server.Simulate(happening(provider.PaymentFailed, "pi_disabled", "", 1))
	want := server.Simulate(happening(provider.PaymentSucceeded, "pi_own", "", 1)) +
		server.Connected("acct_1").Simulate(happening(provider.PaymentSucceeded, "pi_connected", "", 1))

	got := ""
	for page, err := range api.ListEvents(t.Context(), time.Now().Add(-time.Minute), time.Now()) {
		Must(t, err)
		for _, message := range page {
			got += string(message.Body)
		}
	}
	Equal(t, "events", got, want)
}

func TestAQuietWindowCostsOneRequest(t *testing.T) {
	server, api := standIn(t, "")
	server.Put(fmt.Sprintf(`{"object":"event","id":"evt_other","type":"customer.created","created":%d}`, time.Now().Unix()))
	want := server.Simulate(happening(provider.PaymentSucceeded, "pi_1", "", 1))
	got := ""
	for page, err := range api.ListEvents(t.Context(), time.Now().Add(-time.Hour), time.Now()) {
		Must(t, err)
		for _, message := range page {
			got += string(message.Body)
		}
	}
	Equal(t, "events", got, want)
	Equal(t, "requests", server.Requests(""), 1)
}

func TestAThinEventNamesItsObject(t *testing.T) {
	webhook := webhookWith(t, `accounts: [acct_1], api: {key_env: KEY, base_url: "http://127.0.0.1:1"}`)
	thin := func(eventType, more string) provider.Event {
		return readOne(t, webhook, `{"id":"evt_1","object":"v2.core.event","type":"v1.`+eventType+`","related_object":{"id":"x"}`+more+`}`)
	}
	for eventType, kind := range map[string]string{
		"payment_intent.canceled": "payment_intents", "charge.refunded": "charges", "charge.refund.updated": "refunds",
		"refund.failed": "refunds", "charge.dispute.closed": "disputes", "checkout.session.expired": "checkout/sessions",
		"invoice.payment_failed": "invoices", "invoice_payment.paid": "invoice_payments",
	} {
		Equal(t, eventType, *thin(eventType, "").Lookup, event.Lookup{Kind: kind, ID: "x"})
	}
	Equal(t, "another type", thin("customer.created", "").Ignored, provider.UnknownType)
	Equal(t, "another account", thin("refund.failed", `,"context":"acct_9"`).Ignored, provider.OtherAccount)
	Equal(t, "a path to a listed account", thin("refund.failed", `,"context":"acct_platform/acct_1"`).Ignored, "")
	Equal(t, "a path through it", thin("refund.failed", `,"context":"acct_1/acct_9"`).Ignored, provider.OtherAccount)
}

// If this fails after an update of stripe-go, read Stripe's changelog before you move apiVersion.
func TestRequestsAreThoseOfStripesOwnLibrary(t *testing.T) {
	requests := make(chan string, 3)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- fmt.Sprint(r.Method, r.URL, r.Header["Authorization"], r.Header["Stripe-Version"], r.Header["Stripe-Account"])
		http.Error(w, `{"error":{"type":"invalid_request_error","code":"resource_missing"}}`, http.StatusNotFound)
	}))
	defer server.Close()
	api, err := connect(t, &stripetest.Server{URL: server.URL}, stripetest.Key, "rate: 1000", "accounts: [acct_1]")
	Must(t, err)
	_, err = api.Fetch(t.Context(), event.Lookup{Kind: "payment_intents", ID: "pi_1"})
	Must(t, err)
	Equal(t, "accounts that were tried", len(requests), 2)

	backend := sdk.GetBackendWithConfig(sdk.APIBackend, &sdk.BackendConfig{URL: &server.URL, LeveledLogger: &sdk.LeveledLogger{}})
	params := &sdk.RawParams{Params: sdk.Params{StripeAccount: new("acct_1")}}
	_, _ = backend.(sdk.RawRequestBackend).RawRequest(http.MethodGet, "/v1/payment_intents/pi_1?expand%5B%5D=latest_charge", stripetest.Key, "", params)
	<-requests // that for the key's own account
	Equal(t, "the request", <-requests, <-requests)
}
