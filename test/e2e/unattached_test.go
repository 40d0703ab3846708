package e2e

import (
	"net/http"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/stripe/stripetest"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMoneyUnderAWrongKeyIsReportedUntilItIsReprocessed(t *testing.T) {
	withKey := func(key string) string {
		return "endpoints: {hmac: {provider: hmac, secrets: [{env: SECRET}], order_id_key: " + key + "}}"
	}
	s := newSystem(t)
	s.Config = withKey("order_id")
	webhook := s.message("hmac", paid("A"))
	s.Config = withKey("cart")
	s.start().register("A")
	Equal(t, "the answer", s.post("hmac", webhook).status, http.StatusOK)
	s.drain()

	s.tillwire("status").says("Unattached payments 1", `Those of hmac carry "order_id"`)
	s.signIn(s.API.Token).get("").says(http.StatusOK, "1 unattached payment", "order_id_key")
	s.processor.awaitMetric("tillwire_unattached_payments", 1)
	Eventually(t, "it has an age", func() bool { return s.processor.metric("tillwire_oldest_unattached_age_seconds") > 0 })

	s.redeploy(withKey("[cart, order_id]"))
	s.dryRunAndReplay("--reprocess")
	Equal(t, "the order", s.story("A"), "paid")
	s.tillwire("status").says("Unattached payments 0")
}

func TestTheLookupForADisputeOfAnUnknownPaymentOutlastsARestore(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(backfillingRunner, "")
	s.start().register("A")
	s.drain()
	restore := s.backUp()
	api.SimulateUnlisted(paid("A"))
	api.Fail(http.StatusUnauthorized, stripetest.Always)
	s.deliver(api.SimulateUnlisted(step(provider.DisputeOpened, "A")))
	s.drain()
	s.awaitGroupAtEnd()

	s.processor.stop()
	restore()
	Equal(t, "lookups in the backup", Count(t, s.Database, "lookups"), 0)
	api.Fail(0, 0)
	s.startProcessor()
	s.awaitLog("the database has lost commits; catching up from the topic")
	Eventually(t, "the order is disputed", func() bool { return s.order("A").Status == "disputed" })
}
