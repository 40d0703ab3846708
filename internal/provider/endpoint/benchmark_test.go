package endpoint_test

import (
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/paypal/paypaltest"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	"github.com/tillwire/tillwire/internal/provider/square/squaretest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// BenchmarkWebhook measures each adapter on its own simulated message for a payment that succeeded.
func BenchmarkWebhook(b *testing.B) {
	for _, c := range []struct{ provider, keys string }{
		{"adyen", ", capture: automatic"}, {"hmac", ""}, {"razorpay", ""}, {"standard", ""}, {"stripe", ""},
		{"mollie", ""}, {"paypal", ", " + paypaltest.Settings(b.TempDir())}, {"square", ", url: " + squaretest.URL},
	} {
		e, webhook := providertest.Endpoint(b, "provider: "+c.provider+c.keys)
		secret, now := provider.NewSecret(), time.Now()
		if len(e.Secrets) == 0 {
			secret = ""
		}
		verify, err := e.Verifier(config.Env{"SECRET": secret})
		Must(b, err)
		message, err := webhook.Simulate(provider.Step{
			EventID: "evt_1", Type: provider.PaymentSucceeded, Order: "A", Payment: "pay_1", Amount: 5000, Currency: "USD", At: now,
		}, secret, now)
		Must(b, err)
		request := e.SavedRequest(message.Header, message.Body, now)

		run := func(name string, succeeds func() bool) {
			b.Run(c.provider+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if !succeeds() {
						b.Fatal("the message was not accepted")
					}
				}
			})
		}
		run("verify", func() bool { return verify(b.Context(), request) == nil })
		if webhook.Key != nil {
			run("key", func() bool { return webhook.Key(message.Body) == "A" })
		}
		run("read", func() bool { return providertest.Outcome(e, message) == "applied" })
	}
}
