package square_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/apitest"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/internal/provider/square/squaretest"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const keys = `provider: square, url: "` + URL + `"`

func paymentEvent(entity apitest.Entity) provider.Message {
	return Event("key", "payment.updated", entity)
}
func refundEvent(entity apitest.Entity) provider.Message {
	return Event("key", "refund.updated", entity)
}
func disputeEvent(state string, version int) provider.Message {
	return Event("key", "dispute.state.updated", Dispute("D", "P", state, version))
}

func later(entity apitest.Entity, minutes int) apitest.Entity {
	return entity.WithTime("updated_at", apitest.Began.Add(time.Duration(minutes)*time.Minute))
}

func TestStoriesEndAlikeInEveryOrder(t *testing.T) {
	e, _ := providertest.Endpoint(t, keys)
	approved, completed := Payment("P", "APPROVED", "A"), later(Payment("P", "COMPLETED", "A"), 5)
	held, paid := paymentEvent(approved), paymentEvent(completed)
	tipped := paymentEvent(completed.With("tip_money", Money(750)))
	for name, story := range map[string]struct {
		want     string
		messages []provider.Message
	}{
		"a hold is completed, and its event comes again": {"paid 5000/0", []provider.Message{held, paid, paid}},
		"fees update a completed payment":                {"paid 5000/0", []provider.Message{paid, paymentEvent(later(completed, 9))}},
		"a payment is created as completed":              {"paid 5000/0", []provider.Message{Event("key", "payment.created", completed)}},
		"a bank transfer is pending":                     {"pending 0/0", []provider.Message{paymentEvent(Payment("P", "PENDING", "A"))}},
		"approved is dated after cancelled":              {"cancelled 0/0", []provider.Message{paymentEvent(Payment("P", "CANCELED", "A")), paymentEvent(later(approved, 1))}},
		"a hold fails":                                   {"failed 0/0", []provider.Message{held, paymentEvent(Payment("P", "FAILED", "A"))}},
		"another card pays":                              {"paid 5000/0", []provider.Message{paymentEvent(Payment("P0", "FAILED", "A")), paid}},
		"a tip":                                          {"paid 5750/0", []provider.Message{held, tipped}},
		"a tip is removed before the capture":            {"paid 5000/0", []provider.Message{paymentEvent(approved.With("tip_money", Money(750))), paid}},
		"a refund includes the tip":                      {"refunded 5750/5750", []provider.Message{tipped, refundEvent(Refund("R", "P", "COMPLETED", 5750))}},
		"a gift card and a card share the order": {"paid 5000/0", []provider.Message{
			paymentEvent(Payment("G", "COMPLETED", "A").With("amount_money", Money(2000))), paymentEvent(completed.With("amount_money", Money(3000))),
		}},
		"a pending refund is not refunded": {"paid 5000/0", []provider.Message{
			paid, refundEvent(Refund("R", "P", "PENDING", 5000)), paymentEvent(later(completed, 9).With("refunded_money", Money(5000))),
		}},
		"a refund is rejected": {"paid 5000/0", []provider.Message{paid, refundEvent(Refund("R", "P", "PENDING", 5000)), refundEvent(Refund("R", "P", "REJECTED", 5000))}},
		"two refunds": {"partially_refunded 5000/1400", []provider.Message{
			paid, refundEvent(Refund("R", "P", "PENDING", 700)), refundEvent(Refund("R", "P", "COMPLETED", 700)), refundEvent(Refund("S", "P", "COMPLETED", 700)),
		}},
		"an inquiry closes":     {"paid 5000/0", []provider.Message{paid, disputeEvent("INQUIRY_PROCESSING", 1), disputeEvent("INQUIRY_CLOSED", 2)}},
		"an inquiry escalates":  {"disputed 5000/0", []provider.Message{paid, disputeEvent("INQUIRY_PROCESSING", 1), disputeEvent("EVIDENCE_REQUIRED", 2)}},
		"a dispute is won":      {"paid 5000/0", []provider.Message{paid, disputeEvent("PROCESSING", 2), disputeEvent("WON", 3)}},
		"a dispute is accepted": {"charged_back 5000/0", []provider.Message{paid, disputeEvent("EVIDENCE_REQUIRED", 1), disputeEvent("ACCEPTED", 2)}},
		"a won dispute reopens": {"disputed 5000/0", []provider.Message{paid, disputeEvent("WON", 3), disputeEvent("EVIDENCE_REQUIRED", 4)}},
	} {
		t.Run(name, func(t *testing.T) { providertest.EndsAs(t, e, "USD", story.messages, story.want) })
	}
}

