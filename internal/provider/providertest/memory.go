package providertest

import (
	"net/http"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

// BoundMemory seeds a fuzz target of one []byte with hostile copies of the endpoint's webhook for a type of step. It
// returns the check that the target must make: verifying, splitting, keying and reading a body each keep to
// [hostile.Usual].
func BoundMemory(f *testing.F, e *endpoint.Endpoint, stepType string) func(t *testing.T, body []byte) {
	secret, env, now := "", config.Env{}, time.Unix(1800000000, 0)
	if len(e.Secrets) > 0 {
		secret = provider.NewSecret()
		env[e.Secrets[0].Env] = secret
	}
	valid, err := e.Webhook.Simulate(provider.Step{
		EventID: "evt_1", Type: stepType, Order: "A", Payment: "pay_1", Item: "item_1", Amount: 5000, Currency: "USD", At: now,
	}, secret, now)
	assert.Must(f, err)
	hostile.AddJSON(f, string(valid.Body))
	verify, err := e.SignatureVerifier(env)
	assert.Must(f, err)

	return func(t *testing.T, body []byte) {
		t.Helper()
		request := provider.Request{Method: http.MethodPost, Header: valid.Header, Body: body, ReceivedAt: now}
		hostile.Usual.Check(t, "the verifier", len(body), func() { _ = verify(t.Context(), request) })
		if e.Webhook.Key != nil {
			hostile.Usual.Check(t, "Key", len(body), func() { e.Webhook.Key(body) })
		}
		hostile.Usual.Check(t, "Read", len(body), func() {
			_, _ = e.Read(provider.Message{Header: valid.Header, Body: body, BasicAuthOK: true})
		})
		if e.Webhook.Split != nil {
			hostile.Usual.Check(t, "Split", len(body), func() { e.Webhook.Split(body) })
		}
	}
}
