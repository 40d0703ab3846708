// Package mollietest simulates Mollie for tests: its entities, its events, and its API on a loopback port. It follows Mollie's
// documentation, and shares no code with the adapter but the JSON builder.
package mollietest

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/apitest"
)

// Key is the one that the API takes.
const Key = "live_theApiKeyOfTheTests"

// Amount returns one in euros, such as "50.00".
func Amount(value string) string { return fmt.Sprintf(`{"value":%q,"currency":"EUR"}`, value) }

func newEntity(resource, id, value string) apitest.Entity {
	return apitest.Entity{}.WithText("resource", resource).WithText("id", id).With("amount", Amount(value)).WithTime("createdAt", apitest.Began)
}

// Payment returns a live payment of 50 euros.
func Payment(id, status, orderID string) apitest.Entity {
	p := newEntity("payment", id, "50.00").WithText("mode", "live").WithText("status", status).With("metadata", fmt.Sprintf(`{"order_id":%q}`, orderID))
	if status == "open" || status == "pending" {
		return p
	}
	return p.WithTime(status+"At", apitest.Began.Add(time.Minute))
}

// Refund returns a refund of a payment.
func Refund(id, paymentID, status, value string) apitest.Entity {
	return newEntity("refund", id, value).WithText("paymentId", paymentID).WithText("status", status)
}

// Capture returns a capture of a payment.
func Capture(id, paymentID, status, value string) apitest.Entity {
	return Refund(id, paymentID, status, value).WithText("resource", "capture")
}

// Chargeback returns one for all of a payment.
func Chargeback(id, paymentID string) apitest.Entity {
	return newEntity("chargeback", id, "50.00").WithText("paymentId", paymentID).With("reversedAt", "null")
}

// Event returns a signed event with its snapshot, under a new id.
func Event(secret, eventType string, entity apitest.Entity) provider.Message {
	return Signed(secret, envelope(eventType, entity.Get("id").Str).With("_embedded", `{"entity":`+entity.String()+"}").String())
}

// SimpleEvent returns one that has no snapshot.
func SimpleEvent(secret, eventType, id string) provider.Message {
	return Signed(secret, envelope(eventType, id).String())
}

func envelope(eventType, id string) apitest.Entity {
	return apitest.Entity{}.WithText("resource", "event").WithText("id", "event_"+rand.Text()).WithText("type", eventType).
		WithText("entityId", id).WithTime("createdAt", time.Now())
}

// Signed signs a body as Mollie does.
func Signed(secret, body string) provider.Message {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return provider.Message{Header: http.Header{"X-Mollie-Signature": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}, Body: []byte(body)}
}

// New starts the part of the API that reads. Its collections are payments, refunds and chargebacks. It returns the keys of an
// endpoint that uses it too, with the key in API_KEY.
func New(t testing.TB) (server *apitest.Server, keys string) {
	server = apitest.Start(t, serve, func(status int) string {
		return fmt.Sprintf(`{"status":%d,"title":%q,"detail":"About %s"}`, status, http.StatusText(status), Key)
	})
	return server, fmt.Sprintf("provider: mollie, api: {key_env: API_KEY, base_url: %q, rate: 1000}", server.URL+"/v2")
}

func serve(r *http.Request, entities map[string][]apitest.Entity) (int, string) {
	parts := strings.Split(strings.TrimPrefix(r.URL.Path, "/v2/"), "/")
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Key:
		return http.StatusUnauthorized, ""
	case r.Method != http.MethodGet || r.FormValue("testmode") != "":
		return http.StatusBadRequest, ""
	case len(parts) == 1:
		return list(r, parts[0], entities[parts[0]])
	}
	found := apitest.Where(entities["payments"], "id", parts[1])
	switch {
	case parts[0] != "payments" || len(found) == 0:
		return http.StatusNotFound, ""
	case len(parts) == 3:
		return list(r, parts[2], apitest.Where(entities[parts[2]], "paymentId", parts[1]))
	}
	embedded := apitest.Entity{}
	for collection := range strings.SplitSeq(r.FormValue("embed"), ",") {
		if page, _, _ := apitest.Page(apitest.Where(entities[collection], "paymentId", parts[1]), ""); len(page) > 0 { // a long list is cut
			embedded = embedded.With(collection, apitest.List(page...))
		}
	}
	return http.StatusOK, found[0].With("_embedded", embedded.String()).String()
}

// list links its next page to another host, which a client must not follow.
func list(r *http.Request, collection string, entities []apitest.Entity) (int, string) {
	page, from, known := apitest.Page(entities, r.FormValue("from"))
	if !known {
		return http.StatusBadRequest, ""
	}
	next := "null"
	if from != "" {
		next = fmt.Sprintf(`{"href":"https://elsewhere.invalid%s?from=%s&limit=250"}`, r.URL.Path, from)
	}
	return http.StatusOK, fmt.Sprintf(`{"count":%d,"_embedded":{%q:%s},"_links":{"next":%s}}`, len(page), collection, apitest.List(page...), next)
}
