package mollie_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/apitest"
	. "github.com/tillwire/tillwire/internal/provider/mollie/mollietest"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

const classicKeys = "provider: mollie, classic: true, api: {key_env: KEY}"

// told returns the event that reports an entity in its status.
func told(entity apitest.Entity) provider.Message {
	status := entity.Get("status").Str
	if status == "" {
		status = map[bool]string{false: "received", true: "reversed"}[entity.Get("reversedAt").Str != ""]
	}
	return Event("secret", entity.Get("resource").Str+"."+status, entity)
}

func line(lineType, value string) string {
	return fmt.Sprintf(`{"type":%q,"totalAmount":%s}`, lineType, Amount(value))
}

func TestStoriesEndAlikeInEveryOrder(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: mollie")
	paid, held, chargeback := Payment("tr_1", "paid", "A"), Payment("tr_1", "authorized", "A"), Chargeback("chb_1", "tr_1")
	expired := Payment("tr_0", "expired", "A").WithTime("expiredAt", time.Now())
	withLines := func(value string, lines ...string) apitest.Entity {
		return paid.With("amount", Amount(value)).With("lines", "["+strings.Join(lines, ",")+"]")
	}
	for name, story := range map[string]struct {
		want     string
		entities []apitest.Entity
	}{
		"paid, and told twice":                   {"paid 5000/0", []apitest.Entity{Payment("tr_1", "pending", "A"), paid, paid}},
		"an older attempt expires later":         {"paid 5000/0", []apitest.Entity{Payment("tr_0", "pending", "A"), paid, expired}},
		"an older attempt expires beside a hold": {"authorized 0/0", []apitest.Entity{held, expired}},
		"the only attempt expires":               {"cancelled 0/0", []apitest.Entity{expired}},
		"a hold is released":                     {"cancelled 0/0", []apitest.Entity{held, Payment("tr_1", "canceled", "A")}},
		"a hold is captured in parts": {"paid 5000/0", []apitest.Entity{
			held.With("amountCaptured", Amount("20.00")), Capture("cpt_1", "tr_1", "succeeded", "20.00"), Capture("cpt_2", "tr_1", "succeeded", "30.00"),
			paid.With("amountCaptured", Amount("50.00")),
		}},
		"a capture fails":          {"authorized 0/0", []apitest.Entity{held, Capture("cpt_1", "tr_1", "failed", "50.00")}},
		"only a part is captured":  {"paid 2000/0", []apitest.Entity{held, paid.With("amountCaptured", Amount("20.00"))}},
		"a queued refund":          {"paid 5000/0", []apitest.Entity{paid.With("amountRefunded", Amount("50.00")), Refund("re_1", "tr_1", "queued", "50.00")}},
		"a refund is cancelled":    {"paid 5000/0", []apitest.Entity{paid, Refund("re_1", "tr_1", "pending", "50.00"), Refund("re_1", "tr_1", "canceled", "50.00")}},
		"a refund fails at last":   {"paid 5000/0", []apitest.Entity{paid, Refund("re_1", "tr_1", "refunded", "7.00"), Refund("re_1", "tr_1", "failed", "7.00")}},
		"paid again after refunds": {"refunded 5000/5000", []apitest.Entity{paid, Refund("re_1", "tr_1", "processing", "50.00"), Refund("re_1", "tr_1", "refunded", "50.00"), paid}},
		"a refund with postage":    {"refunded 5000/5500 ?conflict", []apitest.Entity{paid, Refund("re_1", "tr_1", "refunded", "55.00")}},
		"a chargeback":             {"charged_back 5000/0", []apitest.Entity{paid, chargeback}},
		"reversed in that second":  {"paid 5000/0", []apitest.Entity{paid, chargeback, chargeback.WithTime("reversedAt", apitest.Began)}},
		"a renewal copies metadata": {"paid 5000/0", []apitest.Entity{
			paid.WithText("sequenceType", "first"), Payment("tr_2", "paid", "A").WithText("subscriptionId", "sub_1"),
		}},
		"a coupon and shipping":      {"paid 4495/0", []apitest.Entity{withLines("44.95", line("physical", "50.00"), line("discount", "-10.00"), line("shipping_fee", "4.95"))}},
		"a tip":                      {"paid 5500/0", []apitest.Entity{withLines("55.00", line("physical", "50.00"), line("tip", "5.00"))}},
		"a gift card that is bought": {"paid 5000/0", []apitest.Entity{withLines("50.00", line("gift_card", "50.00"))}},
		"lines that do not add up":   {"pending 3000/0 ?underpaid", []apitest.Entity{withLines("30.00", line("physical", "50.00"), line("discount", "-10.00"))}},
	} {
		var messages []provider.Message
		for _, entity := range story.entities {
			messages = append(messages, told(entity))
		}
		t.Run(name, func(t *testing.T) { providertest.EndsAs(t, e, "EUR", messages, story.want) })
	}
}

