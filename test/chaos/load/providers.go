package load

import (
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/paypal/paypaltest"
)

// Config returns the config that the services start with, and the one that the load signs by. It puts a key file in a directory.
func Config(dir string) (services, senders string) {
	all := standardEndpoints + "  paypal: {provider: paypal, " + paypaltest.Settings(dir) + "}\n" + rekeyedEndpoint
	return all + wrongMappings, all + rightMappings
}

const standardEndpoints = `mode: test
reconcile: {stuck_after: 1d} # some stories end on a hold, which a long run would find stuck
endpoints:
  stripe: {provider: stripe, secrets: [{env: PROVIDER_SECRET}]}
  hmac: {provider: hmac, secrets: [{env: PROVIDER_SECRET}]}
  standard: {provider: standard, secrets: [{env: PROVIDER_SECRET}]}
  adyen: {provider: adyen, capture: automatic, secrets: [{env: PROVIDER_SECRET}]}
  razorpay: {provider: razorpay, secrets: [{env: PROVIDER_SECRET}]}
  mollie: {provider: mollie, secrets: [{env: PROVIDER_SECRET}]}
  square: {provider: square, url: "https://shop.example/webhooks/square", secrets: [{env: PROVIDER_SECRET}]}
  payme: {provider: payme, secrets: [{env: PROVIDER_SECRET}]}
  click: {provider: click, service_id: 1234, secrets: [{env: PROVIDER_SECRET}]}
`

// Each is text, hex and base64 at once, so every provider takes it.
var secret, wrongSecret = strings.Repeat("5e", 32), strings.Repeat("0f", 32)

// Secrets are those that [Config] names.
var Secrets = config.Env{"PROVIDER_SECRET": secret}

// A source is a provider, and what it can tell.
type source struct {
	name, currency string
	plots          []plot
	protocol       *protocol // nil for one that sends webhooks
}

// A protocol is how to read the answers that a synchronous provider is given.
type protocol struct {
	code, number     string            // where an answer has them
	tryLater, absent int64             // the codes for an outage, and for an order that is not registered
	events           map[string]string // the type of the event that each step leaves
}

var (
	webhookSources = []source{
		{name: "stripe", currency: "USD", plots: webhookPlots},
		{name: "hmac", currency: "USD", plots: webhookPlots},
		{name: "standard", currency: "USD", plots: webhookPlots},
		{name: "adyen", currency: "USD", plots: without(provider.PaymentPending, provider.PaymentAuthorized, provider.PaymentCancelled)},
		{name: "razorpay", currency: "INR", plots: without(provider.PaymentPending)},
		{name: "paypal", currency: "USD", plots: webhookPlots},
		{name: "square", currency: "USD", plots: webhookPlots},
		{name: "mollie", currency: "GBP", plots: without(provider.DisputeOpened)},
	}
	askingSources = []source{
		{"payme", "UZS", paymePlots, &protocol{
			code: "error.code", number: "result.transaction", tryLater: -32400, absent: -31050,
			events: map[string]string{
				provider.PaymentPending: "transaction.created", provider.PaymentSucceeded: "transaction.performed",
				provider.PaymentCancelled: "transaction.cancelled", provider.RefundSucceeded: "transaction.refunded",
			},
		}},
		{"click", "UZS", clickPlots, &protocol{
			code: "error", number: "merchant_prepare_id", tryLater: -7, absent: -5,
			events: map[string]string{
				provider.PaymentPending: "attempt.prepared", provider.PaymentSucceeded: "attempt.completed", provider.PaymentFailed: "attempt.cancelled",
			},
		}},
	}
)

// without fits the webhooks' plots to a provider that never tells some steps. None depends on a pending payment, or on a dispute's
// opening if it has an outcome.
func without(steps ...string) (plots []plot) {
	untold := func(b beat) bool { return slices.Contains(steps, b.step) }
	for _, p := range webhookPlots {
		last := p.beats[len(p.beats)-1]
		p.beats = slices.DeleteFunc(slices.Clone(p.beats), func(b beat) bool { return (b == pending || b == disputed && b != last) && untold(b) })
		if !slices.ContainsFunc(p.beats, untold) {
			plots = append(plots, p)
		}
	}
	return plots
}
