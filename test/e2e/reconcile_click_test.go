package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestClicksStatusCallsResolveALostCompleteAndAnUnsignedFailure(t *testing.T) {
	s := newSystem(t)
	told := make(chan struct{})
	// Click has been paid for every order but "lapsed".
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-told: // a lookup needs no lease, and would end the doubt before the test has seen it
		case <-r.Context().Done():
			return
		}
		if strings.Contains(r.URL.Path, "/lapsed/") {
			fmt.Fprint(w, `{"error_code":-16}`)
		} else {
			fmt.Fprint(w, `{"error_code":0,"payment_id":31,"payment_status":2}`)
		}
	}))
	t.Cleanup(api.Close)
	s.Config = fmt.Sprintf(`
reconcile: %s
endpoints:
  click:
    {provider: click, service_id: 1, secrets: [{env: SECRET}], reservation: 200ms,
     api: {key_env: SECRET, merchant_user_id: 2, base_url: %q, rate: 1000}}
`, eagerRunner, api.URL)
	s.startProcessor().stop() // no checks until the stories are told
	Exec(t, s.Database, "INSERT INTO leases VALUES ('reconciler', 'the test', now() + interval '1 hour')")
	s.start()

	endpoints, err := endpoint.NewSet(s.parsedConfig())
	Must(t, err)
	click := endpoints["click"].Sync
	play := func(stepType, order, payment string, repeatAs func(*provider.Message)) {
		_, err := s.API.RegisterOrder(t.Context(), order, admin.Registration{Amount: total, Currency: "UZS"})
		Must(t, err)
		_, err = click.Simulate(provider.Step{Type: stepType, Order: order, Payment: order + payment, Amount: total}, webhookSecret,
			func(call provider.Message) ([]byte, error) {
				body := s.post("click", call).body
				if repeatAs != nil {
					repeatAs(&call)
					s.post("click", call)
				}
				return []byte(body), nil
			})
		Must(t, err)
	}
	play(provider.PaymentPending, "lost", "1", nil)
	play(provider.PaymentPending, "lapsed", "1", nil)
	play(provider.PaymentFailed, "twice", "1", nil)
	play(provider.PaymentPending, "twice", "2", nil)
	play(provider.PaymentSucceeded, "doubted", "1", func(call *provider.Message) {
		if bytes.Contains(call.Body, []byte("action=1")) {
			call.Body = bytes.Replace(call.Body, []byte("error=0"), []byte("error=-5017"), 1)
		}
	})
	Equal(t, "in doubt", s.story("doubted"), "paid ?conflict")

	close(told)
	Exec(t, s.Database, "DELETE FROM leases")
	s.awaitStory("lost", "paid")
	Equal(t, "captured", s.order("lost").Captured, total)
	s.awaitStory("doubted", "paid")
	s.awaitStory("twice", "failed ?stuck")
	s.awaitStory("lapsed", "?stuck") // an error code does not say that nothing was paid
}
