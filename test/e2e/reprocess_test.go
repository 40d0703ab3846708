package e2e

// One event can reach an order by several ways: at two endpoints, and through the backfill.

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestAnEventThatOneEndpointNowIgnoresStillCountsThroughAnother(t *testing.T) {
	both := func(first, second string) string {
		return fmt.Sprintf("%s  second: {provider: stripe, secrets: [{env: SECRET}], %s}\n", stripeWith(first), second)
	}
	const off = "event_types: [charge.failed]"
	s := newSystem(t)
	s.Config = both("", "")
	s.start().register("A")
	s.send("stripe", paid("A"))
	s.send("second", paid("A"))

	for _, config := range []string{both(off, ""), both("", off)} {
		s.redeploy(config)
		Equal(t, "withdrawn, entered and changed", s.dryRunAndReplay("--reprocess").Get("[replaced,entered,orders]").Raw, "[1,1,[]]")
	}
	Equal(t, "history", s.story("A"), "paid")
}

func TestOnlyItsOwnEndpointsWebhookWithdrawsASweptEvent(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	s.Config += "  second: {provider: stripe, secrets: [{env: SECRET}], event_types: [charge.failed]}\n"
	s.start().register("A")
	event := api.Simulate(paid("A"))
	s.tillwire("reconcile --since 36h").says("Orders changed: 1")
	Equal(t, "the answer", s.post("second", s.signed(event)).status, http.StatusOK)
	Equal(t, "withdrawn by another endpoint", s.dryRunAndReplay("--reprocess").Get("replaced").Int(), 0)

	s.deliver(event)
	s.redeploy(strings.Replace(s.Config, "api: {", "require_metadata: {shop: eu}, api: {", 1))
	Equal(t, "withdrawn by its own", s.dryRunAndReplay("--reprocess").Get("replaced").Int(), 1)
	Equal(t, "captured, after a second run has met the backfill's copy", s.order("A").Captured, 0)
}
