package ingest

import (
	"context"
	"io"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/provider"
)

// takeWebhook answers a verified webhook once the broker has acknowledged it. Nothing about the body is a
// reason to refuse it: a later fix and a replay can read it.
func (h *Handler) takeWebhook(req request, webhook provider.Webhook, body []byte) *refusal {
	var err error
	if batcher, batches := webhook.(provider.Batcher); batches {
		err = h.publishParts(req, webhook, batcher.Split(body))
	} else {
		err = h.publishWebhook(req, webhook, body)
	}
	if err != nil {
		return brokerUnavailable
	}
	answer := "ok\n"
	if prescribed, ok := webhook.(provider.Acknowledger); ok {
		answer = prescribed.Acknowledgement()
	}
	req.response.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(req.response, answer) // a sender that has gone will send again
	return nil
}

// publishParts waits for all of a request's events within one timeout. If some fail, the provider sends them
// all again, and the others are duplicates.
func (h *Handler) publishParts(req request, webhook provider.Webhook, parts [][]byte) error {
	var publishing errgroup.Group
	for _, part := range parts {
		publishing.Go(func() error { return h.publishWebhook(req, webhook, part) })
	}
	return publishing.Wait()
}

func (h *Handler) publishWebhook(req request, webhook provider.Webhook, body []byte) error {
	key := webhook.Key(body)
	kept := http.Header{}
	for _, name := range webhook.Headers() {
		if value := req.Header.Get(name); value != "" {
			kept.Set(name, value)
		}
	}
	return h.Publisher.Publish(context.Background(), key[:min(len(key), payment.MaxIDBytes)], record.Record{
		Kind: record.Webhook, Endpoint: req.route.Name, Source: req.route.Source, ReceivedAt: req.received, Header: kept, Body: body,
		BasicAuthOK: req.route.Login != nil,
	})
}