func TestWhatIsNotTheShopsIsIgnored(t *testing.T) {
	paid := Payment("P", "COMPLETED", "A")
	atTheTill := func(p apitest.Entity) provider.Message {
		return paymentEvent(p.With("application_details", `{"square_product":"SQUARE_POS"}`))
	}
	for _, c := range []struct {
		keys    string
		message provider.Message
		want    string
	}{
		{"", atTheTill(Payment("P", "COMPLETED", "")), "in_person"},
		{"order_id_key: order_id", atTheTill(Payment("P", "COMPLETED", "")), "in_person"},
		{"", atTheTill(paid), "applied"},
		{"", paymentEvent(paid.WithText("source_type", "CASH")), "no_payment"},
		{"", paymentEvent(paid.WithText("source_type", "EXTERNAL")), "no_payment"},
		{"", refundEvent(Refund("R", "", "COMPLETED", 1).With("unlinked", "true")), "no_payment"},
		{"", paymentEvent(Payment("P", "FROZEN", "A")), "unknown_status"},
		{"", Event("key", "dispute.evidence.created", paid), "unknown_type"},
		{"accounts: [M_OTHER]", paymentEvent(paid), "other_account"},
		{"accounts: [M_SHOP], locations: [L_MAIN]", paymentEvent(paid), "applied"},
		{"locations: [L_WEB]", refundEvent(Refund("R", "P", "COMPLETED", 1)), "other_account"},
		{"", paymentEvent(paid.With("amount_money", `{"amount":"5000","currency":"USD"}`)), "data.object.payment.amount_money.amount is not an integer from 0 to 2^53-1"},
	} {
		e, _ := providertest.Endpoint(t, keys+", "+c.keys)
		Equal(t, c.keys+string(c.message.Body), providertest.Outcome(e, c.message), c.want)
	}
}

func TestTheOrderIsFoundWhereTheEndpointSays(t *testing.T) {
	noted := Payment("P", "COMPLETED", "").WithText("note", "N-1")
	for _, c := range []struct {
		keys    string
		message provider.Message
		want    string
	}{
		{"", paymentEvent(noted), "[] P"},
		{"order_id_key: [reference_id, note]", paymentEvent(noted), "[N-1] N-1"},
		{"order_id_key: note", paymentEvent(noted.WithText("note", "Two\nlines")), "[] P"},
		{"order_id_key: order_id", paymentEvent(noted), "[order-of-P] order-of-P"},
		{"order_id_key: order_id", refundEvent(Refund("R", "P", "COMPLETED", 1)), "[] P"},
	} {
		e, webhook := providertest.Endpoint(t, keys+", "+c.keys)
		events, err := e.Read(c.message)
		Must(t, err)
		Equal(t, c.keys+": orders and key", fmt.Sprint(events[0].Report.Orders(), " ", webhook.Key(c.message.Body)), c.want)
	}
}

func TestAnOldCaptureIsNotDatedByTodaysRefund(t *testing.T) {
	e, _ := providertest.Endpoint(t, keys)
	old, cutOver := Payment("P", "COMPLETED", "A").WithTime("created_at", apitest.Began.AddDate(0, 0, -3)), apitest.Began.AddDate(0, 0, -1)
	timeline := fmt.Sprintf(`{"card_payment_timeline":{"captured_at":%q}}`, apitest.Began.AddDate(0, 0, -2).Format(time.RFC3339))
	Equal(t, "with its timeline", providertest.SucceededBefore(t, e, cutOver, paymentEvent(old.With("card_details", timeline))), payment.Yes)
	Equal(t, "without", providertest.SucceededBefore(t, e, cutOver, paymentEvent(old)), payment.Maybe)
}

func TestTheSignatureCoversTheConfiguredURLAndTheBody(t *testing.T) {
	e, _ := providertest.Endpoint(t, keys)
	verify, err := e.Verifier(config.Env{"SECRET": "key"})
	Must(t, err)
	good := Signed("key", URL, "{}")
	for name, c := range map[string]struct {
		message provider.Message
		want    error
	}{
		"good":                          {good, nil},
		"a slash more":                  {Signed("key", URL+"/", "{}"), signature.ErrMismatch},
		"the body alone":                {Signed("key", "", "{}"), signature.ErrMismatch},
		"another key":                   {Signed("other", URL, "{}"), signature.ErrMismatch},
		"an empty body":                 {provider.Message{Header: good.Header}, signature.ErrMismatch},
		"only the older header, SHA-1":  {provider.Message{Header: http.Header{"X-Square-Signature": {"AAAA"}}}, signature.ErrMissing},
		"a signature that is no base64": {provider.Message{Header: http.Header{"X-Square-Hmacsha256-Signature": {"%"}}}, signature.ErrMalformed},
	} {
		ErrorIs(t, name, verify(t.Context(), e.SavedRequest(c.message.Header, c.message.Body, time.Now())), c.want)
	}
}

