package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/razorpay/razorpaytest"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

var razorpayScheme = signature.HMAC{SignatureHeader: "X-Razorpay-Signature", BodyOnly: true}

// startWithRazorpay starts a system whose one endpoint has an API, and registers orders in rupees.
func startWithRazorpay(t *testing.T, pace string, orders ...string) (*system, *razorpaytest.Server) {
	t.Helper()
	s := newSystem(t)
	api := razorpaytest.New(t)
	s.Env["API_KEY"] = razorpaytest.Secret
	s.Config = fmt.Sprintf("reconcile: %s\nendpoints: {razorpay: {provider: razorpay, secrets: [{env: SECRET}], %s}}", pace, api.Settings())
	s.start()
	for _, order := range orders {
		_, err := s.API.RegisterOrder(t.Context(), order, admin.Registration{Amount: total, Currency: "INR"})
		Must(t, err)
	}
	return s, api
}

// razorpay sends a webhook, under a new id each time, and waits until it is applied.
func (s *system) razorpay(eventType string, entities ...razorpaytest.Entity) {
	s.t.Helper()
	body := razorpaytest.Event(eventType, 0, entities...)
	header, err := signature.Sign(razorpayScheme, webhookSecret, signature.Message{Body: body})
	Must(s.t, err)
	header.Set("X-Razorpay-Event-Id", rand.Text())
	Equal(s.t, "the answer", s.post("razorpay", provider.Message{Header: header, Body: body}).status, http.StatusOK)
	s.drain()
}

func TestRazorpaysEventsWaitForTheReceiptAndCountOnce(t *testing.T) {
	s, _ := startWithRazorpay(t, idleRunner, "A")
	payment := razorpaytest.Payment("pay_1", "captured")
	s.razorpay("payment.failed", razorpaytest.Payment("pay_1", "failed"))
	s.razorpay("payment.captured", payment)
	Equal(t, "while nothing names the order", s.story("A"), "")

	s.razorpay("order.paid", payment, razorpaytest.Order("order_1", "A"))
	for range 2 {
		s.razorpay("refund.processed", payment, razorpaytest.Refund("rfnd_1", "pay_1", "processed", 700))
	}
	Equal(t, "the order", s.story("A"), "paid partially_refunded")
	Equal(t, "its money", fmt.Sprint(s.order("A").Captured, s.order("A").Refunded), "5000 700")
	s.processor.awaitMetric("tillwire_events_duplicate_total", 1)
}

func TestRazorpaysLostPaymentsAreFound(t *testing.T) {
	s, api := startWithRazorpay(t, eagerRunner, "unheard", "declined", "refunded")
	declined := razorpaytest.Payment("pay_2", "failed").For("declined")
	api.Put(declined)
	s.razorpay("payment.failed", declined)

	api.Fail("payments/pay_3/refunds", http.StatusForbidden)
	api.Put(
		razorpaytest.Order("order_1", "unheard"), razorpaytest.Payment("pay_1", "captured").WithText("order_id", "order_1"),
		razorpaytest.Payment("pay_2", "captured").For("declined"),
		razorpaytest.Order("order_3", "refunded"), razorpaytest.Payment("pay_3", "refunded").WithText("order_id", "order_3"), razorpaytest.Refund("rfnd_3", "pay_3", "processed", total))
	s.awaitStory("unheard", "paid")
	s.awaitStory("declined", "failed paid")
	s.awaitLog("GET /payments/pay_3/refunds: the API answered 403")
	Equal(t, "while its refunds cannot be read", s.story("refunded"), "")

	api.Fail("payments/pay_3/refunds", 0)
	s.awaitStory("refunded", "paid refunded")
	False(t, "shippable", s.published("refunded")[0].Shippable())

	s.razorpay("payment.captured", razorpaytest.Payment("pay_2", "captured").For("declined"))
	Equal(t, "after the late webhook", s.story("declined"), "failed paid")
}

func TestRazorpaysOfferIsFoundWhenOrderPaidIsLost(t *testing.T) {
	s, api := startWithRazorpay(t, idleRunner, "A")
	payment := razorpaytest.Payment("pay_1", "captured").For("A").With("amount", "4000").WithText("order_id", "order_1")
	api.Put(payment, razorpaytest.PaidOrder("order_1", "").WithText("offer_id", "offer_1"))
	s.razorpay("payment.captured", payment)
	Equal(t, "while nothing explains the amount", s.story("A"), "updated ?underpaid")
	s.reconcile("A", false)
	Equal(t, "after the check", s.story("A"), "updated paid")
}

func TestRazorpaysLostRefundsAndDisputesAreSweptUp(t *testing.T) {
	s, api := startWithRazorpay(t, backfillingRunner, "A")
	payment := razorpaytest.Payment("pay_1", "captured").For("A")
	s.razorpay("payment.captured", payment)
	refund := razorpaytest.Refund("rfnd_1", "pay_1", "processed", 700).MadeAt(time.Now())
	api.Put(payment, refund)
	s.awaitStory("A", "paid partially_refunded")
	s.razorpay("refund.processed", payment, refund)
	s.processor.awaitMetric("tillwire_events_duplicate_total", 1)

	api.Put(razorpaytest.Dispute("disp_1", "pay_1", "open", "chargeback").MadeAt(time.Now()))
	s.awaitStory("A", "paid partially_refunded disputed")
	awaitRise(t, "further backfills", 10, func() int { return len(api.Requests()) })
	s.processor.awaitMetric("tillwire_reconcile_findings_total", 2)

	// An old dispute's ending is in no window, and is found by asking about its order.
	api.Put(razorpaytest.Dispute("disp_1", "pay_1", "lost", "chargeback"))
	s.reconcile("A", false)
	Equal(t, "after asking", s.story("A"), "paid partially_refunded disputed charged_back")
}
