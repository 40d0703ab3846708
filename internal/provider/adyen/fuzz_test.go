package adyen_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/internal/provider/providertest"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

// A body's parts verify if it does, say what it says, and are each keyed by their own order or payment.
func FuzzVerifySplitAndRead(f *testing.F) {
	for _, story := range stories {
		var items []item
		for _, i := range story.items {
			items = append(items, i.signed())
		}
		f.Add(body(items...))
	}
	f.Add(body(inReview.signed(), abandoned.signed(), tipped.signed()))
	f.Add(body(byIdeal.signed(), recaptured.on(2).signed(), reversed.as("refund").signed()))
	f.Add([]byte(`{"notificationItems":[{"NotificationRequestItem":{"amount":[],"eventCode":null}},7]}`))
	f.Add([]byte(`{"notificationItems":[` + hostile.Fill(`{"NotificationRequestItem":{}},`, 99*31) + `{"NotificationRequestItem":{}}]}`))

	e, webhook := Endpoint(f, manual+login+", immediate_methods: [ideal]")
	verifier := verifierOf(f, signature.Secret{Value: hexKey})
	checkMemory := BoundMemory(f, e, provider.RefundSucceeded)
	f.Fuzz(func(t *testing.T, body []byte) {
		checkMemory(t, body)
		basicAuth := len(body)%2 == 0
		verified := verifier(t.Context(), provider.Request{Body: body, ReceivedAt: now}) == nil
		whole, unreadable := e.Read(provider.Message{Body: body, BasicAuthOK: basicAuth})
		for _, part := range webhook.Split(body) {
			key := webhook.Key(part)
			if verified {
				Must(t, verifier(t.Context(), provider.Request{Body: part, ReceivedAt: now}))
			}
			if unreadable != nil {
				continue
			}
			events, err := e.Read(provider.Message{Body: part, BasicAuthOK: basicAuth})
			Must(t, err)
			Equal(t, "the part's events", fmt.Sprint(events), fmt.Sprint(whole[:len(events)]))
			whole = whole[len(events):]
			if report := events[0].Report; events[0].Ignored == "" && events[0].Type != "ORDER_CLOSED" {
				Equal(t, "key", key, cmp.Or(append(report.Orders(), report.Payment)...))
			}
		}
	})
}
