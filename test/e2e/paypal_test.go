package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/apitest"
	"github.com/tillwire/tillwire/internal/provider/paypal/paypaltest"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func (s *system) startWithPayPal(pace, keys string) *system {
	s.Env["API_KEY"] = paypaltest.Secret
	s.Config = fmt.Sprintf("reconcile: %s\nendpoints: {paypal: {provider: paypal, %s, %s}}", pace, paypaltest.Settings(s.Dir), keys)
	return s.start()
}

func payPalWebhook(eventType string, resource apitest.Entity) provider.Message {
	return paypaltest.Signed(paypaltest.WebhookID, paypaltest.Event(eventType, resource).String())
}

// accept posts messages that must be acknowledged, and waits until they are applied.
func (s *system) accept(path string, messages ...provider.Message) {
	s.t.Helper()
	for _, message := range messages {
		Equal(s.t, "the answer", s.post(path, message).status, http.StatusOK)
	}
	s.drain()
}

func TestAnotherBodyUnderPayPalsSignatureNeverCounts(t *testing.T) {
	s := newSystem(t).startWithPayPal(idleRunner, "")
	s.register("A", "B")
	forgery := paypaltest.Event("PAYMENT.CAPTURE.COMPLETED", paypaltest.Capture("FORGED", "COMPLETED").WithText("custom_id", "B")).String()
	applied := payPalWebhook("PAYMENT.CAPTURE.COMPLETED", paypaltest.Capture("C", "COMPLETED"))
	ignored := payPalWebhook("BILLING.PLAN.CREATED", apitest.Entity{})
	unreadable := paypaltest.Signed(paypaltest.WebhookID, "{")
	// The processor finds each pair in one batch, and then one in a later batch and from another ingest.
	s.processor.stop()
	for _, genuine := range []provider.Message{applied, ignored, unreadable} {
		Equal(t, "the genuine one", s.post("paypal", genuine).status, http.StatusOK)
		Equal(t, "its checksum fits", s.post("paypal", paypaltest.WithSameChecksum(genuine, forgery)).status, http.StatusOK)
	}
	s.start().drain()
	s.accept("paypal", paypaltest.WithSameChecksum(applied, forgery), applied, paypaltest.Signed(paypaltest.WebhookID, string(applied.Body)))
	expect := func(when string) {
		t.Helper()
		s.awaitRejections("reused_transmission", 4)
		Equal(t, when, fmt.Sprint(s.order("A").Captured, s.order("B").Captured, Count(t, s.Database, "events WHERE source = 'paypal'")), "5000 0 1")
	}
	expect("at first")

	s.tillwire("replay --quarantined").says()
	s.tillwire("replay --since 1h --reprocess").says()
	expect("after replays")

	s.processor.stop()
	s.useDatabase(Database(t))
	s.startProcessor()
	s.drain()
	expect("after a rebuild")
}

func TestPayPalsLostEventsAreFound(t *testing.T) {
	s, api := newSystem(t), paypaltest.New(t)
	s.startWithPayPal(eagerRunner, api.Settings()).register("A", "B")
	lost := paypaltest.Event("PAYMENT.CAPTURE.COMPLETED", paypaltest.Capture("C", "COMPLETED"))
	api.Put("webhooks-events", lost)
	s.awaitStory("A", "paid")
	s.accept("paypal", paypaltest.Signed(paypaltest.WebhookID, lost.String()))
	s.processor.awaitMetric("tillwire_events_duplicate_total", 1)

	api.Put("captures", paypaltest.Capture("CB", "PENDING").WithText("custom_id", "B"))
	s.accept("paypal", payPalWebhook("PAYMENT.CAPTURE.PENDING", paypaltest.Capture("CB", "PENDING").WithText("custom_id", "B")))
	awaitRise(t, "the pending capture is checked", 1, func() int { return api.Count("captures/CB") })
	Equal(t, "while it is pending", s.story("B"), "")
	api.Put("captures", paypaltest.Capture("CB", "COMPLETED").WithText("custom_id", "B"))
	s.reconcile("B", false)
	s.awaitStory("B", "paid")
	Equal(t, "tokens", api.Count("token"), 1)
}

func TestPayPalsAPIConfirmsEachCapture(t *testing.T) {
	s, api := newSystem(t), paypaltest.New(t)
	s.startWithPayPal(idleRunner, "confirm: true, "+api.Settings()).register("A", "B")
	s.accept("paypal", payPalWebhook("PAYMENT.CAPTURE.COMPLETED", paypaltest.Capture("FORGED", "COMPLETED").WithText("custom_id", "B")))
	s.awaitStory("B", "?stuck")

	hold := paypaltest.Authorization("H", "PARTIALLY_CAPTURED")
	api.Put("authorizations", hold)
	var captures []apitest.Entity
	for i, id := range []string{"C1", "C2"} {
		captures = append(captures, paypaltest.At(paypaltest.CaptureOf("H", id, "COMPLETED", "25.00"), i))
		api.Put("orders", paypaltest.Order("COMPLETED", paypaltest.Unit("A", []apitest.Entity{hold}, captures, nil)))
		s.accept("paypal", payPalWebhook("PAYMENT.CAPTURE.COMPLETED", captures[i]))
		Eventually(t, id+" counts", func() bool { return s.order("A").Captured == int64(i+1)*2500 })
	}
	Equal(t, "the order", s.story("A"), "paid updated")
}

func TestSendSpeaksPayPalSquareAndMollie(t *testing.T) {
	s := newSystem(t)
	s.Config = `
mode: test
endpoints:
  paypal: {provider: paypal, ` + paypaltest.Settings(s.Dir) + `}
  square: {provider: square, url: "https://shop.example/webhooks/square", secrets: [{env: SECRET}]}
  mollie: {provider: mollie, secrets: [{env: SECRET}]}
  real: {provider: paypal, webhook_id: REAL}
`
	s.start().Env[config.IngestAddr] = s.ingest.url(config.IngestAddr)
	for name, adjustments := range map[string]string{"paypal": "--tax 800 --discount 300", "square": "--tip 500", "mollie": "--shipping 900 --credit 400"} {
		s.register(name)
		arguments := " " + name + " --endpoint " + name
		s.tillwire("send payment.succeeded" + arguments + " --times 2 " + adjustments).says("200 OK")
		s.tillwire("send refund.succeeded" + arguments + " --forge").failsWith("400 Bad Request")
		s.drain()
		Equal(t, name, fmt.Sprint(s.story(name), " ", *s.order(name).Due), "paid 5500")
	}
	s.tillwire("send payment.succeeded A --endpoint real").failsWith("only PayPal can sign")
	s.tillwire("send payment.succeeded A --endpoint square --tax 1").failsWith("state no tax")
}
