package generic_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

var now = time.Unix(1800000000, 0)

func payload(eventType, fields string) provider.Message {
	return provider.Message{Body: fmt.Appendf(nil, `{"id":1,"type":%q,%s}`, eventType, fields)}
}

// about is an event of order 7, in US dollars.
func about(eventType string, amount int, more string) provider.Message {
	return payload(eventType, fmt.Sprintf(`"order_id":7,"amount":%d,"currency":"usd"%s`, amount, more))
}

var (
	paid    = about("payment.succeeded", 5000, "")
	stories = map[string]struct {
		first, second provider.Message
		want          string
	}{
		"a late failure":     {paid, payload("payment.failed", `"order_id":"7"`), "paid 5000/0"},
		"a numbered failure": {about("payment.authorized", 5000, `,"version":0`), about("payment.failed", 0, `,"version":1`), "failed 0/0"},
		"a cancelled hold":   {about("payment.authorized", 5000, ""), payload("payment.cancelled", `"order_id":7`), "cancelled 0/0"},
		"a partial capture":  {about("payment.authorized", 5000, ""), about("payment.succeeded", 3000, ""), "paid 3000/0"},
		"a short payment":    {about("payment.pending", 5000, ""), about("payment.succeeded", 3000, ""), "pending 3000/0"},
		"two halves":         {about("payment.succeeded", 2500, `,"payment_id":1`), about("payment.succeeded", 2500, `,"payment_id":2`), "paid 5000/0"},
		"a refund":           {paid, about("refund.succeeded", 100, `,"refund_id":1`), "partially_refunded 5000/100"},
		"a failed refund":    {paid, payload("refund.failed", `"order_id":7,"refund_id":1`), "paid 5000/0"},
		"a dispute":          {paid, payload("dispute.opened", `"payment_id":7,"dispute_id":1`), "disputed 5000/0"},
		"a lost dispute":     {paid, about("dispute.lost", 5000, `,"dispute_id":1`), "charged_back 5000/0"},
		"a later correction": {
			about("payment.succeeded", 6000, `,"occurred_at":"2027-01-05T12:00:00+05:00"`),
			about("payment.succeeded", 5000, `,"occurred_at":"2027-01-05T10:00:00Z"`), "paid 5000/0",
		},
	}
)

func TestStoriesEndTheSameInEitherOrder(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: hmac")
	for name, story := range stories {
		for _, messages := range [][]provider.Message{{story.first, story.second}, {story.second, story.first}} {
			set := order.NewWorkingSet(order.Policy{}, order.Rows{})
			o := set.Order("7")
			terms, err := o.Register(order.Registration{Amount: 5000, Currency: "USD"}, false, now)
			Must(t, err)
			set.SetTerms("7", *terms)
			for _, message := range messages {
				events, err := e.Read(message)
				Must(t, err)
				set.Merge("e", events[0].Report)
				set.Derive(now)
			}
			Equal(t, name, fmt.Sprintf("%s %d/%d", o.Status, o.Captured, o.Refunded), story.want)
		}
	}
}

func TestWhatIsNotApplied(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: hmac, event_types: [Payment.Succeeded, payment.failed, refund.succeeded, dispute.lost]")
	for want, message := range map[string]provider.Message{
		"unknown_type":                          payload("invoice.sent", `"amount":"any"`),
		"disabled_type":                         about("payment.pending", 1, ""),
		"type is missing":                       {Body: []byte(`{"id":1}`)},
		"event id is missing":                   {Body: []byte(`{"type":"payment.failed","order_id":7}`)},
		"order_id is missing":                   payload("payment.failed", `"order_id":""`),
		"amount is missing":                     payload("dispute.lost", `"order_id":7,"dispute_id":1`),
		"currency is missing":                   payload("payment.succeeded", `"order_id":7,"amount":1`),
		"attempt has an amount but no currency": payload("payment.failed", `"order_id":7,"amount":1`),
		"refund id is missing":                  about("refund.succeeded", 1, ""),
		"amount appears twice":                  about("payment.succeeded", 1, `,"amount":5000`),
		"payment id holds a control character":  about("payment.succeeded", 1, `,"payment_id":"a\u0000"`),
		"order id is longer than 200 bytes":     payload("payment.failed", `"order_id":`+strings.Repeat("9", 201)),
	} {
		Equal(t, "outcome", providertest.Outcome(e, message), want)
	}
}

