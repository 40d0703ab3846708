package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const (
	adyenKey      = "00112233445566778899AABBCCDDEEFF00112233445566778899AABBCCDDEEFF"
	adyenPassword = "the-password-of-the-tests"
	adyenLogin    = "basic_auth: {username: adyen, passwords: [{env: PASSWORD}]}"
)

// adyenItem returns a signed success, in dollars.
func adyenItem(code, reference, original, order string, value int64, method string) string {
	key, _ := hex.DecodeString(adyenKey)
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s:%s:Shop:%s:%d:USD:%s:true", reference, original, order, value, code)
	return fmt.Sprintf(`{"NotificationRequestItem":{"eventCode":%q,"pspReference":%q,"originalReference":%q,"merchantReference":%q,
		"merchantAccountCode":"Shop","amount":{"value":%d,"currency":"USD"},"success":"true","paymentMethod":%q,
		"additionalData":{"hmacSignature":%q}}}`, code, reference, original, order, value, method, base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}

func adyenBatch(items ...string) provider.Message {
	return provider.Message{Body: []byte(`{"live":"true","notificationItems":[` + strings.Join(items, ",") + `]}`)}
}

func newAdyenSystem(t *testing.T, keys string) *system {
	t.Helper()
	s := newSystem(t)
	s.Config, s.Env["SECRET"], s.Env["PASSWORD"] = adyenWith(keys), adyenKey, adyenPassword
	return s
}

func adyenWith(keys string) string {
	return "endpoints: {adyen: {provider: adyen, secrets: [{env: SECRET}], " + keys + "}}\n"
}

func (s *system) notify(header http.Header, items ...string) {
	s.t.Helper()
	got := s.post("adyen", provider.Message{Header: header, Body: adyenBatch(items...).Body})
	Equal(s.t, "the answer", fmt.Sprint(got.status, " ", got.body), "200 [accepted]")
}

func TestEachOfAdyensItemsGoesItsOwnWay(t *testing.T) {
	s := newAdyenSystem(t, "capture: automatic").start()
	s.register("A", "B", "C")
	s.notify(nil,
		adyenItem("AUTHORISATION", "PA", "", "A", total, "visa"),
		adyenItem("AUTHORISATION", "PX", "", "X", -1, "visa"),
		adyenItem("REPORT_AVAILABLE", "report.csv", "", "", 0, ""),
		adyenItem("AUTHORISATION", "PB", "", "B", total, "visa"),
		adyenItem("AUTHORISATION", "PB", "", "B", total, "visa"))
	Equal(t, "the first order", s.story("A"), "paid")
	Equal(t, "the order behind an unreadable item", s.story("B"), "paid")
	s.awaitRejections("unreadable", 1)
	s.processor.awaitMetric("tillwire_events_duplicate_total", 1)

	forged := strings.Replace(adyenItem("REFUND", "R", "PA", "", 1, ""), `"value":1`, `"value":2`, 1)
	Equal(t, "one forged item", s.post("adyen", adyenBatch(adyenItem("AUTHORISATION", "PC", "", "C", total, ""), forged)).status, http.StatusBadRequest)
	Equal(t, "the order beside it", s.story("C"), "")
}

func TestAdyensLaterItemsFindTheirOrderByReference(t *testing.T) {
	s := newAdyenSystem(t, "capture: manual").start()
	s.register("A", "B")
	for _, item := range []string{
		adyenItem("SECOND_CHARGEBACK", "D", "", "", total, ""), // it names only its dispute
		adyenItem("REFUND", "R", "P", "B", 700, ""),            // B is the refund's own reference
		adyenItem("CAPTURE", "C", "P", "", total, ""),
		adyenItem("AUTHORISATION", "P", "", "A", total, "visa"),
		adyenItem("CHARGEBACK", "D", "P", "A", total, ""),
	} {
		s.notify(nil, item)
		s.drain()
	}
	Equal(t, "the order", s.story("A"), "paid partially_refunded charged_back")
	Equal(t, "its payments", len(s.order("A").Payments), 1)
	False(t, "shippable", s.published("A")[0].Shippable())
	Equal(t, "the namesake", s.story("B"), "")
}

func TestOnlyALoginAtReceiptVouchesForUnsignedFields(t *testing.T) {
	s := newAdyenSystem(t, "capture: manual")
	s.startIngest()
	s.notify(basic("adyen:unchecked"), adyenItem("AUTHORISATION", "PA", "", "A", total, "ideal"))
	s.ingest.stop()

	// The processor first reads that record under a config that has a login.
	s.Config = adyenWith("capture: manual, immediate_methods: [ideal], " + adyenLogin)
	s.start().register("A", "B")
	item := adyenItem("AUTHORISATION", "PB", "", "B", total, "ideal")
	for _, header := range []http.Header{nil, basic("adyen:guess"), {"Tillwire-Vouched": {"true"}}} {
		Equal(t, "without the login", s.post("adyen", provider.Message{Header: header, Body: adyenBatch(item).Body}).status, http.StatusBadRequest)
	}
	login := basic("adyen:" + adyenPassword)
	s.notify(login, item)
	Equal(t, "from before the login", s.story("A"), "authorized")
	Equal(t, "with it", s.story("B"), "paid")

	kept := s.logs.String()
	for _, record := range s.records(RawTopic) {
		kept += fmt.Sprintf("%s %s", record.Headers, record.Value)
	}
	False(t, "credentials are kept", strings.Contains(kept, adyenPassword) || strings.Contains(kept, login.Get("Authorization")))
}

func TestAdyensStuckPaymentsBecomeReviews(t *testing.T) {
	s := newAdyenSystem(t, "capture: manual, immediate_methods: [ideal], "+adyenLogin)
	s.Config += "reconcile: " + eagerRunner
	s.start().register("settled", "held")
	login := basic("adyen:" + adyenPassword)
	s.notify(login, adyenItem("AUTHORISATION", "PS", "", "settled", total, "ideal"), adyenItem("AUTHORISATION", "P", "", "held", total, "visa"))
	s.awaitStory("held", "authorized ?stuck")
	Equal(t, "a payment that needs no capture", s.story("settled"), "paid")
	s.notify(login, adyenItem("CAPTURE", "C", "P", "", total, ""))
	s.awaitStory("held", "authorized paid")
}

func TestAnAdyenPaymentInReviewShipsOnlyOnceAccepted(t *testing.T) {
	s := newAdyenSystem(t, "capture: automatic").start()
	s.register("accepted", "rejected")
	saying := func(additional, item string) string {
		return strings.Replace(item, `"additionalData":{`, `"additionalData":{`+additional+",", 1)
	}
	for _, order := range []string{"accepted", "rejected"} {
		s.notify(nil, saying(`"fraudResultType":"AMBER"`, adyenItem("AUTHORISATION", "P"+order, "", order, total, "visa")))
		Equal(t, "in review", s.story(order), "")
	}
	s.notify(nil, adyenItem("MANUAL_REVIEW_ACCEPT", "M1", "Paccepted", "", total, ""), adyenItem("MANUAL_REVIEW_REJECT", "M2", "Prejected", "", total, ""))
	Equal(t, "accepted", s.story("accepted"), "paid")
	Equal(t, "rejected", s.story("rejected"), "cancelled")

	s.register("captured")
	s.notify(nil, adyenItem("CAPTURE", "C", "P", "", total, ""))
	s.drain()
	s.notify(nil, saying(`"fraudResultType":"AMBER"`, adyenItem("AUTHORISATION", "P", "", "captured", total, "visa")))
	Equal(t, "captured in review", s.story("captured"), "updated")
	s.notify(nil, adyenItem("MANUAL_REVIEW_ACCEPT", "M3", "P", "", total, ""))
	Equal(t, "captured, and accepted", s.story("captured"), "updated paid")
}

func TestSendSpeaksAdyenAndRazorpay(t *testing.T) {
	s := newSystem(t)
	s.Config, s.Env["SECRET"], s.Env["PASSWORD"] = `
mode: test
endpoints:
  adyen: {provider: adyen, capture: automatic, secrets: [{env: SECRET}], `+adyenLogin+`}
  razorpay: {provider: razorpay, secrets: [{env: SECRET}]}
`, adyenKey, adyenPassword
	s.start().Env[config.IngestAddr] = s.ingest.url(config.IngestAddr)
	for name, id := range map[string]string{"adyen": "TestMerchant:AUTHORISATION:pay_adyen:true", "razorpay": "payment.captured:pay_razorpay"} {
		s.register(name)
		arguments := " " + name + " --endpoint " + name
		s.tillwire("send payment.succeeded"+arguments+" --times 2").says(id, "200 OK")
		s.drain()
		s.tillwire("send refund.succeeded" + arguments + " --amount 700").says("200 OK")
		s.tillwire("send dispute.lost" + arguments + " --forge").failsWith("400 Bad Request")
		s.tillwire("send payment.pending" + arguments).failsWith("has no payment.pending")
		Equal(t, name, s.story(name), "paid partially_refunded")
		Equal(t, name+": captured", s.order(name).Captured, total)
		events, err := s.API.Events(t.Context(), name, admin.Page{})
		Must(t, err)
		True(t, "the printed id is the stored one", slices.ContainsFunc(events.Data, func(e admin.Event) bool { return e.EventID == id }))
	}
}
