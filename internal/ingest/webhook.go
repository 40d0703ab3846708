package ingest

import (
	"context"
	"io"
	"net/http"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/record"
	"github.com/tillwire/tillwire/internal/rules"
)

// takeWebhook answers a verified webhook once the broker has acknowledged it. Nothing about the body is a
// reason to refuse it: a later fix and a replay can read it.
func (h *Handler) takeWebhook(req request, webhook provider.Webhook, body []byte) *refusal {
	key := webhook.Key(body)
	kept := http.Header{}
	for _, name := range webhook.Headers() {
		if value := req.Header.Get(name); value != "" {
			kept.Set(name, value)
		}
	}
	if h.Publisher.Publish(context.Background(), key[:min(len(key), rules.MaxIDBytes)], record.Record{
		Kind: record.Webhook, Endpoint: req.route.Name, Source: req.route.Source, ReceivedAt: req.received, Header: kept, Body: body,
	}) != nil {
		return brokerUnavailable
	}
	req.response.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(req.response, "ok\n") // a sender that has gone will send again
	return nil
}
