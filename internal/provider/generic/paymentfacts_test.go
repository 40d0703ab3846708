package generic_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// ofOrderA is an event of a payment for order A, with the fields of payment_facts.
func ofOrderA(eventType, paymentID string, amount int, facts string) provider.Message {
	return provider.Message{Body: fmt.Appendf(nil,
		`{"id":"%s %s","type":%[1]q,"payment_id":%[2]q,"order_id":"A","refund_id":1,"amount":%d,"currency":"USD","payment_facts":{%s}}`,
		eventType, paymentID, amount, facts)}
}

// reading returns an event's facts in a line, or why it is unreadable.
func reading(e *endpoint.Endpoint, message provider.Message) string {
	events, err := e.Read(message)
	if err != nil {
		return err.Error()
	}
	return providertest.Summary(events[0].Report)
}

func TestFlowsEndTheSameInEveryOrder(t *testing.T) {
	const (
		pending, held, succeeded = provider.PaymentPending, provider.PaymentAuthorized, provider.PaymentSucceeded
		coupon                   = `"price_before":5000,"discount":1500`
	)
	type flow = []provider.Message
	e, _ := providertest.Endpoint(t, "provider: hmac")
	for name, test := range map[string]struct {
		flow
		want string
	}{
		"a coupon":                 {flow{ofOrderA(pending, "p", 5000, ""), ofOrderA(succeeded, "p", 3500, coupon)}, "paid 3500/0"},
		"every kind":               {flow{ofOrderA(succeeded, "p", 4331, coupon+`,"credit":1,"tax":2,"shipping":30,"tip":300,"fee":500`)}, "paid 4331/0"},
		"a coupon on the hold":     {flow{ofOrderA(held, "p", 3500, coupon), ofOrderA(succeeded, "p", 3500, "")}, "paid 3500/0"},
		"a coupon taken off again": {flow{ofOrderA(pending, "p", 3500, coupon), ofOrderA(succeeded, "p", 5000, "")}, "paid 5000/0"},
		"a refunded coupon":        {flow{ofOrderA(succeeded, "p", 3500, coupon), ofOrderA(provider.RefundSucceeded, "p", 3500, "")}, "refunded 3500/3500"},
		"a shortfall beside it":    {flow{ofOrderA(succeeded, "p", 3499, coupon)}, "pending 3499/0 ?underpaid"},
		"a surplus beside it":      {flow{ofOrderA(succeeded, "p", 3501, coupon)}, "paid 3501/0 ?overpaid"},
		"a free order":             {flow{ofOrderA(succeeded, "p", 0, `"price_before":5000,"discount":5000`)}, "paid 0/0"},
		"a trial":                  {flow{ofOrderA(succeeded, "p", 0, `"trial":true`)}, "paid 0/0"},
		"no trial":                 {flow{ofOrderA(succeeded, "p", 0, `"trial":false`)}, "pending 0/0 ?underpaid"},
		"a trial for money":        {flow{ofOrderA(succeeded, "p", 1, `"trial":true`)}, "pending 1/0 ?underpaid"},
		"a bank debit":             {flow{ofOrderA(pending, "p", 5000, `"delayed":true`), ofOrderA(succeeded, "p", 5000, "")}, "paid 5000/0"},
		"a renewal": {flow{
			ofOrderA(succeeded, "p", 5000, ""), ofOrderA(pending, "again", 5000, `"renewal":true`), ofOrderA(succeeded, "again", 5000, `"renewal":true`),
		}, "paid 5000/0"},
	} {
		t.Run(name, func(t *testing.T) { providertest.EndsAs(t, e, "USD", test.flow, test.want) })
	}
}

func TestBadPaymentFactsAreNamed(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: hmac")
	for facts, want := range map[string]string{
		`"payment_facts":[1]`:                                "payment_facts is not an object",
		`"payment_facts":{"tax":1}`:                          "payment_facts.price_before is missing",
		`"payment_facts":{"price_before":5,"discount":-1}`:   "payment_facts.discount is not an integer from 0 to 2^53-1",
		`"payment_facts":{"price_before":5,"credit":6}`:      "payment_facts.price_before comes to less than 0 with its adjustments",
		`"payment_facts":{"delayed":"true"}`:                 "payment_facts.delayed is neither true nor false",
		`"payment_facts":{"trial":true}`:                     "payment_facts.trial needs the order's id in the same event",
		`"payment_facts":{"renewal":true},"order_id":"p"`:    "payment_facts.renewal needs a payment id that is not the order's id",
		`"payment_facts":{"price_before":5,"tip":1,"tip":2}`: "payment_facts.tip appears twice",
	} {
		Equal(t, facts, reading(e, payload("payment.succeeded", `"payment_id":"p","amount":0,"currency":"USD",`+facts)), want)
	}
}

func TestAnOrdinaryPaymentGetsNoFurtherFacts(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: hmac")
	for _, more := range []string{`,"tax":"own","shipping":{},"renewal":true`, `,"payment_facts":{"price_before":5,"tax":0,"delayed":false}`} {
		Equal(t, more, reading(e, about("payment.succeeded", 5, more)), "7: attempt succeeded 5 USD, claim 7")
	}
}

