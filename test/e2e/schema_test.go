package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/receiver"
)

func TestOrderStatusEventsKeepToTheirSchemaAndToCloudEvents(t *testing.T) {
	s := newSystem(t)
	s.Config += "orders: {unknown: create}\n"
	s.start().register("won", "lost", "refunded", "given-up")
	half := step(provider.RefundSucceeded, "refunded")
	half.EventID, half.Item, half.Amount = "evt_half", "half", total/2
	otherHalf := half
	otherHalf.EventID, otherHalf.Item = "evt_other_half", "other_half"
	for _, round := range [][]provider.Step{
		{step(provider.PaymentFailed, "won"), step(provider.PaymentAuthorized, "lost"), paid("refunded"), paid("unregistered")},
		{paid("won"), paid("lost"), half},
		{step(provider.DisputeOpened, "won"), step(provider.DisputeLost, "lost"), otherHalf},
		{step(provider.DisputeWon, "won")},
	} {
		s.send("hmac", round...)
		s.drain() // within one batch, an order would skip the statuses in between
	}
	Equal(t, "a new total", s.admin(http.MethodPut, "/v1/orders/given-up", `{"amount": 1, "currency": "EUR"}`).status, http.StatusOK)
	Equal(t, "a cancellation", s.admin(http.MethodPost, "/v1/orders/given-up/cancel", "").status, http.StatusOK)
	s.drain()

	schema := closed(loadSchema(t, "order-status.schema.json"))
	closed(schema.Properties["data"])
	types, withoutTotal := map[string]bool{}, 0
	for _, record := range s.records(StatusTopic) {
		conforms(t, schema, record.Value)

		var event cloudevent.Event
		Must(t, json.Unmarshal(record.Value, &event))
		Must(t, event.Validate())
		var data orderstatus.Data
		Must(t, event.DataAs(&data))
		Equal(t, "the subject", event.Subject(), data.OrderID)
		Equal(t, "the key", string(record.Key), data.OrderID)
		Equal(t, "the record is marked as structured", slices.ContainsFunc(record.Headers, func(h kgo.RecordHeader) bool {
			return h.Key == "content-type" && strings.HasPrefix(string(h.Value), cloudevent.ApplicationCloudEventsJSON)
		}), true)

		types[strings.TrimPrefix(event.Type(), "order.")] = true
		if data.Amount == nil {
			withoutTotal++
		}
	}
	Equal(t, "the types checked", strings.Join(slices.Sorted(maps.Keys(types)), " "),
		"authorized cancelled charged_back disputed failed paid partially_refunded refunded restored updated")
	Equal(t, "events with a null amount", withoutTotal, 1)
}

func TestRejectedRecordsKeepToTheirSchema(t *testing.T) {
	s := newSystem(t).start()
	s.post("hmac", provider.Message{Body: []byte("{}")})
	s.post("nowhere", provider.Message{})
	s.awaitRejections("signature_missing", 1)
	s.awaitRejections("unknown_endpoint", 1)

	schema, records := closed(loadSchema(t, "rejected.schema.json")), s.records(RejectedTopic)
	Equal(t, "records", len(records), 2)
	for _, record := range records {
		conforms(t, schema, record.Value)
	}
}

func TestTheGenericSchemaAgreesWithTheAdapter(t *testing.T) {
	s := newSystem(t).start()
	schema := loadSchema(t, "generic-payload.schema.json")
	for _, name := range []string{"hmac", "standard"} {
		for _, stepType := range provider.StepTypes {
			conforms(t, schema, s.message(name, step(stepType, "A")).Body)
		}
	}

	const paidWith = `"type": "payment.succeeded", "order_id": "B", "amount": 5, "currency": "USD", "payment_facts": `
	var unreadable int64
	for body, valid := range map[string]bool{
		`{"id": 1, "type": "payment.succeeded", "order_id": 7, "amount": 0, "currency": "usd"}`:      true,
		`{"id": 2, "type": "refund.failed", "payment_id": "p", "refund_id": "r", "version": 2}`:      true,
		`{"id": 3, "type": "payment.succeeded", "order_id": "A"}`:                                    false,
		`{"id": 4, "type": "payment.succeeded", "order_id": "A", "amount": 4.5, "currency": "USD"}`:  false,
		`{"id": 5, "type": "refund.succeeded", "order_id": "A", "amount": 5, "currency": "USD"}`:     false,
		`{"id": 6, "type": "payment.failed", "order_id": "A", "amount": 5}`:                          false,
		`{"id": 7, "type": "payment.failed", "order_id": "A", "occurred_at": "2027-01-05 10:00:00"}`: false,
		`{"id": 9, ` + paidWith + `{"price_before": 6, "discount": 1, "trial": false}}`:              true,
		`{"id": 10, ` + paidWith + `{"tax": 0, "delayed": true}}`:                                    true,
		`{"id": 11, ` + paidWith + `{"discount": 1}}`:                                                false,
		`{"id": 12, ` + paidWith + `{"price_before": 6, "discount": -1}}`:                            false,
		`{"id": 13, ` + paidWith + `{"delayed": "yes"}}`:                                             false,
		`{"id": 8, "type": "payment.failed"}`:                                                        false,
	} {
		Equal(t, "the schema takes "+body, validate(t, schema, []byte(body)) == nil, valid)
		header, err := signature.Sign(signature.HMAC{}, webhookSecret, signature.Message{Time: time.Now(), Body: []byte(body)})
		Must(t, err)
		Equal(t, "the answer", s.post("hmac", provider.Message{Header: header, Body: []byte(body)}).status, http.StatusOK)
		if !valid {
			unreadable++
		}
		s.drain()
		Equal(t, "quarantined after "+body, int64(Count(t, s.Database, "rejections")), unreadable)
	}
}

