package stripe_test

import (
	"cmp"
	"encoding/json"
	"slices"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

// Whatever can be applied is JSON, and was keyed by the order or payment that it turns out to be about.
func FuzzKeyAndRead(f *testing.F) {
	for _, story := range stories {
		f.Add([]byte(story.events[len(story.events)-1]))
	}
	for _, flow := range slices.Concat(priceFlows, invoiceFlows) {
		f.Add([]byte(flow.events[0]))
	}
	hostile.AddJSON(f, `{"type":"invoice.paid","created":1,"data":{"object":{"object":"invoice","id":"i","status":"paid","amount_due":1,"currency":"usd",`+
		`"metadata":{"k":"v"},"custom_fields":[{}],"total_taxes":[{}],"payments":{"data":[{}]}}}}`)
	hostile.AddJSON(f, `{"type":"payment_intent.succeeded","created":1,"data":{"object":{"object":"payment_intent","id":"p","status":"succeeded","charges":{"data":[{}]}}}}`)
	e, webhook := providertest.Endpoint(f, "provider: stripe")
	checkMemory := providertest.BoundMemory(f, e, provider.PaymentSucceeded)
	f.Fuzz(func(t *testing.T, body []byte) {
		checkMemory(t, body)
		key := webhook.Key(body)
		events, err := webhook.Read(provider.Message{Body: body})
		if err != nil || events[0].Ignored != "" {
			return
		}
		report := events[0].Report
		True(t, "it is JSON", json.Valid(body) || body[0] == "\uFEFF"[0])
		Equal(t, "key", key, cmp.Or(append(report.Orders(), report.Payment)...))
	})
}
