package reconcile

import (
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/apitest"
	"github.com/tillwire/tillwire/internal/provider/mollie/mollietest"
	"github.com/tillwire/tillwire/internal/provider/paypal/paypaltest"
	"github.com/tillwire/tillwire/internal/provider/square/squaretest"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// receive applies a webhook as the consumer would.
func (f *fixture) receive(endpointName string, message provider.Message) {
	ep := f.Endpoints[endpointName]
	message.ReceivedAt = time.Now()
	read, err := ep.Read(message)
	Must(f.t, err)
	var events []event.Event
	for _, r := range read {
		key := event.Key{Source: ep.Source, ID: r.ID}
		e := event.OfReport(key, r.Type, ep.Name, r.Report)
		if r.Lookup != nil {
			e = event.OfLookup(key, r.Type, ep.Name, *r.Lookup)
		}
		e.ReceivedAt = message.ReceivedAt
		events = append(events, e)
	}
	_, err = f.Engine.Apply(f.t.Context(), engine.Batch{Events: events})
	Must(f.t, err)
}

func (f *fixture) registerTotal(amount int64, currency string) {
	_, err := f.Engine.Register(f.t.Context(), "A", order.Registration{Amount: amount, Currency: currency})
	Must(f.t, err)
}

// newMollie has the order A, the endpoint "classic", and "signed", which has no API.
func newMollie(t *testing.T) (*fixture, *apitest.Server) {
	api, settings := mollietest.New(t)
	f := newFixtureWith(t, mollietest.Key, "{classic: {classic: true, secrets: [{env: S}], "+settings+"}, signed: {provider: mollie, secrets: [{env: S}]}}")
	f.registerTotal(5000, "EUR")
	return f, api
}

func classicCall(id string) provider.Message { return provider.Message{Body: []byte("id=" + id)} }

func newSquare(t *testing.T, total int64) (*fixture, *apitest.Server) {
	api, settings := squaretest.New(t)
	f := newFixtureWith(t, squaretest.Token, "{square: {secrets: [{env: S}], "+settings+"}}")
	f.registerTotal(total, "USD")
	return f, api
}

func newConfirmingPayPal(t *testing.T) (*fixture, *paypaltest.Server) {
	api := paypaltest.New(t)
	f := newFixtureWith(t, paypaltest.Secret, "{paypal: {provider: paypal, confirm: true, webhook_id: "+paypaltest.WebhookID+", "+api.Settings()+"}}")
	f.registerTotal(5000, "USD")
	return f, api
}

func captureCompleted(capture apitest.Entity) provider.Message {
	return provider.Message{Body: []byte(paypaltest.Event("PAYMENT.CAPTURE.COMPLETED", capture).String())}
}

func TestAnOpenPaymentThatTheBackfillFindsIsNotStuck(t *testing.T) {
	f, api := newMollie(t)
	api.Put("payments", mollietest.Payment("tr_1", "open", "A").WithTime("createdAt", time.Now().Add(-2*time.Minute)))
	Must(t, f.job().backfillEndpoint(t.Context(), f.Endpoints["classic"]))
	Equal(t, "payments", Count(t, f.url, "payments"), 1)
	Equal(t, "the order", f.summary(), "pending")
}

func TestASecondAttemptIsFollowedAfterTheFirstHasExpired(t *testing.T) {
	f, api := newMollie(t)
	for id, status := range map[string]string{"tr_1": "expired", "tr_2": "open"} {
		api.Put("payments", mollietest.Payment(id, status, "A"))
	}
	f.receive("classic", classicCall("tr_1"))
	f.lookUpAfter("1 second")
	f.receive("classic", classicCall("tr_2"))
	f.lookUpAfter("1 second")
	Equal(t, "the order", f.summary(), "cancelled")

	api.Put("payments", mollietest.Payment("tr_2", "paid", "A"))
	for _, update := range []string{"orders SET created_at", "payments SET created_at", "events SET received_at"} {
		Exec(t, f.url, `UPDATE `+update+` = now() - interval '2 hours'`)
	}
	Must(t, new(schedule).pass(t.Context(), f.job()))
	Equal(t, "the order after its check", f.summary(), "paid")
}

func TestALookupOfAnUnreadableObjectIsCountedAndEnds(t *testing.T) {
	f, api := newMollie(t)
	api.Put("payments", mollietest.Payment("tr_1", "paid", "A").With("metadata", `{"order_id":[1,2]}`))
	f.receive("classic", classicCall("tr_1"))
	True(t, "the first try fails", f.job().runLookups(t.Context(), f.lookupQueues()[0]) != nil)
	Exec(t, f.url, `UPDATE lookups SET failures = 4`)
	Equal(t, "lookups left", f.lookUpAfter("1 second"), 0)
	Equal(t, "unreadable", f.metric("unreadable_total", "classic"), 1)
}

func TestAnEndpointWithoutAnAPIUsesThatOfItsSource(t *testing.T) {
	f, api := newMollie(t)
	chargeback := mollietest.Chargeback("chb_1", "tr_1")
	api.Put("payments", mollietest.Payment("tr_1", "paid", "A"))
	api.Put("chargebacks", chargeback)
	f.receive("signed", mollietest.Event("secret", "chargeback.received", chargeback))
	Equal(t, "lookups left", f.lookUpAfter("1 minute"), 0)
	Equal(t, "the order", f.summary(), "charged_back")
}

func TestEachLookupIsInOneQueue(t *testing.T) {
	f, _ := newMollie(t)
	f.receive("classic", classicCall("tr_1"))
	f.receive("signed", mollietest.Event("secret", "chargeback.received", mollietest.Chargeback("chb_1", "tr_2")))
	queues := f.lookupQueues()
	for i, want := range []string{"classic", "signed"} {
		lookups, err := f.Store.ClaimLookups(t.Context(), queues[i], time.Now(), lookupsAtOnce, -time.Minute)
		Must(t, err)
		Equal(t, "lookups", len(lookups), 1)
		Equal(t, "endpoint", lookups[0].Endpoint, want)
	}
}

func TestALookupThatWaitedInABacklogStillGivesItsObjectTimeToAppear(t *testing.T) {
	f, api := newSquare(t, 5000)
	paid := squaretest.Payment("P", "COMPLETED", "")
	api.Put("payments", paid)
	f.receive("square", squaretest.Event("secret", "payment.updated", paid))
	Equal(t, "lookups left", f.lookUpAfter("1 hour"), 1)
	api.Put("orders", squaretest.Order("P", "A"))
	Equal(t, "lookups left", f.lookUpAfter("1 hour"), 0)
	Equal(t, "the order", f.summary(), "paid")
}

func TestATipOnATotalThatWasRegisteredWithTaxIsNotOverpaid(t *testing.T) {
	f, api := newSquare(t, 5400)
	money := squaretest.Money
	paid := squaretest.Payment("P", "COMPLETED", "").With("amount_money", money(5400)).With("tip_money", money(500))
	api.Put("payments", paid)
	api.Put("orders", squaretest.Order("P", "A").With("total_money", money(5900)).With("total_tip_money", money(500)).With("total_tax_money", money(400)))
	f.receive("square", squaretest.Event("secret", "payment.updated", paid))
	f.lookUpAfter("1 second")
	Equal(t, "the order", f.summary(), "paid")
}

func TestALookupWaitsForADamagedOrderToBeRepaired(t *testing.T) {
	f, api := newMollie(t)
	api.Put("payments", mollietest.Payment("tr_1", "paid", "A"))
	f.receive("classic", classicCall("tr_1"))
	Exec(t, f.url, `UPDATE lookups SET failures = 99; UPDATE orders SET memory = json_build_array(memory)`)
	True(t, "it fails", f.job().runLookups(t.Context(), f.lookupQueues()[0]) != nil)
	Exec(t, f.url, `UPDATE orders SET memory = memory->0`)
	f.lookUpAfter("1 day")
	Equal(t, "the order", f.summary(), "paid")
}

func TestACaptureIsConfirmedWithoutPayPalsOrder(t *testing.T) {
	f, api := newConfirmingPayPal(t)
	capture := paypaltest.CaptureOf("H", "C", "COMPLETED", "50.00").WithText("custom_id", "A")
	api.Put("authorizations", paypaltest.Authorization("H", "CAPTURED"))
	api.Put("captures", capture)
	f.receive("paypal", captureCompleted(capture))
	f.lookUpAfter("1 second")
	Equal(t, "the order", f.summary(), "paid")
}

func TestACaptureOfAnotherAuthorizationConfirmsNothing(t *testing.T) {
	f, api := newConfirmingPayPal(t)
	api.Put("authorizations", paypaltest.Authorization("H", "CREATED"))
	api.Put("captures", paypaltest.CaptureOf("other", "C", "COMPLETED", "50.00"))
	f.receive("paypal", captureCompleted(paypaltest.CaptureOf("H", "C", "COMPLETED", "50.00").WithText("custom_id", "A")))
	f.lookUpAfter("1 second")
	Equal(t, "the order", f.summary(), "authorized ?stuck")
}

func TestAConfirmationGivesTheAPIAMomentToKnowThePayment(t *testing.T) {
	f, _ := newConfirmingPayPal(t)
	f.receive("paypal", captureCompleted(paypaltest.Capture("C", "COMPLETED")))
	Equal(t, "lookups left", f.lookUpAfter("1 second"), 1)
	Equal(t, "the order", f.summary(), "pending")
	Equal(t, "lookups left", f.lookUpAfter("1 minute"), 0)
	Equal(t, "the order later", f.summary(), "pending ?stuck")
}
