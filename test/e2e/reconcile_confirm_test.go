package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/stripe/stripetest"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestConfirmHoldsAPaymentUntilTheAPIAgrees(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "confirm: true")
	s.start().register("A")
	api.Fail(http.StatusUnauthorized, stripetest.Always)
	s.deliver(api.SimulateUnlisted(paid("A")))
	Eventually(t, "the lookup has failed", func() bool { return s.processor.metric(`tillwire_reconcile_failures_total{task="lookups"}`) > 0 })
	Equal(t, "while the API does not answer", s.story("A"), "")
	api.Fail(0, 0)
	s.awaitStory("A", "paid")

	// The confirmation is on the topic, so an empty database needs no API.
	s.processor.stop()
	s.Database = Database(t)
	s.Env[config.DatabaseURL] = s.Database
	api.Fail(http.StatusUnauthorized, stripetest.Always)
	s.startProcessor()
	s.drain()
	Equal(t, "the rebuilt order", s.order("A").Status, "paid")
	Eventually(t, "no lookup is left", func() bool { return Count(t, s.Database, "lookups") == 0 })
}

func TestConfirmDoesNotBelieveWhatTheAPIContradicts(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "confirm: true")
	s.start().register("unknown", "cheaper", "declined", "elsewhere")
	cheaper, elsewhere := paid("cheaper"), paid("elsewhere")
	cheaper.Amount, elsewhere.Order = 1, "another"
	for _, truth := range []provider.Step{cheaper, elsewhere, step(provider.PaymentFailed, "declined")} {
		api.SimulateUnlisted(truth)
	}
	s.send("stripe", paid("unknown"), paid("cheaper"), paid("declined"), paid("elsewhere"))

	s.awaitStory("unknown", "?stuck")
	s.awaitStory("cheaper", "updated ?stuck ?underpaid")
	s.awaitStory("declined", "failed ?stuck")
	s.awaitStory("elsewhere", "?conflict ?stuck")

	api.SimulateUnlisted(paid("declined"))
	Equal(t, "closed", strings.Join(s.reconcile("declined", false).Orders[0].Closed, " "), "stuck")
	Equal(t, "once the API agrees", s.story("declined"), "failed paid")
}