func TestEveryAdminRouteAnswersAsTheOpenAPIFileSays(t *testing.T) {
	s := newSystem(t)
	s.withDestination().Answer(receiver.Always(http.StatusInternalServerError))
	s.start().register("A")
	s.send("hmac", paid("A"), step(provider.RefundSucceeded, "A"), step(provider.DisputeOpened, "A"), paid("unregistered"))
	s.post("hmac", provider.Message{})
	s.post("stripe", s.signed("not JSON"))
	s.awaitRejections("signature_missing", 1)
	s.drain()

	var description struct {
		Paths map[string]map[string]struct{ Responses map[string]struct{} }
	}
	Must(t, json.Unmarshal(readSchema(t, "openapi.yaml"), &description))
	unanswered := map[string]bool{}
	for path, operations := range description.Paths {
		for method := range operations {
			unanswered[strings.ToUpper(method)+" "+path] = true
		}
	}

	s.register("short", "other")
	short, unnamed := paid("short"), step(provider.RefundSucceeded, "unnamed")
	short.Amount = 1
	s.send("stripe", short, unnamed)
	s.drain()
	s.awaitDestination("A's events wait", func(d admin.Destination) bool { return d.Backlog == 0 })
	underpaid, unknown := s.review("short"), s.review("unregistered")
	s.stopPartitionOf("A")
	stop := s.awaitStop("unknown_key")

	const registration = `{"amount": 5000, "currency": "USD", "endpoint": "hmac"}`
	for _, c := range []struct {
		route, id, query, body string
		status                 int
	}{
		{route: "PUT /v1/orders/{id}", id: "B", body: registration, status: http.StatusCreated},
		{route: "PUT /v1/orders/{id}", id: "B", body: registration, status: http.StatusOK},
		{route: "PUT /v1/orders/{id}", id: "B", body: `{"amount": -1}`, status: http.StatusUnprocessableEntity},
		{route: "POST /v1/orders", body: `{"orders": [{"id": "C", "amount": 1, "currency": "USD"}, {"id": "A", "amount": 1, "currency": "USD"}]}`, status: http.StatusOK},
		{route: "POST /v1/orders/{id}/reconcile", id: "B", query: "?dry_run=true", status: http.StatusOK},
		{route: "POST /v1/orders/{id}/cancel", id: "B", status: http.StatusOK},
		{route: "POST /v1/orders/{id}/cancel", id: "A", status: http.StatusConflict},
		{route: "GET /v1/orders/{id}", id: "A", status: http.StatusOK},
		{route: "GET /v1/orders/{id}", id: "unregistered", status: http.StatusNotFound},
		{route: "GET /v1/orders", query: "?limit=1", status: http.StatusOK},
		{route: "GET /v1/orders", query: "?status=failed", status: http.StatusOK},
		{route: "GET /v1/orders/{id}/events", id: "A", status: http.StatusOK},
		{route: "GET /v1/reviews", status: http.StatusOK},
		{route: "POST /v1/reviews/{id}/resolve", id: underpaid, body: `{"action": "accept", "note": "a coupon"}`, status: http.StatusOK},
		{route: "POST /v1/reviews/{id}/resolve", id: underpaid, body: `{"action": "dismiss"}`, status: http.StatusConflict},
		{route: "POST /v1/reviews/resolve", body: `{"action": "dismiss", "ids": ["` + underpaid + `", "rev_0"]}`, status: http.StatusOK},
		{route: "GET /v1/reviews/{id}", id: underpaid, status: http.StatusOK},
		{route: "GET /v1/orders/{id}/events", id: "short", status: http.StatusOK},
		{route: "POST /v1/reviews/{id}/attach", id: unknown, body: `{"order_id": "other"}`, status: http.StatusOK},
		{route: "GET /v1/events", query: "?event_id=" + short.EventID, status: http.StatusOK},
		{route: "GET /v1/payments", query: "?payment_id=pay_A", status: http.StatusOK},
		{route: "GET /v1/payments/unattached", status: http.StatusOK},
		{route: "POST /v1/payments/{source}/{id}/attach", id: "stripe/pay_unnamed", body: `{"order_id": "other"}`, status: http.StatusOK},
		{route: "PUT /v1/orders/{id}/refundable", id: "A", body: `{"refundable": false}`, status: http.StatusOK},
		{route: "POST /v1/stops/{partition}/{offset}/resume", id: fmt.Sprint(stop.Partition, "/", stop.Offset), status: http.StatusOK},
		{route: "POST /v1/outbox/resend", status: http.StatusOK},
		{route: "POST /v1/quarantine/acknowledge", body: `{"all": true, "note": "seen"}`, status: http.StatusOK},
		{route: "POST /v1/orders/{id}/amend", id: "C", body: `{"amount": 2, "note": "postage"}`, status: http.StatusOK},
		{route: "POST /v1/import", status: http.StatusOK, body: `{"orders": [
			{"id": "old", "amount": 1, "currency": "USD", "payments": [{"source": "hmac", "id": "old", "captured": 1}]},
			{"id": "wrong", "amount": 1, "currency": "USD", "payments": [{"source": "typo", "id": "old", "captured": 1}]}]}`},
		{route: "POST /v1/orders/lookup", body: `{"ids": ["old", "wrong", "\u0000"]}`, status: http.StatusOK},
		{route: "GET /v1/movements", query: "?limit=2", status: http.StatusOK},
		{route: "GET /v1/report", query: "?since=2020-01-01T00:00:00Z&until=2100-01-01T00:00:00Z", status: http.StatusOK},
		{route: "POST /v1/payments/lookup", body: `{"source": "stripe", "ids": ["pay_A", "pay_unnamed", "pay_A"]}`, status: http.StatusOK},
		{route: "POST /v1/payments/{source}/{id}/reconcile", id: "stripe/pay_A", status: http.StatusOK},
		{route: "GET /v1/changes", status: http.StatusOK},
		{route: "GET /v1/changes", query: "?cursor=x", status: http.StatusBadRequest},
		{route: "GET /v1/deliveries", status: http.StatusOK},
		{route: "POST /v1/destinations/{name}/retry", id: "warehouse", body: `{}`, status: http.StatusOK},
		{route: "POST /v1/destinations/{name}/skip", id: "warehouse", body: `{"order_id": "A", "event_id": "A:paid"}`, status: http.StatusOK},
		{route: "POST /v1/destinations/{name}/pause", id: "warehouse", body: `{"note": "stocktaking"}`, status: http.StatusOK},
		{route: "POST /v1/destinations/{name}/resume", id: "warehouse", body: `{}`, status: http.StatusOK},
		{route: "POST /v1/destinations/{name}/acknowledge", id: "warehouse", body: `{}`, status: http.StatusOK},
		{route: "GET /v1/destinations", status: http.StatusOK},
		{route: "GET /v1/rejections", status: http.StatusOK},
		{route: "GET /v1/status", status: http.StatusOK},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		got := s.admin(method, regexp.MustCompile(`\{.*\}`).ReplaceAllLiteralString(path, c.id)+c.query, c.body)
		Equal(t, c.route, got.status, c.status)
		response := "default"
		if got.status < http.StatusMultipleChoices {
			response = strconv.Itoa(got.status)
			delete(unanswered, c.route)
		}
		conforms(t, loadSchema(t, "openapi.yaml", "paths", path, strings.ToLower(method), "responses", response,
			"content", got.header.Get("Content-Type"), "schema"), []byte(got.body))
	}
	Equal(t, "routes that this test leaves out", strings.Join(slices.Sorted(maps.Keys(unanswered)), ", "), "")
}