func TestSettingsAreChecked(t *testing.T) {
	for keys, want := range map[string]string{
		"provider: square":                        "url must be the notification URL",
		"provider: square, url: shop.example/pay": "url must be the notification URL",
		keys + ", order_id_key: metadata":         "order_id_key must be reference_id",
	} {
		_, err := providertest.Configure(keys)
		Contains(t, keys, fmt.Sprint(err), want)
	}
	for url, want := range map[string]string{
		"https://shop.example/webhooks/shop": "", "https://shop.example/pay/webhooks/shop?x=1": "",
		"https://shop.example/webhooks/shop/": "url ends with a slash", "http://shop.example/webhooks/shop": "url begins with http", URL: "url does not end with",
	} {
		e, _ := providertest.Endpoint(t, fmt.Sprintf("provider: square, url: %q", url))
		gaps := e.Check()
		Equal(t, url+": has a warning", len(gaps) == 1, want != "")
		True(t, url+": "+want, want == "" || strings.HasPrefix(gaps[0].Err.Error(), want))
	}
}

func TestPublicPayloads(t *testing.T) {
	e, _ := providertest.Endpoint(t, keys)
	for file, want := range map[string]string{
		"payment-created":       "hYy9pRFVxpDsO1FB05SunFWUe9JZY: attempt authorized 100 USD, delayed",
		"payment-updated":       "hYy9pRFVxpDsO1FB05SunFWUe9JZY: attempt succeeded 100 USD",
		"refund-created":        "KkAkhdMsgzn59SM8A89WgKwekxLZY: refund KkAkhdMsgzn59SM8A89WgKwekxLZY_ptNBVqHYxt5gAdfcobBe4u1AZsXhoz06KTtuq9Ls24P pending",
		"refund-updated":        "KkAkhdMsgzn59SM8A89WgKwekxLZY: refund KkAkhdMsgzn59SM8A89WgKwekxLZY_ptNBVqHYxt5gAdfcobBe4u1AZsXhoz06KTtuq9Ls24P succeeded 1000 USD",
		"dispute-created":       "fbmsaEOpoARDKxiSGH1fqPuqoqFZY: dispute ORSEVtZAJxb37RA1EiGw open 8801 USD",
		"dispute-state-updated": "fbmsaEOpoARDKxiSGH1fqPuqoqFZY: dispute ORSEVtZAJxb37RA1EiGw won 8801 USD",
	} {
		events, err := e.Read(provider.Message{Body: providertest.PublicPayload(t, "square/"+file+".json")})
		Must(t, err)
		Equal(t, file, providertest.Summary(events[0].Report), want)
	}
	vectors := gjson.GetBytes(providertest.PublicPayload(t, "square/vectors.json"), "vectors").Array()
	Equal(t, "vectors", len(vectors), 3)
	for _, v := range vectors {
		e, _ := providertest.Endpoint(t, "provider: square, url: "+v.Get("notification_url").Raw)
		verify, err := e.Verifier(config.Env{"SECRET": v.Get("key").Str})
		Must(t, err)
		header := http.Header{"X-Square-Hmacsha256-Signature": {v.Get("expected_signature").Str}}
		Must(t, verify(t.Context(), e.SavedRequest(header, []byte(v.Get("body").Str), time.Now())))
	}
	Equal(t, "the test notification", providertest.Outcome(e, provider.Message{Body: []byte(vectors[0].Get("body").Str)}), "unknown_type")
}

func FuzzWebhook(f *testing.F) {
	e, _ := providertest.Endpoint(f, keys+", api: {key_env: KEY}")
	check := providertest.BoundMemory(f, e, provider.PaymentSucceeded)
	f.Add(refundEvent(Refund("R", "P", "COMPLETED", 1)).Body)
	f.Add(disputeEvent("WON", 1).Body)
	f.Fuzz(check)
}

func TestAPaymentKeepsTheIDOfSquaresOrder(t *testing.T) {
	e, _ := providertest.Endpoint(t, keys)
	Equal(t, "its references", providertest.References(t, e, paymentEvent(Payment("P", "COMPLETED", "A"))), "order-of-P")
}