func TestMetadataMayHaveAnyShape(t *testing.T) {
	for _, c := range []struct{ keys, metadata, want string }{
		{"", `{"order_id":1531993786}`, "[1531993786]"},
		{"", `"{\"order_id\":\"A\"}"`, "[A]"},
		{"", `"A"`, "[]"}, {"", `17`, "[]"}, {"", `["A"]`, "[]"}, {"", `[]`, "[]"}, {"", `null`, "[]"},
		{"plain_metadata: true", `17`, "[17]"}, {"plain_metadata: true", `"A"`, "[A]"}, {"plain_metadata: true", `["A"]`, "[]"},
		{"order_id_key: [cart, order_id]", `{"order_id":"A","cart":"B"}`, "[B]"},
		{"require_metadata: {shop: nl}", `{"order_id":"A","shop":"nl"}`, "[A]"},
		{"require_metadata: {shop: nl}", `{"order_id":"A","shop":"be"}`, "[]other_metadata"},
	} {
		e, _ := providertest.Endpoint(t, "provider: mollie, "+c.keys)
		events, err := e.Read(told(Payment("tr_1", "paid", "").With("metadata", c.metadata)))
		Must(t, err)
		Equal(t, c.keys+c.metadata, fmt.Sprint(events[0].Report.Orders())+string(events[0].Ignored), c.want)
	}
}

func TestEventsAreReadOrIgnored(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: mollie, renewals: orders")
	paid := Payment("tr_1", "paid", "A")
	for message, want := range map[*provider.Message]string{
		new(told(paid.WithText("mode", "test"))):                           "other_mode",
		new(SimpleEvent("secret", "payment.paid", "tr_1")):                 "thin_event",
		new(SimpleEvent("secret", "hook.ping", "")):                        "unknown_type",
		new(told(paid.With("amount", Amount("50.001")))):                   "_embedded.entity.amount.value has more decimals than its currency",
		new(told(paid.With("amount", Amount("-50.00")))):                   "attempt amount is outside 0 to 2^53-1",
		new(Event("secret", "payment.paid", paid.WithText("status", "x"))): "unknown_status",
	} {
		Equal(t, string(message.Body), providertest.Outcome(e, *message), want)
	}
	for entity, want := range map[*apitest.Entity]string{
		new(paid.With("amount", `{"value":"5000","currency":"JPY"}`)):    "tr_1 for A: succeeded 5000 JPY, captured 5000",
		new(paid.With("amount", `{"value":"5000.00","currency":"HUF"}`)): "tr_1 for A: succeeded 500000 HUF, captured 500000",
		new(paid.WithText("subscriptionId", "sub_1")):                    "tr_1 for tr_1: succeeded 5000 EUR, captured 5000",
	} {
		events, err := e.Read(told(*entity))
		Must(t, err)
		Equal(t, entity.String(), providertest.Totals(events[0].Report), want)
	}
}

func TestEitherOfTwoSignaturesWillDo(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: mollie")
	verify, err := e.Verifier(config.Env{"SECRET": "ours"})
	Must(t, err)
	ours, other := Signed("ours", "{}").Header.Get("X-Mollie-Signature"), Signed("other", "{}").Header.Get("X-Mollie-Signature")
	for name, c := range map[string]struct {
		values []string
		want   error
	}{
		"one":                 {[]string{ours}, nil},
		"the second header":   {[]string{other, ours}, nil},
		"joined by a proxy":   {[]string{other + ", " + ours}, nil},
		"bare hex":            {[]string{strings.TrimPrefix(ours, "sha256=")}, nil},
		"neither":             {[]string{other, other}, signature.ErrMismatch},
		"no hex":              {[]string{"sha256=x"}, signature.ErrMalformed},
		"a classic's headers": {nil, signature.ErrMissing},
	} {
		header := e.Webhook.StoredHeaders(http.Header{"X-Mollie-Signature": c.values})
		ErrorIs(t, name, verify(t.Context(), e.SavedRequest(header, []byte("{}"), time.Now())), c.want)
	}
}

func TestAClassicWebhookOnlyAsksForALookup(t *testing.T) {
	e, _ := providertest.Endpoint(t, classicKeys)
	Equal(t, "its rate limit", e.Settings.RateLimit, 100)
	ids := map[string]bool{}
	for i, body := range []string{"id=tr_1", "id=tr_1", "id=tr_1&status=paid\r\n"} {
		events, err := e.Read(provider.Message{Body: []byte(body), ReceivedAt: time.Unix(0, int64(i))})
		Must(t, err)
		Equal(t, body, fmt.Sprint(*events[0].Lookup, events[0].Report.Facts), fmt.Sprint(event.Lookup{Kind: "payments", ID: "tr_1"}, " []"))
		ids[events[0].ID] = true
	}
	Equal(t, "distinct ids", len(ids), 3)
	Equal(t, "an order of the Orders API", providertest.Outcome(e, provider.Message{Body: []byte("id=ord_1")}), "no_payment")
	for _, body := range []string{"", "id=tr_1/../../methods", "id=", string(told(Payment("tr_1", "paid", "A")).Body)} {
		Contains(t, body, providertest.Outcome(e, provider.Message{Body: []byte(body)}), "body is not of the form")
	}
	_, err := providertest.Configure("provider: mollie, classic: true")
	Contains(t, "without an api", fmt.Sprint(err), "classic needs api")
}

