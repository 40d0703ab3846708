package generic_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const acme = `endpoints:
  e:
    provider: hmac
    secrets: [{env: S}]
    mapping:
      paths:
        id: event_id
        type: event
        order_id: data.items.0.order
        payment_id: data.id
        amount: data.total
        currency: data.currency
        occurred_at: created
      paths_for:
        refund: {refund_id: data.id, payment_id: data.charge, order_id: ""}
        payment.authorized: {amount: data.held}
      types:
        charge.paid: payment.succeeded
        charge.held: Payment.Authorized
        refund.settled: refund.succeeded
      amounts: Decimal
      times: unix_seconds
`

const acmePaid = `{"event_id":"ev_1","event":"charge.paid","created":1800000000,"version":"2027-01",` +
	`"data":{"id":"ch_1","items":[{"order":"A"}],"total":"19.90","currency":"eur"}}`

// mapped returns the endpoint of acme with pairs of old and new text replaced.
func mapped(edits ...string) (*endpoint.Endpoint, error) {
	cfg, err := config.Parse("f.yaml", []byte(strings.NewReplacer(edits...).Replace(acme)))
	if err != nil {
		return nil, err
	}
	set, err := endpoint.NewSet(cfg)
	return set["e"], err
}

// describe puts in a line what an endpoint makes of a message.
func describe(e *endpoint.Endpoint, message provider.Message) string {
	events, err := e.Read(message)
	if err != nil {
		return err.Error()
	} else if events[0].Ignored != "" {
		return string(events[0].Ignored)
	}
	report := events[0].Report
	fact := report.Facts[0]
	return fmt.Sprintf("%s key=%s %s%v %s[%s] %s %d %s at=%d", events[0].ID, e.Webhook.Key(message.Body),
		report.Payment, report.Orders(), fact.Kind, fact.ID, fact.Stage, fact.Amount, fact.Currency, fact.At)
}

