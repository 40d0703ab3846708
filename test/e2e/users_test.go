package e2e

// This file plays the parts around the system: providers, the shop, and consumers of its topics.

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const total = 5000

var anHourAgo = time.Now().Add(-time.Hour).Truncate(time.Second)

// step is something that happened to the whole of an order's one payment. The same arguments give the same event.
func step(stepType, order string) provider.Step {
	return provider.Step{
		EventID: "evt_" + order + "_" + stepType, Type: stepType, Order: order, Payment: "pay_" + order, Item: "item_" + order,
		Amount: total, Currency: "USD", At: anHourAgo,
	}
}

func paid(order string) provider.Step { return step(provider.PaymentSucceeded, order) }

// message returns a step as an endpoint's provider would send it.
func (s *system) message(name string, step provider.Step) provider.Message {
	s.t.Helper()
	endpoints, err := endpoint.NewSet(s.parsedConfig())
	Must(s.t, err)
	webhook := endpoints[name].Webhook
	message, err := webhook.Simulate(step, webhookSecret, time.Now())
	Must(s.t, err)
	return message
}

// signed returns any bytes under Stripe's signature.
func (s *system) signed(body string) provider.Message { return s.signedAs(signature.Stripe{}, body) }

func (s *system) signedAs(scheme signature.Scheme, body string) provider.Message {
	s.t.Helper()
	header, err := signature.Sign(scheme, webhookSecret, signature.Message{Time: time.Now(), Body: []byte(body)})
	Must(s.t, err)
	return provider.Message{Header: header, Body: []byte(body)}
}

func (s *system) post(name string, message provider.Message) answer {
	s.t.Helper()
	return call(s.t, http.MethodPost, s.ingest.url(config.IngestAddr)+"/webhooks/"+name, message.Header, message.Body)
}

// send sends steps that must be acknowledged.
func (s *system) send(name string, steps ...provider.Step) {
	s.t.Helper()
	for _, step := range steps {
		Equal(s.t, "the answer to "+step.EventID, s.post(name, s.message(name, step)).status, http.StatusOK)
	}
}

func (s *system) register(orders ...string) {
	s.t.Helper()
	for _, order := range orders {
		_, err := s.API.RegisterOrder(s.t.Context(), order, admin.Registration{Amount: total, Currency: "USD"})
		Must(s.t, err)
	}
}

// admin calls the API without the client.
func (s *system) admin(method, path, body string) answer {
	s.t.Helper()
	header := http.Header{"Authorization": {"Bearer " + s.API.Token}, "Content-Type": {"application/json"}}
	return call(s.t, method, s.API.BaseURL+path, header, []byte(body))
}

// drain waits until all that was acknowledged is applied and published, and the local events' copies are read back.
func (s *system) drain() {
	s.t.Helper()
	Must(s.t, s.Drain(s.t.Context()))
}

func (s *system) awaitStatus(what string, holds func(admin.Status) bool) admin.Status {
	s.t.Helper()
	status, err := s.AwaitStatus(s.t.Context(), what, holds)
	Must(s.t, err)
	return status
}

func (s *system) order(id string) admin.Order {
	s.t.Helper()
	order, err := s.API.Order(s.t.Context(), id)
	Must(s.t, err)
	return order
}

// story drains, and returns an order's history and then its open reviews, such as "paid refunded ?conflict".
func (s *system) story(id string) string {
	s.t.Helper()
	s.drain()
	order := s.order(id)
	var words []string
	for _, change := range order.History {
		words = append(words, strings.TrimPrefix(change.Type, "order."))
	}
	for _, review := range order.Reviews {
		words = append(words, "?"+review.Reason)
	}
	return strings.Join(words, " ")
}

// outcomes returns what became of the providers' events of order A, oldest first.
func (s *system) outcomes() string {
	s.t.Helper()
	events, err := s.API.Events(s.t.Context(), "A", admin.Page{})
	Must(s.t, err)
	text := ""
	for _, e := range events.Data {
		if e.Source != event.LocalSource {
			text = e.Outcome + " " + text
		}
	}
	return strings.TrimSpace(text)
}

// awaitRejections waits until that many were rejected for a reason, and returns their rows.
func (s *system) awaitRejections(reason string, count int64) (rows []admin.Rejection) {
	s.t.Helper()
	Eventually(s.t, "the rejections have "+reason, func() bool {
		all, err := s.API.Rejections(s.t.Context(), admin.Page{})
		Must(s.t, err)
		var sum int64
		rows = nil
		for _, row := range all.Data {
			if row.Reason == reason {
				rows, sum = append(rows, row), sum+row.Count
			}
		}
		return sum == count
	})
	return rows
}

func (s *system) kafka() *kgo.Client {
	s.t.Helper()
	client, err := s.KafkaClient()
	Must(s.t, err)
	s.t.Cleanup(client.Close)
	return client
}

// records returns all that a topic holds, in order within each partition.
func (s *system) records(topic string) []*kgo.Record {
	s.t.Helper()
	records, err := s.Records(s.t.Context(), topic)
	Must(s.t, err)
	return records
}

// published drains, and returns an order's events on the status topic.
func (s *system) published(order string) []orderstatus.Event {
	s.t.Helper()
	s.drain()
	events, err := s.StatusEvents(s.t.Context())
	Must(s.t, err)
	return events[order]
}

type answer struct {
	status int
	header http.Header
	body   string
}

// call makes a request. It may be called from any goroutine: with no answer, the status is 0.
func call(t *testing.T, method, url string, header http.Header, body []byte) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(body))
	if err != nil {
		t.Error(err)
		return answer{}
	}
	maps.Copy(request.Header, header)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{body: err.Error()}
	}
	return answer{response.StatusCode, response.Header, string(text)}
}