func TestTheFirstKeyThatIsPresentNamesTheOrder(t *testing.T) {
	e, webhook := providertest.Endpoint(t, "provider: hmac, order_id_key: [cart, ref]")
	for fields, want := range map[string]string{
		`"ref":"B","cart":"A"`: "A claim A",
		`"cart":"","ref":7`:    "7 claim 7",
		`"cart":null,"order_id":"A","number":12,"rate":1.5,"blank":"","items":[],"test":true`: "p unused_key number, unused_key order_id",
	} {
		message := payload("payment.succeeded", `"payment_id":"p","amount":5,"currency":"USD",`+fields)
		Equal(t, fields, webhook.Key(message.Body)+strings.TrimPrefix(reading(e, message), "p: attempt succeeded 5 USD,"), want)
	}
	for keys, want := range map[string]string{"[]": "may not be empty", "[a, '']": "may not be empty", "[a, amount]": "another meaning"} {
		_, err := providertest.Configure("provider: hmac, order_id_key: " + keys)
		Contains(t, keys, fmt.Sprint(err), want)
	}
	other, _ := providertest.Endpoint(t, "provider: hmac")
	Equal(t, "another endpoint's key", reading(other, payload("payment.failed", `"order_id":7`)), "7: attempt failed, claim 7")
}

func withPaths(paths ...string) (*endpoint.Endpoint, error) {
	return mapped("occurred_at: created", strings.Join(paths, "\n        "))
}

func TestAMappingReadsPaymentFacts(t *testing.T) {
	e, err := withPaths("price_before: data.net", "discount: data.off", "trial: data.trial", "renewal: data.why = cycle | retry", "delayed: data.slow")
	Must(t, err)
	for edit, want := range map[[2]string]string{
		{`"total"`, `"net":"25","off":5.1,"total"`}:     "claim A, adjustment discount 510 EUR, price 2500 EUR",
		{`"total"`, `"why":"retry","slow":"1","total"`}: "claim A, delayed, renewal",
		{`"19.90"`, `0,"trial":"True","why":"first"`}:   "claim A, trial A",
		{`"order":"A"`, `"sku":"x","ref":"A"`}:          "EUR, unused_key ref, unused_key sku",
		{`"total"`, `"slow":"soon","total"`}:            "data.slow is neither true nor false",
		{`"total"`, `"net":25,"off":"5.001","total"`}:   "data.off has more decimals than its currency",
	} {
		Contains(t, edit[1], reading(e, provider.Message{Body: []byte(strings.Replace(acmePaid, edit[0], edit[1], 1))}), want)
	}

	for path, want := range map[string]string{
		"tax: data.tax":            "has no path for price_before beside its adjustments",
		"price_before: data.total": "which is also the path of price_before",
		"renewal: data.why = a | ": "paths.renewal must have a value after each = and |",
		"trial: = a":               "paths.trial must be a path",
	} {
		_, err := withPaths(path)
		Contains(t, path, fmt.Sprint(err), want)
	}
}

func TestSimulatedAdjustmentsAreReadBack(t *testing.T) {
	step := provider.Step{
		EventID: "e", Type: provider.PaymentSucceeded, Order: "A", Payment: "p", Amount: 3784, Currency: "USD", At: now,
		Adjustments: map[payment.AdjustmentKind]int64{payment.Discount: 1500, payment.Tax: 284},
	}
	builtIn, _ := providertest.Endpoint(t, "provider: hmac, order_id_key: [cart, ref]")
	other, err := withPaths("price_before: data.net", "discount: data.off", "tax: data.vat")
	Must(t, err)
	for _, e := range []*endpoint.Endpoint{builtIn, other} {
		message, err := e.Webhook.Simulate(step, "secret", now)
		Must(t, err)
		Equal(t, string(message.Body), reading(e, message),
			"p: attempt succeeded 3784 USD, claim A, adjustment discount 1500 USD, adjustment tax 284 USD, price 5000 USD")
	}
	step.Adjustments[payment.Tip] = 1
	_, err = other.Webhook.Simulate(step, "secret", now)
	True(t, "a kind with no path is refused", errors.Is(err, provider.ErrNoSuchStep))
}

func TestAMappingPlaysTheFlowsThatItHasPathsFor(t *testing.T) {
	e, err := withPaths("renewal: data.why = cycle | retry")
	Must(t, err)
	step := provider.Step{
		EventID: "e", Type: provider.PaymentSucceeded, Flow: provider.FlowRenewal, Order: "A", Payment: "p", Amount: 5, Currency: "USD", At: now,
	}
	message, err := e.Webhook.Simulate(step, "secret", now)
	Must(t, err)
	Equal(t, "a renewal", reading(e, message), "p: attempt succeeded 5 USD, claim A, renewal")
	step.Flow = provider.FlowTrial
	_, err = e.Webhook.Simulate(step, "secret", now)
	ErrorIs(t, "a trial", err, provider.ErrNoSuchStep)
}
