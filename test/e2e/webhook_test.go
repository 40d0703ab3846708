package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestAPaymentOfEachProviderBecomesOneEvent(t *testing.T) {
	s := newSystem(t).start()
	for _, name := range []string{"stripe", "hmac", "standard"} {
		order := "Заказ/" + name + " #1?'; --"
		s.register(order)
		s.send(name, paid(order), paid(order))

		Equal(t, name+": history", s.story(order), "paid")
		events := s.published(order)
		if len(events) != 1 {
			t.Fatalf("%s: %d events were published", name, len(events))
		}
		Equal(t, "id", events[0].ID, order+":paid")
		True(t, "shippable", events[0].Shippable())
		Equal(t, "captured", events[0].Data.Captured, total)
		Equal(t, "version", events[0].Data.Version, s.order(order).Version)

		s.ingest.awaitMetric(`tillwire_webhooks_verified_total{endpoint="`+name, 2)
		s.ingest.awaitMetric(`tillwire_verification_seconds_count{endpoint="`+name, 2)
		s.processor.awaitMetric(`tillwire_events_applied_total{endpoint="`+name, 1)
		s.processor.awaitMetric(`tillwire_events_duplicate_total{endpoint="`+name, 1)
	}
	s.processor.awaitMetric("tillwire_receipt_to_state_seconds_count", 3)
}

func TestManyCopiesAtOnceApplyOnce(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	message := s.message("stripe", paid("A"))
	var senders sync.WaitGroup
	for range 50 {
		senders.Go(func() { Equal(t, "answer", s.post("stripe", message).status, http.StatusOK) })
	}
	senders.Wait()
	Equal(t, "history", s.story("A"), "paid")
	Equal(t, "outcomes", s.outcomes(), "applied")
	s.processor.awaitMetric("tillwire_events_duplicate_total", 49)
}

func TestAnOlderEventChangesNothing(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.send("stripe", paid("A"))
	s.drain()
	s.send("stripe", step(provider.PaymentFailed, "A"))
	Equal(t, "history", s.story("A"), "paid")
	Equal(t, "outcomes", s.outcomes(), "applied stale")
	s.processor.awaitMetric("tillwire_events_stale_total", 1)
}

func TestATamperedBodyIsRefusedAndRecorded(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	for _, name := range []string{"stripe", "hmac", "standard"} {
		message := s.message(name, paid("A"))
		message.Body = bytes.Replace(message.Body, []byte("5000"), []byte("5001"), 1)
		Equal(t, name, s.post(name, message).status, http.StatusBadRequest)
	}
	Equal(t, "history", s.story("A"), "")
	Equal(t, "rows", len(s.awaitRejections("signature_mismatch", 3)), 3)
	s.ingest.awaitMetric(`tillwire_webhooks_rejected_total{endpoint="hmac",reason="signature_mismatch"}`, 1)
}

func TestAnUnknownTypeIsAcknowledgedAndKept(t *testing.T) {
	s := newSystem(t).start()
	const body = `{"id": "evt_1", "object": "event", "type": "customer.created", "livemode": true}`
	Equal(t, "answer", s.post("stripe", s.signed(body)).status, http.StatusOK)
	s.processor.awaitMetric(`tillwire_events_ignored_total{endpoint="stripe",reason="unknown_type"}`, 1)
	Equal(t, "the record", string(s.records(RawTopic)[0].Value), body)
	Equal(t, "dedup records", Count(t, s.Database, "events"), 0)
}

func TestAPaymentWaitsForItsOrder(t *testing.T) {
	s := newSystem(t).start()
	s.send("hmac", paid("A"))
	s.drain()
	Equal(t, "the order", s.admin(http.MethodGet, "/v1/orders/A", "").status, http.StatusNotFound)
	Equal(t, "outcomes", s.outcomes(), "held")
	s.processor.awaitMetric(`tillwire_open_reviews{reason="unknown_order"}`, 1)

	s.register("A")
	Equal(t, "status, at once", s.order("A").Status, orderstatus.Paid)
	Equal(t, "history", s.story("A"), "paid")
	Equal(t, "outcomes", s.outcomes(), "applied")
}

func TestAnOrderCanBeMadeFromItsPayment(t *testing.T) {
	s := newSystem(t)
	s.Config += "orders: {unknown: create}"
	s.start().send("hmac", paid("A"))
	Equal(t, "history", s.story("A"), "paid")
	Equal(t, "total", s.order("A").Amount, nil)
}

func TestAnOrderRefundedBeforeItWasKnownPaidIsNotShipped(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.send("stripe", step(provider.RefundSucceeded, "A"))
	s.drain()
	s.send("stripe", paid("A"))

	events := s.published("A")
	Equal(t, "history", s.story("A"), "paid refunded")
	Equal(t, "final status", events[0].Data.FinalStatus, orderstatus.Refunded)
	False(t, "shippable", events[0].Shippable())
	True(t, "the sequence rises", events[1].Data.Sequence > events[0].Data.Sequence)
}

func TestRecordsAreKeyedByOrderOrElseByPayment(t *testing.T) {
	s := newSystem(t)
	s.startIngest()
	s.send("stripe", paid("A"), step(provider.RefundSucceeded, "A"))
	for _, record := range s.records(RawTopic) {
		want := map[bool]string{false: "A", true: "pay_A"}[bytes.Contains(record.Value, []byte("refund"))]
		Equal(t, "key", string(record.Key), want)
	}
}

func TestNoPayloadOrCredentialLeaks(t *testing.T) {
	s := newSystem(t).start()
	const private = "very-private"
	for _, body := range []string{private, `{"type": "charge.succeeded", "created": "` + private + `"}`} {
		message := s.signed(body)
		message.Header.Set("Authorization", "Basic credential")
		message.Header.Set("Cookie", "credential")
		Equal(t, "signed", s.post("stripe", message).status, http.StatusOK)
		Equal(t, "unsigned", s.post("hmac", message).status, http.StatusBadRequest)
		// A short mistyped name is shown on purpose. What could be a secret is not.
		Equal(t, "a long name", s.post(private+private, message).status, http.StatusNotFound)
		Equal(t, "more after a name", s.post("hamc/"+private, message).status, http.StatusNotFound)
	}
	s.awaitRejections("unreadable", 2)
	s.awaitRejections("signature_missing", 2)
	s.awaitRejections("unknown_endpoint", 4)

	visible := s.logs.String() + s.admin(http.MethodGet, "/v1/rejections", "").body + s.ingest.get("/metrics").body
	for _, record := range s.records(RejectedTopic) {
		visible += string(record.Value)
	}
	for _, record := range s.records(RawTopic) {
		visible += fmt.Sprintf("%s", record.Headers)
	}
	for _, secret := range []string{private, "credential", webhookSecret, sealKey, s.API.Token} {
		NotContains(t, secret+" is visible", visible, secret)
	}
}
