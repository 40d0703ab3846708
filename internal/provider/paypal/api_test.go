package paypal_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/apitest"
	. "github.com/tillwire/tillwire/internal/provider/paypal/paypaltest"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func connect(t *testing.T) (server *Server, api *provider.Client, query func(id string) string) {
	t.Parallel()
	server = New(t)
	api = providertest.Client(t, keys+", "+server.Settings(), Secret)
	return server, api, func(id string) string { return providertest.Found(api.Query(t.Context(), provider.Query{Only: id})) }
}

func TestATokenIsKeptUntilItExpiresOrIsRefused(t *testing.T) {
	server, api, _ := connect(t)
	tokensAfterPings := func() int {
		Must(t, api.Ping(t.Context()))
		Must(t, api.Ping(t.Context()))
		return server.Count("token")
	}
	Equal(t, "at first", tokensAfterPings(), 1)
	server.RevokeToken()
	Equal(t, "after it was revoked", tokensAfterPings(), 2)
	server.RevokeToken()
	server.TokenSeconds.Store(1)
	Equal(t, "when each is about to expire", tokensAfterPings(), 4)

	for _, status := range []int{http.StatusBadRequest, http.StatusUnauthorized} {
		server.Fail("token", status, 1)
		err := api.Ping(t.Context())
		Contains(t, "a refused token", fmt.Sprint(err), "get a token")
		NotContains(t, "its error", fmt.Sprint(err), Secret)
	}
}

func TestAHoldIsFoundWithItsCapturesRefundsAndDisputes(t *testing.T) {
	server, _, query := connect(t)
	hold := Authorization("H", "CREATED")
	server.Put("authorizations", hold)
	Equal(t, "a hold", query("H"), "H for A: authorized 5000 USD (in progress)")

	captures := []apitest.Entity{CaptureOf("H", "C1", "PARTIALLY_REFUNDED", "20.00"), CaptureOf("H", "C2", "COMPLETED", "30.00")}
	other := Unit("B", nil, only(Capture("CB", "REFUNDED").WithText("custom_id", "B")), only(Refund("RB", "CB", "COMPLETED", "50.00", 9)))
	server.Put("captures", captures...)
	server.Put("orders", Order("COMPLETED", other, Unit("A", only(hold), captures, only(Refund("R", "C1", "COMPLETED", "7.00", 9)))))
	for i := range apitest.PageSize + 1 {
		id := fmt.Sprint("D", i)
		server.Put("disputes", Dispute(id, "C2", "RESOLVED_BUYER_FAVOUR").WithText("id", id).With("dispute_amount", Amount("1.00")))
	}
	server.Fail("disputes/D2", http.StatusForbidden, 1)
	Equal(t, "while a dispute is refused", query("H"), "GET /v1/customer/disputes/D2: "+provider.StatusError(http.StatusForbidden).Error())
	server.Fail("orders", http.StatusTooManyRequests, 2)
	for _, id := range []string{"H", "C1"} {
		Equal(t, "by "+id, query(id), "H for A: succeeded 5000 USD, captured 5000, refunded 700, lost 400")
	}
	Equal(t, "an unknown id", query("X"), "")
}

func TestARefundedCaptureWhoseRefundsAreNotListedIsUnclear(t *testing.T) {
	server, api, query := connect(t)
	server.Put("captures", Capture("C", "COMPLETED"))
	Equal(t, "without its order", query("C"), "C for A: succeeded 5000 USD, captured 5000")
	server.Put("captures", Capture("C", "PARTIALLY_REFUNDED"))
	Equal(t, "refunded by an unknown amount", query("C"), "C: pending 0  (unclear)")

	stored := &payment.Payment{Key: payment.Key{ID: "C"}, Facts: payment.Facts{{Kind: payment.KindRefund, ID: "R", Stage: payment.StageSucceeded, Amount: 700, Currency: "USD"}}}
	Equal(t, "once a webhook has told how much", providertest.Found(api.Query(t.Context(), provider.Query{Payments: []*payment.Payment{stored}})),
		"C for A: succeeded 5000 USD, captured 5000")
	server.Put("disputes", Dispute("D", "C", "").WithText("id", "D"))
	Equal(t, "the status that a dispute brings", query("C"), "C for A: succeeded 5000 USD, captured 5000")
}

func TestEventsAreListedInPages(t *testing.T) {
	server, api, _ := connect(t)
	server.Put("webhooks-events", Event("PAYMENT.CAPTURE.COMPLETED", Capture("OLD", "COMPLETED")).WithTime("create_time", Minute(0)))
	for range 2*apitest.PageSize + 1 {
		server.Put("webhooks-events", Event("PAYMENT.CAPTURE.COMPLETED", Capture("C", "COMPLETED")))
	}
	server.Fail("webhooks-events", http.StatusInternalServerError, 1)
	bodies := map[string]bool{}
	for page, err := range api.ListEvents(t.Context(), Minute(1), time.Now()) {
		Must(t, err)
		for _, message := range page {
			bodies[string(message.Body)] = true
		}
	}
	Equal(t, "events", len(bodies), 2*apitest.PageSize+1)
}

func TestAProbeFindsAWebhookOfAnotherApp(t *testing.T) {
	server, api, _ := connect(t)
	Equal(t, "gaps", len(api.Probe(t.Context())), 0)
	other := providertest.Client(t, "provider: paypal, webhook_id: OTHER, "+server.Settings(), Secret)
	Contains(t, "the fix", other.Probe(t.Context())[0].Fix, "webhook_id is of this app")
}

func TestALateUpdateOfACaptureIsNotTheTimeOfItsSuccess(t *testing.T) {
	server, api, _ := connect(t)
	server.Put("captures", Capture("C", "COMPLETED").WithTime("update_time", Minute(300)))
	findings, err := api.Query(t.Context(), provider.Query{Only: "C"})
	Must(t, err)
	Equal(t, "succeeded before the update", new(payment.Payment).With(findings[0].Facts).SucceededBefore(Minute(50).UnixMicro()), payment.Maybe)
}
