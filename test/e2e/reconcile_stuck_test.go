package e2e

import (
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestOnlyABegunPaymentIsStuckWhereThereIsNoAPI(t *testing.T) {
	s := newSystem(t)
	s.Config = "reconcile: " + eagerRunner + defaultEndpoints
	s.start().register("cart", "intent", "declined", "pending", "held")
	s.deliver(`{"id":"evt_1","object":"event","type":"payment_intent.created","created":1700000000,"data":{"object":{"id":"pi_1",
		"object":"payment_intent","status":"requires_payment_method","amount":5000,"currency":"usd","metadata":{"order_id":"intent"}}}}`)
	s.send("hmac", step(provider.PaymentFailed, "declined"), step(provider.PaymentAuthorized, "held"))
	s.send("stripe", step(provider.PaymentPending, "pending"))

	s.awaitStory("pending", "?stuck")
	s.awaitStory("held", "authorized ?stuck")
	Eventually(t, "each order has been checked again", func() bool {
		return Count(t, s.Database, "checks WHERE due_at > since + interval '1s' AND has_payment = (order_id <> 'cart')") == 5
	})
	Equal(t, "a cart", s.story("cart"), "")
	Equal(t, "an intent that nobody paid", s.story("intent"), "")
	Equal(t, "a declined card", s.story("declined"), "failed")
	Equal(t, "the stuck payment's events", Count(t, s.Database, "events WHERE subject = 'pay_held'"), 2)

	s.send("hmac", paid("held"))
	Equal(t, "once it is paid", s.story("held"), "authorized paid")
}

func TestTheFinalAgeEndsTheChecksAndFlagsMoneyUnderWay(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI("{interval: 20ms, stuck_after: 100ms, give_up_after: 3s}", "")
	s.start().register("cart", "held")
	s.deliver(api.SimulateUnlisted(step(provider.PaymentAuthorized, "held")))
	s.awaitStory("held", "authorized ?stuck")
	Eventually(t, "the schedule is empty", func() bool { return Count(t, s.Database, "checks") == 0 })

	searches := api.Requests(`payment_intents/search?limit=100&query=metadata["order_id"]:"cart"`)
	if searches < 1 || searches > 5 { // at 0.1, 0.3, 0.9, 2.7 and 3 seconds
		t.Errorf("the cart was searched for %d times", searches)
	}
	awaitRise(t, "further passes", 10, func() int { return api.Requests("/v1/events") })
	Equal(t, "searches after the final age", api.Requests(`payment_intents/search?limit=100&query=metadata["order_id"]:"cart"`), searches)
	Equal(t, "the cart", s.story("cart"), "")

	// A new payment brings the order back.
	s.deliver(api.SimulateUnlisted(step(provider.PaymentFailed, "cart")))
	api.SimulateUnlisted(paid("cart"))
	Eventually(t, "the cart is paid", func() bool { return s.order("cart").Status == "paid" })
}