func TestPublicPayloads(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: mollie, api: {key_env: KEY}")
	payload := func(name, path string) string { // they are of test mode
		return strings.ReplaceAll(gjson.GetBytes(providertest.PublicPayload(t, "mollie/"+name+".json"), path).Raw, `"test"`, `"live"`)
	}
	for _, c := range []struct{ eventType, entity, want string }{
		{"payment.paid", payload("api-payment-paid-charged-back", "@this"),
			"tr_HdQrGb6N3r: attempt succeeded 1000 EUR, unused_key anotherProperty, unused_key someProperty"},
		{"payment.pending", payload("api-payments-list", "_embedded.payments.1"), "tr_7UhSN1zuXS: attempt pending 1000 GBP, claim 1531993773"},
		{"refund.pending", payload("api-refund", "@this"), "tr_7UhSN1zuXS: refund re_4qqhO89gsT pending"},
		{"chargeback.reversed", payload("api-chargeback-reversed", "@this"), "tr_7UhSN1zuXS: dispute chb_n9z0tp won 4338 USD"},
	} {
		events, err := e.Read(provider.Message{Body: fmt.Appendf(nil, `{"id":"event_1","type":%q,"_embedded":{"entity":%s}}`, c.eventType, c.entity)})
		Must(t, err)
		Equal(t, c.eventType, providertest.Summary(events[0].Report), c.want)
	}
	events, err := e.Read(provider.Message{Body: []byte(payload("event-simple", "@this"))})
	Must(t, err)
	Equal(t, "a simple event", *events[0].Lookup, event.Lookup{Kind: "payments", ID: "tr_HdQrGb6N3r"})
	Equal(t, "a link", providertest.Outcome(e, provider.Message{Body: []byte(payload("event-payment-link-paid", "@this"))}), "unknown_type")

	vectors := gjson.Parse(payload("vectors", "vectors")).Array()
	Equal(t, "vectors", len(vectors), 2)
	for _, v := range vectors {
		verify, err := e.Verifier(config.Env{"SECRET": v.Get("key").Str})
		Must(t, err)
		header := http.Header{"X-Mollie-Signature": {v.Get("expected_signature").Str}}
		Must(t, verify(t.Context(), e.SavedRequest(header, []byte(v.Get("body").Str), time.Now())))
	}
}

func FuzzEvent(f *testing.F) {
	e, _ := providertest.Endpoint(f, "provider: mollie, api: {key_env: KEY}")
	check := providertest.BoundMemory(f, e, provider.PaymentSucceeded)
	f.Add(told(Refund("re_1", "tr_1", "refunded", "1.00")).Body)
	f.Add(told(Payment("tr_1", "paid", "").With("metadata", `"{\"order_id\":1}"`)).Body)
	f.Add(SimpleEvent("secret", "refund.refunded", "re_1").Body)
	f.Fuzz(check)
}

func FuzzClassic(f *testing.F) {
	e, _ := providertest.Endpoint(f, classicKeys)
	f.Add([]byte("id=tr_1&a=%20"))
	f.Add([]byte(strings.Repeat("a&", 50_000)))
	f.Fuzz(func(t *testing.T, body []byte) {
		var events []provider.Event
		hostile.Usual.Check(t, "Read", len(body), func() { events, _ = e.Read(provider.Message{Body: body}) })
		for _, ev := range events {
			Equal(t, "facts", len(ev.Report.Facts), 0)
			True(t, "the id is safe in a path", ev.Lookup == nil || !strings.ContainsAny(ev.Lookup.ID, "/?#%. "))
		}
	})
}

func TestARefundWithoutASnapshotHasItsPaymentsKey(t *testing.T) {
	_, webhook := providertest.Endpoint(t, "provider: mollie, api: {key_env: KEY}")
	refund := `{"type":"refund.refunded","entityId":"re_1","_links":{"entity":{"href":"https://api.mollie.com/v2/payments/tr_1/refunds/re_1"}}}`
	Equal(t, "the refund's", webhook.Key([]byte(refund)), "tr_1")
	Equal(t, "the payment's", webhook.Key(SimpleEvent("key", "payment.paid", "tr_1").Body), "tr_1")
}
