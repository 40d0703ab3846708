// Package squaretest simulates Square for tests: its entities, its webhooks, and its API on a loopback port. It follows Square's
// documentation, and shares no code with the adapter but the JSON builder.
package squaretest

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/apitest"
)

// What the tests' seller has at Square.
const (
	URL          = "https://shop.example/webhooks/square"
	Token        = "the-access-token-of-the-tests"
	MainLocation = "L_MAIN"
)

// Money returns an amount in cents.
func Money(cents int64) string { return fmt.Sprintf(`{"amount":%d,"currency":"USD"}`, cents) }

func newEntity(id string, cents int64) apitest.Entity {
	return apitest.Entity{}.WithText("id", id).With("amount_money", Money(cents)).WithText("location_id", MainLocation).
		WithTime("created_at", apitest.Began).WithTime("updated_at", apitest.Began)
}

// Payment returns a card payment of 5000 cents. The reference may be empty.
func Payment(id, status, reference string) apitest.Entity {
	p := newEntity(id, 5000).WithText("status", status).WithText("source_type", "CARD").WithText("order_id", "order-of-"+id)
	if reference == "" {
		return p
	}
	return p.WithText("reference_id", reference)
}

// Order returns the Square order of a payment, with one item of 5000 cents.
func Order(paymentID, reference string) apitest.Entity {
	return apitest.Entity{}.WithText("id", "order-of-"+paymentID).WithText("reference_id", reference).
		With("line_items", `[{"gross_sales_money":`+Money(5000)+`}]`).With("total_money", Money(5000))
}

// Refund returns a refund of a payment, which has a return order of its own.
func Refund(id, paymentID, status string, cents int64) apitest.Entity {
	return newEntity(id, cents).WithText("payment_id", paymentID).WithText("status", status).WithText("order_id", "return-"+id)
}

// Dispute returns a dispute of all of a payment.
func Dispute(id, paymentID, state string, version int) apitest.Entity {
	return newEntity(id, 5000).With("disputed_payment", fmt.Sprintf(`{"payment_id":%q}`, paymentID)).WithText("state", state).With("version", fmt.Sprint(version))
}

// Event returns a webhook, under a new id, that is signed for [URL].
func Event(key, eventType string, entity apitest.Entity) provider.Message {
	name, _, _ := strings.Cut(eventType, ".")
	return Signed(key, URL, fmt.Sprintf(`{"merchant_id":"M_SHOP","type":%q,"event_id":%q,"data":{"type":%q,"id":"other","object":{%[3]q:%s}}}`,
		eventType, rand.Text(), name, entity))
}

// Signed signs a body as Square does.
func Signed(key, url, body string) provider.Message {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(url + body))
	return provider.Message{Header: http.Header{"X-Square-Hmacsha256-Signature": {base64.StdEncoding.EncodeToString(mac.Sum(nil))}}, Body: []byte(body)}
}

// New starts the part of the API that reads. Its collections are payments, refunds, disputes, orders and locations. It returns the
// keys of an endpoint that uses it too, with the token in API_KEY.
func New(t testing.TB) (server *apitest.Server, keys string) {
	server = apitest.Start(t, serve, func(status int) string {
		code := map[int]string{401: "UNAUTHORIZED", 403: "INSUFFICIENT_SCOPES", 404: "NOT_FOUND", 429: "RATE_LIMITED"}[status]
		return fmt.Sprintf(`{"errors":[{"category":"API_ERROR","code":%q,"detail":"About %s"}]}`, cmp.Or(code, "INTERNAL_SERVER_ERROR"), Token)
	})
	server.Put("locations", apitest.Entity{}.WithText("id", MainLocation))
	return server, fmt.Sprintf("provider: square, url: %q, api: {key_env: API_KEY, base_url: %q, rate: 1000}", URL, server.URL)
}

func serve(r *http.Request, entities map[string][]apitest.Entity) (int, string) {
	collection, id, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v2/"), "/")
	found := apitest.Where(entities[collection], "id", id)
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return http.StatusUnauthorized, ""
	case r.Method != http.MethodGet || r.Header.Get("Square-Version") == "":
		return http.StatusBadRequest, ""
	case id != "" && len(found) == 0:
		return http.StatusNotFound, ""
	case id != "":
		return http.StatusOK, fmt.Sprintf(`{%q:%s}`, strings.TrimSuffix(collection, "s"), found[0])
	case collection == "payments":
		found = apitest.Where(found, "location_id", cmp.Or(r.FormValue("location_id"), MainLocation))
	}
	if collection == "payments" || collection == "refunds" {
		found = apitest.Between(found, "updated_at", r.FormValue("updated_at_begin_time"), r.FormValue("updated_at_end_time"))
	}
	page, cursor, known := apitest.Page(found, r.FormValue("cursor"))
	answer := apitest.Entity{}
	if !known {
		return http.StatusBadRequest, ""
	} else if len(page) > 0 {
		answer = answer.With(collection, apitest.List(page...))
	}
	if cursor != "" {
		answer = answer.WithText("cursor", cursor)
	}
	return http.StatusOK, answer.String()
}
