package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

func stripeEvent(eventType, object string) string {
	return fmt.Sprintf(`{"id":"evt_%s_%s","object":"event","livemode":true,"api_version":"2026-05-27.dahlia","created":%d,"type":%q,"data":{"object":%s}}`,
		eventType, gjson.Get(object, "id").Str, time.Now().Unix(), eventType, object)
}

// billing returns the intent, the invoice payment and the invoice of a subscription whose metadata names order A. A coupon
// takes 1500 off its 5000.
func billing(id, reason string) (intent, link, invoice string) {
	return fmt.Sprintf(`{"object":"payment_intent","id":"pi_%s","status":"succeeded","amount":3500,"amount_received":3500,"currency":"usd"}`, id),
		fmt.Sprintf(`{"object":"invoice_payment","id":"inpay_%s","invoice":"in_%[1]s","status":"paid","amount_paid":3500,"currency":"usd",`+
			`"payment":{"type":"payment_intent","payment_intent":"pi_%[1]s"}}`, id),
		fmt.Sprintf(`{"object":"invoice","id":"in_%s","status":"paid","billing_reason":%q,"currency":"usd","subtotal":5000,`+
			`"total_discount_amounts":[{"amount":1500}],"total":3500,"amount_due":3500,"amount_paid":3500,`+
			`"parent":{"subscription_details":{"subscription":"sub_1","metadata":{"order_id":"A"}}}}`, id, reason)
}

func TestAStripeRenewalCountsForNoOrderUntilAReprocessMakesItOne(t *testing.T) {
	s := newSystem(t)
	s.Config = stripeWith("")
	s.start().register("A")
	for id, reason := range map[string]string{"1": "subscription_create", "2": "subscription_cycle"} {
		intent, link, invoice := billing(id, reason)
		s.deliver(stripeEvent("payment_intent.succeeded", intent))
		s.deliver(stripeEvent("invoice.paid", invoice))
		s.drain()
		s.deliver(stripeEvent("invoice_payment.paid", link))
	}
	s.deliver(stripeEvent("refund.created", `{"object":"refund","id":"re_2","payment_intent":"pi_2","status":"succeeded","amount":300,"currency":"usd"}`))
	s.drain()
	Equal(t, "the first order", s.story("A"), "paid")

	s.redeploy(stripeWith("renewals: orders"))
	s.dryRunAndReplay("--reprocess")
	renewal := s.order("in_2")
	Equal(t, "the renewal", fmt.Sprint(renewal.Status, " ", *renewal.Amount, renewal.Captured, renewal.Refunded), "partially_refunded 3500 3500 300")
	Equal(t, "the first order afterwards", s.story("A"), "paid")
	Equal(t, "ships", s.ships("A")+s.ships("in_2"), 2)
}

func TestConfirmAcceptsAStripeInvoicesCouponAndFindsItsIntent(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "confirm: true")
	s.start().register("A")
	intent, link, invoice := billing("1", "subscription_create")
	api.Put(intent, link, invoice)
	s.deliver(stripeEvent("invoice.paid", invoice))
	s.awaitStory("A", "paid")
	Equal(t, "due", *s.order("A").Due, 3500)

	s.deliver(stripeEvent("refund.created", `{"object":"refund","id":"re_1","payment_intent":"pi_1","status":"succeeded","amount":3500,"currency":"usd"}`))
	s.awaitStory("A", "paid refunded")
}

func TestAStripeInvoiceThatIsPartlyPaidOutsideStripeStaysCoveredAfterARefund(t *testing.T) {
	s := newSystem(t)
	s.Config = stripeWith("")
	s.start().register("A")
	intent, link, invoice := billing("1", "subscription_create")
	s.deliver(stripeEvent("invoice.paid", strings.Replace(invoice, `"status"`, `"status_transitions":{"paid_at":1700000000},"status"`, 1)))
	s.drain()
	s.deliver(stripeEvent("invoice_payment.paid", strings.ReplaceAll(link, "3500", "2000")))
	s.deliver(stripeEvent("payment_intent.succeeded", strings.ReplaceAll(intent, "3500", "2000")))
	s.deliver(stripeEvent("refund.created", `{"object":"refund","id":"re_1","payment_intent":"pi_1","status":"succeeded","amount":2000,"currency":"usd"}`))
	s.drain()
	Equal(t, "the order", s.story("A"), "paid partially_refunded")
	o := s.order("A")
	Equal(t, "due, captured and refunded", fmt.Sprint(*o.Due, o.Captured, o.Refunded), "3500 3500 2000")
}