// readSchema returns a file of schema/ as JSON.
func readSchema(t *testing.T, file string) []byte {
	t.Helper()
	content, err := os.ReadFile("../../schema/" + file)
	Must(t, err)
	if strings.HasSuffix(file, ".yaml") {
		content, err = yaml.YAMLToJSON(content)
		Must(t, err)
	}
	return content
}

// loadSchema compiles the schema that lies under some keys of a file.
func loadSchema(t *testing.T, file string, keys ...string) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(readSchema(t, file)))
	Must(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	Must(t, compiler.AddResource(file, document))
	location := file + "#"
	for _, key := range keys {
		location += "/" + url.PathEscape(strings.ReplaceAll(key, "/", "~1"))
	}
	schema, err := compiler.Compile(location)
	Must(t, err)
	return schema
}

// closed forbids fields that a schema does not describe. Readers must put up with them, but we must not write any.
func closed(schema *jsonschema.Schema) *jsonschema.Schema {
	schema.AdditionalProperties = false
	return schema
}

func validate(t *testing.T, schema *jsonschema.Schema, text []byte) error {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	Must(t, err)
	return schema.Validate(value)
}

func conforms(t *testing.T, schema *jsonschema.Schema, text []byte) {
	t.Helper()
	if err := validate(t, schema, text); err != nil {
		t.Errorf("%s\n%v", text, err)
	}
}