func TestAMappingReadsAnotherPayload(t *testing.T) {
	const paidLine = "ev_1 key=A ch_1[A] attempt[] succeeded 1990 EUR at=1800000000000000"
	type edits = []string
	milliseconds, minor := edits{"unix_seconds", "unix_milliseconds"}, edits{"Decimal", "minor_units"}
	joinedType := edits{"type: event", "type: event + data.state", "charge.paid:", "charge.paid + true:"}
	joinedID := edits{"id: event_id", "id: event + data.id"}
	for name, test := range map[string]struct {
		config, body edits
		want         string
	}{
		"as it is":              {nil, nil, paidLine},
		"a family's paths":      {nil, edits{"charge.paid", "refund.settled", `"id":"ch_1"`, `"id":"rf_1","charge":"ch_1"`}, "ev_1 key=ch_1 ch_1[] refund[rf_1] succeeded 1990 EUR"},
		"a type's paths":        {nil, edits{"charge.paid", "charge.held", `"total"`, `"held":7,"total"`}, "authorized 700 EUR"},
		"the narrower paths":    {edits{"refund: {", "Refund.Succeeded: {amount: sum}\n        refund: {amount: x, "}, edits{`"charge.paid"`, `"refund.settled","sum":1`, `"id"`, `"charge":1,"id"`}, " 100 EUR"},
		"a type not listed":     {nil, edits{"charge.paid", "payment.succeeded"}, "unknown_type"},
		"a type turned off":     {edits{"    mapping:", "    event_types: [charge.held]\n    mapping:"}, nil, "disabled_type"},
		"a type with zeros":     {edits{"charge.paid", "00", "charge.held", "0"}, edits{"charge.paid", "00"}, paidLine},
		"a type as a number":    {edits{"charge.paid", "2"}, edits{`"charge.paid"`, "2"}, paidLine},
		"a joined type":         {joinedType, edits{`"total"`, `"state":true,"total"`}, paidLine},
		"another status":        {joinedType, edits{`"total"`, `"state":false,"total"`}, "unknown_type"},
		"no status":             {joinedType, nil, "unknown_type"},
		"a joined id":           {joinedID, edits{"ch_1", "ch+1"}, `charge.paid+ch\+1 key=A`},
		"half a joined id":      {joinedID, edits{`"id"`, `"ID"`}, "data.id is missing"},
		"a dot in a name":       {edits{"data.items.0.order", `meta\.order`}, edits{`"version"`, `"meta.order":"A","version"`}, paidLine},
		"an empty array":        {nil, edits{`{"order":"A"}`, ""}, "key=ch_1 ch_1[] attempt"},
		"text for an object":    {nil, edits{`{"order":"A"}`, `"A"`}, "data.items.0 is not an object"},
		"an object twice":       {nil, edits{`"version"`, `"data":{},"version"`}, "data appears twice"},
		"no amount":             {nil, edits{`"19.90"`, "null"}, "data.total is missing"},
		"a decimal number":      {nil, edits{`"19.90"`, "19.9"}, paidLine},
		"what a float misses":   {nil, edits{`"19.90"`, "90071992547409.91"}, " 9007199254740991 EUR"},
		"a cent too many":       {nil, edits{"19.90", "90071992547409.92"}, "amount is outside 0 to 2^53-1"},
		"no decimals":           {nil, edits{"19.90", "1990.00", "eur", "JPY"}, " 1990 JPY"},
		"three decimals":        {nil, edits{"eur", "KWD"}, " 19900 KWD"},
		"a part of a cent":      {nil, edits{"19.90", "19.905"}, "data.total has more decimals than its currency"},
		"a comma":               {nil, edits{"19.90", "19,90"}, "data.total is not a decimal number"},
		"a sign":                {nil, edits{"19.90", "-19.90"}, "data.total is not a decimal number"},
		"an exponent":           {nil, edits{`"19.90"`, "1e2"}, "data.total is not a decimal number"},
		"minor units":           {minor, edits{`"19.90"`, "1990"}, paidLine},
		"minor units in quotes": {minor, edits{"19.90", "1990"}, paidLine},
		"a decimal for them":    {minor, nil, "data.total is not an integer"},
		"a fixed currency":      {edits{"        currency: data.currency\n", "", "      amounts", "      fixed_currency: kwd\n      amounts"}, nil, " 19900 KWD"},
		"a part of a second":    {nil, edits{"1800000000", `"1800000000.25"`}, "at=1800000000250000"},
		"milliseconds":          {milliseconds, edits{"1800000000", "1800000000123"}, "at=1800000000123000"},
		"seconds for them":      {milliseconds, nil, "created is not a time in unix_milliseconds"},
		"them for seconds":      {nil, edits{"1800000000", "1800000000123"}, "created is not a time in unix_seconds"},
		"a duration for a time": {nil, edits{"1800000000", `"500000h1"`}, "created is not a time in unix_seconds"},
		"RFC 3339":              {edits{"unix_seconds", "RFC3339"}, edits{"1800000000", `"2027-01-15T13:00:00+05:00"`}, paidLine},
		"an id in a header":     {edits{"hmac", "standard", "        id: event_id\n", ""}, nil, "msg_1 key=A"},
	} {
		t.Run(name, func(t *testing.T) {
			e, err := mapped(test.config...)
			Must(t, err)
			body := strings.NewReplacer(test.body...).Replace(acmePaid)
			if got := describe(e, provider.Message{Header: http.Header{"Webhook-Id": {"msg_1"}}, Body: []byte(body)}); !strings.Contains(got, test.want) {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestAMappingMayChangeOneThing(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: hmac, order_id_key: cart, mapping: {amounts: decimal, fixed_currency: EUR}")
	Equal(t, "reading", describe(e, payload("payment.succeeded", `"cart":7,"amount":"1.5"`)), "1 key=7 7[7] attempt[] succeeded 150 EUR at=0")
	e, _ = providertest.Endpoint(t, "provider: hmac")
	Equal(t, "without a mapping", describe(e, payload("payment.succeeded", `"order_id":7,"amount":"15","currency":"EUR"`)), "amount is not an integer from 0 to 2^53-1")
}

func TestAMistakeInAMappingIsNamedWithItsLine(t *testing.T) {
	for _, test := range []struct{ old, replacement, want string }{
		{"paths:", "fields:", `6: unknown field "fields"`},
		{"order_id: data.items", "order: data.items", "9: endpoints.e.mapping.paths.order is none of the fields [id type order_id"},
		{"items.0", "items[0]", "9: endpoints.e.mapping.paths.order_id must be a path of names and positions"},
		{"data.total", "$.data.total", "11: endpoints.e.mapping.paths.amount must be a path"},
		{"data.total", "/data/total", "11: endpoints.e.mapping.paths.amount must be a path"},
		{"data.total", "data..total", "11: endpoints.e.mapping.paths.amount must be a path"},
		{"data.total", "[data, total]", "11: expected text here"},
		{"data.total", "net + tax", "11: endpoints.e.mapping.paths.amount takes one path"},
		{"data.total", "data", "11: endpoints.e.mapping.paths.amount is data, which the path of order_id takes for an object"},
		{"data.total", "data.currency", "11: endpoints.e.mapping.paths.amount is data.currency, which is also the path of currency"},
		{"type: event", "", "7: endpoints.e.mapping.paths has no path for type"},
		{"type: event", "type: event + state", "18: endpoints.e.mapping.types must name the values of event + state"},
		{"id: event_id", "", "8: endpoints.e.mapping.paths has no path for id"},
		{"id: event_id", "id: data.id", "7: endpoints.e.mapping.paths.id names an object and not an event, so its later events would count as duplicates; join the type to it, as in: event + data.id"},
		{"id: event_id", "id: event", "7: endpoints.e.mapping.paths.id is only the type"},
		{"amount: data.total", "", "has no path for amount, which payment.succeeded needs"},
		{"currency: data.currency", "", "has no path for currency (and there is no fixed_currency)"},
		{"refund_id: data.id, ", "", "has no path for refund_id, which refund.succeeded needs"},
		{"data.charge", `""`, "has no path for payment_id, which refund.succeeded needs"},
		{"refund: {", "refunds: {", "15: endpoints.e.mapping.paths_for.refunds is no type that mapping.types leads to"},
		{"amount: data.held", "type: kind", "16: endpoints.e.mapping.paths_for.'payment.authorized'.type cannot depend on the type"},
		{"data.held", "data.*", "16: endpoints.e.mapping.paths_for.'payment.authorized'.amount must be a path"},
		{"Payment.Authorized", "held", `19: endpoints.e.mapping.types.'charge.held' is "held", which is none of: payment.pending, `},
		{"Payment.Authorized", "", `19: endpoints.e.mapping.types.'charge.held' is ""`},
		{"charge.held", "charge.paid", `19: mapping key "charge.paid" already defined`},
		{"Decimal", "cents", "21: endpoints.e.mapping.amounts must be minor_units or decimal"},
		{"unix_seconds", "unix", "22: endpoints.e.mapping.times must be rfc3339, unix_seconds or unix_milliseconds"},
		{"times: unix_seconds", "fixed_currency: EURO", "22: endpoints.e.mapping.fixed_currency must be an ISO 4217 code"},
		{"times: unix_seconds", "fixed_currency: EUR", "12: endpoints.e.mapping.paths.currency and mapping.fixed_currency are both set"},
		{"  times: unix_seconds", "order_id_key: cart", "22: endpoints.e.order_id_key has no effect beside mapping.paths"},
	} {
		if _, err := mapped(test.old, test.replacement); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%q for %q: got %v, want %s", test.replacement, test.old, err, test.want)
		}
	}
}

func TestSimulatedStepsFollowTheMapping(t *testing.T) {
	for _, edits := range [][]string{
		nil,
		{"unix_seconds", "unix_milliseconds", "Decimal", "minor_units"},
		{"type: event", "type: event + data.state", "charge.paid:", "charge.paid + OK:", "id: event_id", "id: event + data.state + data.id"},
	} {
		e, err := mapped(edits...)
		Must(t, err)
		for stepType, want := range map[string]string{
			provider.PaymentSucceeded:  "key=A p[A] attempt[] succeeded",
			provider.PaymentAuthorized: "key=A p[A] attempt[] authorized",
			provider.RefundSucceeded:   "key=p p[] refund[i] succeeded",
		} {
			for _, currency := range []string{"JPY", "EUR", "KWD"} {
				step := provider.Step{EventID: "ev", Type: stepType, Order: "A", Payment: "p", Item: "i", Amount: 5, Currency: currency, At: now}
				message, err := e.Webhook.Simulate(step, "secret", now)
				Must(t, err)
				_, got, _ := strings.Cut(describe(e, message), " ")
				Equal(t, string(message.Body), got, fmt.Sprint(want, " 5 ", currency, " at=", now.UnixMicro()))
			}
		}
	}

	_, webhook := providertest.Endpoint(t, "provider: hmac, mapping: {fixed_currency: EUR, types: {ok: payment.succeeded}}")
	for want, step := range map[string]provider.Step{
		"the provider sends nothing for this step: mapping.types leads none of the provider's types to dispute.won": {Type: provider.DisputeWon, Currency: "EUR"},
		"the endpoint's mapping has the fixed_currency EUR, so it cannot carry USD":                                 {Type: provider.PaymentSucceeded, Currency: "USD"},
	} {
		_, err := webhook.Simulate(step, "secret", now)
		Equal(t, "refusal", fmt.Sprint(err), want)
	}
}