func TestTheSignedHeaderStandsInForAMissingID(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: standard")
	for id, want := range map[string]string{`"evt_1"`: "evt_1", "null": "msg_1"} {
		events, err := e.Read(provider.Message{
			Header: http.Header{"Webhook-Id": {"msg_1"}},
			Body:   []byte(`{"type":"payment.failed","order_id":7,"id":` + id + `}`),
		})
		Must(t, err)
		Equal(t, "id", events[0].ID, want)
	}
}

func TestSettingsShapeTheSignature(t *testing.T) {
	secret := signature.Secret{Value: "whsec_c2VjcmV0"}
	for keys, scheme := range map[string]signature.Scheme{
		"provider: standard":                    signature.Standard{},
		"provider: hmac, order_id_key: cart.id": signature.HMAC{},
		"provider: hmac, body_only: true":       signature.HMAC{BodyOnly: true},
		"provider: hmac, encoding: Base64, signature_header: x-sig, timestamp_header: x-at, signature_prefix: v1=": signature.HMAC{
			Base64: true, SignatureHeader: "x-sig", TimestampHeader: "x-at", Prefix: "v1=",
		},
	} {
		e, webhook := providertest.Endpoint(t, keys)
		verifier, err := e.NewVerifier([]signature.Secret{secret})
		Must(t, err)
		for _, stepType := range provider.StepTypes {
			step := provider.Step{EventID: "evt_1", Type: stepType, Order: "A", Payment: "p", Item: "i", Amount: 1, Currency: "USD", At: now}
			message, err := webhook.Simulate(step, secret.Value, now)
			Must(t, err)
			want, err := signature.Sign(scheme, secret.Value, signature.Message{ID: "evt_1", Time: now, Body: message.Body})
			Must(t, err)
			Equal(t, keys, fmt.Sprint(message.Header), fmt.Sprint(want))
			Must(t, verifier(t.Context(), provider.Request{Header: message.Header, Body: message.Body, ReceivedAt: now}))
			events, err := e.Read(message)
			Must(t, err)
			Equal(t, "type, order and key", fmt.Sprint(events[0].Type, events[0].Report.Orders(), webhook.Key(message.Body)), stepType+"[A]A")
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for keys, want := range map[string]string{
		"provider: hmac, signature_header: authorization": "signature_header must be a header's name",
		"provider: hmac, timestamp_header: 'X Time'":      "timestamp_header must be a header's name",
		"provider: hmac, encoding: base32":                "encoding must be hex or base64",
		"provider: hmac, tolerance: 0s":                   "tolerance must be above zero",
		"provider: hmac, order_id_key: ''":                "order_id_key may not be empty",
		"provider: hmac, order_id_key: id":                "order_id_key names a field that has another meaning",
		"provider: hmac, event_types: [payment.canceled]": `event_types[0] is "payment.canceled", which is none of`,
		"provider: standard, encoding: hex":               `unknown field "encoding"`,
	} {
		if _, err := providertest.Configure(keys); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", keys, err, want)
		}
	}
}

// Whatever can be applied was keyed by the order or payment that it turns out to be about.
func FuzzKeyAndRead(f *testing.F) {
	for _, story := range stories {
		f.Add(story.second.Body)
	}
	f.Add([]byte(acmePaid))
	f.Add(ofOrderA(provider.PaymentSucceeded, "p", 0, `"price_before":5,"discount":5,"trial":true,"delayed":true`).Body)
	builtIn, _ := providertest.Endpoint(f, "provider: hmac")
	other, err := mapped()
	Must(f, err)
	checkBuiltIn, checkMapped := providertest.BoundMemory(f, builtIn, provider.RefundSucceeded), providertest.BoundMemory(f, other, provider.PaymentSucceeded)
	f.Fuzz(func(t *testing.T, body []byte) {
		checkBuiltIn(t, body)
		checkMapped(t, body)
		for _, e := range []*endpoint.Endpoint{builtIn, other} {
			key := e.Webhook.Key(body)
			if events, err := e.Read(provider.Message{Body: body}); err == nil && events[0].Ignored == "" {
				report := events[0].Report
				Equal(t, "key", key, cmp.Or(append(report.Orders(), report.Payment)...))
			}
		}
	})
}
